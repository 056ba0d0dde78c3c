"""One table of replies, through every adapter, streamed and not. Each gives the verdict of `Toolset`."""

import asyncio
import json
from collections.abc import Iterable

import instructor
import pytest
from anthropic import Anthropic
from instructor.core.exceptions import InstructorError
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI
from openai import AsyncOpenAI, OpenAI
from pydantic import BaseModel
from pydantic_ai import Agent, IncompleteToolCall, Tool, ToolOutput, UnexpectedModelBehavior
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

import rulemend
from rulemend import instructor as mended
from rulemend import langchain
from rulemend.pydantic_ai import Mend


class Stamp(BaseModel):
    city: str
    express: bool = False


GOOD, OSLO = '{"city": "Oslo"}', Stamp(city="Oslo")
LEAKED = '<tool_call>{"name": "Stamp", "arguments": {"city": "Oslo"}}</tool_call>'
TAGGED = Stamp(city="Oslo <think>a</think> b <think> c")
AGAIN = "asked again"
ASK = [{"role": "user", "content": "Oslo"}]

# The content, the arguments of each parsed call, the finish reason, and the verdict.
REPLIES = {
    "good": (None, [GOOD], "tool_calls", [OSLO]),
    "sloppy": (None, ["{'City': 'Oslo',}"], "tool_calls", [OSLO]),
    "leaked": (LEAKED, [], "stop", [OSLO]),
    "leaked after talk": (f"Ich stemple es so:\n{LEAKED}", [], "stop", [OSLO]),
    "leaked tags": ("<function=Stamp><parameter=city>Oslo</parameter></function>", [], "stop", [OSLO]),
    "tags in an argument": (LEAKED.replace("Oslo", TAGGED.city), [], "stop", [TAGGED]),
    "final": ("It has been stamped.", [], "stop", "It has been stamped."),
    "cut": (None, ['{"city": "Os'], "length", AGAIN),
    "cut, said to be whole": (None, ['{"city": "Os'], "tool_calls", AGAIN),
    "whole, said to be cut": (None, [GOOD], "length", AGAIN),
    "leaked and cut": (LEAKED[:-20], [], "length", AGAIN),
    "filtered": (None, [GOOD], "content_filter", AGAIN),
    "undeclared": (None, ['{"city": "Oslo", "quick": true}'], "tool_calls", AGAIN),
    "variable": (None, ['{"city": user_city}'], "tool_calls", AGAIN),
    "one of two is bad": (None, [GOOD, "{}"], "tool_calls", AGAIN),
    "parsed and leaked": (LEAKED.replace("Oslo", "Bern"), [GOOD], "tool_calls", AGAIN),
    "unknown form": ("@@do Stamp | city: Oslo @@", [], "stop", AGAIN),
    "only in reasoning": (f"<think>{LEAKED}</think>Done.", [], "stop", AGAIN),
    "empty": ("", [], "stop", AGAIN),
}


