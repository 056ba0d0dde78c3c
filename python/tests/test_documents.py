import copy
import datetime
import pickle
import subprocess
import sys

import pydantic
import pytest
import yaml

import rulemend

RENAME = 'format = 1\n[[rule]]\nid = "r"\nwhy = "w"\nselect = "$"\nrename = {{ a = "{}" }}\n'


class Parcel(pydantic.BaseModel, strict=True):
    grams: int
    sent_on: datetime.date
    tags: list[str] = []

    @pydantic.field_validator("grams")
    @classmethod
    def is_even(cls, grams):
        if grams % 2:
            raise ValueError("the scale counts in twos")
        return grams


@pytest.fixture
def loaded(reply):
    return yaml.safe_load(reply.split("```")[1].removeprefix("yaml").replace("idea:", "idea,"))


def test_a_report_has_the_attributes_of_the_command(reply):
    report = rulemend.Pack.load("strategy").normalize(reply)
    assert (report.status, report.problems, report.warnings, report.retry_prompt) == (
        "repaired",
        [],
        [],
        None,
    )
    assert report.document["exit_conditions"] == {"stop_loss_pct": 0.08}
    assert ("length", "period", "safe") in [(c.before, c.after, c.grade) for c in report.changes]
    assert all(report[key] == value for key, value in report.to_dict().items())


def test_options_are_keywords_and_a_wrong_one_is_named(reply):
    pack = rulemend.Pack.load("strategy")
    assert pack.normalize(reply, finish_reason="length").problems[0].code == "cut-off"
    parsed = pack.normalize(reply).document
    assert pack.normalize(parsed, finish_reason="MAX_TOKENS").problems[0].code == "cut-off"
    assert pack.normalize(reply, strict=True).status == "rejected"
    with pytest.raises(ValueError, match="stricter"):
        pack.normalize(reply, stricter=True)


def test_many_replies_give_what_one_by_one_does(reply, loaded):
    pack = rulemend.Pack.load("strategy")
    replies = [reply[:cut] for cut in range(len(reply))] + [loaded, None]
    assert pack.normalize_many(iter(replies)) == [pack.normalize(one) for one in replies]
    with pytest.raises(TypeError):
        pack.normalize_many(reply)


def test_normalize_yaml_leaves_its_argument_alone_and_takes_dates(loaded):
    loaded["backtest_config"] = yaml.safe_load("start_date: 2021-03-04")
    before = copy.deepcopy(loaded)
    repaired = rulemend.normalize_yaml(loaded)
    assert loaded == before
    assert repaired["backtest_config"] == {"start_date": "2021-03-04"}
    assert rulemend.normalize_yaml(repaired, strict=True) == repaired


def test_normalize_yaml_raises_with_a_path_and_a_prompt(loaded):
    loaded["indicators"][0]["type"] = "tea leaves"
    with pytest.raises(rulemend.NormalizationError) as raised:
        rulemend.normalize_yaml(loaded)
    error = pickle.loads(pickle.dumps(raised.value))
    assert error.field_path == "/indicators/technical_indicators/0/type"
    assert "tea leaves" in error.message and "tea leaves" in error.retry_prompt


def test_what_json_cannot_hold_is_a_rejection():
    cycle = []
    cycle.append(cycle)
    shared = [1]
    for _ in range(40):
        shared = [shared, shared]
    pack = rulemend.Pack.from_schema({})
    cases = [(2**64, "number"), (float("nan"), "number"), ({1}, "type"), (cycle, "limit"), (shared, "limit")]
    for value, code in [*cases, ("\ud800", "binary"), ({1: "a", "1": "b"}, "duplicate-key")]:
        assert pack.normalize({"a": value}).problems[0].code == code


def test_a_fragment_is_rewritten_by_the_rules_alone():
    report = rulemend.Pack.load("strategy").rewrite({"exit_conditions": {"stop_loss": "8%"}})
    assert report.document == {"exit_conditions": {"stop_loss_pct": 0.08}}


def test_reload_keeps_the_old_pack_after_a_broken_edit(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text(RENAME.format("b"))
    pack = rulemend.Pack.load(file)
    file.write_text(RENAME.format("c"))
    pack.reload()
    file.write_text(RENAME.replace("rename", "renam").format("d"))
    with pytest.raises(rulemend.PackError, match="did you mean `rename`"):
        pack.reload()
    assert rulemend.normalize_yaml({"a": 1}, pack=pack) == {"c": 1}


def test_packs_and_reports_pickle_without_their_files(tmp_path):
    file = tmp_path / "mine.toml"
    file.write_text(RENAME.format("b"))
    pack = rulemend.Pack.load(file)
    stored = pickle.dumps((pack, pack.normalize("a: 1")))
    file.unlink()
    pack, report = pickle.loads(stored)
    assert pack.normalize("a: 1") == report and report.document == {"b": 1}


def test_parse_gives_an_instance_or_the_validators_own_words():
    parcel = rulemend.parse("{'Grams': '40', 'sentOn': '2030-01-02', 'tags': 'fragile',}", Parcel)
    assert parcel == Parcel(grams=40, sent_on=datetime.date(2030, 1, 2), tags=["fragile"])
    with pytest.raises(rulemend.NormalizationError) as raised:
        rulemend.parse("grams: 41\nsent_on: 2030-01-02", Parcel)
    assert raised.value.field_path == "/grams" and "counts in twos" in raised.value.retry_prompt


def test_generate_asks_again_when_a_validator_fails(scripted):
    model = scripted("grams: 41\nsent_on: 2030-01-02", {"text": "grams: 42\nsent_on: 2030-01-02"})
    report = rulemend.generate("Describe the parcel.", model, Parcel, backoff=0)
    assert (report.status, report.instance.grams) == ("valid", 42)
    assert report.attempts[0].report.status == "rejected" and "counts in twos" in model.prompts[1]


def test_pydantic_is_not_needed_without_a_class():
    code = (
        "import sys; sys.modules['pydantic'] = None; import rulemend; rulemend.normalize_yaml({}, schema={})"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
