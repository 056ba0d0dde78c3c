//! Files as people save them, and writes that fail.

use crate::common::{Desk, STRATEGY, assert_has, files_in, repairable_strategy};

fn as_saved(text: &str) -> Vec<Vec<u8>> {
    let (marked, windows) = (format!("\u{feff}{text}"), text.replace('\n', "\r\n"));
    vec![
        marked.clone().into(),
        windows.clone().into(),
        text.trim_end().into(),
        format!("\u{feff}{windows}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ]
}

#[test]
fn every_encoding_of_a_reply_a_schema_or_a_rule_file_gives_the_same_report() {
    let files = [
        ("reply.md", "Voilà:\n```yaml\ntitre: |\n  Crème\n  brûlée\nn: '2'\n```\n"),
        ("schema.json", "{\"properties\": {\n\"n\": {\"type\": \"integer\"}}}\n"),
        (
            "pack.toml",
            "format = 1\nschema = 'schema.json'\n[[rule]]\nid = 'é'\nwhy = 'w'\nselect = '$'\nrename = { titre = 'title' }\n",
        ),
    ];
    let desk = Desk::new();
    files.iter().for_each(|(name, text)| _ = desk.write(name, text));
    let report = || desk.run(&["normalize", "--report", "--pack", "pack.toml", "reply.md"]).exits(0).json();
    let clean = report();
    assert_eq!(clean["document"], serde_json::json!({"title": "Crème\nbrûlée\n", "n": 2}));
    for (name, text) in files {
        for bytes in as_saved(text) {
            desk.write(name, &bytes);
            assert_eq!(report(), clean, "{name}: {bytes:?}");
        }
    }
}

#[test]
fn write_replaces_only_what_was_repaired() {
    let desk = Desk::new();
    let commented = format!("# keep me\n{STRATEGY}");
    desk.write("valid.yaml", &commented);
    desk.write("repairable.yaml", repairable_strategy());
    desk.write("hopeless.yaml", "metadata: 3\n");
    desk.run(&["normalize", "--write", "hopeless.yaml", "valid.yaml", "repairable.yaml"]).exits(1);
    assert_eq!(
        ["valid.yaml", "repairable.yaml", "hopeless.yaml"].map(|name| desk.read(name)),
        [&commented, STRATEGY, "metadata: 3\n"]
    );
    assert_eq!(files_in(&desk.path("")).len(), 3);
}

#[test]
fn write_keeps_a_link_and_the_mode_and_respects_read_only() {
    let desk = Desk::new();
    desk.write("real.yaml", repairable_strategy());
    desk.write("locked.yaml", repairable_strategy());
    let script = "chmod 640 real.yaml; ln -s real.yaml link.yaml; rulemend normalize --write link.yaml; ls -l real.yaml; test -L link.yaml";
    assert_has(&desk.shell(script).run().exits(0).stdout, "-rw-r-----");
    assert_eq!(desk.read("real.yaml"), STRATEGY);
    assert_has(
        &desk.shell("chmod 444 locked.yaml; rulemend normalize --write locked.yaml").run().exits(2).stderr,
        "read-only",
    );
    assert_eq!(desk.read("locked.yaml"), repairable_strategy());
}

/// With the signal ignored, a write past the cap fails as on a full disk. Without, it kills the process mid-write.
const FULL_DISK: &str = "trap '' XFSZ; ulimit -f 0;";
const KILL_AT_WRITE: &str = "ulimit -c 0; ulimit -f 0;";

#[test]
fn a_full_disk_or_a_kill_during_write_leaves_the_file_whole() {
    let desk = Desk::new();
    desk.write("reply.yaml", repairable_strategy());
    let full = desk.shell(&format!("{FULL_DISK} rulemend normalize --write reply.yaml")).run().exits(2);
    assert_has(&full.stderr, "cannot write reply.yaml");
    assert_eq!(files_in(&desk.path("")).len(), 1);
    assert_ne!(desk.shell(&format!("{KILL_AT_WRITE} rulemend normalize --write reply.yaml")).run().code, 0);
    assert_eq!(desk.read("reply.yaml"), repairable_strategy());
}

#[test]
fn a_full_disk_or_a_kill_during_review_keeps_both_snapshots() {
    let desk = Desk::new();
    desk.run(&["init", ".", "--extend", "strategy", "--name", "desk"]).exits(0);
    desk.write("tests/cases/desk/example.md", STRATEGY);
    desk.run(&["test"]).exits(1);
    let both = || ["snap", "snap.new"].map(|kind| desk.read(&format!("snapshots/desk__example.md.{kind}")));
    let before = both();
    for trouble in [FULL_DISK, KILL_AT_WRITE] {
        assert_ne!(desk.shell(&format!("{trouble} rulemend review --accept-all")).run().code, 0);
        assert_eq!(both(), before);
    }
    desk.run(&["review", "--accept-all"]).exits(0);
    desk.run(&["test"]).exits(0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_read_only_folder_or_a_full_stdout_is_an_error() {
    let desk = Desk::new();
    desk.write("locked/reply.yaml", repairable_strategy());
    // Root ignores the mode unless it gives up that right.
    let script = "chmod 555 locked; [ $(id -u) = 0 ] && plain='setpriv --bounding-set=-dac_override'
        $plain rulemend normalize --write locked/reply.yaml; status=$?; chmod 755 locked; exit $status";
    assert_has(&desk.shell(script).run().exits(2).stderr, "cannot write locked/reply.yaml");
    assert_eq!(desk.read("locked/reply.yaml"), repairable_strategy());
    assert_has(
        &desk.shell("rulemend normalize locked/reply.yaml > /dev/full").run().exits(2).stderr,
        "stdout",
    );
}

#[test]
fn a_closed_pipe_is_no_panic_and_does_not_stop_a_write() {
    let desk = Desk::new();
    let run_unread = |args: &[&str]| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut call = desk.call(args);
        call.command.stdout(writer.try_clone().unwrap()).stderr(writer);
        call.spawn().wait().unwrap().code()
    };
    ["a.yaml", "b.yaml"].iter().for_each(|name| _ = desk.write(name, repairable_strategy()));
    assert_eq!(run_unread(&["normalize", "a.yaml"]), Some(0));
    assert_eq!(run_unread(&["normalize", "--write", "--report", "a.yaml", "b.yaml"]), Some(0));
    assert_eq!([desk.read("a.yaml"), desk.read("b.yaml")], [STRATEGY; 2]);
    desk.write("hopeless.yaml", "metadata: 3\n");
    assert_eq!(run_unread(&["normalize", "--report", "hopeless.yaml"]), Some(1));
}

#[test]
fn write_keeps_a_file_whose_warning_names_text_that_may_be_lost() {
    let desk = Desk::new();
    let reply = crate::common::repairable_strategy().replace("Harbour Trend", "Harbour Trend #2");
    desk.write("reply.yaml", &reply);
    let ended = desk.run(&["normalize", "--write", "--allow=all", "reply.yaml"]).exits(1);
    assert_has(&ended.stderr, "reply.yaml: not written");
    assert_eq!(desk.read("reply.yaml"), reply);
}

#[test]
fn write_keeps_the_encoding_and_the_line_ends() {
    let desk = Desk::new();
    let saved = |text: String| -> [Vec<u8>; 4] {
        let text = text + "notes: Café 台\n";
        let crlf = text.replace('\n', "\r\n");
        let marked = format!("\u{feff}{crlf}");
        [
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            marked.into(),
            crlf.into(),
        ]
    };
    for (before, after) in saved(repairable_strategy()).into_iter().zip(saved(STRATEGY.into())) {
        let file = desk.write("reply.yaml", before);
        desk.run(&["normalize", "--write", "reply.yaml"]).exits(0);
        assert_eq!(std::fs::read(file).unwrap(), after);
    }
}
