"""The `mcp` and `mcp_tool` nodes."""

from typing import Annotated, Any, TypedDict

from wireloom.errors import NodeError, suggest
from wireloom.pack import Context, Step, node
from wireloom.signature import Hint, Json
from wireloom.values import Call, Image, describe, to_json
from wireloom_nodes.clients.suggestions import connection_names
from wireloom_nodes.llm.tool import WHOLE_ARGUMENTS
from wireloom_nodes.tools.server import ROLE, Sessions, locate, needs

Words = Annotated[list[str] | None, Hint(advanced=True)]
Folder = Annotated[str, Hint(advanced=True)]
ConnectionName = Annotated[str, Hint(advanced=True, suggest=connection_names(ROLE))]


class Offered(TypedDict):
    tools: list[Call]


@node(category="Models", needs=needs)
async def mcp(
    run: Context,
    command: str = "",
    arguments: Words = None,
    env: Words = None,
    folder: Folder = "",
    url: str = "",
    connection: ConnectionName = "",
    only: list[str] | None = None,
    approve_tools: list[str] | None = None,
) -> Offered:
    """The tools of an MCP server, for a model to use.

    Args:
        command: The command line that starts the server.
        arguments: More words for that command, each passed as it is.
        env: The names of the environment variables that it gets, or NAME=value.
        folder: Where it runs. Leave it empty for the graph's folder.
        url: The address of a server that is already running.
        connection: A saved connection, for an address that needs a key.
        only: The tools to offer. Leave it empty for all.
        approve_tools: The tools that a person must approve at each call, or * for all.

    Returns:
        tools: Wire it to a model's `tools`.
    """
    named = {"command": command, "arguments": arguments, "env": env, "folder": folder}
    named |= {"url": url, "connection": connection}

    async def work(_: Step) -> list[dict[str, Any]]:
        return await run.of_run(Sessions).get(locate(run, named), run.limits).tools()

    listed = {tool["name"]: tool for tool in await run.step(named, work)}
    wanted, guarded = list(filter(None, only or ())), list(filter(None, approve_tools or ()))
    for name in (*wanted, *(name for name in guarded if name != "*")):
        if name not in listed:
            raise NodeError(f"the server has no tool '{name}'.{suggest(name, listed, 'It has')}")
    # A made call runs in the outermost graph's folder, which need not be this one's.
    placed = named | {"folder": str(run.folder / folder)} if command else named
    server = {port: value for port, value in placed.items() if value}

    def offer(tool: dict[str, Any]) -> Call:
        name, takes = tool["name"], {WHOLE_ARGUMENTS: {"type": "json", "schema": tool["schema"]}}
        keys = {"type": "mcp_tool", "approve": "*" in guarded or name in guarded}
        outputs = Used.__annotations__
        return Call(name, tool["help"], takes, outputs, keys=keys, bound=server | {"tool": name})

    return Offered(tools=[offer(listed[name]) for name in wanted or listed])


class Used(TypedDict, total=False):
    text: str
    data: Json
    images: list[Image]


@node(category="Models", needs=needs)
async def mcp_tool(
    run: Context,
    tool: str,
    input: Json = None,
    command: str = "",
    arguments: Words = None,
    env: Words = None,
    folder: Folder = "",
    url: str = "",
    connection: ConnectionName = "",
) -> Used:
    """Call one tool of an MCP server, with no model.

    Args:
        tool: Its name.
        input: Its arguments, by name.
        command: The command line that starts the server.
        arguments: More words for that command, each passed as it is.
        env: The names of the environment variables that it gets, or NAME=value.
        folder: Where it runs. Leave it empty for the graph's folder.
        url: The address of a server that is already running.
        connection: A saved connection, for an address that needs a key.

    Returns:
        text: What the tool said.
        data: Its result as data. It is skipped if the tool gave none.
        images: The pictures in its result. It is skipped if there are none.
    """
    if not isinstance(input, dict | None):
        raise NodeError(f"`input` takes the tool's arguments by name, not {describe(input)}.")
    named = {"command": command, "arguments": arguments, "env": env, "folder": folder}
    named |= {"url": url, "connection": connection}

    async def work(step: Step) -> Any:
        session = run.of_run(Sessions).get(locate(run, named), run.limits)
        await step.begin_effect()
        return await session.call(tool, to_json(input or {}))

    used: Used = await run.step([named, tool, input], work)
    return used
