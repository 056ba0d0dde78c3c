"""Runs each page of the manual from top to bottom. docs/development.md says what each kind of block means."""

import contextlib
import doctest
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

REPO = Path(__file__).parents[2]
PAGES = ["README.md", *sorted(page.relative_to(REPO).as_posix() for page in REPO.glob("docs/**/*.md"))]
# The Rust and JavaScript tests run the first four. `shell` builds or tests the project.
RUN_ELSEWHERE = {"rust", "js", "toml", "results", "shell", "json", "txt", "ini"}


def call(name, arguments):
    return {
        "tool_calls": [{"id": "c1", "type": "function", "function": {"name": name, "arguments": arguments}}]
    }


SLOPPY = "{'Grams': '40',}"
# For each page that asks a real model: its replies, and what the page's Python must print or have made.
MODELS = {
    "extract-records": (
        ["guest: Ms Okafor\narrival: 9 May 2031\nnights: 3\ndeposit: 120"],
        "guest='Ms Okafor' arrival=datetime.date(2031, 5, 9) nights=3 deposit=120.0\n",
    ),
    "run-an-agent": (
        [call("water", '{"millilitres": 9}'), "@@do water | plant: fern", "[water(plant='fern')]", "Done."],
        "Done.\n",
    ),
    "normalize-strategies": (
        [
            "name: Big Dips\ntype: momentum\nrebalancing_frequency: monthly\nindicators: [RSI(9)]\n"
            "entry_conditions: rsi_9 < 25 and market_cap > 5e9"
        ],
        "",
    ),
    "guides/repair-code": (["```python\ndef tax(cents):\n    return cents * PERCENT // 100\n```"], ""),
    "frameworks": ([call(name, SLOPPY) for name in ["Parcel", "final_result", "Parcel"]], ""),
}


def blocks(page):
    """The label and the text of each block, and the paragraph before it."""
    before = ""
    for token in MarkdownIt().parse(page):
        if token.type == "fence":
            yield token.info, token.content, before
        before = {"inline": token.content, "fence": ""}.get(token.type, before)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return str(free.getsockname()[1])


class Shell:
    """Keeps its folder and its variables from one block to the next."""

    def __init__(self, scratch):
        self.state, self.output, self.groups = scratch / "state", scratch / "output", []
        self.state.touch()

    def run(self, commands, may_reject):
        script = f"""source {self.state}
            trap '[ $? -le {int(may_reject)} ] || exit 9' ERR
            {commands}
            export -p > {self.state}"""
        # A pipe would stay open for as long as a server in the background runs.
        with self.output.open("w") as output:
            process = subprocess.Popen(
                ["bash", "-c", script],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                process_group=0,
            )
        self.groups.append(process.pid)
        assert process.wait() == 0, self.output.read_text()
        os.chdir(re.search(r' PWD="(.*)"', self.state.read_text())[1])
        self.output = self.output.rename(self.output.with_name(f"output-{process.pid}"))
        printed, self.output = self.output.read_text(), self.output.with_name("output")
        return printed


@pytest.fixture
def shell(tmp_path, monkeypatch, server):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.delenv("CI", raising=False)
    shell = Shell(tmp_path)
    yield shell
    for group in shell.groups:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(group, signal.SIGKILL)


@pytest.mark.parametrize("name", PAGES)
def test_the_examples_give_what_they_show(name, shell, server, completion, capsys):
    replies, expected = next((model for key, model in MODELS.items() if name.endswith(f"{key}.md")), ([], ""))
    server.answers += [
        completion(r) if isinstance(r, str) else completion(None, "tool_calls", **r) for r in replies
    ]
    if "guides" not in name:
        shutil.copytree(REPO / "examples", "examples")
    page, port = (REPO / name).read_text(), free_port()
    for written, real in [
        ("http://localhost:11434", server.url),
        ("8001", free_port()),
        ("8787", port),
        ("rulemend serve ", f"rulemend serve --port {port} "),
    ]:
        page = page.replace(written, real)

    found, scope, printed = list(blocks(page)), {"__name__": "__main__"}, ""
    for (label, text, before), (following, *_) in zip(found, [*found[1:], [""]], strict=False):
        if saved := re.search(r"(Save\s\w+|Save\syour\sschema|Add\sthis)\s(as|to)\s`([^`]+)`:$", before):
            with open(saved[3], "a") as file:
                file.write("\n" * (saved[2] == "to") + text)
        elif label == "sh":
            printed = shell.run(text, may_reject=following == "text")
        elif label == "text":
            pieces = [re.escape(piece) for piece in re.split("[…\n]", text) if piece]
            assert re.search(".*?".join(pieces), printed, re.DOTALL), printed
        elif label == "python":
            exec(text, scope)
        elif label == "pycon":
            examples, said = doctest.DocTestParser().get_doctest(text, {}, name, name, 0), []
            examples.globs = scope
            runner = doctest.DocTestRunner()
            assert not runner.run(examples, out=said.append, clear_globs=False).failed, "".join(said)
        else:
            assert label in RUN_ELSEWHERE
    assert (server.answers, capsys.readouterr().out) == ([], expected)
    assert "parcel" not in scope or scope["parcel"].grams == 40


def test_the_settings_file_is_read(shell):
    [settings] = [text for _, text, _ in blocks((REPO / "docs/reference/commands.md").read_text())]
    Path("rulemend.toml").write_text(settings)
    Path("large.txt").write_text("a" * 100_001)
    report = shell.run("rulemend normalize --report large.txt", may_reject=True)
    assert json.loads(report)["problems"][0]["code"] == "limit"


@pytest.mark.parametrize("name", [*PAGES, "CHANGELOG.md"])
def test_every_link_has_a_target(name):
    for path, anchor in re.findall(r"\]\((?!https:)([\w./-]*)(?:#([\w-]*))?\)", (REPO / name).read_text()):
        target = (REPO / name).parent / path if path else REPO / name
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (
                path
            )
