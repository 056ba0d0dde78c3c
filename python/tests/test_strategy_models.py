"""The Pydantic models of the strategy say what its schema says."""

import json

import pydantic
import pytest

import rulemend
from rulemend.strategy import Strategy


def constraints(schema, definitions):
    """Without references, notes, None for what is absent, and the `anyOf` that validators stand for."""
    schema = {**definitions.get(schema.get("$ref", "").rpartition("/")[2], {}), **schema}
    if schema.get("anyOf", [])[1:] == [{"type": "null"}]:
        return constraints({**schema.pop("anyOf")[0], **schema}, definitions)
    said_nothing = [
        ("default", None),
        ("additionalProperties", True),
        ("type", "enum" in schema and "string"),
    ]
    kept = {
        keyword: value
        for keyword, value in schema.items()
        if keyword not in ("$ref", "$defs", "$schema", "title", "description", "anyOf", "x-rulemend-settled")
        and (keyword, value) not in said_nothing
    }
    if "properties" in kept:
        kept["properties"] = {
            key: constraints(inner, definitions) for key, inner in kept["properties"].items()
        }
    if "items" in kept:
        kept["items"] = constraints(kept["items"], definitions)
    return kept


@pytest.mark.parametrize("mode", ["validation", "serialization"])
def test_the_models_have_the_fields_and_bounds_of_the_schema(repo, mode):
    bundled, ours = (
        json.loads((repo / "schemas/strategy.schema.json").read_text()),
        Strategy.model_json_schema(mode=mode),
    )
    assert constraints(ours, ours["$defs"]) == constraints(bundled, bundled["$defs"])


@pytest.mark.parametrize(
    ("section", "content"),
    [
        ("indicators", {"technical_indicators": []}),
        ("entry_conditions", {"logical_operator": "OR"}),
        ("backtest_config", {"start_date": "2031-02-29"}),
        (
            "metadata",
            {"name": "Twins", "strategy_type": "momentum", "rebalancing_frequency": "Q", "tags": ["a", "a"]},
        ),
    ],
)
def test_validators_refuse_what_the_schema_does(reply, section, content):
    document = {**rulemend.normalize_yaml(reply), section: content}
    assert rulemend.Pack.load().normalize(document).status == "rejected"
    with pytest.raises(pydantic.ValidationError, match=section):
        Strategy.model_validate(document)


def test_every_accepted_case_loads_and_dumps_without_loss(repo):
    pack = rulemend.Pack.load()
    reports = pack.normalize_many(case.read_text() for case in (repo / "tests/cases/strategy").glob("*.yaml"))
    documents = [report.document for report in reports if report.document]
    assert len(documents) > 30
    for document in documents:
        strategy = Strategy.model_validate(document)
        assert strategy.model_dump(exclude_unset=True) == document
        assert pack.normalize(strategy.model_dump_json()).status == "valid"


def test_a_reply_parses_into_the_model(reply):
    assert rulemend.parse(reply, Strategy, pack="strategy").exit_conditions.stop_loss_pct == 0.08
