import copy
import json
import random
import subprocess
import sys
import tracemalloc

import pytest
from pydantic import BaseModel, SecretStr

import rulemend


class Recipe(BaseModel):
    title: str
    minutes: int
    steps: list[str] = []
    key: SecretStr | None = None


def test_a_class_gives_partials_as_data_and_then_an_instance():
    stream, seen = rulemend.Parser(Recipe).stream(), []
    for delta in ["<think>{", '"title": "No"}</think>', None, '{"Title": "Pea so', 'up", "minutes": 2', "5,"]:
        stream.feed(delta)
        seen.append(stream.partial())
    assert seen == [
        None,
        None,
        None,
        {"title": "Pea so"},
        {"title": "Pea soup"},
        {"title": "Pea soup", "minutes": 25},
    ]
    assert stream.finish().report.problems[0].code == "cut-off"
    stream.feed(' "key": "hunter22", "steps": ["Boil"]}')
    assert stream.partial() == {"title": "Pea soup", "minutes": 25, "steps": ["Boil"]}
    assert stream.finish().value == Recipe(title="Pea soup", minutes=25, steps=["Boil"], key="hunter22")
    assert not stream.finish("length")


@pytest.mark.parametrize(
    "reply", ["title: Dal\nminutes: '40'\nsteps:\n  - Soak\n", "No.", '{"title": "\ud83e"}']
)
def test_finish_is_try_parse_at_every_split(reply):
    parser = rulemend.Parser(Recipe)
    for at in range(len(reply)):
        stream = parser.stream()
        stream.feed(reply[:at])
        stream.feed(reply[at:])
        assert stream.finish("stop") == parser.try_parse(reply, "stop")


def test_a_partial_is_the_callers_own_copy():
    stream = rulemend.Parser({"type": "array"}).stream()
    stream.feed(json.dumps([[1], 2])[:-1])
    stream.partial()[0].clear()
    assert stream.partial() == [[1]]
    with pytest.raises(TypeError):
        stream.feed(7)


def test_reasoning_that_the_prompt_opened_is_not_shown():
    stream = rulemend.Parser(Recipe).stream(in_reasoning=True)
    stream.feed("title: Draft\n")
    assert stream.partial() is None
    stream.feed("</think>title: Dal")
    assert stream.partial() == {"title": "Dal"}


ROWS = {
    "rows": [{"id": n, "name": f"潮水 {n}", "tags": [["a"], [], {"é": n / 2}]} for n in range(12)],
    "end": "退去",
}


def containers_in(value):
    if isinstance(value, list | dict):
        yield value
        for child in value.values() if isinstance(value, dict) else value:
            yield from containers_in(child)


def spoil(container, chance):
    if not container or chance.random() < 0.2:
        container.update(new=1) if isinstance(container, dict) else container.append(1)
    elif isinstance(container, dict) and chance.random() < 0.3:
        first = next(iter(container))
        container[first] = container.pop(first)
    else:
        key = chance.choice(list(container) if isinstance(container, dict) else range(len(container)))
        container.pop(key) if chance.random() < 0.5 else container.__setitem__(key, None)


@pytest.mark.parametrize("seed", range(5))
def test_partials_stay_right_whatever_the_caller_keeps_or_changes(seed):
    chance, parser = random.Random(seed), rulemend.Parser({"type": "object"})
    reply = '{"rows": ["A draft"]}</think>' + json.dumps(ROWS, ensure_ascii=False)
    stream, kept = parser.stream(), []
    for end in range(3, len(reply) + 3, 3):
        stream.feed(reply[end - 3 : end])
        afresh = parser.stream()
        afresh.feed(reply[:end])
        shown = stream.partial()
        assert json.dumps(shown) == json.dumps(afresh.partial())
        if shown is not None and chance.random() < 0.3:
            spoil(chance.choice(list(containers_in(shown))), chance)
        if shown is not None and chance.random() < 0.2:
            part = chance.choice(list(containers_in(shown)))
            kept.append((part, copy.deepcopy(part)))
    assert all(part == as_it_was for part, as_it_was in kept)
    containers = [id(container) for part, _ in kept for container in containers_in(part)]
    assert len(containers) == len(set(containers))
    assert stream.finish().value == ROWS


