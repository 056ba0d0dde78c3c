//! The error table, the prompts, and how a reply about code is split.

use rulemend::{Pack, PromptInput, split_reply};

use crate::common::assert_has;
use crate::engine::pack_of;

fn tools() -> Pack {
    Pack::load("python-tools").unwrap()
}

fn patch_prompt(pack: &Pack, code: &str, stderr: &str) -> String {
    pack.patch_prompt(&PromptInput::new("A task.", code, stderr)).unwrap()
}

#[test]
fn each_common_type_has_its_own_strategy_and_an_example() {
    let (pack, mut strategies) = (tools(), std::collections::HashSet::new());
    let general = pack.diagnose("LedgerError: odd").unwrap();
    assert_eq!((&*general.error_type, general.fixable), ("LedgerError", true));
    strategies.insert(general.strategy);
    for stem in [
        "Import",
        "Assertion",
        "Type",
        "Value",
        "Key",
        "Index",
        "ZeroDivision",
        "Attribute",
        "Name",
        "Syntax",
    ] {
        let diagnosis = pack.diagnose(&format!("{stem}Error: odd")).unwrap();
        assert!(
            diagnosis.fixable && diagnosis.example_fix.is_some() && strategies.insert(diagnosis.strategy),
            "{stem}"
        );
    }
}

#[test]
fn only_a_final_exception_is_unfixable() {
    let pack = tools();
    let traced = |line: &str| {
        format!("Traceback (most recent call last):\n  File \"t.py\", line 1, in <module>\n{line}\n")
    };
    for line in [
        "SecurityException: no",
        "TimeoutError",
        "ConnectionResetError: gone",
        "ModuleNotFoundError: No module named 'sys'",
    ] {
        assert!(!pack.diagnose(&traced(line)).unwrap().fixable, "{line}");
        let chain = traced(line)
            + "\nDuring handling of the above exception, another exception occurred:\n\n"
            + &traced("KeyError: 1");
        assert!(pack.diagnose(&chain).unwrap().fixable, "{line}");
    }
    assert!(pack.diagnose(&traced("ValueError: not a TimeoutError: honest")).unwrap().fixable);
}

#[test]
fn a_new_error_type_and_guide_entry_need_only_data() {
    let pack = pack_of(
        r#"extend = "python-tools"
        [[error]]
        type = "LedgerError"
        message = 'account (?<account>\d+)'
        strategy = "Open account {{ account }} first."
        max_attempts = 1
        [[guide]]
        id = "gmean"
        guide = "module-replacement"
        uses = 'gmean'
        text = "Take the mean of the logarithms.""#,
    );
    let diagnosis = pack.diagnose("books.LedgerError: account 12 is closed").unwrap();
    assert_eq!((&*diagnosis.strategy, diagnosis.max_attempts), ("Open account 12 first.", Some(1)));
    let prompt =
        patch_prompt(&pack, "from scipy.stats import gmean", "ModuleNotFoundError: No module named 'scipy'");
    assert_has(&prompt, "Take the mean of the logarithms.");
    assert!(!prompt.contains("wilder_rsi"));
}

#[test]
fn the_guide_is_for_import_failures_and_is_whole_if_nothing_is_recognised() {
    let missing = "ModuleNotFoundError: No module named 'talib'";
    let helpers = |code, stderr| {
        let prompt = patch_prompt(&tools(), code, stderr);
        ["wilder_rsi", "macd_lines", "slow_stochastic"].map(|helper| prompt.contains(helper))
    };
    assert_eq!(helpers("talib.RSI(x)", missing), [true, false, false]);
    assert_eq!(helpers("talib.KAMA(x)", missing), [true; 3]);
    assert_eq!(helpers("talib.RSI(x)", "TypeError: no"), [false; 3]);
}

#[test]
fn a_reply_splits_into_thought_code_and_text() {
    let reply = "<think>Try\n```python\ndraft = 1\n```\n</think>I fixed it.\n```python\ns = '''\n```\n'''\n```\nDone.";
    let parts = split_reply(reply);
    assert_has(&parts.thought_trace, "draft = 1");
    assert_eq!((parts.code_payload.as_deref(), &*parts.raw_response), (Some("s = '''\n```\n'''\n"), reply));
    assert!(parts.text_response.starts_with("I fixed it.") && parts.text_response.ends_with("Done."));
    for no_code in ["```python\nx = 1\n", "<think>```python\nx = 1\n```", "Only words."] {
        assert_eq!(split_reply(no_code).code_payload, None, "{no_code}");
    }
}

#[test]
fn the_root_cause_is_the_text_then_the_thought_then_the_strategy_and_is_cut_in_the_middle() {
    let root_cause = |reply: &str| {
        let (analysis, mut input) = (split_reply(reply), PromptInput::new("A task.", "x = 1", "KeyError: 1"));
        input.analysis = Some(&analysis);
        let prompt = tools().patch_prompt(&input).unwrap();
        prompt.lines().find_map(|line| line.strip_prefix("Root cause: ")).unwrap().to_owned()
    };
    assert_eq!(root_cause("<think>inner</think>outer"), "outer");
    assert_eq!(root_cause("<think>inner</think>"), "inner");
    assert_eq!(root_cause(""), tools().diagnose("KeyError: 1").unwrap().strategy);
    let cut = root_cause(&format!("start{}end", "错".repeat(5000)));
    assert!(cut.starts_with("start") && cut.ends_with("end") && cut.chars().count() <= 2000);
}

