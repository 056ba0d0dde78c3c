"""Programs that follow the released manual. One changes only with an upgrade step in CHANGELOG.md."""

import pickle
import sys

import pydantic
import pytest

import rulemend

BROKEN = "def half(x):\n    return x * 2\n\nif __name__ == '__main__':\n    assert half(8) == 4\n"
FIXED = BROKEN.replace("*", "/")
OPTIONS = {
    "safe_only": True,
    "strict": False,
    "deny_warnings": True,
    "no_normalize": False,
    "fallback": True,
    "finish_reason": "stop",
}


class Parcel(pydantic.BaseModel):
    grams: int


def assert_record(record, cls, fields):
    assert isinstance(record, cls) and isinstance(record, dict)
    for field in fields.split():
        assert getattr(record, field) is record[field]


def test_packs_and_reports(repo):
    pack = rulemend.Pack.load(pack=repo / "tests/released/stored/rules/parcels.toml")
    pack.reload()
    assert pack.rewrite(fragment={"speed": "by boat"}).document == {"service": "economy"}
    pack = rulemend.Pack.from_schema(schema=True).with_schema(schema=Parcel.model_json_schema())
    pack = pickle.loads(pickle.dumps(pack.with_limit(name="depth", value=9)))

    report = pack.normalize(reply="grams: '40'", **OPTIONS)
    assert isinstance(report, rulemend.Report) and pickle.loads(pickle.dumps(report)) == report
    assert (report.status, report["document"], report.retry_prompt) == ("repaired", {"grams": 40}, None)
    assert report.patch == [{"op": "replace", "path": "/grams", "value": 40}]
    assert report.problems == report.warnings == []
    assert rulemend.Report(report.to_dict()) == report
    assert_record(report.changes[0], rulemend.Change, "rule action pointer before after grade")

    valid, rejected = pack.normalize_many(replies=[{"grams": 1}, "grams: heavy"], **OPTIONS)
    assert (valid.status, rejected.problems[0].code) == ("valid", "type")
    assert_record(rejected.problems[0], rulemend.Problem, "code pointer message line column")
    assert rejected.problems[0].rule is None
    with pytest.raises(rulemend.PackError) as raised:
        rulemend.Pack.load("absent.toml")
    assert isinstance(raised.value, ValueError)
    assert rulemend.__version__[0].isdigit()


def test_one_call_ways_to_a_document(repo):
    assert rulemend.parse(reply="grams: '40'", cls=Parcel, pack=None, **OPTIONS) == Parcel(grams=40)
    stored = repo / "tests/released/stored"
    repaired = rulemend.normalize_yaml(
        document={"contents": []},
        pack=stored / "rules/parcels.toml",
        schema=stored / "schemas/parcel.schema.json",
        safe_only=True,
    )
    assert repaired == {"items": []}
    with pytest.raises(rulemend.NormalizationError) as raised:
        rulemend.parse("grams: heavy", Parcel)
    error = pickle.loads(pickle.dumps(raised.value))
    assert isinstance(error, ValueError) and error.message == str(error)
    assert (error.field_path, error.retry_prompt) == ("/grams", error.report.retry_prompt)


def test_the_document_loop(scripted):
    model = scripted(
        "grams: heavy", {"text": "grams: 40", "finish_reason": "stop", "reasoning": "", "refusal": None}
    )
    done = rulemend.generate(
        task="Weigh it.", model=model, schema=Parcel, pack=None, max_attempts=2, backoff=0, safe_only=True
    )
    assert_record(done, rulemend.GenerateReport, "status document instance attempts")
    assert_record(done.attempts[0], rulemend.GenerateAttempt, "number reply finish_reason report")
    assert (done.status, done.instance) == ("valid", Parcel(grams=40))
    assert all(isinstance(prompt, str) for prompt in model.prompts)


def test_the_steps_of_code_repair():
    diagnosis = rulemend.diagnose(stderr="KeyError: 'a'", pack="python-tools")
    fields = "error_type message fixable line captures strategy example_fix guide max_attempts"
    assert_record(diagnosis, rulemend.Diagnosis, fields)
    assert diagnosis.error_type == "KeyError"

    failure = {"code": BROKEN, "stderr": "AssertionError", "task": "Halve it.", "lang": "zh"}
    assert "Halve it." in rulemend.analysis_prompt(**failure, pack="python-tools")
    analysis = rulemend.split_reply(reply="<think>hm</think>It doubles.")
    assert_record(analysis, rulemend.SplitReply, "thought_trace code_payload text_response raw_response")
    history = [{"approach": "a shift", "failure_reason": "it rounds"}]
    prompt = rulemend.patch_prompt(**failure, analysis_reply=analysis, history=history, pack="python-tools")
    assert "It doubles." in prompt and "it rounds" in prompt

    verdict = rulemend.guard(original=BROKEN, patched=FIXED, pack=rulemend.Pack.load("python-tools"))
    assert_record(verdict, rulemend.Verdict, "allowed problems")
    assert verdict and not rulemend.guard(BROKEN, BROKEN)


def test_the_code_loop(scripted):
    sandbox = rulemend.Sandbox(python=sys.executable, timeout=30, memory_bytes=1 << 30, unconfined=True)
    assert sandbox(FIXED) == rulemend.Run(passed=True, stderr="", timed_out=False)
    done = rulemend.refine(
        code=BROKEN,
        task="Halve it.",
        model=scripted(f"```python\n{FIXED}```"),
        runner=sandbox,
        stderr="AssertionError",
        analysis=False,
        max_attempts=1,
        backoff=0,
        lang="en",
        pack="python-tools",
    )
    assert_record(done, rulemend.RefineReport, "status code diagnosis attempts warnings")
    fields = "number error_type root_cause approach code diff outcome failure_reason reply"
    assert_record(done.attempts[0], rulemend.RefineAttempt, fields)
    assert (done.status, done.code) == ("fixed", FIXED)
