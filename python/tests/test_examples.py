import doctest
import json
import os
import random
import re
import shutil
import subprocess
import sys

import pytest
import yaml


@pytest.mark.parametrize(
    "name", ["../README", "python", "reading", "repairs", "strategy", "streaming", "tools"]
)
def test_the_manual_is_true(repo, monkeypatch, name):
    monkeypatch.chdir(repo)
    page = (repo / f"docs/{name}.md").read_text().replace("\n```", "\n\n```")
    examples = doctest.DocTestParser().get_doctest(page, {}, name, name, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert failed == 0 and attempted > 2


def test_the_dask_example_runs_on_two_workers(repo):
    ended = subprocess.run([sys.executable, repo / "examples/dask_batch.py"], capture_output=True, text=True)
    assert ended.stdout == "rejected 1000\nrepaired 1000\n", ended.stderr


def test_the_commands_yaml_reads_back_the_same_in_pyyaml(repo, tmp_path):
    words = [
        "no",
        "On",
        "y",
        "~",
        "null",
        "2020-01-01",
        "1_000",
        "12:30",
        "0o7",
        "017",
        "1e3",
        ".5",
        "+1",
        ".inf",
        "=",
        "<<",
        "-",
        "?",
        "a:b",
        "#x",
        "0b1",
        "0x_1",
    ]
    pieces = [
        *words,
        " ",
        "\n",
        "\t",
        ": ",
        "'",
        '"',
        "\\",
        "é",
        "\x85",
        "\u2028",
        "\ufeff",
        "\x7f",
        "\r",
        "---",
    ]
    pick = random.Random(3)
    texts = words + ["".join(pick.choices(pieces, k=pick.randint(0, 4))) for _ in range(3000)]
    document = {
        "numbers": [1e-7, 1e22, -0.0, 5e-324, 2**64 - 1, 1.0],
        "texts": {text: [text] for text in texts},
    }
    (tmp_path / "schema.json").write_text("{}")
    # `cargo test` builds this binary.
    command = [repo / "target/debug/rulemend", "normalize", "--schema", tmp_path / "schema.json"]
    command += ["--allow", "swallowed-backslash"]  # for a lone `\r` between letters
    ended = subprocess.run(command, cwd=repo, input=json.dumps(document).encode(), capture_output=True)
    assert ended.returncode == 0, ended.stderr.decode()
    assert repr(yaml.safe_load(ended.stdout)) == repr(document)


@pytest.mark.parametrize("name", ["refine", "code-repair"])
def test_the_failing_project_gives_what_the_manual_shows(repo, tmp_path, name):
    shutil.copytree(repo / "examples/shop", tmp_path / "examples/shop")
    command, shown = re.findall(r"```\w+\n(.*?)```", (repo / f"docs/{name}.md").read_text(), re.DOTALL)[:2]
    path = os.pathsep.join([str(repo / "target/debug"), os.path.dirname(sys.executable), os.environ["PATH"]])
    ended = subprocess.run(
        ["sh", "-c", command], cwd=tmp_path, env={"PATH": path}, capture_output=True, text=True
    )
    for line in shown.splitlines():
        assert line.rstrip("…") in ended.stderr + ended.stdout