#[test]
fn a_line_that_starts_both_kinds_of_report_is_passed() {
    let (pack, last) = (tools(), "Traceback (most recent call last):\nKeyError: 'a'\n");
    assert_eq!(pack.diagnose("Traceback.py:6: in f\n").unwrap().error_type, "UnknownError");
    assert_eq!(
        pack.diagnose(&("a.py:1: in f\nTraceback\n".repeat(40_000) + last)).unwrap().error_type,
        "KeyError"
    );
}

#[test]
fn each_style_of_pytest_report_gives_the_tests_own_exception() {
    let survived = "---- Captured stderr call ----\nTraceback (most recent call last):\nOSError: no\n";
    for report in [
        "Traceback (most recent call last):\n  File \"tool.py\", line 3, in f\n    d['a']\nKeyError: 'a'\n",
        &format!("tool.py:3: in f\n    d['a']\nE   KeyError: 'a'\n{survived}"),
    ] {
        let diagnosis = tools().diagnose(&format!("____ test_f ____\n{report}==== 1 failed ====\n")).unwrap();
        assert_eq!((&*diagnosis.error_type, diagnosis.line), ("KeyError", Some(3)), "{report}");
    }
}

#[test]
fn what_executors_print_is_diagnosed() {
    for (stderr, error_type, fixable) in [
        ("Timeout (30s)", "TimeoutError", false),
        ("loading\nError: Timeout (2.5s)\n", "TimeoutError", false),
        ("AST security check failed: Forbidden call: eval", "SecurityException", false),
        ("AST security check failed: Unallowed import: scipy", "ModuleNotFoundError", true),
        ("AST security check failed: Unallowed import: os", "ModuleNotFoundError", false),
        ("ValueError: Timeout (30s) is too short", "ValueError", true),
    ] {
        let diagnosis = tools().diagnose(stderr).unwrap();
        assert_eq!((&*diagnosis.error_type, diagnosis.fixable), (error_type, fixable), "{stderr}");
    }
}

#[test]
fn a_group_is_diagnosed_by_its_members() {
    let group = |first: &str, nested: &str| {
        tools()
            .diagnose(&format!(
                "  + Exception Group Traceback (most recent call last):
  |   File \"tool.py\", line 9, in <module>
  | ExceptionGroup: jobs (2 sub-exceptions)
  +-+---------------- 1 ----------------
    | {first}
    +---------------- 2 ----------------
    | ExceptionGroup: more (1 sub-exception)
    +-+---------------- 1 ----------------
      | Traceback (most recent call last):
      |   File \"tool.py\", line 2, in job
      | {nested}
      +------------------------------------\n"
            ))
            .unwrap()
    };
    let mixed = group("TimeoutError: slow", "KeyError: 'shelf'");
    assert_eq!(
        (&*mixed.error_type, mixed.fixable, &*mixed.captures["key"]),
        ("ExceptionGroup", true, "shelf")
    );
    assert_eq!(mixed.message, "jobs (2 sub-exceptions)\nKeyError: 'shelf'\nTimeoutError: slow");
    assert_has(&mixed.strategy, "no key or column `shelf`");
    assert!(!group("TimeoutError: slow", "ConnectionResetError: gone").fixable);
}

#[test]
fn the_line_is_found_behind_an_executors_own_lines() {
    let code = "def share(a, b):\n    a += 0\n    b += 0\n    return a / b\n\nshare(1, 0)\n";
    let quoted = |frames: &[(usize, &str, &str)]| {
        let frame = |(line, function, quote): &(usize, &str, &str)| {
            format!("  File \"<string>\", line {line}, in {function}\n{quote}")
        };
        let frames: String = frames.iter().map(frame).collect();
        let stderr = format!("Traceback (most recent call last):\n{frames}ZeroDivisionError: by zero\n");
        patch_prompt(&tools(), code, &stderr)
            .lines()
            .find(|line| line.starts_with("Line "))
            .map(str::to_owned)
    };
    for before in [0, 1, 2, 40] {
        for quotes in [["    share(1, 0)\n", "    return a / b\n"], ["", ""]] {
            let frames = [(6 + before, "<module>", quotes[0]), (4 + before, "share", quotes[1])];
            assert_eq!(quoted(&frames).as_deref(), Some("Line 4: return a / b"), "{frames:?}");
        }
    }
    assert_eq!(quoted(&[(44, "share", "")]), None);
}

#[test]
fn a_timeout_that_the_code_raises_is_its_own_and_an_api_error_needs_no_colon() {
    let pack = Pack::load("python").unwrap();
    let ending_at = |line: &str| {
        format!(
            "Traceback (most recent call last):\n  File \"poll.py\", line 4, in wait\n    {line}\nTimeoutError: late\n"
        )
    };
    assert!(pack.diagnose(&ending_at("raise TimeoutError('late')")).unwrap().fixable);
    assert!(!pack.diagnose(&ending_at("link.recv(9)")).unwrap().fixable);
    for text in ["LLM API Error", "LLM API Error 503", "LLM API Error (quota)", "LLM API Error: 500"] {
        let found = pack.diagnose(text).unwrap();
        assert_eq!((&*found.error_type, found.fixable), ("LLMAPIError", false), "{text}");
    }
}
