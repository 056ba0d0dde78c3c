"""The work that `scripts/dist` profiles, so that the compiler knows which code runs most.

It uses this project's cases and none of the benchmarks' inputs. As in real use, most replies are good.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel

import rulemend

TESTS = Path(__file__).parents[1] / "tests"
ROUNDS = 10
GOOD_PER_BROKEN = 4


class Ticket(BaseModel):
    title: str
    floor: int
    urgent: bool = False
    note: str | None = None
    rooms: list[str] = []
    parts: list["Ticket"] = []


def texts_in(folder: str) -> list[str]:
    files = sorted((TESTS / "cases" / folder).iterdir())
    return [file.read_text(encoding="utf-8") for file in files if file.suffix != ".toml"]


def as_good_replies(document: object) -> list[str]:
    as_yaml = yaml.safe_dump(document, sort_keys=False, allow_unicode=True)
    as_json = json.dumps(document, indent=2, ensure_ascii=False)
    return [as_yaml, f"```yaml\n{as_yaml}```", json.dumps(document), f"Here it is:\n```json\n{as_json}\n```"]


def stream(parser: rulemend.Parser[Any], reply: str) -> None:
    arriving = parser.stream()
    for at in range(0, len(reply), 5):
        arriving.feed(reply[at : at + 5])
        arriving.partial()


def documents(parser: rulemend.Parser[Any], cases: list[str]) -> None:
    for case in cases:
        parser.try_parse(case, source=case)
        stream(parser, case)
        if result := parser.try_parse(case):
            good = as_good_replies(result.report.document)
            for reply in good * GOOD_PER_BROKEN:
                parser.try_parse(reply)
            stream(parser, good[-1])


def calls() -> None:
    for text in [*texts_in("any-schema"), Path(__file__).read_text(encoding="utf-8")]:
        tools = rulemend.Toolset(json.loads((TESTS / "tools.json").read_text(encoding="utf-8")))
        call = {"name": "write_label", "arguments": {"text": text}}
        marked = f"Writing it.\n<tool_call>\n{json.dumps(call)}\n</tool_call>"
        message = {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": call}]}
        for reply in [marked, message, f"[write_label(text={text!r})]", text]:
            tools.try_parse(reply)
        arriving = tools.stream()
        for word in marked.split(" "):
            arriving.feed(word + " ")


def code() -> None:
    program = Path(__file__).read_text(encoding="utf-8")
    rulemend.guard(program, program.replace("ROUNDS = 10", "ROUNDS = 11"))
    for stderr in texts_in("python-tools"):
        rulemend.diagnose(stderr)


def command() -> None:
    lines = "".join(json.dumps({"text": case}) + "\n" for case in texts_in("any-schema"))
    normalize = ["normalize", "--jsonl", "--schema", str(TESTS / "ticket.schema.json")]
    subprocess.run(
        [Path(sys.executable).with_name("rulemend"), *normalize], input=lines.encode(), capture_output=True
    )


def main() -> None:
    ticket = json.loads((TESTS / "ticket.schema.json").read_text(encoding="utf-8"))
    for _ in range(ROUNDS):
        documents(rulemend.Parser(pack="strategy"), texts_in("strategy"))
        documents(rulemend.Parser(ticket), texts_in("any-schema"))
        documents(rulemend.Parser(Ticket), texts_in("any-schema"))
        calls()
        code()
        command()


if __name__ == "__main__":
    main()
