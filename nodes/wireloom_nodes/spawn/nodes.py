"""The nodes `spawn`, `send` and `sandbox`."""

import re
import zlib
from collections.abc import Iterator
from typing import Annotated, Any, TypedDict

from wireloom import values
from wireloom.errors import NodeError
from wireloom.files import write_new
from wireloom.graph import Node
from wireloom.pack import Code, Context, Need, Step, node
from wireloom.signature import Hint, Port, Signature
from wireloom.trust import marked
from wireloom.values import Call, Composed, File, Part
from wireloom_nodes.data.writing import safe_path
from wireloom_nodes.proc.source import read_ports, read_source
from wireloom_nodes.sandbox import Guest, call_function, python_name
from wireloom_nodes.spawn.society import (
    GIVEN,
    MEMBER,
    PRELUDE,
    Member,
    Register,
    Visit,
    message_for,
)
from wireloom_nodes.spawn.vetting import TOOLS, read_agent, rehearse, unfenced

_CATEGORY = "Code"
_NAME_LENGTH = 60
_CODE_LENGTH = 1_000_000
_STARTER = '''def respond(prompt: str) -> str:
    """It has no files, network or environment. Each of its tools is a function."""
    return prompt.strip()
'''
_TOOLS = Port(
    TOOLS, values.list_of(values.CALL), "Nodes that the code may call, each by its name.", False
)
Advanced = Hint(advanced=True)


class Spawned(TypedDict):
    agent: Call
    name: str
    file: File


def _guest(code: str, function: str, tools: list[Call], name: str) -> Guest:
    return Guest(code, function, tools, {"NAME": name}, PRELUDE)


def _check_tools(tools: list[Call]) -> None:
    names = [*GIVEN]
    for name in (python_name(tool.name) for tool in tools):
        if name in names:
            raise NodeError(f"the name '{name}' is taken, so a tool cannot have it. Rename that.")
        names.append(name)


def _spawn_needs(node: Node) -> Iterator[Need]:
    code = str(node.values.get("code") or "")
    yield Need("sandbox", "its own code" if code else "the code that it is given", code)


@node(category=_CATEGORY, needs=_spawn_needs)
async def spawn(
    run: Context,
    name: str,
    code: Annotated[str, Hint(multiline=True)],
    tools: list[Call] | None = None,
    trial: Annotated[str, Advanced] = "",
    society: Annotated[str, Advanced] = "",
    max_hops: Annotated[int, Hint(advanced=True, minimum=0)] = 3,
    max_calls: Annotated[int, Hint(advanced=True, minimum=0)] = 50,
    seed: Annotated[int | None, Advanced] = None,
    function: Annotated[str, Advanced] = "respond",
) -> Spawned:
    """Bring an agent to life from Python source, such as a model's, in the sandbox.

    The source defines `respond(prompt)`. It can call each tool by its name, list the other agents
    with `peers()`, and ask one with `send(name, message)`. Its own name is `NAME`.

    Args:
        name: What its peers call it. A name that is taken gets a number.
        code: The source. A Markdown fence and words around it are left out.
        tools: The nodes that it may call. It can reach nothing else.
        trial: A message to rehearse with. Its tools and peers then give a stand-in text.
        society: Only agents with the same text here are peers.
        max_hops: How many times a request may be passed on from agent to agent.
        max_calls: Calls of tools and peers for one request, with those that its peers make.
        seed: Fixes its random choices from run to run. Resume keeps them in any case.
        function: The function that answers a message.

    Returns:
        agent: For `send`, or as a tool or speaker.
        name: The name that it got.
        file: Its source, in the folder `agents` among the run's outputs.
    """
    wanted = " ".join(re.sub(r"[./\\\[\]{}=\x00-\x1f]", " ", name).split())[:_NAME_LENGTH].strip()
    if not wanted:
        raise NodeError("the agent needs a name with some letters in it.")
    if len(code) > _CODE_LENGTH:
        raise NodeError(f"the code has {len(code):,} characters; the limit is {_CODE_LENGTH:,}.")
    run.limits.check("model_calls_per_item", max_calls, "max_calls is {}")
    tools, code, register = tools or [], unfenced(code), run.of_run(Register)
    _check_tools(tools)
    port = read_agent(code, function, tools)

    async def admit(_: Step) -> list[Any]:
        await rehearse(run, _guest(code, function, tools, wanted), {port: trial} if trial else None)
        given = register.claim(society, wanted)
        parts = [Part("agents/", True), Part(given, False, given), Part(".py", True)]
        path, data = safe_path(Composed(parts), run.out), marked(code).encode(errors="replace")
        return [given, File(await run.thread(lambda: write_new(path, data, accept_same=True)))]

    given, file = await run.step([wanted, code, function, trial, society], admit)
    member = Member(
        name=given, born=run.at, society=society, max_hops=max_hops, max_calls=max_calls,
        seed=seed, hops=0, errand="",
    )  # fmt: skip
    keys = {"type": sandbox.name, "code": code, "function": function}
    agent = run.make_call(given, keys, {TOOLS: tools, MEMBER: member})
    register.join(member, agent)
    return Spawned(agent=agent, name=given, file=file)


@node(category=_CATEGORY, output="text")
async def send(run: Context, to: Call, message: Annotated[str, Hint(multiline=True)]) -> str:
    """Send a message to an agent that `spawn` made, or to any node's `call`.

    Args:
        to: Who gets it. With `each`, a whole list of agents answers at once.
        message: What to say. Type {{name}} to add an input.

    Returns:
        text: The answer.
    """
    outputs = await run.call(to, message_for(to, message))
    answer = outputs.get("text", outputs.get(next(iter(to.outputs), "")))
    if answer is None:
        raise NodeError(f"'{to.name}' gave no answer.")
    return values.to_text(answer)


def _sandbox_ports(node: Node) -> Signature:
    own = read_ports(node)
    member = {MEMBER: Port(MEMBER, values.JSON)} if MEMBER in node.wires else {}
    return own._replace(inputs={**own.inputs, TOOLS: _TOOLS, **member})


def _sandbox_needs(node: Node) -> Iterator[Need]:
    yield Need("sandbox", "its own code", node.keys["code"])


@node(category=_CATEGORY, code=Code("python", _STARTER, _sandbox_ports), needs=_sandbox_needs)
async def sandbox(run: Context, /, **inputs: Any) -> Any:
    """Run a Python function in the sandbox: like `proc`, but it can reach only its tools.

    Nobody has to approve it before a run. An agent that `spawn` makes is one of these.
    """
    source, tools = read_source(run.node), inputs.pop(TOOLS, None) or []
    member: Member | None = inputs.pop(MEMBER, None)
    if member is None:
        return await call_function(run, Guest(source.code, source.function, tools), inputs)

    def connect(step: Step) -> Any:
        step.report("the sandbox", {"agent": member["name"], "spawned at": member["born"]})
        visit = Visit(run, step, member)
        return visit.call, {"peers": visit.peers, "send": visit.send}

    seed = member["seed"]
    seed = None if seed is None else zlib.crc32(f"{seed} {run.at}".encode())
    guest = _guest(source.code, source.function, tools, member["name"])
    return await call_function(run, guest, inputs, connect, seed)