def body_of(content, arguments, reason, name="Stamp"):
    calls = [
        {"id": f"c{index}", "type": "function", "function": {"name": name, "arguments": text}}
        for index, text in enumerate(arguments)
    ]
    content = content and content.replace("Stamp", name)
    message = {"role": "assistant", "content": content, "tool_calls": calls or None}
    choice = {"index": 0, "message": message, "finish_reason": reason}
    return {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": [choice]}


def chunks_of(body):
    """Its finish reason comes twice, as some servers send it."""

    def pieces(text):
        return [text[at : at + 7] for at in range(0, len(text), 7)]

    message, reason = body["choices"][0]["message"], body["choices"][0]["finish_reason"]
    deltas = [{"role": "assistant"}, *({"content": piece} for piece in pieces(message["content"] or ""))]
    for index, call in enumerate(message["tool_calls"] or []):
        head = call | {"index": index, "function": {"name": call["function"]["name"], "arguments": ""}}
        rest = [
            {"index": index, "function": {"arguments": one}} for one in pieces(call["function"]["arguments"])
        ]
        deltas += [{"tool_calls": [part]} for part in [head, *rest]]
    choices = [{"delta": delta} for delta in deltas] + [{"delta": {}, "finish_reason": reason}] * 2
    return [body | {"object": "chat.completion.chunk", "choices": [one | {"index": 0}]} for one in choices]


def by_toolset(server, reply):
    result = rulemend.Toolset([Stamp]).try_parse(body_of(*reply))
    return result.text if result.no_call else [call.instance for call in result.calls] if result.ok else AGAIN


def agent_for(server, **settings):
    model = OpenAIChatModel("m", provider=OpenAIProvider(base_url=server.url, api_key="k"))
    return Agent(model, capabilities=[Mend()], **settings)


async def run(agent, mode, **settings):
    if mode == "run_stream":
        async with agent.run_stream("Oslo", **settings) as result:
            return await result.get_output()

    async def listen(ctx, events):
        [event async for event in events]

    return (
        await agent.run("Oslo", event_stream_handler=listen if mode == "events" else None, **settings)
    ).output


def by_agent(mode):
    def ask(server, reply):
        agent, ran = agent_for(server), []

        @agent.tool_plain(name="Stamp")
        def stamp(city: str, express: bool = False) -> str:
            ran.append(Stamp(city=city, express=express))
            return "stamped"

        bodies = [body_of(*reply), body_of(AGAIN, [], "stop")]
        server.answers += bodies if mode == "run" else map(chunks_of, bodies)
        try:
            output = asyncio.run(run(agent, mode))
        except IncompleteToolCall:
            # The framework gives up at once, since the same limit would cut the next try too.
            output = AGAIN
        return ran or output

    return ask


def by_langchain(mode):
    def ask(server, reply):
        model = ChatOpenAI(base_url=server.url, api_key="k", model="m", streaming=mode != "invoke")
        parser = langchain.MendingParser(rulemend.Toolset([Stamp]))
        server.answers.append(body_of(*reply) if mode == "invoke" else chunks_of(body_of(*reply)))
        try:
            if mode == "stream":
                [calls] = (model | parser).stream("Oslo")
            else:
                calls = (parser.asking(model, 1) if mode == "asking" else model | parser).invoke("Oslo")
        except langchain.Rejected:
            return AGAIN
        return [call.instance for call in calls] or reply[0]

    return ask


AGENTS = {"toolset": by_toolset}
AGENTS |= {f"pydantic-ai {mode}": by_agent(mode) for mode in ["run", "run_stream", "events"]}
AGENTS |= {f"langchain {mode}": by_langchain(mode) for mode in ["invoke", "stream", "asking"]}


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("case", REPLIES)
def test_an_agent_runs_what_the_toolset_accepts(server, agent, case):
    *reply, verdict = REPLIES[case]
    assert AGENTS[agent](server, reply) == verdict


def by_output(mode):
    def ask(server, reply):
        agent = agent_for(server, output_type=ToolOutput(Stamp, name="Stamp"), retries=0)
        server.answers.append(body_of(*reply) if mode == "run" else chunks_of(body_of(*reply)))
        return [asyncio.run(run(agent, mode))]

    return ask


def by_instructor(mode):
    def ask(server, reply):
        sdk = AsyncOpenAI if "async" in mode else OpenAI
        client = mended.mend(instructor.from_openai(sdk(base_url=server.url, api_key="k")))
        settings = {"model": "m", "messages": list(ASK), "max_retries": 0}
        if "partial" not in mode:
            server.answers.append(body_of(*reply))
            result = client.create(response_model=Iterable[Stamp] if mode == "several" else Stamp, **settings)
            return list(result) if mode == "several" else [result]
        server.answers.append(chunks_of(body_of(*reply, name="PartialStamp")))
        partials = client.create_partial(response_model=Stamp, **settings)

        async def gathered():
            return [partial async for partial in partials]

        return (asyncio.run(gathered()) if "async" in mode else list(partials))[-1:]

    return ask


READERS = {f"pydantic-ai {mode}": by_output(mode) for mode in ["run", "run_stream"]}
READERS |= {
    f"instructor {mode}": by_instructor(mode) for mode in ["one", "several", "partial", "async partial"]
}


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("case", REPLIES)
def test_an_answer_is_taken_only_if_the_toolset_accepts_it(server, reader, case):
    *reply, verdict = REPLIES[case]
    if isinstance(verdict, list):
        assert [one.model_dump() for one in READERS[reader](server, reply)] == [verdict[0].model_dump()]
    else:
        with pytest.raises((InstructorError, UnexpectedModelBehavior)):
            READERS[reader](server, reply)


def test_a_stream_that_breaks_off_after_a_name_runs_nothing(server):
    class Sweep(BaseModel):
        dry_run: bool = False

    def answer(reason, name="Sweep"):
        server.answers[:] = [
            chunks_of(body_of(None, [""], reason, name)),
            chunks_of(body_of("No.", [], "stop")),
        ]

    agent, ran = agent_for(server), []
    agent.tool_plain(name="Sweep")(lambda dry_run=False: ran.append(dry_run))
    chain = ChatOpenAI(base_url=server.url, api_key="k", model="m") | langchain.MendingParser([Sweep])
    client = mended.mend(instructor.from_openai(OpenAI(base_url=server.url, api_key="k")))
    answer(None)
    assert asyncio.run(run(agent, "events")) == "No." and not ran
    answer(None)
    with pytest.raises(langchain.Rejected, match="cut off"):
        list(chain.stream("Sweep"))
    answer(None, "PartialSweep")
    with pytest.raises(InstructorError):
        list(client.create_partial(model="m", response_model=Sweep, messages=list(ASK), max_retries=0))
    answer("tool_calls")
    assert asyncio.run(run(agent, "events")) == "No." and ran == [False]


@pytest.mark.parametrize("mode", ["run", "run_stream"])
def test_pydantic_ai_runs_no_leaked_call_against_the_tool_choice(server, mode):
    agent, bodies = agent_for(server), [body_of(LEAKED, [], "stop"), body_of("Done.", [], "stop")]
    agent.tool_plain(name="Stamp")(lambda city: pytest.fail("it ran"))
    server.answers += bodies if mode == "run" else map(chunks_of, bodies)
    assert asyncio.run(run(agent, mode, model_settings={"tool_choice": "none"})) == "Done."


def test_pydantic_ai_models_a_long_answer_and_takes_no_late_call_for_one(server):
    async def pieces(delta):
        async with agent.run_stream("Oslo") as result:
            return [piece async for piece in result.stream_text(delta=delta, debounce_by=None)]

    agent, story = agent_for(server), "It went by boat. " * 40
    agent.tool_plain(name="Stamp")(lambda city: "stamped")
    server.answers.append(chunks_of(body_of(story, [], "stop")))
    shown = asyncio.run(pieces(True))
    assert "".join(shown) == story and len(shown) > 20
    server.answers.append(chunks_of(body_of("By boat.", [], "stop")))
    assert "".join(asyncio.run(pieces(True))) == "By boat."
    for delta in True, False:
        server.answers.append(chunks_of(body_of(story + LEAKED, [], "stop")))
        with pytest.raises(UnexpectedModelBehavior, match="run_stream"):
            asyncio.run(pieces(delta))
    server.answers += [chunks_of(body_of(text, [], "stop")) for text in [story + LEAKED, "Done."]]
    assert asyncio.run(run(agent, "events")) == "Done."


def test_pydantic_ai_checks_what_it_can_of_a_loose_schema(server):
    properties = {"city": {"type": "string", "maxLength": 4}, "note": {"type": "any"}}
    ran = []
    tool = Tool.from_schema(lambda **given: ran.append(given), "Stamp", "", {"properties": properties})
    server.answers += [
        body_of(None, [text], "tool_calls") for text in ['{"city": "Bergen"}', "{'city': 'Oslo'}"]
    ]
    server.answers.append(body_of("Done.", [], "stop"))
    asyncio.run(run(agent_for(server, tools=[tool]), "run"))
    assert ran == [{"city": "Oslo"}]


def test_langchain_takes_no_refusal_for_an_answer_and_no_call_that_it_has_closed(server):
    parser, block = langchain.MendingParser(rulemend.Toolset([Stamp])), {"type": "refusal", "refusal": "No."}
    for reply in [
        AIMessage([block]),
        AIMessage([{"type": "non_standard", "value": block}]),
        AIMessage("", additional_kwargs={"refusal": "No."}),
    ]:
        with pytest.raises(langchain.Rejected) as raised:
            parser.invoke(reply)
        assert raised.value.report.problems[0].code == "refusal"
    server.answers.append(chunks_of(body_of(None, ['{"city": "Os'], "tool_calls")))
    with pytest.raises(TypeError, match="asking"):
        (ChatOpenAI(base_url=server.url, api_key="k", model="m", streaming=True) | parser).invoke("Oslo")


def test_instructor_keeps_the_response_as_it_came(server):
    client = mended.mend(instructor.from_openai(OpenAI(base_url=server.url, api_key="k")))
    for reason in "length", "stop":
        server.answers.append(body_of("Hm.", [], reason))
        with pytest.raises(InstructorError) as raised:
            client.create(model="m", response_model=Stamp, messages=list(ASK), max_retries=0)
        message = json.loads(raised.value.last_completion.model_dump_json())["choices"][0]["message"]
        assert (message["tool_calls"], message["function_call"]) == (None, None)


def test_instructor_streams_partials_and_gives_items_only_of_a_whole_reply(server):
    client = mended.mend(instructor.from_openai(OpenAI(base_url=server.url, api_key="k")))
    settings = {"model": "m", "response_model": Stamp, "messages": list(ASK), "max_retries": 0}
    server.answers.append(chunks_of(body_of(None, ['{"city": "Oslo Lufthavn"}'], "stop", "PartialStamp")))
    assert "Oslo" in [partial.city for partial in client.create_partial(**settings)]
    tasks = '{"tasks": [{"city": "Oslo"}, {"City": "Bern"}]}'
    server.answers += [
        chunks_of(body_of(None, [text], "stop", "IterableStamp")) for text in [tasks, tasks[:-9]]
    ]
    assert [stamp.city for stamp in client.create_iterable(**settings)] == ["Oslo", "Bern"]
    with pytest.raises(InstructorError):
        next(iter(client.create_iterable(**settings)))


@pytest.mark.parametrize("mode", [instructor.Mode.TOOLS, instructor.Mode.JSON])
def test_instructor_reads_anthropics_text(server, mode):
    text = LEAKED if mode == instructor.Mode.TOOLS else '{"City": "Oslo"}'
    head = {"id": "1", "type": "message", "role": "assistant", "model": "m", "stop_reason": "end_turn"}
    usage = {"input_tokens": 1, "output_tokens": 1}
    server.answers.append(head | {"content": [{"type": "text", "text": text}], "usage": usage})
    client = mended.mend(instructor.from_anthropic(Anthropic(base_url=server.url, api_key="k"), mode=mode))
    stamp, response = client.create_with_completion(
        model="m", max_tokens=9, response_model=Stamp, messages=list(ASK), strict=False
    )
    assert (stamp.city, response.content[0].text) == ("Oslo", text)
