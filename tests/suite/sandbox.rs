//! The real runner, against files and listeners that each test makes itself. It needs `python3`.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;
use std::time::Duration;

use rulemend::{Run, Runner, Sandbox};

use crate::common::{BROKEN_TOOL, Desk, assert_has, fenced, fixed_tool};
use crate::generate::scripted_command;

fn sandbox() -> Sandbox {
    Sandbox::new("python3")
}

#[track_caller]
fn failure(mut sandbox: Sandbox, code: &str) -> String {
    match sandbox.run(code).unwrap() {
        Run::Failed(stderr) => stderr,
        other => panic!("{other:?}: {code}"),
    }
}

#[test]
fn ordinary_code_runs_with_threads_and_a_scratch_folder() {
    let code = "import decimal, json, threading\nopen('note', 'w').write('x')\nt = threading.Thread(target=print); t.start(); t.join()";
    assert_eq!(sandbox().run(code).unwrap(), Run::Passed);
    assert_has(&failure(sandbox(), BROKEN_TOOL), "File \"tool.py\", line 6");
}

#[test]
fn files_outside_can_be_neither_read_nor_changed() {
    let desk = Desk::new();
    let (file, new) = (desk.write("private", "mine"), desk.path("new"));
    for action in [
        format!("open({file:?}).read()"),
        format!("open({file:?}, 'a')"),
        format!("open({new:?}, 'w')"),
        format!("os.listdir({:?})", desk.path("")),
        format!("os.remove({file:?})"),
        format!("os.truncate({file:?}, 0)"),
        format!("os.chmod({file:?}, 0)"),
        format!("os.symlink({file:?}, 'link'); open('link').read()"),
    ] {
        assert_has(&failure(sandbox(), &format!("import os\n{action}")), "[Errno");
    }
    assert!(desk.read("private") == "mine" && !new.exists());
    assert_eq!(sandbox().unconfined(true).run(&format!("open({file:?}).read()")).unwrap(), Run::Passed);
}

#[test]
fn no_listener_can_be_reached() {
    let desk = Desk::new();
    let (tcp, udp) = (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let unix = UnixListener::bind(desk.path("socket")).unwrap();
    for action in [
        format!("socket().connect(('127.0.0.1', {}))", tcp.local_addr().unwrap().port()),
        format!("socket(type=SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {}))", udp.local_addr().unwrap().port()),
        format!("socket(AF_UNIX).connect({:?})", desk.path("socket")),
    ] {
        assert_has(&failure(sandbox(), &format!("from socket import *\n{action}")), "PermissionError");
    }
    tcp.set_nonblocking(true).and(udp.set_nonblocking(true)).and(unix.set_nonblocking(true)).unwrap();
    let errors = [tcp.accept().err(), udp.recv(&mut [0]).err(), unix.accept().err()];
    assert_eq!(errors.map(|error| error.map(|error| error.kind())), [Some(ErrorKind::WouldBlock); 3]);
}

#[test]
fn time_memory_output_and_processes_are_capped() {
    assert_eq!(sandbox().timeout(Duration::from_millis(100)).run("while True: pass").unwrap(), Run::TimedOut);
    assert_has(&failure(sandbox().memory_bytes(256 << 20), "bytearray(1 << 30)"), "MemoryError");
    assert_has(&failure(sandbox(), "while True: print('x' * 99999)"), "printed more than");
    assert_has(&failure(sandbox(), "import os; os.fork()"), "[Errno");
}

#[test]
fn without_isolation_the_process_group_still_ends() {
    let desk = Desk::new();
    let code = format!(
        "import subprocess\nopen({:?}, 'w').write(str(subprocess.Popen(['sleep', '600']).pid))",
        desk.path("pid")
    );
    assert_eq!(sandbox().unconfined(true).run(&code).unwrap(), Run::Passed);
    let is_alive = || {
        std::fs::read_to_string(format!("/proc/{}/stat", desk.read("pid")))
            .is_ok_and(|stat| !stat.contains(") Z"))
    };
    assert!((0..1000).any(|_| !is_alive() || {
        std::thread::sleep(Duration::from_millis(10));
        false
    }));
}

#[test]
fn the_environment_is_clean() {
    let desk = Desk::new();
    desk.write("tool.py", "import os\nassert 'DESK_SECRET' not in os.environ\n");
    desk.write("any.toml", "format = 1\nextend = 'python-tools'\npolicy.allowed_imports = ['os']");
    let args = ["refine", "tool.py", "--task=x", "--pack=any.toml", "--model-command=false"];
    assert_has(&desk.call(&args).env("DESK_SECRET", "1").run().exits(0).stderr, "passes as it is");
}

#[test]
fn the_command_changes_the_file_only_with_write_and_after_a_pass() {
    let (wrong, right) =
        (fenced("python", &BROKEN_TOOL.replace("* 2", "* 3")), fenced("python", &fixed_tool()));
    for (reply, flag, code, stdout, file) in [
        (&right, "--lang=en", 0, &*fixed_tool(), BROKEN_TOOL),
        (&wrong, "--write", 1, "", BROKEN_TOOL),
        (&right, "--write", 0, "", &fixed_tool()),
    ] {
        let desk = Desk::new();
        desk.write("tool.py", BROKEN_TOOL);
        let model = scripted_command(&desk, &[reply]);
        let ended = desk
            .run(&["refine", "tool.py", "--task=Halve", "--no-analysis", "--max-attempts=1", flag, model])
            .exits(code);
        assert_eq!((&*ended.stdout, &*desk.read("tool.py")), (stdout, file));
    }
}

#[test]
fn a_missing_interpreter_is_found_before_any_model_call() {
    let desk = Desk::new();
    desk.write("tool.py", BROKEN_TOOL);
    let ended = desk
        .run(&["refine", "tool.py", "--task=x", "--python=./absent", "--model-command=touch asked"])
        .exits(2);
    assert!(ended.stderr.contains("absent") && !desk.path("asked").exists());
}
