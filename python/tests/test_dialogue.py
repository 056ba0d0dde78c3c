import asyncio
import json

import pydantic
import pytest

import rulemend


class Stay(pydantic.BaseModel):
    nights: int
    guests: int | None = None


def test_a_dialogue_keeps_the_callers_messages_and_shows_the_last_reply():
    image = {"type": "image_url", "image_url": {"url": "data:,"}}
    messages = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [image, {"type": "text", "text": "Four nights."}]},
    ]
    dialogue, replies, asked = (
        rulemend.Parser(Stay).dialogue(messages),
        iter(["nights: few", "nights: 4"]),
        [],
    )
    while request := dialogue.next():
        assert dialogue.report.status == "unfinished"
        asked.append(request)
        dialogue.feed(next(replies))
    system, task, reply, problems = asked[1].messages
    assert (system, task["content"][0], reply) == (
        messages[0],
        image,
        {"role": "assistant", "content": "nights: few"},
    )
    assert "Four nights." in task["content"][1]["text"] and 'found "few"' in problems["content"]
    assert asked[0].schema["required"] == ["nights"]
    assert dialogue.report.instance == Stay(nights=4)


def test_tokens_are_summed_and_the_report_is_plain_data(scripted):
    usage = {"input_tokens": 30, "output_tokens": 5}
    model = scripted({"text": "nights: few", "usage": usage}, {"text": "nights: 4", "usage": usage})
    done = rulemend.generate("Four nights.", model, Stay, backoff=0)
    assert (done.usage.input_tokens, done.usage.output_tokens) == (60, 10)
    assert json.loads(done.to_json()) == done.to_dict() == json.loads(json.dumps(done.to_dict()))
    assert done.to_dict()["attempts"][0]["report"]["status"] == "rejected"


def test_a_document_that_stays_unfaithful_is_not_returned(scripted):
    model = scripted(*["{nights: 4, guests: 19}"] * 3)
    done = rulemend.generate("Four nights.", model, Stay, backoff=0, grounded=True)
    assert (done.status, done.instance) == ("exhausted", None) and "19" in model.prompts[1]


def test_another_try_completes_the_instance_and_its_evidence(scripted):
    task = "Four nights for 12 guests."
    done = rulemend.generate(task, scripted("nights: 4", "guests: 12"), Stay, backoff=0, grounded=True)
    assert (done.instance.nights, done.instance.guests) == (4, 12)
    assert [task[item.start : item.end] for item in done.evidence] == ["Four nights", "12"]


def test_a_source_is_checked_without_a_loop():
    report = rulemend.Parser(Stay).try_parse("nights: 4", source="Four nights for 12 guests.").report
    assert [problem.code for problem in report.problems] == ["unused-fact"]
    assert [(item.pointer, item.kind) for item in report.evidence] == [("/nights", "converted")]


@pytest.mark.parametrize("loop", ["generate", "agenerate", "refine"])
def test_the_exception_of_a_model_that_fails_later_has_the_report(loop):
    replies = [{"text": "no", "usage": {"input_tokens": 7, "output_tokens": 1}}]

    def model(prompt):
        if not replies:
            raise ConnectionError("down")
        return replies.pop()

    def fails(code):
        return 1, 'Traceback (most recent call last):\n  File "a.py", line 1\nValueError: bad'

    runs = {
        "generate": lambda: rulemend.generate("Book.", model, Stay, backoff=0),
        "agenerate": lambda: asyncio.run(rulemend.agenerate("Book.", model, Stay, backoff=0)),
        "refine": lambda: rulemend.refine("int('x')", "Count.", model=model, runner=fails, backoff=0),
    }
    with pytest.raises(ConnectionError) as raised:
        runs[loop]()
    report = raised.value.report
    assert (report.status, report.attempts[0].reply, report.usage.input_tokens) == ("error", "no", 7)


def test_200_calls_run_at_once():
    async def main():
        waiting, all_wait = [], asyncio.Event()

        async def model(prompt):
            waiting.append(prompt)
            if len(waiting) == 200:
                all_wait.set()
            await all_wait.wait()
            return f"nights: {prompt.split('#')[1]}"

        return await asyncio.gather(*(rulemend.agenerate(f"#{n}# nights", model, Stay) for n in range(200)))

    assert [done.instance.nights for done in asyncio.run(main())] == list(range(200))


def test_cancelling_stops_the_call():
    events = []

    async def main():
        has_started = asyncio.Event()

        async def model(messages):
            events.append(messages[0]["role"])
            has_started.set()
            try:
                await asyncio.Event().wait()
            finally:
                events.append("stopped")

        job = asyncio.create_task(rulemend.agenerate([{"role": "user", "content": "Stay."}], model, Stay))
        await has_started.wait()
        job.cancel()
        with pytest.raises(asyncio.CancelledError):
            await job

    asyncio.run(main())
    assert events == ["user", "stopped"]


def test_an_async_model_in_the_blocking_loop_is_named():
    async def model(prompt):
        return "nights: 4"

    with pytest.raises(TypeError, match="agenerate"):
        rulemend.generate("Stay.", model, Stay)
