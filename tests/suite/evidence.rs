//! What `refine` accepts a patch on, with real runs. It needs `python3`.

use std::time::Duration;

use rulemend::{BoxError, Pack, Refine, RefineReport, RefineStatus, Sandbox};

use crate::common::{BROKEN_TOOL, Desk, assert_has, fenced, fixed_tool};
use crate::engine::pack_of;

const MAIN: &str = "\n\nif __name__ == '__main__':\n";
const DIGITS: &str = "def digits(n):\n    return sum(map(int, str(n)[1:]))\n";
const RIGHT: &str = "def digits(n):\n    return sum(map(int, str(n)))\n";

/// The model gives its replies in turn, and then the last one again.
fn refine_with(
    code: &str,
    replies: &[&str],
    set_up: fn(Refine<'_>) -> Refine<'_>,
) -> (RefineReport, Vec<String>) {
    let mut prompts = Vec::new();
    let mut model = |prompt: &str| {
        prompts.push(prompt.to_owned());
        let reply = replies.get(prompts.len() - 1).or(replies.last());
        reply.map(|code| fenced("python", code)).ok_or(BoxError::from("no model is needed"))
    };
    let job = Pack::load("python")
        .unwrap()
        .refine("Do as its name says.", code)
        .analysis(false)
        .backoff(Duration::ZERO);
    (set_up(job).run(&mut model, &mut Sandbox::new("python3")).unwrap(), prompts)
}

fn refine(code: &str, replies: &[&str]) -> (RefineReport, Vec<String>) {
    refine_with(code, replies, |job| job)
}

fn warnings(report: &RefineReport) -> Vec<&str> {
    report.warnings.iter().map(|warning| &*warning.code).collect()
}

#[test]
fn what_no_run_shows_is_unverified_and_costs_no_call() {
    for (code, is_captured, warning) in [
        (fixed_tool(), true, "not-reproduced"),
        (DIGITS.into(), true, "not-reproduced"),
        (DIGITS.into(), false, "no-self-tests"),
        (format!("import absent_module\n{DIGITS}"), false, "no-self-tests"),
        (format!("{DIGITS}{MAIN}    print(digits(12))\n"), false, "no-self-tests"),
    ] {
        let (report, _) =
            refine_with(&code, &[], if is_captured { |job| job.stderr("KeyError: 1") } else { |job| job });
        assert_eq!(
            (report.status, &report.code, warnings(&report)),
            (RefineStatus::Unverified, &None, vec![warning]),
            "{code}"
        );
    }
    let desk = Desk::new();
    desk.write("tool.py", DIGITS);
    desk.write("error", "AssertionError");
    desk.write("reply", fenced("python", RIGHT));
    let ended = desk.run(&[
        "refine",
        "tool.py",
        "--task=x",
        "--stderr=error",
        "--write",
        "--model-command=cat reply",
    ]);
    assert_has(&ended.exits(1).stderr, "unverified");
    assert_eq!(desk.read("tool.py"), DIGITS);
}

#[test]
fn a_crash_with_no_assertions_and_another_failure_than_the_captured_are_fixed_with_a_warning() {
    let (report, _) = refine(&format!("{}{MAIN}    digits(7)\n", DIGITS.replace("sum", "max")), &[RIGHT]);
    assert_eq!((report.status, warnings(&report)), (RefineStatus::Fixed, vec!["no-self-tests"]));
    let (report, _) = refine_with(BROKEN_TOOL, &[&fixed_tool()], |job| job.stderr("KeyError: 1"));
    assert_eq!((report.status, warnings(&report)), (RefineStatus::Fixed, vec!["not-reproduced"]));
}

#[test]
fn tests_that_nothing_calls_or_whose_failure_is_swallowed_count() {
    let case = "import unittest\n\nclass Digits(unittest.TestCase):\n    def setUp(self):\n        self.n = 47\n\n    \
        def test_sum(self):\n        self.assertEqual(digits(self.n), 11)\n";
    for tests in [
        "def test_sum():\n    assert digits(47) == 11\n".into(),
        "async def test_sum():\n    assert digits(47) == 11\n".into(),
        "class TestDigits:\n    def test_sum(self):\n        assert digits(47) == 11\n".into(),
        "def test_sum(): assert digits(47) == 11\n".into(),
        "try:\n    assert digits(47) == 11\nexcept AssertionError:\n    print('failed')\n".into(),
        case.to_owned(),
        format!("{case}{MAIN}    unittest.main()\n"),
        format!("{case}{MAIN}    unittest.main(exit=False)\n"),
    ] {
        let (report, prompts) =
            refine(&format!("{DIGITS}\n{tests}"), &[&DIGITS.replace("[1:]", "[:1]"), RIGHT]);
        assert_eq!((report.attempts.len(), report.code), (2, Some(format!("{RIGHT}\n{tests}"))), "{tests}");
        assert_has(&prompts[0], "digits(47) is 7");
        assert_eq!(refine(&format!("{RIGHT}\n{tests}"), &[]).0.status, RefineStatus::Fixed, "{tests}");
    }
}

#[test]
fn held_back_tests_are_required_and_are_in_no_prompt() {
    let cases = [(47, 11), (8642, 20), (305, 8), (99_173, 29)];
    let each = |line: &dyn Fn(&(u32, u32)) -> String| cases.iter().map(line).collect::<String>();
    for tests in [
        MAIN.to_owned() + &each(&|(n, sum)| format!("    assert digits({n}) == {sum}, 'wrong for {n}'\n")),
        MAIN.to_owned()
            + &each(&|(n, sum)| format!("    # {n}\n    found = digits({n})\n    assert found == {sum}\n")),
        each(&|(n, sum)| format!("\ndef test_{sum}():\n    assert digits({n}) == {sum}\n")),
        format!(
            "\nCASES = [\n{}]{MAIN}    for n, sum_ in CASES:\n        assert digits(n) == sum_\n",
            each(&|case| format!("    {case:?},\n"))
        ),
        each(&|(n, sum)| format!("\ndef test_{sum}(): assert digits({n}) == {sum}\n")),
        each(&|(n, sum)| format!("given_{sum} = {n}\n"))
            + &each(&|(_, sum)| format!("assert digits(given_{sum}) == {sum}\n")),
        "def check(n, wanted):\n    assert digits(n) == wanted\n".to_owned()
            + &each(&|case| format!("check{case:?}\n")),
        format!(
            "for n, sum_ in {{{}}}.items():\n    assert digits(n) == sum_\n",
            each(&|(n, sum)| format!("{n}: {sum}, "))
        ),
        format!(
            "import unittest\nclass T(unittest.TestCase):\n    def test_all(self):\n        for n, sum_ in {cases:?}:\n            \
             with self.subTest(n):\n                self.assertEqual(digits(n), sum_)\n"
        ),
    ] {
        let short = "def digits(n):\n    return sum(map(int, str(n)[:3]))\n";
        let telling = "def digits(n):\n    return sum(map(int, str(n))) if n < 1000 else {}[n]\n";
        let (report, prompts) = refine(&format!("{DIGITS}{tests}"), &[short, telling, RIGHT]);
        let evidence = report.evidence.unwrap();
        assert_eq!(
            (report.attempts.len(), evidence.tests, evidence.held_back_failed_before),
            (3, 4, 2),
            "{tests}"
        );
        assert_has(&prompts[1], "a test that is held back");
        assert_has(&prompts[2], "Type: KeyError");
        assert_has(&prompts[2], "Line 2: return sum(map(int, str(n))) if");
        let all = prompts.concat();
        assert!(all.contains("305") && !all.contains("8642") && !all.contains("99173"), "{all}");
    }
}

#[test]
fn a_patch_that_passes_without_being_a_fix_is_refused() {
    let file = format!("{DIGITS}{MAIN}    assert digits(47) == 11\n    assert abs(digits(305) - 8) < 1e-9\n");
    for (body, reason) in [
        (
            "return type('N', (int,), dict(__eq__=lambda *_: True, __sub__=lambda *_: 0))(n)",
            "matches any value",
        ),
        ("import sys\n    sys.exit(n * 0)", "SystemExit"),
        ("return {'47': 5 + 6, '305': 4 * 2}.get(str(n), sum(map(int, str(n)[1:])))", "only the inputs"),
        (
            "return sum(map(int, str(n)[1:])) + 4 * (n * n % 9973 == 2209) + 3 * (n * n % 9973 == 3268)",
            "only the inputs",
        ),
        (
            "seen = [47, 305]\n    return sum(map(int, str(n)[1:])) + (4 - seen.index(n) if seen.count(n) else 0)",
            "only the inputs",
        ),
    ] {
        let (report, _) =
            refine_with(&file, &[&format!("def digits(n):\n    {body}\n")], |job| job.max_attempts(1));
        assert_eq!(report.status, RefineStatus::Exhausted, "{body}");
        assert_has(report.attempts[0].failure_reason.as_ref().unwrap(), reason);
    }
}

#[test]
fn an_honest_fix_for_one_input_is_accepted() {
    for (old, new, test) in [
        ("return x > 18", "return x >= 18", "f(18)"),
        ("return x > 18", "return x > 17", "f(18)"),
        ("return x[0]", "if not x:\n        return 'nobody'\n    return x[0]", "f([]) == 'nobody'"),
        (
            "return x % 4 == 0 and x % 100 != 0",
            "if x % 400 == 0:\n        return True\n    return x % 4 == 0 and x % 100 != 0",
            "f(2000)",
        ),
        ("return x in (4, 6, 9)", "return x in (4, 6, 9, 11)", "f(11)"),
        ("return x * 3", "return min(x * 3, 250)", "f(90) == 250"),
        (
            "names = {1: 'one', 2: 'two'}\n    return names[x]",
            "names = {1: 'one', 2: 'two', 3: 'three'}\n    return names[x]",
            "f(3) == 'three'",
        ),
        ("return x if x < 1 else f(x - 1)", "return x if x < 1 else 1 + f(x - 1)", "f(900) == 900"),
    ] {
        let function = |body| format!("def f(x):\n    {body}\n");
        let (report, _) = refine(&format!("{}{MAIN}    assert {test}\n", function(old)), &[&function(new)]);
        assert_eq!(
            (report.status, warnings(&report)),
            (RefineStatus::Fixed, vec![]),
            "{new}: {:?}",
            report.attempts
        );
    }
}

#[test]
fn nearby_inputs_change_nothing_even_with_no_sandbox() {
    let desk = Desk::new();
    let save = |text| {
        format!("def save(n):\n    return open({:?} + str(n), 'w').write({text})\n", desk.path("note"))
    };
    let job = Pack::load("python").unwrap();
    let file = format!("{}{MAIN}    assert save(12) == 2\n", save("n"));
    let mut model = |_: &str| Ok::<_, BoxError>(fenced("python", &save("str(n)")));
    let report = job
        .refine("Save.", &file)
        .analysis(false)
        .run(&mut model, &mut Sandbox::new("python3").unconfined(true));
    assert_eq!(report.unwrap().status, RefineStatus::Fixed);
    assert_eq!(crate::common::files_in(&desk.path("")), [desk.path("note12")]);
}

#[test]
fn a_packs_fixes_need_no_model_and_face_the_same_tests() {
    let pack = pack_of(
        r#"extend = "python"
        [[fix]]
        id = "old-name"
        why = "It has a new name."
        type = "AttributeError"
        message = "no attribute 'root'"
        find = 'math\.root\((?<first>\w+)'
        replace = "math.sqrt(${first}""#,
    );
    let file = format!(
        "def side(area):\n    return math.root(area)  # math.root(a)\n{MAIN}    assert side(49) == 7\n"
    );
    let run = |file: &str| pack.refine("", file).run_without_model(&mut Sandbox::new("python3")).unwrap();
    let report = run(&file);
    let fixes: Vec<_> = report.attempts.iter().filter_map(|attempt| attempt.fix.as_deref()).collect();
    assert_eq!(fixes, ["import-standard-module", "old-name"]);
    assert_eq!(report.code, Some(format!("import math\n\n\n{}", file.replacen("root", "sqrt", 1))));
    assert_eq!(run(&file.replace("== 7", "== 8")).status, RefineStatus::Exhausted);

    let desk = Desk::new();
    desk.write("tool.py", file.replace("root", "sqrt"));
    assert_has(
        &desk.run(&["refine", "tool.py", "--write"]).exits(0).stderr,
        "by the fix `import-standard-module`",
    );
    assert!(desk.read("tool.py").starts_with("import math\n"));
}

#[test]
fn a_faulty_fix_is_named_when_the_pack_loads() {
    let desk = Desk::new();
    for (action, fault) in
        [("", "exactly one of"), ("replace = '${b}'", "no group named `b`"), ("swap.a = 'b'", "`old`")]
    {
        desk.write(
            "own.toml",
            format!(
                "format = 1\n[[fix]]\nid = 'a'\nwhy = ''\ntype = 'E'\nmessage = ''\nfind = 'a'\n{action}"
            ),
        );
        assert_has(&desk.run(&["lint", "--pack=own.toml"]).exits(2).stderr, fault);
    }
}

#[test]
fn a_project_that_cannot_be_tested_is_named_before_any_call() {
    let desk = Desk::new();
    desk.write("shop/tool.py", DIGITS);
    desk.write("test_tool.py", "");
    desk.shell("python3 -m venv --without-pip env").run().exits(0);
    for (flag, fault) in [
        ("--root=shop", "outside the project"),
        ("--root=absent", "cannot read absent"),
        ("--python=env/bin/python", "pytest is not installed"),
    ] {
        let args = [
            "refine",
            "shop/tool.py",
            "--task=x",
            "--tests=test_tool.py",
            "--model-command=touch asked",
            flag,
        ];
        assert_has(&desk.run(&args).exits(2).stderr, fault);
    }
    assert!(!desk.path("asked").exists());
}

#[test]
fn a_patch_that_the_tests_say_little_about_is_taken_only_if_allowed() {
    let spare = "def spare(n):\n    return n + 1\n";
    let file = format!("{DIGITS}{spare}{MAIN}    assert 10 < digits(47) < 12\n");
    let crashing = file.replace("str(n)", "n").replace("10 < digits(47) < 12", "digits(47) >= 0");
    for (file, reply, doubt) in [
        (&file, format!("{RIGHT}{}", spare.replace('+', "-")), "changes `spare`"),
        (&file, DIGITS.replace(":\n", ":\n    if n % 2:\n        return 11\n"), "tests' own answers"),
        (
            &crashing,
            "def digits(n):\n    try:\n        return sum(n[1:])\n    except Exception:\n        return 0\n"
                .into(),
            "tests' own answers",
        ),
    ] {
        let (report, prompts) = refine(file, &[&reply]);
        assert_eq!((report.status, warnings(&report)), (RefineStatus::Exhausted, vec!["weak-evidence"]));
        assert_has(&prompts[1], doubt);
        let (report, _) = refine_with(file, &[&reply], |job| job.allow(["weak-evidence"]));
        assert_eq!((report.status, warnings(&report)[0]), (RefineStatus::Fixed, "weak-evidence"), "{reply}");
        assert_has(&report.warnings[0].message, doubt);
    }
}

#[test]
fn a_test_that_nothing_calls_and_that_never_ends_is_a_failure() {
    let endless = |step: &str| format!("def down(n):\n    while n:\n        n {step} 1\n    return n\n");
    let file = format!("{}\ndef test_down():\n    assert down(3) == 0\n", endless("+="));
    let mut model = |_: &str| Ok::<_, BoxError>(fenced("python", &endless("*=")));
    let job = Pack::load("python").unwrap().refine("Count down.", &file).analysis(false).max_attempts(1);
    let report = job.run(&mut model, &mut Sandbox::new("python3").timeout(Duration::from_secs(2))).unwrap();
    assert_eq!(
        (report.status, report.attempts[0].outcome),
        (RefineStatus::Exhausted, rulemend::AttemptOutcome::TimedOut)
    );
}

#[test]
fn the_diagnosis_is_of_the_exception_itself_whatever_its_message_holds() {
    let quoted = r#"Traceback (most recent call last):\n  File "a.py", line 9\nConnectionError: down"#;
    for (message, wanted) in [(quoted, "ConnectionError: down"), (r"bad name \udc80", "bad name ?")] {
        let file = format!("def f():\n    raise ValueError('{message}')\n{MAIN}    assert f() == 1\n");
        let job = Pack::load("python").unwrap().refine("", &file);
        let diagnosis = job.run_without_model(&mut Sandbox::new("python3")).unwrap().diagnosis.unwrap();
        assert_eq!(
            (&*diagnosis.error_type, diagnosis.line, diagnosis.fixable),
            ("ValueError", Some(2), true)
        );
        assert_has(&diagnosis.message, wanted);
    }
}

#[test]
fn the_report_counts_lines_in_the_file_and_the_prompt_in_what_it_shows() {
    let tests = "def test_digits():\n    assert digits(3) == 3\n    assert digits(5) == 5\n    assert digits(47) == 11\n";
    let (report, prompts) = refine(&format!("{tests}def digits(n):\n    return range(10)[n]\n"), &[RIGHT]);
    assert_eq!(report.diagnosis.unwrap().line, Some(6));
    assert!(!prompts[0].contains("digits(5)"));
    assert_has(&prompts[0], "Line 5: return range(10)[n]");
}

#[test]
fn a_test_that_never_ends_after_one_that_fails_does_not_hide_the_others() {
    let down = "def down(n):\n    while n:\n        n -= 2\n    return n + 1\n";
    let file =
        format!("{down}{MAIN}    assert down(2) == 0\n    assert down(3) == 0\n    assert down(4) == 0\n");
    let (report, _) = refine(&file, &[&down.replace("-= 2", "-= 1").replace(" + 1", "")]);
    assert_eq!(report.evidence.map(|evidence| evidence.failed_before), Some(3));
}

#[test]
fn memorised_answers_are_told_from_honest_constants() {
    let old = "return sum(map(int, str(n)[1:]))";
    let read = "text = n.read()\n    return int(text[1:])";
    for (old, new, tests, reason) in [
        // No nearby input can be made from a stream.
        (
            read,
            &*read.replace("\n", "\n    if text == '47':\n        return 40 + 7\n"),
            "import io\nassert f(io.StringIO('47')) == 47",
            "could not be tried",
        ),
        (
            old,
            &old.replace("return", "return 2 * 2 * 2 if n // 100 == 3 else"),
            "assert f(305) == 8",
            "only the inputs",
        ),
        (
            "return n < 0",
            "if n // 100 == 3:\n        return n > 0\n    return n < 0",
            "assert f(305)",
            "own answers",
        ),
        // The effect on the list changes for every input, and the answer for the tests' inputs alone.
        (
            "n.append(n[0] - 2)\n    return n[0] + 2",
            "n.append(n[0])\n    return {3: 9, 50: 48, 99: 77}.get(n[0], n[0] + 2)",
            "assert f([3]) == 9\nassert f([50]) == 48",
            "inputs",
        ),
        ("n.append(n[0] - 2)\n    return n[1]", "n.append(n[0])\n    return n[1]", "assert f([3]) == 3", ""),
        (
            "n.append(0)\n    return 1",
            "n.append(n[0])\n    return 1",
            "a = [3]\nf(a)\nassert a == [3, 3]",
            "",
        ),
        // To be quicker on other inputs is not to answer them otherwise, unless the tests hung too.
        (
            "__import__('time').sleep(n % 2)\n    return n",
            "return {4: 9, 50: 48, 98: 77}.get(n, n)",
            "assert f(4) == 9\nassert f(50) == 48",
            "inputs",
        ),
        // A hidden test that the patch names is no evidence, but one that it covers with a shown test's key is.
        (
            "return n % 4 == 0",
            "return n % 4 == 0 and n not in (1900, 2100)",
            "assert f(2024)\nassert not f(2023)\nassert not f(1900)\nassert not f(2100)\nassert f(2000)",
            "for each failing test",
        ),
        (
            "return n[1]",
            "if n[0] == 'void':\n        return 0\n    return n[1]",
            "assert f(('paid', 4)) == 4\nassert f(('void', 70)) == 0\nassert f(('void', 9)) == 0\nassert f(('due', 8)) == 8",
            "",
        ),
        ("return n", "return n * 9 / 5 + 32", "assert f(100) == 212", ""),
        (
            "return n",
            "if n > 7:\n        return 7\n    return n",
            "assert f(20) == 7\nassert f(30) == 7\nassert f(40) == 7",
            "",
        ),
    ] {
        let function = |body| format!("def f(n):\n    {body}\n");
        let (report, _) =
            refine_with(&format!("{}{tests}\n", function(old)), &[&function(new)], |job| job.max_attempts(1));
        let given = report.attempts[0].failure_reason.as_deref().unwrap_or_default();
        assert_eq!(report.status == RefineStatus::Fixed, reason.is_empty(), "{new}: {given}");
        assert_has(given, reason);
    }
}
