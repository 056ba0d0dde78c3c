import json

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
