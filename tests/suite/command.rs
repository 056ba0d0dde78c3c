//! Flags, streams and exit codes of the single-step commands.

use crate::common::{BROKEN_TOOL, Desk, STRATEGY, assert_has, fenced, fixed_tool, repairable_strategy};

#[test]
fn the_document_goes_to_stdout_and_the_changes_to_stderr() {
    let ended = Desk::new().call(&["normalize"]).stdin(repairable_strategy()).run().exits(0);
    assert_eq!(ended.stdout, STRATEGY);
    assert_has(&ended.stderr, "[period-aliases]");
    assert!(!ended.stderr.contains('\u{1b}'));
}

#[test]
fn each_flag_of_normalize() {
    let desk = Desk::new();
    desk.write("repairable", repairable_strategy());
    desk.write("assumed", format!("{STRATEGY}exit_conditions:\n  stop_loss_pct: 8\n"));
    desk.write("doubtful", STRATEGY.replace("close >", "clse >"));
    desk.write(
        "rounded",
        format!("{STRATEGY}exit_conditions:\n  stop_loss_pct: 0.08333333333333333333333\n"),
    );
    desk.write("open", fenced("yaml", STRATEGY).trim_end_matches(['`', '\n']));
    for (flag, file, without, with) in [
        ("--safe-only", "assumed", 0, 1),
        ("--safe-only", "repairable", 0, 0),
        ("--strict", "repairable", 0, 1),
        ("--allow=undefined-name", "doubtful", 1, 0),
        ("--allow=all", "doubtful", 1, 0),
        ("--allow=near-miss", "doubtful", 1, 1),
        ("--allow=undefind-name", "repairable", 0, 2),
        ("--deny-warnings", "rounded", 0, 1),
        ("--no-normalize", "assumed", 0, 1),
        ("--finish-reason=stop", "open", 1, 0),
        ("--finish-reason=length", "repairable", 0, 1),
    ] {
        desk.run(&["normalize", file]).exits(without);
        desk.run(&["normalize", flag, file]).exits(with);
    }
    let stdout = |flag| desk.run(&["normalize", flag, "repairable"]).exits(0);
    assert_eq!(stdout("--format=json").json(), stdout("--report").json()["document"]);
    assert_has(&stdout("--diff").stdout, "-      length: 40\n+      period: 40\n");
    assert_has(&stdout("--explain").stderr, "matched /indicators/technical_indicators/0\n");
    let reports = desk.run(&["normalize", "--report", "open", "assumed"]).exits(1).json_lines();
    assert_eq!([&reports[0]["status"], &reports[1]["file"]], ["rejected", "assumed"]);
}

#[test]
fn the_settings_file_and_the_flags_allow_doubts_together() {
    let desk = Desk::new();
    desk.write("replies/one", STRATEGY.replace("close >", "clse >") + "filters: [liquid]\n");
    desk.write("rulemend.toml", "allow = ['unread-key']");
    assert_has(
        &desk.run(&["normalize", "replies/one"]).exits(1).stderr,
        "[a doubt; --allow undefined-name accepts it]",
    );
    let ended = desk.run(&["normalize", "--allow=undefined-name", "replies/one"]).exits(0);
    assert_eq!(ended.stderr.matches("warning:").count(), 2);
    let stats = desk.run(&["stats", "--json", "--allow=undefined-name", "replies"]).exits(0).json();
    assert_eq!(stats["valid_after_repair"], 1);
    desk.run(&["generate", "--task=t", "--allow=undefined-name", "--model-command=cat replies/one"]).exits(0);

    desk.write("any.json", "true");
    desk.run(&["normalize", "--schema=any.json", "replies/one"]).exits(0);
    desk.write("rulemend.toml", "allow = ['unread-keys']");
    assert_has(&desk.run(&["normalize", "replies/one"]).exits(2).stderr, "did you mean `unread-key`?");
}

#[test]
fn a_limit_above_its_maximum_is_an_error() {
    let desk = Desk::new();
    desk.write("reply", STRATEGY);
    desk.run(&["normalize", "--limit=depth=500", "--limit=reply_bytes=1073741824", "reply"]).exits(0);
    assert_has(&desk.run(&["normalize", "--limit=depth=501", "reply"]).exits(2).stderr, "at most 500");
    desk.write("rulemend.toml", "limits.reply_bytes = 2_000_000_000");
    assert_has(&desk.run(&["normalize", "reply"]).exits(2).stderr, "at most 1073741824");
}

