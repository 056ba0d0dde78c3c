//! Replies that are divided or spoiled in every place. `python/tests/serve/` tests the proxy with real clients.

use serde_json::{Value, json};

use super::{Api, Exchange, Mender, Relay, Step};
use crate::api::Parser;

const LEAKED: &str = r#"<tool_call>{"name": "dim", "arguments": {"level": "4"}}</tool_call>"#;
const REQUEST: &[u8] =
    br#"{"messages": [], "tools": [{"name": "dim", "parameters": {"properties": {"level": {"type": "integer"}}}}]}"#;

fn exchange(api: Api) -> Exchange {
    let mender = Mender { base: Parser::new(json!({})).unwrap(), max_attempts: 2, keeps_records: true };
    mender.exchange(api, REQUEST).unwrap().unwrap()
}

/// Of a reply with this text, and with a call if it has `arguments`.
fn events(api: Api, text: &str, arguments: Option<&str>) -> Vec<Value> {
    let (early, late) = text.split_at(text.floor_char_boundary(9));
    if api == Api::Chat {
        let call = |text| json!({"index": 0, "id": "c", "type": "function", "function": {"name": "dim", "arguments": text}});
        let deltas = [json!({"role": "assistant", "content": early}), json!({"content": late})].into_iter();
        let deltas = deltas.chain(arguments.map(|text| json!({"tool_calls": [call(text)]})));
        let end = json!({"choices": [{"index": 0, "finish_reason": "stop"}], "usage": {"total_tokens": 3}});
        return deltas
            .map(|delta| json!({"id": "1", "choices": [{"index": 0, "delta": delta}]}))
            .chain([end])
            .collect();
    }
    let block = |index: u8, start: Value, deltas: &[Value]| {
        let deltas =
            deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta}));
        let start = json!({"type": "content_block_start", "index": index, "content_block": start});
        Vec::from_iter(
            [start].into_iter().chain(deltas).chain([json!({"type": "content_block_stop", "index": index})]),
        )
    };
    let call = json!({"type": "tool_use", "id": "c", "name": "dim", "input": {}});
    [
        vec![json!({"type": "message_start", "message": {"role": "assistant", "content": []}})],
        block(0, json!({"type": "text", "text": ""}), &[json!({"text": early}), json!({"text": late})]),
        arguments.map(|text| block(1, call, &[json!({"partial_json": text})])).unwrap_or_default(),
        vec![json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 3}})],
    ]
    .concat()
}

fn on_the_wire(events: &[Value]) -> Vec<u8> {
    events.iter().flat_map(|event| format!("data: {event}\r\n\r\n").into_bytes()).collect()
}

/// What the client gets if each attempt comes in these pieces.
fn relayed(api: Api, pieces: &[&[u8]]) -> Option<String> {
    let mut relay = Relay::new(exchange(api));
    loop {
        pieces.iter().try_for_each(|piece| relay.feed(piece)).ok()?;
        if let Step::Deliver(()) = relay.end(REQUEST).ok()? {
            return String::from_utf8(relay.output).ok();
        }
    }
}

#[test]
fn a_stream_gives_the_same_wherever_it_is_divided() {
    for api in [Api::Chat, Api::Messages] {
        let good = on_the_wire(&events(api, "Voilà, <b>dim</b> 🌙.", Some(r#"{"level": 4}"#)));
        let leaky = on_the_wire(&events(api, &format!("Voilà.\n{LEAKED}"), None));
        for at in 0..good.len() {
            assert_eq!(relayed(api, &[&good[..at], &good[at..]]).unwrap().as_bytes(), good);
        }
        for at in 0..leaky.len() {
            let got = relayed(api, &[&leaky[..at], &leaky[at..]]).unwrap();
            assert!(
                got.contains("Voilà.") && got.contains(r#"{\"level\":4}"#) && !got.contains('<'),
                "{got}"
            );
        }
    }
}

/// `value` with each of its parts in turn replaced by something of another kind.
fn spoiled(value: &Value) -> Vec<Value> {
    let mut all = vec![json!(null), json!(u64::MAX), json!("x"), json!([7]), json!({"text": "x"})];
    let mut add = |key: String, part| {
        all.extend(spoiled(part).into_iter().map(|other| {
            let mut whole = value.clone();
            *whole.pointer_mut(&format!("/{key}")).unwrap() = other;
            whole
        }))
    };
    value.as_object().into_iter().flatten().for_each(|(key, part)| add(key.clone(), part));
    value.as_array().into_iter().flatten().enumerate().for_each(|(index, part)| add(index.to_string(), part));
    all
}

#[test]
fn no_spoiled_stream_or_body_gives_a_panic_or_a_faulty_call() {
    let (mut delivered, mut refused) = (0, 0);
    for api in [Api::Chat, Api::Messages] {
        for (text, arguments) in
            [(LEAKED, None), ("Now.", Some("{level: 4}")), ("Now.", Some(r#"{"level": "murky"}"#))]
        {
            let events = events(api, text, arguments);
            let streams = spoiled(&events.clone().into()).into_iter();
            let streams = streams.map(|events| relayed(api, &[&on_the_wire(events.as_array()?)]));
            let bodies = spoiled(&crate::provider::events::assemble(events)).into_iter().map(|body| {
                let body = body.to_string();
                let Step::Deliver(mended) = exchange(api).take_body(REQUEST, body.as_bytes()).ok()? else {
                    return None;
                };
                mended.map_or(Some(body), |mended| String::from_utf8(mended).ok())
            });
            for got in streams.chain(bodies) {
                let is_call =
                    |got: &&String| got.contains(r#""tool_use""#) || got.contains(r#""tool_calls""#);
                assert!(!got.iter().filter(is_call).any(|got| got.contains("murky")), "{got:?}");
                *if got.is_some() { &mut delivered } else { &mut refused } += 1;
            }
        }
    }
    assert!(delivered > 300 && refused > 300, "{delivered} {refused}");
}
