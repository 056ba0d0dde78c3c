//! The real runner, against files and listeners that each test makes itself. It needs `python3`.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::net::UnixListener;
use std::time::Duration;

use rulemend::{Run, Runner, Sandbox};

use crate::common::{BROKEN_TOOL, Desk, assert_has, fenced, files_in, fixed_tool};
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
fn event_loops_and_copies_work() {
    for code in [
        "import asyncio\nassert asyncio.run(asyncio.wait_for(asyncio.to_thread(abs, -2), 9)) == 2",
        "import shutil\nshutil.copy('tool.py', 'a'); shutil.copy2('a', 'b'); assert 'shutil' in open('b').read()",
        "import os, shutil\nos.mkdir('a'); shutil.copy('tool.py', 'a'); shutil.move(shutil.copytree('a', 'b'), 'a')",
        "import pathlib, tempfile\nwith tempfile.TemporaryDirectory() as d: pathlib.Path(d, 'new').touch(); open(d + '/new')",
    ] {
        assert_eq!(sandbox().run(code).unwrap(), Run::Passed, "{code}");
    }
}

#[test]
fn what_ordinary_test_suites_use_works() {
    for code in [
        "import subprocess\nassert subprocess.check_output('echo a | tr a b', shell=True) == b'b\\n'",
        "import subprocess\nassert subprocess.check_output(['python3', '-c', 'print(6 * 7)']) == b'42\\n'",
        "import mimetypes\nassert mimetypes.guess_type('a.html')[0] == 'text/html'",
        "import getpass, os, pwd\nassert getpass.getuser() and pwd.getpwuid(os.getuid()).pw_name",
        "import fcntl\nwith open('lock', 'w') as f: fcntl.flock(f, fcntl.LOCK_EX); fcntl.lockf(f, fcntl.LOCK_EX)",
        "import sqlite3\nsqlite3.connect('a.db').execute('create table t (a)')",
        "from multiprocessing.pool import ThreadPool\nassert ThreadPool(3).map(abs, [-1, -2]) == [1, 2]",
        "import concurrent.futures as f, time\nlist(f.ThreadPoolExecutor(64).map(time.sleep, [0.1] * 64))",
        "import multiprocessing as m\nif __name__ == '__main__':\n    for how in 'fork', 'spawn':\n        \
            pool = m.get_context(how).Pool(2); assert pool.map(abs, [-1, -2]) == [1, 2]; pool.close(); pool.join()",
    ] {
        assert_eq!(sandbox().run(code).unwrap(), Run::Passed, "{code}");
    }
}

#[test]
fn a_child_is_confined_like_its_parent_and_cannot_outlive_the_run() {
    let desk = Desk::new();
    let file = desk.write("private", "mine");
    let read = format!("import subprocess\nsubprocess.run(['cat', {file:?}], check=True)");
    assert_has(&failure(sandbox(), &read), "Permission denied");
    let leaves = "import subprocess\nsubprocess.run(['true'], start_new_session=True)";
    assert_has(&failure(sandbox(), leaves), "PermissionError");
    let mut outsider = std::process::Command::new("sleep").arg("60").spawn().unwrap();
    let said = failure(sandbox(), &format!("import os\nos.kill({}, 9)", outsider.id()));
    assert!(said.contains("PermissionError") && outsider.try_wait().unwrap().is_none(), "{said}");
    outsider.kill().and_then(|()| outsider.wait()).unwrap();
}

#[test]
fn a_pth_file_opens_its_packages_and_nothing_beside_them() {
    let desk = Desk::new();
    desk.write("shop/tills/__init__.py", "import pkgutil\nRATE = pkgutil.get_data('tills', 'rate.txt')");
    desk.write("shop/tills/rate.txt", "7");
    desk.write("shop/spread/out/coins.py", "");
    desk.write("shop/scales.py", "");
    let private = desk.write("shop/keys.txt", "mine");
    let install =
        r#"python3 -m venv --without-pip env && cd env/lib/*/site-packages && echo "$SHOP" > shop.pth"#;
    desk.shell(install).env("SHOP", desk.path("shop").to_str().unwrap()).run().exits(0);
    let mut sandbox = Sandbox::new(desk.path("env/bin/python"));
    let code = "import scales, spread.out.coins, tills\nassert tills.RATE == b'7'";
    assert_eq!(sandbox.run(code).unwrap(), Run::Passed);
    assert_has(&failure(sandbox, &format!("open({private:?})")), "PermissionError");
}

#[test]
fn ctrl_c_leaves_no_scratch_folder() {
    let desk = Desk::new();
    desk.write("tool.py", "open('begun', 'w')\nwhile True: pass");
    std::fs::create_dir(desk.path("tmp")).unwrap();
    let call = desk.call(&["refine", "tool.py", "--task=x", "--timeout=600", "--model-command=false"]);
    let mut child = call.env("TMPDIR", desk.path("tmp").to_str().unwrap()).spawn();
    while !files_in(&desk.path("tmp")).iter().any(|scratch| scratch.join("work/begun").exists()) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(10));
    }
    desk.shell(&format!("kill -INT {}", child.id())).run().exits(0);
    assert_eq!((child.wait().unwrap().code(), files_in(&desk.path("tmp")).len()), (None, 0));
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
        format!("os.utime({file:?})"),
        format!("import posix; posix.chmod({file:?}, 0)"),
        format!("import shutil; shutil.copy({file:?}, 'mine')"),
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
        format!("socketpair(type=SOCK_DGRAM)[0].sendto(b'x', {:?})", desk.path("socket")),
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
    let many = "import os, time\nfor _ in range(200):\n    os.fork() or time.sleep(60)\ntime.sleep(60)";
    assert_has(&failure(sandbox(), many), "more than 128 processes");
    let large = "import os, time\nos.fork(), os.fork()\nheld = b'x' * (100 << 20)\ntime.sleep(60)";
    assert_has(&failure(sandbox().memory_bytes(256 << 20), large), "memory limit");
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
