//! A stream passes on exactly the text of the whole reply, and as early as it can.

use proptest::prelude::*;
use rulemend::{Options, ToolStream};

use crate::properties::holds;
use crate::tool_forms::{FERN, FORMS};
use crate::tool_talk::{ASKED_AGAIN, FINAL, MADE, UNKNOWN_FORMS, filled, tools};

fn feed(stream: &mut ToolStream, reply: &str, size: usize) -> String {
    let letters: Vec<_> = reply.chars().collect();
    letters.chunks(size).map(|piece| stream.feed(&String::from_iter(piece)).to_owned()).collect()
}

#[test]
fn the_pieces_add_up_to_the_text() {
    let forms = FORMS.iter().map(|form| form.replace("FERN", FERN));
    let talk = [MADE, FINAL, ASKED_AGAIN, UNKNOWN_FORMS].concat().into_iter().map(filled);
    // What a lone closer shows to have been reasoning has been passed on by then.
    let parts: Vec<_> =
        forms.chain(talk).filter(|part| !part.contains("</think>") || part.contains("<think>")).collect();
    let (tools, part) =
        (tools(), (prop::sample::select(parts), prop::sample::select(vec!["", " ", "\n", "\n\n"])));
    holds(3000, 40, (prop::collection::vec(part, 1..3), 1..9_usize), |(parts, size)| {
        let (reply, mut stream): (String, _) =
            (parts.iter().flat_map(|(part, gap)| [&**part, gap]).collect(), tools.stream());
        let (shown, whole) = (feed(&mut stream, &reply, size) + &stream.flush(), tools.normalize(&reply));
        assert_eq!(stream.finish(&Options::default()), whole);
        let is_usable = whole.report.document.is_some() || whole.has_no_call();
        assert!(!is_usable || shown == whole.text, "{reply:?}: {shown:?} is not {:?}", whole.text);
        is_usable
    });
}

#[test]
fn only_what_may_start_a_call_waits() {
    for (reply, shown) in [
        ("The fern is fine", "The fern is fine"),
        ("If a < b then", "If a < b then"),
        ("Now I will water_pl", "Now I will"),
        ("I will search the shed and the loft for", "I will search the shed and the loft for"),
        ("One moment.\n<tool_ca", "One moment."),
        ("One moment.\n```json\n{\"name\": \"wri", "One moment."),
        ("One moment. MARKED\nAll done now", "One moment. \nAll done now"),
        ("<think>A long thought</think>\n\nIt is fine now", "It is fine now"),
        (
            "Here:\n```json\n{\"pots\": 3}\n```\nThat is all",
            "Here:\n```json\n{\"pots\": 3}\n```\nThat is all",
        ),
    ] {
        assert_eq!(feed(&mut tools().stream(), &filled(reply), 1), shown);
    }
    assert_eq!(feed(&mut tools().stream().in_reasoning(), "Is it dry?</think>It is dry", 3), "It is dry");
}

#[test]
fn an_answer_is_passed_on_after_reasoning_that_no_mark_opened() {
    for reply in ["Is it dry?</think>\nYes", "analysisIs it dry?assistantfinalYes"] {
        let mut stream = tools().stream();
        let shown = feed(&mut stream, reply, 2) + &stream.flush();
        assert!(shown.ends_with("Yes"), "{shown}");
    }
}

#[test]
fn code_in_an_answer_is_streamed_whole() {
    let (reply, mut stream) = ("So:\n```\nshed.show(sign=\"<|open|>\")\n```", tools().stream());
    assert_eq!(feed(&mut stream, reply, 1) + &stream.flush(), reply);
}
