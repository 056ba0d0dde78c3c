"""Measures every figure of docs/figures.md that needs no model. On Linux it takes 15 minutes, once compiled.

    scripts/dist --only wheel
    pip install dist/*.whl -r benches/requirements.txt
    python benches/figures.py CORPUS... [--write]

A corpus is a file of JSON lines, or a folder of them. docs/figures.md describes their keys.
"""

import argparse
import re
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

from parts import calls, chart, code, good_replies, grounding, interfaces, proxy, replies, stress
from parts.common import REPO, Run, Table, read_corpora

PAGE = REPO / "docs/figures.md"
CHART = REPO / "docs/figures.svg"
PARTS: dict[str, Callable[[Run], Iterable[Table]]] = {
    "replies": replies.measure,
    "calls": calls.measure,
    "grounding": grounding.measure,
    "code": code.measure,
    "interfaces": interfaces.measure,
    "good-replies": good_replies.measure,
    "proxy": proxy.measure,
    "stress": stress.measure,
}


def write(table: Table) -> None:
    """Replaces what stands between the table's marks in the page."""
    marks = re.compile(f"(<!-- {table.name} -->\n).*?(<!-- end -->)", re.DOTALL)
    page = marks.sub(lambda found: f"{found[1]}{table}\n{found[2]}", PAGE.read_text("utf-8"))
    PAGE.write_text(page, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpora", nargs="*", type=Path, metavar="CORPUS")
    parser.add_argument("--only", action="append", choices=PARTS, help="run just this part; may be repeated")
    parser.add_argument("--command", type=Path, help="the binary to time [default: the wheel's command]")
    parser.add_argument("--litellm", type=Path, help="the command of `pip install 'litellm[proxy]'`")
    parser.add_argument("--write", action="store_true", help="put the tables and the chart in docs/")
    args = parser.parse_args()
    command = args.command or Path(sys.executable).with_name("rulemend")
    run = Run(read_corpora(args.corpora), command.resolve(), args.litellm)
    for name in args.only or PARTS:
        for table in PARTS[name](run):
            print(f"## {table.name}\n\n{table}\n", flush=True)
            if args.write:
                write(table)
    if args.write and {"replies", "calls"} <= set(args.only or PARTS):
        chart.draw(run.panels, CHART)


if __name__ == "__main__":
    main()