@pytest.mark.parametrize("start", ['{"title": "', "title: "])
def test_text_that_was_shown_is_not_decoded_again(start):
    stream = rulemend.Parser(Recipe).stream()
    stream.feed(start + "潮水" * 1000)
    title = stream.partial()["title"]
    assert stream.partial()["title"] is title
    stream.feed("退🌊")
    assert stream.partial() == {"title": "潮水" * 1000 + "退🌊"}


@pytest.mark.parametrize("is_for_tools", [False, True])
def test_deltas_past_the_limit_are_not_kept(is_for_tools):
    pack = rulemend.Pack.from_schema(True).with_limit("reply_bytes", 100)
    stream = (
        rulemend.Toolset([{"name": "ring"}], pack) if is_for_tools else rulemend.Parser(pack=pack)
    ).stream()
    tracemalloc.start()
    try:
        for number in range(5000):
            stream.feed(f"line {number:1000}\n")
        held, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < 100_000
    assert [problem.code for problem in stream.finish().report.problems] == ["limit"]


ON_A_SMALL_STACK = """
import json, threading
from concurrent.futures import ThreadPoolExecutor
import rulemend

fields = {"next": {"anyOf": [{"$ref": "#"}, {"type": "integer"}]}}
parser = rulemend.Parser({"type": "object", "properties": fields})

def chain(levels, end):
    return '{"next": ' * levels + end + "}" * levels

def read(levels):
    text, stream = chain(levels, '"7"'), parser.stream()
    stream.feed(text)
    reports = [stream.finish().report] + [parser.try_parse(one).report for one in (text, json.loads(text))]
    assert stream.partial() is not None and reports[0] == reports[1]
    assert reports[0].to_json() and reports[0].to_dict()
    return [report.document for report in reports]

def converse(levels):
    pack, text = rulemend.Pack.from_schema({"type": "object"}).with_limit("depth", 500), chain(levels, "7")
    done = rulemend.generate("Go.", lambda prompt: text, pack=pack)
    dialogue = rulemend.Toolset({"go": {"properties": {"next": {}}, "required": ["a"]}}, pack).dialogue("Go.")
    for arguments in (deep, {"a": 1, **deep}):
        assert dialogue.next()
        dialogue.feed([{"type": "tool_use", "id": "t", "name": "go", "input": arguments}])
    return done.status, [result.ok for result in dialogue.attempts]

deep = json.loads(chain(480, "7"))
threading.stack_size(128 * 1024)
with ThreadPoolExecutor(1) as thread:
    for levels in (1, 60, 100):
        assert thread.submit(read, levels).result() == [json.loads(chain(levels, "7"))] * 3
    assert thread.submit(converse, 480).result() == ("valid", [False, True])
    assert thread.submit(read, 101).result() == [None] * 3
"""


def test_a_deep_reply_is_read_on_a_small_stack():
    # In a process of its own, since an overflow would end this one.
    subprocess.run([sys.executable, "-c", ON_A_SMALL_STACK], check=True)


@pytest.mark.parametrize(
    "reply", ['{"title": "Dal\\n", "minutes": 40, "steps": ["é"]}\r\n', "title: Dal\nminutes: 40\n"]
)
def test_a_class_gives_the_report_that_its_schema_does(reply):
    report, plain = (rulemend.Parser(of).try_parse(reply).report for of in (Recipe, {"type": "object"}))
    assert report.status == "valid" and report.document["minutes"] == 40
    assert (report, report.document, report.to_dict(), report.to_json()) == (
        plain,
        plain.document,
        plain.to_dict(),
        plain.to_json(),
    )
