import json
import random
import subprocess
import sys

import yaml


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