#[test]
fn a_schema_alone_uses_no_rules_and_beside_a_pack_it_does() {
    let desk = Desk::new();
    desk.write("schema.json", r#"{"required": ["metadata", "indicators", "entry_conditions"]}"#);
    desk.write("reply", repairable_strategy());
    assert_has(&desk.run(&["normalize", "--schema", "schema.json", "reply"]).stdout, "length");
    assert_eq!(
        desk.run(&["normalize", "--pack", "strategy", "--schema", "schema.json", "reply"]).stdout,
        STRATEGY
    );
}

#[test]
fn bad_input_gets_one_message_and_its_exit_code() {
    let desk = Desk::new();
    desk.write("empty", "");
    desk.write("binary", [0x89, b'P', b'N', b'G', 0, 0xFF, 0]);
    desk.write("list", "[1, 2]");
    for (args, code, words) in [
        (&["normalize", "empty"][..], 1, "empty"),
        (&["normalize", "binary"], 2, "cannot read binary"),
        (&["normalize", "list"], 1, "expected an object"),
        (&["normalize", "absent"], 2, "cannot read absent"),
        (&["normalize", "."], 2, "cannot read ."),
        (&["normalize", "--write"], 2, "stdin"),
        (&["normalize", "--pack", "stratgy", "list"], 2, "`strategy`"),
        (&["normalize", "--pack", "python-tools", "list"], 2, "not for documents"),
        (&["normalize", "--schema", "empty", "list"], 2, "empty"),
        (&["normalize", "--nope"], 2, "--nope"),
        (&["diagnose", "--pack", "strategy", "list"], 2, "not for code"),
        (&["guard", "-", "-"], 2, "stdin"),
        (&["generate", "--task", "x"], 2, "no model"),
    ] {
        let ended = desk.run(args).exits(code);
        assert_has(&ended.stderr, words);
        assert_eq!(ended.stdout, "");
    }
}

#[test]
fn a_fault_in_the_config_is_named_and_a_key_is_never_echoed() {
    let desk = Desk::new();
    desk.write("rulemend.toml", "max_atempts = 2");
    assert_has(&desk.run(&["normalize"]).exits(2).stderr, "did you mean `max_attempts`");
    desk.write("rulemend.toml", "api_key = 'hunter2hunter2'");
    assert!(!desk.run(&["normalize"]).exits(2).stderr.contains("hunter2"));
}

#[test]
fn diagnose_prompt_and_guard() {
    let desk = Desk::new();
    desk.write("tool.py", BROKEN_TOOL);
    desk.write("fixed.py", fixed_tool());
    desk.write("stderr", "KeyError: 'price'\n");
    desk.write("analysis", "<think>hm</think>It doubles.");
    desk.write("history", r#"[{"approach": "Added one.", "failure_reason": "still wrong"}]"#);
    assert_has(&desk.run(&["diagnose", "stderr"]).exits(0).stdout, "fixable: yes");
    assert_eq!(desk.run(&["diagnose", "--report", "stderr"]).json()["error_type"], "KeyError");

    let prompt = |more: &[&str]| {
        desk.run(&[&["prompt", "--code=tool.py", "--stderr=stderr", "--task=Halve"], more].concat())
    };
    let patch = prompt(&["--analysis-reply=analysis", "--history=history"]).exits(0).stdout;
    assert_has(&patch, "Root cause: It doubles.\n");
    assert_has(&patch, "Tried: Added one.\nFailed because: still wrong");
    assert_has(&prompt(&["--analysis", "--lang=zh"]).stdout, "不要写代码");
    assert_has(&prompt(&["--history=stderr"]).exits(2).stderr, "not a JSON list");

    assert_eq!(desk.run(&["guard", "tool.py", "fixed.py"]).exits(0).stdout, "allowed\n");
    assert_has(&desk.run(&["guard", "tool.py", "tool.py"]).exits(1).stdout, "[unchanged]");
}

#[test]
fn a_rejection_says_so_if_the_strategy_pack_was_not_asked_for() {
    let desk = Desk::new();
    desk.write("reply.txt", "grams: heavy");
    desk.write("parcel.json", r#"{"properties": {"grams": {"type": "integer"}}}"#);
    let has_note = |flags: &[&str]| {
        desk.run(&[&["normalize", "reply.txt"], flags].concat())
            .exits(1)
            .stderr
            .contains("unless you give --schema")
    };
    assert!(has_note(&[]));
    assert!(!has_note(&["--pack=strategy"]) && !has_note(&["--schema=parcel.json"]));
    desk.run(&["init", ".", "--schema=parcel.json", "--name=parcel"]).exits(0);
    assert!(!has_note(&[]));
}

#[test]
fn every_command_has_an_example_in_its_help_and_completes() {
    let desk = Desk::new();
    let (help, completions) =
        (desk.run(&["--help"]).stdout, desk.run(&["completions", "bash"]).exits(0).stdout);
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed
        .filter(|line| !line.starts_with("   "))
        .filter_map(|line| line.split_whitespace().next())
        .collect();
    assert!(commands.len() > 10);
    for command in commands.into_iter().filter(|command| *command != "help") {
        let own = desk.run(&[command, "--help"]).exits(0).stdout;
        assert_has(own.split_once("Example").unwrap().1, &format!("rulemend {command}"));
        assert_has(&completions, command);
    }
}

#[test]
fn only_commands_that_load_a_pack_take_its_flags() {
    for (command, is_listed) in [("history", false), ("completions", false), ("lint", true), ("guard", true)]
    {
        for call in [[command, "--help"], [command, "-h"], ["help", command]] {
            let help = Desk::new().run(&call).exits(0).stdout;
            assert_eq!([help.contains("--pack"), help.contains("--limit")], [is_listed; 2], "{help}");
        }
    }
    for call in [["completions", "bash", "--pack=strategy"], ["--limit=depth=9", "completions", "bash"]] {
        Desk::new().run(&call).exits(2);
    }
    Desk::new().run(&["--pack=python", "--limit=depth=9", "lint"]).exits(0);
}
