"""The scheduler against a sequential reading of the same settings, on random graphs."""

import asyncio
import itertools
import random
from pathlib import Path
from typing import TypedDict

import pytest

from wireloom.catalog import Catalog
from wireloom.graph import from_data
from wireloom.pack import Context, Pack, node
from wireloom.plan import Sources, plan_graph
from wireloom.run import control
from wireloom.runtime import shared_runtime

SKIP = object()


class Mixed(TypedDict):
    n: int
    ok: bool


def mix(x, y, attempt):
    n = (x * 31 + y * 7 + 3) % 101
    if n % 29 == 0 or (n % 11 == 0 and attempt == 0):
        raise ValueError(n)
    return {"n": n, "ok": n % 3 != 0}


@node(pure=True)
def instant(x: int, y: int) -> Mixed:
    return mix(x, y, 1)


@node
async def slow(run: Context, x: int, y: int) -> Mixed:
    async def work(step):
        for _ in range(x * y % 7):
            await asyncio.sleep(0)
        return mix(x, y, run.attempt)

    return await run.step([x, y], work)


@node(pure=True)
def total(values: list[int]) -> Mixed:
    return {"n": sum(-1 if value is None else value for value in values), "ok": len(values) > 1}


CATALOG = Catalog({"builtin": Pack([instant, slow, total])})


def reference(graph, agents, inputs, attempt=0):
    """The outputs that could be made, and whether any node failed."""
    done = {"inputs": inputs}
    for name, spec in graph["nodes"].items():
        try:
            done[name] = settings_of(spec, agents, done, attempt)
        except (ValueError, KeyError):
            continue
    outputs = {name: ref.split(".") for name, ref in graph["outputs"].items()}
    made = {name: done[source][port] for name, (source, port) in outputs.items() if source in done}
    return made, len(done) <= len(graph["nodes"])


def settings_of(spec, agents, done, attempt):
    def get(ref):
        if isinstance(ref, list):
            return [value for value in map(get, ref) if value is not SKIP]
        return done[ref.split(".")[0]][ref.split(".")[1]]

    _ = [done[name] for name in spec.get("after", [])]
    given = spec["with"] | {port: get(ref) for port, ref in spec["from"].items()}
    tests = {key == "when": get(spec[key]) for key in ("when", "unless") if key in spec}
    agent = agents.get(spec["type"].removeprefix("agents."))
    skipped = dict.fromkeys(["n", "ok", "rounds", "error"], SKIP)

    def call(values):
        tries = spec.get("retry", 0) + 1
        for number in range(attempt * tries, (attempt + 1) * tries):
            if spec["type"] == "total":
                return total.function([None if one is SKIP else one for one in values["values"]])
            try:
                if not agent:
                    return mix(**values, attempt=number if spec["type"] == "slow" else 1)
                outputs, failed = reference(agent, agents, values, number)
                if not failed:
                    return skipped if set(outputs.values()) == {SKIP} else outputs
            except ValueError:
                pass
        raise ValueError

    def carry(outputs):
        return {"x": outputs["n"]} if "carry" in spec and outputs["n"] is not SKIP else {}

    def rounds(values):
        for number in range(1, spec["repeat"]["max"] + 1):
            outputs = call(values)
            last = number == spec["repeat"]["max"] and spec["repeat"]["or_last"]
            if outputs is skipped or outputs["ok"] is True or last:
                return outputs if outputs is skipped else outputs | {"rounds": number}
            values = values | carry(outputs)
        raise ValueError

    def item(values, tests):
        if (not agent and SKIP in values.values()) or any(
            got != want for want, got in tests.items()
        ):
            return skipped
        try:
            return skipped | (rounds if "repeat" in spec else call)(values)
        except ValueError:
            if "on_error" not in spec:
                raise
            return skipped | {"error": "failed"}

    ports = spec.get("each") or spec.get("grid")
    if not ports:
        return item(given, tests)
    if SKIP in [*tests.values(), *(given[port] for port in (ports if agent else given))]:
        return skipped
    lists = [given[port] for port in ports]
    items = list(zip(*lists, strict=True) if "each" in spec else itertools.product(*lists))
    if any(isinstance(test, list) and len(test) != len(items) for test in tests.values()):
        raise ValueError
    results, carried = [], {}
    for index, values in enumerate(items):
        own = {want: got[index] if isinstance(got, list) else got for want, got in tests.items()}
        results.append(item(given | dict(zip(ports, values, strict=True)) | carried, own))
        carried |= {} if "repeat" in spec else carry(results[-1])
    return {port: [result[port] for result in results] for port in skipped}


