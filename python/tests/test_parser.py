import os
import pickle
import subprocess
import sys
from typing import Annotated

import pydantic
import pytest
from pydantic.json_schema import SkipJsonSchema

import rulemend

RENAME = 'format = 1\n[[rule]]\nid = "r"\nwhy = "w"\nselect = "$"\nrename = {{ {} = "grams" }}\n'
SCHEMA = {"properties": {"grams": {"type": "integer"}}, "required": ["grams"]}


class Parcel(pydantic.BaseModel):
    grams: int


class Login(pydantic.BaseModel):
    user: str
    password: pydantic.SecretStr = pydantic.Field(
        min_length=12, validation_alias=pydantic.AliasChoices("password", "pw")
    )
    pin: pydantic.Secret[int] | None = None

    @pydantic.field_validator("password")
    @classmethod
    def is_strong(cls, password):
        if password.get_secret_value().isalpha():
            raise ValueError(f"{password.get_secret_value()} has only letters")
        return password


def test_a_result_has_a_report_either_way():
    parser = rulemend.Parser(Parcel)
    good, bad = parser.try_parse("Grams: 40"), parser.try_parse({"grams": "heavy"})
    assert (good.ok, good.value, good.report.status) == (True, Parcel(grams=40), "repaired")
    assert (bad.ok, bad.value, bad.report.problems[0].pointer) == (False, None, "/grams")
    assert good and not bad and pickle.loads(pickle.dumps(good)) == good
    with pytest.raises(rulemend.NormalizationError, match="cut off"):
        parser.parse("grams: 4", finish_reason="length")
    with pytest.raises(ValueError, match="stricter"):
        rulemend.Parser(Parcel, stricter=True)
    nothing = rulemend.Parser({"type": "null"}).try_parse("null")
    assert (nothing.ok, nothing.value) == (True, None)


@pytest.mark.parametrize(("schema", "value"), [(Parcel, Parcel(grams=40)), (SCHEMA, {"grams": 40})])
def test_a_parser_pickles_with_its_pack_and_options(tmp_path, schema, value):
    file = tmp_path / "mine.toml"
    file.write_text(RENAME.format("weight"))
    stored = pickle.dumps(rulemend.Parser(schema, pack=file, allow=["unknown-wrapper"]))
    file.unlink()
    parser = pickle.loads(stored)
    assert parser.parse("weight: 40") == value
    assert parser.parse("crate: {grams: 40}") == value


@pytest.mark.parametrize("schema", [Parcel, SCHEMA])
def test_a_schema_beside_a_pack_follows_a_change_of_the_pack(tmp_path, schema):
    file = tmp_path / "mine.toml"
    file.write_text(RENAME.format("weight"))
    loaded = rulemend.Pack.load(file)
    for pack in (file, loaded):
        assert rulemend.normalize_yaml({"weight": 4}, pack=pack, schema=schema) == {"grams": 4}
    file.write_text(RENAME.format("mass"))
    loaded.reload()
    for pack in (file, loaded):
        assert rulemend.normalize_yaml({"mass": 4}, pack=pack, schema=schema) == {"grams": 4}


def test_a_schema_that_was_edited_is_another_schema(tmp_path):
    schema, file = {"maxItems": 2}, tmp_path / "list.json"
    file.write_text('{"maxItems": 2}')
    assert rulemend.Parser(schema).try_parse("[1, 2]") and rulemend.Parser(file).try_parse("[1, 2]")
    schema["maxItems"] = 1
    file.write_text('{"maxItems": 1}')
    assert not rulemend.Parser(schema).try_parse("[1, 2]") and not rulemend.Parser(file).try_parse("[1, 2]")


@pytest.mark.parametrize(
    ("reply", "secret"),
    [
        ("user: ann\npassword: zq9x", "zq9x"),
        ("user: ann\npw: zq9x", "zq9x"),
        ("user: ann\npassword: xylophonequartz", "xylophone"),
        ("user: ann\npassword: twelve chars 1\npin: 48x17", "48x17"),
        ("user: []\npassword: 314159265358979", "31415926"),
    ],
)
def test_a_secret_is_in_no_message_or_prompt(scripted, reply, secret):
    with pytest.raises(rulemend.NormalizationError) as raised:
        rulemend.parse(reply, Login)
    error = raised.value
    assert secret not in f"{error} {error.report.to_dict()} {error.__context__} {error.__cause__}"
    model = scripted(reply, "user: ann\npassword: twelve chars 1")
    done = rulemend.generate("Sign in.", model, Login, backoff=0)
    assert done.instance.password.get_secret_value() == "twelve chars 1"
    assert secret not in model.prompts[1] and error.field_path in model.prompts[1]


FORKS = """
import os, signal, threading, time, rulemend
wide = {"anyOf": [{"required": [f"k{n}"], "properties": {f"k{n}": {"type": "null"}}} for n in range(3000)]}
pack = rulemend.Pack.from_schema({"items": wide})
batch = threading.Thread(target=pack.normalize_many, args=([[{"k1": 1}]] * 40,))
batch.start()
for _ in range(2):
    time.sleep(0.01)
    if not (child := os.fork()):
        signal.alarm(60)
        os._exit(pack.normalize_many([[{"k1": None}]] * 40)[0].status != "valid")
    assert os.waitpid(child, 0)[1] == 0
    batch.join()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_child_that_is_forked_during_or_after_a_batch_can_use_the_pack():
    assert subprocess.run([sys.executable, "-c", FORKS]).returncode == 0


def refuse(value):
    raise ValueError(f"{str(value).replace('-', '')} is no key")


@pytest.mark.parametrize(
    "kind",
    [
        Annotated[pydantic.SecretStr, pydantic.PlainValidator(refuse)],
        SkipJsonSchema[Annotated[pydantic.SecretStr | None, pydantic.BeforeValidator(refuse)]],
        Annotated[pydantic.Json[Login], pydantic.BeforeValidator(refuse)],
    ],
    ids=["plain validator", "skipped", "JSON in a string"],
)
def test_a_secret_is_known_by_its_type(scripted, kind):
    model = scripted("key: zq7-xv9", "key: zq7-xv9 again")
    done = rulemend.generate(
        "Sign in.", model, pydantic.create_model("Key", key=(kind, ...)), max_attempts=2, backoff=0
    )
    assert "is no key" in model.prompts[1] and "zq7" not in f"{model.prompts[1]} {done}"
    assert done.attempts[0].reply == "key: zq7-xv9"


@pytest.mark.parametrize("schema", [{"type": "object"}, dict, dict[str, str]])
def test_a_dict_that_may_be_a_response_or_the_document_is_rejected(schema):
    parser, message = rulemend.Parser(schema), {"role": "assistant", "content": '{"a": "b"}'}
    assert parser.try_parse(message).report.problems[0].code == "ambiguous"
    assert parser.parse(message["content"]) == {"a": "b"}
