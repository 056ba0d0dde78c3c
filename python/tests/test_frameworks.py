"""Each adapter in its real framework, against a loopback server."""

import asyncio

import instructor
import pytest
from anthropic import Anthropic
from langchain_core.messages import AIMessageChunk
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from openai import AsyncOpenAI, OpenAI
from pydantic import BaseModel, field_validator
from pydantic_ai import Agent, PromptedOutput, ToolOutput
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

import rulemend
from rulemend.instructor import mend
from rulemend.langchain import MendingParser, Rejected
from rulemend.pydantic_ai import Mend


class Parcel(BaseModel):
    """A thing to send."""

    weight_kg: float
    fragile: bool

    @field_validator("weight_kg", mode="before")
    @classmethod
    def in_words(cls, weight):
        return 2.5 if weight == "five pounds or so" else weight


PARCEL = Parcel(weight_kg=2.5, fragile=True)
GOOD, SLOPPY, LACKING = PARCEL.model_dump_json(), "{'weightKg': 2.5, 'fragile': True,}", '{"weight_kg": 2.5}'
ASK = [{"role": "user", "content": "Glasses"}]


def calls(*arguments, name="Parcel"):
    function = [{"name": name, "arguments": text} for text in arguments]
    return [{"id": f"c{index}", "type": "function", "function": one} for index, one in enumerate(function)]


def pydantic_model(url):
    return OpenAIChatModel("m", provider=OpenAIProvider(base_url=url, api_key="k"))


def ask_instructor(url, by_tool, on_report):
    mode = instructor.Mode.TOOLS if by_tool else instructor.Mode.MD_JSON
    client = mend(instructor.from_openai(OpenAI(base_url=url, api_key="k"), mode=mode), on_report=on_report)
    return client.create(model="m", response_model=Parcel, messages=list(ASK))


def ask_instructor_async(url, by_tool, on_report):
    mode = instructor.Mode.TOOLS if by_tool else instructor.Mode.JSON
    client = mend(
        instructor.from_openai(AsyncOpenAI(base_url=url, api_key="k"), mode=mode), on_report=on_report
    )
    return asyncio.run(client.chat.completions.create(model="m", response_model=Parcel, messages=list(ASK)))


def ask_pydantic_ai(url, by_tool, on_report):
    output = ToolOutput(Parcel, name="Parcel") if by_tool else PromptedOutput(Parcel)
    agent = Agent(pydantic_model(url), output_type=output, capabilities=[Mend(on_report=on_report)])
    return asyncio.run(agent.run("Glasses")).output


def ask_langchain(url, by_tool, on_report):
    model = ChatOpenAI(base_url=url, api_key="k", model="m")
    return (
        MendingParser(Parcel, on_report=on_report)
        .asking(model.bind_tools([Parcel]) if by_tool else model)
        .invoke("Glasses")
    )


@pytest.fixture(params=[ask_instructor, ask_instructor_async, ask_pydantic_ai, ask_langchain])
def ask(request, server):
    """Plays the answers, checks that each was needed to get the parcel, and gives the reports."""

    def play(by_tool, *answers):
        reports, server.answers[:] = [], answers
        parcel = request.param(server.url, by_tool, reports.append)
        assert isinstance(parcel, Parcel) and parcel.model_dump() == PARCEL.model_dump()
        assert len(server.requests) == len(answers)
        return reports

    return play


def test_a_repairable_text_costs_no_second_call(ask, completion):
    [report] = ask(
        False, completion(f"<think>{LACKING}</think>Here it is:\n```yaml\nWeight kg: 2.5\nfragile: yes\n```")
    )
    assert "key-spelling" in [change.rule for change in report.changes]


def test_a_repairable_call_costs_no_second_call(ask, completion):
    assert ask(True, completion(None, "tool_calls", tool_calls=calls(SLOPPY)))[0].status == "repaired"


def test_a_call_that_leaked_into_the_text_costs_no_second_call(ask, completion):
    leaked = (
        "<function=Parcel><parameter=weight_kg>2.5</parameter><parameter=fragile>true</parameter></function>"
    )
    assert ask(True, completion(leaked))[0].changes[0].rule == "call-format"


def test_what_the_class_accepts_is_accepted(ask, completion):
    [report] = ask(False, completion("{'weight_kg': 'five pounds or so', 'fragile': true}"))
    assert report.status == "repaired"


def test_a_rejected_text_is_asked_for_again_with_our_message(ask, completion, server):
    first, second = ask(False, completion(LACKING), completion(GOOD))
    assert (first.status, second.status) == ("rejected", "valid")
    assert first.retry_prompt in server.requests[1]["messages"][-1]["content"]


def test_a_rejected_call_gets_our_message_as_its_result(ask, completion, server):
    ask(True, *(completion(None, "tool_calls", tool_calls=calls(text)) for text in [LACKING, GOOD]))
    result = server.requests[1]["messages"][-1]
    assert (result["role"], result["tool_call_id"]) == ("tool", "c0")
    assert "send the call again:" in result["content"] and "`fragile` is missing" in result["content"]


def test_the_finish_reason_is_passed_on(ask, completion):
    # YAML shows no end of its own. `length` would not do here: Instructor raises an error of its own for it.
    broken_off = completion("fragile: true\nweight_kg: 2", "content_filter")
    assert ask(False, broken_off, completion(GOOD))[0].problems[0].code == "refusal"