def random_graph(pick, agents, size):
    numbers, truths, lists, truth_lists = ["inputs.x", "inputs.y"], [], [], []
    nodes, outputs = {}, {}
    for name in (f"n{index}" for index in range(size)):
        kind = pick.choice(
            ["instant", "slow", "slow", "total", *(f"agents.{one}" for one in agents)]
        )
        spec = {
            "type": kind,
            "with": {},
            "from": {"x": pick.choice(numbers), "y": pick.choice(numbers)},
        }
        spread = []
        if kind == "total":
            spec["from"] = {"values": pick.choice([*lists, pick.sample(numbers, 2)])}
        elif spread := pick.choice([[], [], [], ["y"], ["y"], ["x", "y"]]):
            spec[pick.choice(["each", "each", "grid"])] = spread
        for port in spread:
            del spec["from"][port]
            if lists and pick.random() < 0.6:
                spec["from"][port] = pick.choice(lists)
            else:
                spec["with"][port] = pick.sample(range(50), pick.choice([3, 3, 3, 3, 0, 2]))
        for key in ("when", "unless"):
            if (options := truths + (truth_lists if spread else [])) and pick.random() < 0.15:
                spec[key] = pick.choice(options)
        if kind != "total" and pick.random() < 0.25:
            spec["repeat"] = {
                "max": pick.randint(1, 4),
                "until": "ok",
                "or_last": pick.random() < 0.7,
            }
        if ("repeat" in spec or spread == ["y"]) and pick.random() < 0.6:
            spec["carry"] = {"x": "n"}
        extras = {
            "on_error": "skip",
            "retry": pick.randint(1, 2),
            "timeout": 60,
            "after": list(nodes)[-1:],
        }
        nodes[name] = spec | {key: value for key, value in extras.items() if pick.random() < 0.4}
        (lists if spread else numbers).append(f"{name}.n")
        (truth_lists if spread else truths).append(f"{name}.ok")
        ports = [
            "n",
            "ok",
            *["rounds"] * ("repeat" in spec),
            *["error"] * ("on_error" in nodes[name]),
        ]
        outputs |= {f"{name}_{port}": f"{name}.{port}" for port in ports}
    if truths and size < 5:
        outputs = {"n": numbers[-1], "ok": truths[-1]}
    return {"inputs": {"x": "int", "y": "int"}, "nodes": nodes, "outputs": outputs}


def plain(value):
    if isinstance(value, list):
        return [plain(item) for item in value]
    return None if value is SKIP else "failed" if isinstance(value, str) else value


@pytest.mark.parametrize("block", range(4))
def test_random_graphs_give_what_the_reference_gives(block, monkeypatch):
    monkeypatch.setattr(control, "FIRST_BACK_OFF", 0)
    statuses = set()
    for seed in range(block * 150, (block + 1) * 150):
        pick, agents = random.Random(seed), {}
        for name in ("inner", "outer"):
            if "ok" in (agent := random_graph(pick, agents, pick.randint(1, 3)))["outputs"]:
                agents[name] = agent
        graph = random_graph(pick, agents, pick.randint(5, 9))
        inputs = {"x": pick.randrange(50), "y": pick.randrange(50)}
        expected, failed = reference(graph, agents, inputs)
        shuffled = dict(pick.sample(list(graph["nodes"].items()), len(graph["nodes"])))
        data = {"wireloom": 1, **graph, "nodes": shuffled, "agents": agents}
        plan = plan_graph(from_data(data, []), Path.cwd(), sources=Sources(CATALOG))
        outcome = shared_runtime().start(plan, inputs).future.result()
        got = {name: plain(value) for name, value in outcome.outputs.items()}
        assert got == {name: plain(value) for name, value in expected.items()}, seed
        assert outcome.status == ("failed" if failed else "done"), seed
        statuses.add(outcome.status)
    assert statuses == {"failed", "done"}
