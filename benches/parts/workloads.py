"""A small and a large input for each feature. None is among the inputs of train.py."""

import json
import random
from typing import Any

import yaml

Job = dict[str, Any]
SIZES = {"small": 2, "large": 700}
PORTS = ["Tórshavn", "Lerwick", "Kirkwall", "Stornoway", "Bergen", "Hirtshals", "Seyðisfjörður"]
REMARKS = ["Swell from the north-west, easing later", 'Berth "C" closed: use the outer quay', "On time"]
SAILING = {
    "ship": {"type": "string"},
    "port": {"type": "string"},
    "day": {"type": "string", "format": "date"},
    "passengers": {"type": "integer", "minimum": 0},
    "fare": {"type": "number"},
    "state": {"enum": ["sailed", "delayed", "cancelled"]},
    "remark": {"type": ["string", "null"]},
}
LOG = {
    "type": "object",
    "required": ["sailings"],
    "properties": {
        "sailings": {"type": "array", "items": {"properties": SAILING, "required": list(SAILING)}}
    },
}


def sailings(count: int) -> list[dict[str, Any]]:
    dice = random.Random(count)
    return [
        {
            "ship": f"{dice.choice(['Fulmar', 'Gannet', 'Shearwater'])} {number + 1}",
            "port": dice.choice(PORTS),
            "day": f"2031-{dice.randint(1, 12):02}-{dice.randint(1, 28):02}",
            "passengers": dice.randint(20, 900),
            "fare": dice.randint(900, 9000) / 100,
            "state": dice.choice(["sailed", "delayed", "cancelled"]),
            "remark": dice.choice([*REMARKS, None]),
        }
        for number in range(count)
    ]


def strategy(count: int) -> str:
    head = "name: Wide Net\ntype: momentum\nrebalancing_frequency: weekly\nexit_conditions: {stop_loss: 6%}\n"
    # The schema allows no more conditions.
    periods = range(5, 5 + min(count, 15))
    lines = "".join(f"  - {{name: Line_{n}, type: ema, params: {{length: {n}}}}}\n" for n in periods)
    conditions = "".join(f"  - close > Line_{n} AND volume > 1,000\n" for n in periods)
    return f"{head}indicators:\n{lines}entry_conditions:\n{conditions}"


def program(count: int) -> str:
    functions = (
        f"def fare_{n}(miles, seats):\n    return round(miles * {n + 2} / seats, 2)\n\n" for n in range(count)
    )
    return "".join(functions) + "assert fare_0(10, 4) == 5\n"


def traceback(count: int) -> str:
    frames = (
        f'  File "fares.py", line {3 * n + 2}, in fare_{n}\n    return fare_{n + 1}(miles)\n'
        for n in range(count)
    )
    return f"Traceback (most recent call last):\n{''.join(frames)}KeyError: 'Lerwick'\n"


def jobs(count: int) -> dict[str, Job]:
    """`kind` says what to call, and `status` what must come of it."""
    rows = sailings(count)
    log, known = {"sailings": rows}, {"kind": "parse", "schema": LOG, "status": "valid"}
    good = json.dumps(log, ensure_ascii=False)
    as_yaml = yaml.safe_dump(log, sort_keys=False, allow_unicode=True)
    loose = {"sailings": [row | {"passengers": str(row["passengers"])} for row in rows]}
    faulty = {"sailings": [row | {"passengers": "many"} for row in rows]}
    source = "\n".join(
        f"{row['ship']} {row['state']} for {row['port']} on {row['day']} with {row['passengers']} "
        f"passengers, at a fare of {row['fare']}. {row['remark'] or ''}"
        for row in rows
    )
    call = f'Filing it.\n<tool_call>{{"name": "file_log", "arguments": {good}}}</tool_call>'
    tools = [{"name": "file_log", "parameters": LOG}]
    repaired = known | {"status": "repaired"}
    return {
        "Plain JSON parser": {"kind": "json", "text": good},
        "Good JSON": known | {"text": good},
        "Good JSON in a fence, with prose": repaired | {"text": f"Here is the log:\n```json\n{good}\n```"},
        "Broken JSON": repaired | {"text": repr(loose)},
        "Broken JSON, by json_repair or jsonrepair": {"kind": "peer", "text": repr(loose)},
        "A rejected reply": known | {"text": json.dumps(faulty), "status": "rejected"},
        "Good JSON, checked against its source": known | {"text": good, "source": source},
        "A stream, in pieces of 4 characters": known | {"kind": "stream", "text": good},
        "A tool call in the text": {"kind": "parse", "tools": tools, "text": call, "status": "repaired"},
        "Plain YAML parser": {"kind": "yaml", "text": as_yaml},
        "Good YAML": known | {"text": as_yaml},
        "A strategy, repaired by rules": {"kind": "parse", "text": strategy(count), "status": "repaired"},
        "`diagnose`": {"kind": "diagnose", "stderr": traceback(count)},
        "`guard`": {
            "kind": "guard",
            "original": program(count),
            "patched": program(count).replace("* 2 /", "* 3 /"),
        },
    }
