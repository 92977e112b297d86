"""Writing other programs' files, and importing them."""

import json
import textwrap
from pathlib import Path

from wireloom.importing import read_import, write_import

OK = '{"status": {"value": 0, "reason": "fine"}}'


def proc_agent(source, inputs, outputs=("result",), **keys):
    """The function is the source's last. `OK` in it stands for a status of success."""
    source = textwrap.dedent(source).strip().replace("OK", OK)
    function = source.rpartition("def ")[2].partition("(")[0]
    ports = {"inputs": list(inputs), "outputs": list(outputs)}
    return {"type": "proc", "function": function, "function_def": source, **ports, **keys}


def template(prompt, inputs, output="text", **keys):
    return {"type": "template", "prompt": prompt, "inputs": inputs, "outputs": [output], **keys}


def workflow(inputs, outputs, *steps, **keys):
    return {"type": "workflow", "inputs": inputs, "outputs": outputs, "steps": list(steps), **keys}


def step(agent, output, /, **params):
    return {"agent": agent, "params": params, "output": output}


def loop(counter, most, *body):
    marker, maximum = f"{counter}_mark", f"{counter}_max"
    start = step("loop_start", [marker, maximum, counter], step_index="$step_index", loop_max=most)
    tested = {"step_index": f"${marker}", "loop_max": f"${maximum}", "loop_index": f"${counter}"}
    return [start, *body, step("loop_end", [counter], **tested)]


def model_steps(body, host, endpoint, selector, **params):
    return [
        step(body, ["body"], **params),
        step("address", ["url"], host=host, endpoint=endpoint),
        step("post", ["raw"], url="$url", payload="$body"),
        step("pick", ["reply"], selector=selector, raw="$raw"),
    ]


PLUMBING = {
    "address": template("{host}{endpoint}", ["host", "endpoint"]),
    "post": proc_agent(
        """
        def post(url, payload, output):
            return requests.post(url, data=payload.encode(), timeout=30).text, OK
        """,
        ["url", "payload"],
    ),
    "pick": proc_agent(
        "def pick(selector, raw, output): return json.loads(raw)[selector], OK",
        ["selector", "raw"],
    ),
    "chat_body": template(
        '{"model": "{model}", "prompt": "Say: {prompt}", "stream": false,'
        ' "options": {"temperature": {heat}, "num_ctx": 64, "num_predict": 90, "top_k": 7}}',
        ["model", "prompt", "heat"],
    ),
}


def part(kind, label=None, **config):
    return {"provider": f"autogen_agentchat.some.{kind}", "label": label, "config": config}


def assistant(name, **config):
    client = part("OpenAIChatCompletionClient", model="gpt-4o-mini")
    config = {"model_client": client, "system_message": f"You are {name}.", **config}
    return part("AssistantAgent", name=name, description=f"All about {name}.", **config)


def team(*participants, ending=None, kind="RoundRobinGroupChat", **config):
    return part(kind, "Crew", participants=participants, termination_condition=ending, **config)


def function_tool(name, source, imports=()):
    source = textwrap.dedent(source)
    about = f"What {name} does."
    return part(
        "FunctionTool", name=name, description=about, source_code=source, global_imports=imports
    )


def save(data, name="foreign.json"):
    path = Path(name).absolute()
    path.write_text(data if isinstance(data, str) else json.dumps(data, indent=1), "utf-8")
    return path


def bring(data, folder="out", local=False):
    """Import it, and give what was found and the files by name."""
    imported = read_import(save(data))
    replaced = [one.name for one in imported.connections if local]
    return imported, write_import(imported, Path(folder).absolute(), replaced=replaced)


def everything_in(folder="out"):
    return "\n".join(path.read_text("utf-8") for path in Path(folder).iterdir())