@pytest.mark.parametrize("asker", [ask_instructor, ask_langchain])
def test_of_two_answers_neither_is_taken(asker, server, completion):
    server.answers += [
        completion(None, "tool_calls", tool_calls=calls(*texts))
        for texts in [(GOOD.replace("2.5", "9"), GOOD), [GOOD]]
    ]
    assert asker(server.url, True, None).weight_kg == 2.5
    assert "Send exactly one" in server.requests[1]["messages"][-1]["content"]


def test_instructor_sends_the_same_request_and_keeps_its_other_kinds(server, completion):
    plain = instructor.from_openai(OpenAI(base_url=server.url, api_key="k"))
    server.answers += [completion(None, "tool_calls", tool_calls=calls(GOOD))] * 2
    for client in plain, mend(plain):
        _, response = client.create_with_completion(model="m", response_model=Parcel, messages=list(ASK))
        assert response.id == "1"
    assert server.requests[0] == server.requests[1]
    server.answers.append(completion(None, tool_calls=calls(f"{{tasks: [{SLOPPY}]}}", name="IterableParcel")))
    [parcel] = mend(plain).create(model="m", response_model=list[Parcel], messages=list(ASK))
    assert parcel.weight_kg == 2.5
    server.answers.append(completion("Hello"))
    assert mend(plain).create(model="m", response_model=None, messages=list(ASK)).id == "1"


def test_instructor_with_anthropic(server):
    block = {"type": "tool_use", "id": "t", "name": "Parcel", "input": {"weightKg": "2.5", "fragile": True}}
    head = {"id": "1", "type": "message", "role": "assistant", "model": "m", "stop_reason": "tool_use"}
    server.answers.append(head | {"content": [block], "usage": {"input_tokens": 1, "output_tokens": 1}})
    client = mend(instructor.from_anthropic(Anthropic(base_url=server.url, api_key="k")))
    assert client.create(model="m", max_tokens=99, response_model=Parcel, messages=list(ASK)).weight_kg == 2.5


def test_pydantic_ai_runs_a_tool_with_repaired_arguments_and_never_a_cut_one(server, completion):
    agent, weighed = Agent(pydantic_model(server.url), capabilities=[Mend()]), []

    @agent.tool_plain
    def weigh(weight_kg: float, fragile: bool = False) -> str:
        weighed.append((weight_kg, fragile))
        return "noted"

    for text, reason in [(LACKING, "length"), (SLOPPY, "tool_calls")]:
        server.answers.append(completion(None, reason, tool_calls=calls(text, name="functions.weigh")))
    server.answers.append(completion("You could send [weigh(weight_kg=1)] too."))
    assert asyncio.run(agent.run("Glasses")).output.startswith("You could")
    assert weighed == [(2.5, True)]
    assert "cut off" in server.requests[1]["messages"][-1]["content"]


def test_langchain_gives_the_calls_of_a_toolset_and_closes_no_cut_json():
    parser = MendingParser(rulemend.Toolset([Parcel]))

    def streamed(text):
        return AIMessageChunk("", tool_call_chunks=[{"id": "c0", "name": "Parcel", "args": text, "index": 0}])

    assert [call.instance for call in parser.invoke(streamed(SLOPPY))] == [PARCEL]
    assert parser.invoke("It is on its way.") == []
    with pytest.raises(Rejected) as raised:
        parser.invoke(streamed('{"fragile": true, "weight_kg": 2'))
    assert raised.value.send_to_llm and raised.value.report.problems[0].code == "cut-off"


def test_langchain_sees_a_cut_in_a_model_that_streams_inside_invoke(server):
    for text in ['{"fragile": true, "weight_kg": 2', GOOD]:
        deltas = [{"role": "assistant", "tool_calls": [calls(text)[0] | {"index": 0}]}, {}]
        server.answers.append(
            [{"id": "1", "model": "m", "choices": [{"index": 0, "delta": one}]} for one in deltas]
        )
    model = ChatOpenAI(base_url=server.url, api_key="k", model="m", streaming=True).bind_tools([Parcel])
    assert MendingParser(Parcel).asking(model).invoke("Glasses") == PARCEL
    assert "cut off" in server.requests[1]["messages"][-1]["content"]


def test_langchain_takes_unions_and_its_own_tools(server, completion):
    @tool
    def weigh(weight_kg: float, fragile: bool) -> None:
        """Notes a weight."""

    server.answers += [completion(None, tool_calls=calls(SLOPPY, name=name)) for name in ["Parcel", "weigh"]]
    model = ChatOpenAI(base_url=server.url, api_key="k", model="m")
    assert (model | MendingParser(Preset | Parcel)).invoke("Glasses") == PARCEL
    assert (model | MendingParser([weigh])).invoke("Glasses") == [
        {"name": "weigh", "arguments": PARCEL.model_dump()}
    ]
    assert '"weight_kg": ' in MendingParser(Parcel).get_format_instructions()
    with pytest.raises(TypeError, match="for a template"):
        MendingParser(Parcel).asking(model).invoke({"thing": "Glasses"})


class Preset(BaseModel):
    name: str
    parameters: dict[str, int]


def test_a_document_with_the_form_of_a_call_is_a_document(server, completion):
    text = '{"name": "express", "parameters": {"days": 1}}'
    server.answers += [completion(text)] * 2
    agent = Agent(pydantic_model(server.url), output_type=PromptedOutput(Preset), capabilities=[Mend()])
    agent.tool_plain(name="wait")(lambda: None)
    client = mend(instructor.from_openai(OpenAI(base_url=server.url, api_key="k")))
    for preset in [
        asyncio.run(agent.run("Fast")).output,
        client.create(model="m", response_model=Preset, messages=list(ASK)),
        MendingParser(Preset).invoke(text),
    ]:
        assert preset.parameters == {"days": 1}
