"""`wireloom mcp`, with the official client."""

import asyncio
import base64
import io
import os
import threading
from pathlib import Path

import PIL.Image
import pytest
from mcp import Client, MCPError, StdioServerParameters, types

from support.graphs import WIRELOOM, proc, write

NOISY = """
    import os, subprocess, sys
    from PIL import Image
    print("on import")
    def paint(width: int) -> Image.Image:
        print('{"jsonrpc": "2.0", "id": 1, "result": {}}')
        os.write(1, b"past Python")
        subprocess.run([sys.executable, "-c", "print('from a child')"])
        return Image.new("RGB", (width, 12 // width))
"""
GRAPHS = [
    {
        "name": "paint it",
        "help": "Paint a block.",
        "inputs": {"width": {"type": "int", "help": "In pixels."}},
        "nodes": {
            "paint": proc(NOISY, wires={"width": "inputs.width"}),
            "tall": {
                "type": "template",
                "with": {"template": "{{h}}"},
                "from": {"h": "paint.result.height"},
            },
        },
        "outputs": {"picture": "paint.result", "height": "tall.text"},
    },
    {
        "name": "read",
        "inputs": {"file": "file"},
        "nodes": {"read": {"type": "read", "from": {"path": "inputs.file"}}},
        "outputs": {"text": "read.text"},
    },
    {
        "name": "pick",
        "nodes": {"ask": {"type": "ask", "with": {"prompt": "Which?", "choices": ["a", "b"]}}},
        "outputs": {"picked": "ask.text"},
    },
    {
        "name": "slow",
        "nodes": {"llm": {"type": "llm", "with": {"prompt": "x"}}},
        "outputs": {"text": "llm.text"},
    },
]


def talk(conversation, *words, **options):
    paths = [str(write(graph, f"{number}.json")) for number, graph in enumerate(GRAPHS)]
    arguments = [*WIRELOOM[1:], "mcp", *paths, *words]
    server = StdioServerParameters(command=WIRELOOM[0], args=arguments, env=dict(os.environ))

    async def connected():
        async with Client(server, **options) as client:
            await conversation(client)

    asyncio.run(connected())


def test_tools_give_pictures_and_progress_whatever_a_proc_prints(ollama):
    async def conversation(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert list(tools) == ["paint_it", "read", "pick", "slow"]
        assert tools["paint_it"].description == "Paint a block."
        width = tools["paint_it"].input_schema["properties"]["width"]
        assert width == {"type": "integer", "description": "In pixels."}

        steps = []

        async def progress(done, total, message):
            steps.append((done, total))

        painted = await client.call_tool("paint_it", {"width": 3}, progress_callback=progress)
        data = base64.b64decode(painted.content[1].data)
        assert PIL.Image.open(io.BytesIO(data)).size == (3, 4)
        assert painted.structured_content["height"] == "4"
        assert Path(painted.structured_content["picture"]).read_bytes() == data
        assert (steps == sorted(set(steps)), steps[-1]) == (True, (2, 2))

        for name, arguments, message in (
            ("paint_it", {"width": 0}, "node 'paint': ZeroDivisionError"),
            ("paint_it", {"width": "wide"}, "input 'width': expected int"),
            ("read", {"file": str(Path("0.json").absolute())}, "never a path"),
            ("pick", {}, "is parked, because 'ask' asks: Which?"),
        ):
            failed = await client.call_tool(name, arguments)
            assert (failed.is_error, message in failed.content[0].text) == (True, True)
        with pytest.raises(MCPError, match="Did you mean 'read'"):
            await client.call_tool("raed", {})

        ollama.say(["never ends", threading.Event()])
        call = asyncio.create_task(client.call_tool("slow", {}))
        await asyncio.to_thread(ollama.wait_until, lambda: ollama.chats, 120)
        call.cancel()
        assert await asyncio.to_thread(ollama.hung_up.wait, 60)

    talk(conversation)


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_questions_go_to_the_client_s_user_and_paths_stay_in_their_folder(mode):
    replies = [{"answer": "c"}, {"answer": "b"}, None]

    async def person(context, form):
        assert form.requested_schema["properties"]["answer"]["enum"] == ["a", "b"]
        content = replies.pop(0)
        return types.ElicitResult(action="accept" if content else "decline", content=content)

    async def conversation(client):
        assert (await client.call_tool("pick", {})).structured_content == {"picked": "b"}
        assert (await client.call_tool("pick", {})).is_error
        assert (await client.call_tool("read", {"file": "a.txt"})).content[0].text == "inside"
        refused = await client.call_tool("read", {"file": "../0.json"})
        assert "only files within" in refused.content[0].text

    Path("shared").mkdir()
    Path("shared/a.txt").write_text("inside")
    talk(conversation, "--files", "shared", mode=mode, elicitation_callback=person)
    assert replies == []
