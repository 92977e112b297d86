"""Seeded: random workflows against a plain interpreter, and damaged files."""

import copy
import json
import os
import random
import re

import pytest

from support.foreign import (
    PLUMBING,
    assistant,
    bring,
    function_tool,
    loop,
    model_steps,
    part,
    proc_agent,
    step,
    team,
    template,
    workflow,
)
from support.graphs import run
from wireloom.errors import WireloomError
from wireloom.importing import import_text

EFFORT = int(os.environ.get("FUZZ_EFFORT", "1"))
NAMES = ["a", "b", "c", "rounds"]
PARTS = {
    "mix": template("({x}{b}{y})", ["x", "y"]),
    "short": proc_agent("def short(x): return str(sum(map(ord, str(x))))", ["x"]),
    "swap": proc_agent(
        "def swap(x, y, output): return {output[0]: y, output[1]: x}, OK", ["x", "y"], ["p", "q"]
    ),
}


def random_steps(chance, known, callees, depth):
    def value():
        return (
            f"${chance.choice(known)}" if chance.random() < 0.8 else chance.choice(["{{k}}", "7"])
        )

    steps = []
    for _ in range(chance.randint(1, 3)):
        agent, names = chance.choice([*PARTS, *callees]), chance.sample(NAMES, 2)
        if depth < 2 and chance.random() < 0.35:
            counter = f"i{depth}"
            known.append(counter)
            body = random_steps(chance, known, callees, depth + 1)
            steps += loop(counter, chance.choice(["$n", "0", "2"]), *body)
            continue
        params = {"x": value()} if agent == "short" else {"x": value(), "y": value()}
        names = names if agent == "swap" else names[:1]
        steps.append(step(agent, names, **params, **({"n": "$n"} if agent in callees else {})))
        known += names
        if agent == "mix":
            steps.append(step("short", names, x=f"${names[0]}"))
    return steps


def interpret(agents, name, given):
    """The variables that a workflow's steps set, and its last result."""
    steps, made, place, last = agents[name]["steps"], {}, 0, None
    while place < len(steps):
        agent, names, scope = steps[place]["agent"], steps[place]["output"], given | made
        params = {
            key: place if one == "$step_index" else scope[one[1:]] if one[0] == "$" else one
            for key, one in steps[place]["params"].items()
        }
        if agent == "loop_start":
            values = [place, int(params["loop_max"]), 0]
        elif agent == "loop_end":
            values = [params["loop_index"] + 1]
            place = params["step_index"] if values[0] < params["loop_max"] else place
        elif agent == "mix":
            values = [f"({params['x']}{scope.get('b', '{b}')}{params['y']})"]
        elif agent == "short":
            values = [str(sum(map(ord, str(params["x"]))))]
        elif agent == "swap":
            values = [params["y"], params["x"]]
        else:
            inner, result = interpret(agents, agent, params)
            values = [inner.get(names[0], result)]
        made, last, place = made | dict(zip(names, values, strict=True)), values[0], place + 1
    return made, last


@pytest.mark.parametrize("seed", range(30 * EFFORT))
def test_random_workflows_give_what_running_their_steps_in_order_gives(seed):
    chance, agents = random.Random(seed), {}
    for name in ("inner", "outer"):
        steps = random_steps(chance, ["x", "y"], list(agents), 0)
        outputs = sorted({one for step in steps for one in step["output"] if "_mark" not in one})
        agents[name] = workflow(["x", "y", "n"], outputs, *steps)
    imported, paths = bring({"agents": agents | PARTS})
    assert not imported.faults
    given = {"x": "X", "y": "Y", "n": "3"}
    made, _ = interpret(agents, "outer", given)
    found = run(paths["outer"], **given)
    assert {name: str(one) for name, one in found.items()} == {
        name: str(made[name]) for name in agents["outer"]["outputs"]
    }


KEY = "sk-0123456789abcdefFUZZ"
CALL = model_steps(
    "chat_body", "http://h", "/api/generate", "response", model="m", prompt="$x", heat="1"
)
TOOL = function_tool("t", f"def t(a: int = 1): return '{KEY}'", [{"module": "m", "imports": ["n"]}])
CLIENT = part("OpenAIChatCompletionClient", model="m", base_url="http://h", api_key=KEY, seed=1)
SERVER = part("McpWorkbench", server_params={"command": "c", "args": ["a"], "env": {"A": "b"}})
ENDINGS = [part("MaxMessageTermination", max_messages=3), part("TextMentionTermination", text="x")]
SAMPLES = [
    {
        "hosts": {"h": {"url": "http://h"}},
        "agents": {
            "main": workflow(["x"], ["reply"], *loop("i", "$x", *CALL), step("inner", "z", x=KEY)),
            "inner": workflow(["x"], ["p"], step("swap", ["p", "q"], x="$x", y="ENV_Y")),
            "swap": PARTS["swap"],
            **PLUMBING,
        },
    },
    team(
        assistant(
            "al", model_client=CLIENT, workbench=[part("StaticWorkbench", tools=[TOOL]), SERVER]
        ),
        part("UserProxyAgent", name="me"),
        ending=part(
            "OrTerminationCondition",
            conditions=[*ENDINGS, part("AndTerminationCondition", conditions=ENDINGS)],
        ),
        kind="SelectorGroupChat",
        selector_prompt="{roles}",
    ),
]
JUNK = [None, True, -1, 1e400, 2**70, "", " ", "$", "$x", "ENV_", "{{", "a.b/c",
        "inputs", "call", "\0",
        "\ud800", "\n", "²", "\ue0000", "http://[", [], {}, [[]], [None], {"": {}}]  # fmt: skip


def places(data):
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


def damaged(chance, sample):
    data = json.loads(json.dumps(sample))
    for _ in range(chance.randint(1, 4)):
        every = list(places(data)) or [({"": 0}, "")]
        (holder, key), (other, name) = chance.choice(every), chance.choice(every)
        old, how = holder[key], chance.random()
        if how < 0.15:
            del holder[key]
        elif how < 0.4:
            holder[key] = copy.deepcopy(other[name])
        elif how < 0.65 and isinstance(old, str) and KEY not in old:
            cut = chance.randint(0, len(old))
            holder[key] = old[:cut] + str(chance.choice(JUNK)) + old[cut + chance.randint(0, 3) :]
        else:
            holder[key] = copy.deepcopy(chance.choice(JUNK))
    text = json.dumps(data)
    return re.sub("[,:}]", "", text, count=1) if chance.random() < 0.03 else text


@pytest.mark.parametrize("sample", SAMPLES, ids=["workflow", "autogen"])
def test_damaged_files_import_or_are_refused_and_never_leak_a_key(sample):
    chance, imported = random.Random(9), 0
    for _ in range(100 * EFFORT):
        try:
            found = import_text(damaged(chance, sample), "file")
        except WireloomError as error:
            assert re.search("nothing to import|not valid JSON", str(error))
            continue
        imported += 1
        assert KEY not in str(found)
    assert imported > 70
