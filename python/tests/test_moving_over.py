"""What a pipeline needs that had a normalizer of its own."""

import logging
import subprocess
import sys

import pydantic
import pytest

import rulemend


def test_a_fragment_is_repaired_without_validation():
    fragment = {"indicators": [{"type": "rsi", "length": "14"}]}
    expected = {"indicators": {"technical_indicators": [{"type": "RSI", "period": 14, "name": "rsi_14"}]}}
    assert rulemend.normalize_yaml(fragment, validate=False) == expected
    assert rulemend.normalize_yaml("indicators: [RSI(14)]", validate=False) == expected
    with pytest.raises(rulemend.NormalizationError, match="metadata"):
        rulemend.normalize_yaml(fragment)


def test_a_fragment_may_use_names_that_are_defined_elsewhere():
    ranking = {"field": "score", "method": "top_n", "value": 5}
    repaired = rulemend.normalize_yaml({"entry_conditions": [ranking, "a > 1 AND b > 2"]}, validate=False)
    assert repaired["entry_conditions"] == {
        "ranking_rules": [ranking],
        "threshold_rules": [{"condition": "(a > 1) & (b > 2)"}],
    }


@pytest.mark.parametrize(
    ("fragment", "options", "cause"),
    [
        ({"indicators": [{"type": "RSI", "period": "{{ n"}]}, {}, "Jinja"),
        ({"indicators": [{"type": "RSI", "period": 9, "length": 5}]}, {}, "twice"),
        ({"exit_conditions": {"stop_loss": 8}}, {"safe_only": True}, "stop_loss_pct"),
    ],
)
def test_what_no_repair_can_mend_is_refused_in_a_fragment_too(fragment, options, cause):
    with pytest.raises(rulemend.NormalizationError, match=cause):
        rulemend.normalize_yaml(fragment, validate=False, **options)


def test_an_error_has_a_dotted_path():
    schema = {"properties": {"a/b": {"items": {"required": ["c~"]}}}}
    with pytest.raises(rulemend.NormalizationError) as raised:
        rulemend.normalize_yaml({"a/b": [{}]}, schema=schema)
    assert (raised.value.field_path, raised.value.dotted_path) == ("/a~1b/0/c~0", "a/b.0.c~")


class Login(pydantic.BaseModel):
    tries: int
    password: pydantic.SecretStr


def test_each_change_is_logged_once_by_every_way_in(caplog, reply):
    caplog.set_level(logging.INFO, "rulemend")
    pack = rulemend.Pack.load()
    changes = pack.normalize(reply).changes
    for call in (
        lambda: pack.normalize(reply),
        lambda: pack.normalize_many([reply]),
        lambda: rulemend.normalize_yaml(reply),
        lambda: rulemend.Parser().parse(reply),
        lambda: rulemend.generate("A strategy.", lambda prompt: reply),
    ):
        caplog.clear()
        call()
        assert [(record.name, record.change) for record in caplog.records] == [
            ("rulemend", c) for c in changes
        ]
    caplog.clear()
    pack.rewrite({"exit_conditions": {"stop_loss_pct": "8%"}})
    assert caplog.messages == [
        "percent-sign: replace at '/exit_conditions/stop_loss_pct' (safe): '8%' -> 0.08"
    ]


def test_no_value_is_logged_where_one_may_be_secret(caplog):
    caplog.set_level(logging.INFO, "rulemend")
    rulemend.parse("{Tries: 1, password: 731642}", Login)
    assert caplog.records and "731642" not in repr([vars(record) for record in caplog.records])


def test_nothing_is_printed_unless_asked_for():
    code = "import logging, rulemend; logging.basicConfig(); rulemend.Pack.load().rewrite({'stop_loss': 8})"
    ended = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert ended.stdout + ended.stderr == b""
