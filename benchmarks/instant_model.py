"""An Ollama server that answers at once with the prompt in capitals. It prints its address.

It does as little as HTTP allows, so that a benchmark measures its clients. A prompt that is a
number is repeated as that many tokens.
"""

import asyncio
import contextlib
import json
import re
import subprocess
import sys

MODEL = "instant:latest"
TAG = {"name": MODEL, "model": MODEL, "size": 1, "digest": "0" * 64, "context_length": 4096}
FACTS = {"general.architecture": "llama", "llama.context_length": 4096}
LISTS = {
    b"/api/tags": {"models": [TAG]},
    b"/api/ps": {"models": [TAG]},
    b"/api/show": {"capabilities": ["completion"], "model_info": FACTS},
}


def answer(path, body):
    if path != b"/api/chat":
        return json.dumps(LISTS.get(path, {})).encode()
    text = json.loads(body)["messages"][-1]["content"].upper()
    part = {"model": MODEL, "message": {"role": "assistant", "content": text}, "done": False}
    end = {"done": True, "done_reason": "stop", "prompt_eval_count": 5, "eval_count": 5}
    last = part | end | {"message": {"role": "assistant", "content": ""}}
    parts = f"{json.dumps(part)}\n" * (int(text) if text.isdecimal() else 1)
    return f"{parts}{json.dumps(last)}\n".encode()


async def talk(reader, writer):
    with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError):
        while head := await reader.readuntil(b"\r\n\r\n"):
            length = re.search(rb"(?i)content-length: (\d+)", head)
            reply = answer(
                head.split()[1], await reader.readexactly(int(length[1]) if length else 0)
            )
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(reply), reply))
    writer.close()


async def main():
    server = await asyncio.start_server(talk, "127.0.0.1", 0, backlog=1024)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


@contextlib.contextmanager
def running():
    """Its address, with the server in a process of its own."""
    with subprocess.Popen([sys.executable, __file__], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip()
        finally:
            server.kill()


def three_nodes(url, limit):
    """The settings and the graph that the batch and serve benchmarks share."""
    settings = f'[connections.ollama]\nkind = "ollama"\nhosts = ["{url}"]\nlimit = {limit}\n'
    graph = {
        "wireloom": 1,
        "name": "three",
        "inputs": {"topic": "text"},
        "nodes": {
            "prompt": {
                "type": "template",
                "with": {"template": "Write about {{topic}}."},
                "from": {"topic": "inputs.topic"},
            },
            "ask": {"type": "llm", "with": {"model": MODEL}, "from": {"prompt": "prompt.text"}},
            "tidy": {
                "type": "proc",
                "code": "def tidy(text: str) -> str:\n    return text.strip('.')\n",
                "from": {"text": "ask.text"},
            },
        },
        "outputs": {"answer": "tidy.result"},
    }
    return settings, json.dumps(graph)


if __name__ == "__main__":
    asyncio.run(main())
