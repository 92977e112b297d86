"""Reading and checking the cases in a graph."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from wireloom.errors import Fault, GraphError, WireloomError, suggest
from wireloom.graph import INPUTS, OUTPUTS, Graph, Node, Ref
from wireloom.graph.edits import free_name
from wireloom.plan import Plan, plan_graph
from wireloom.schemas import read_schema
from wireloom.trust import MODEL_KEY
from wireloom.values import File, Image, describe, from_literal, to_json, unspell

TESTS_KEY = "tests"
_CASE_KEYS = ("inputs", "answers", "expect", "fails")
_CHECKS = ("equals", "contains", "lacks", "matches", "schema", "proc")


class Check(NamedTuple):
    """`wanted` is ready to use: a pattern for `matches`, and a plan for `proc`."""

    target: Ref
    kind: str
    wanted: Any


class Case(NamedTuple):
    """`answers` are for a person's questions, by node. With `fails`, the run must fail with that
    in its message."""

    name: str
    inputs: Mapping[str, Any]
    answers: Mapping[str, Any]
    checks: list[Check]
    fails: str


def _mapping(value: Any, what: str) -> dict[str, Any]:
    if not isinstance(value, dict | None):
        raise WireloomError(f"{what} takes a map of names to values, not {describe(value)}.")
    return value or {}


def _verdict(plan: Plan, code: Any) -> Plan:
    """A graph of just that proc, with its parameters as inputs."""
    node = Node("proc", keys={"code": code})
    described = plan.scope.describe(node)
    for fault in described.faults:
        raise WireloomError(fault.message)
    if not described.ports.inputs:
        raise WireloomError("its function needs a parameter, for the value.")
    first, *others = described.ports.inputs
    known = [*plan.signature.outputs, *plan.signature.inputs]
    for name in others:
        if name not in known and described.ports.inputs[name].required:
            hint = suggest(name, known, "There are")
            raise WireloomError(f"its parameter '{name}' is no output or input.{hint}")
    names = [first, *(name for name in others if name in known)]
    graph = Graph(
        "verdict",
        inputs={name: {"type": "any"} for name in names},
        nodes={"verdict": node._replace(wires={name: Ref(INPUTS, name) for name in names})},
        outputs={"verdict": Ref("verdict", "result")},
        keys={key: value for key, value in plan.graph.keys.items() if key == MODEL_KEY},
    )
    return plan_graph(graph, plan.folder, sources=plan.scope.sources).checked()


def _check(plan: Plan, target: Ref, kind: str, wanted: Any) -> Check:
    if kind not in _CHECKS:
        hint = suggest(kind, _CHECKS, "The checks are")
        raise WireloomError(f"there is no check '{kind}'.{hint} For an object, use `equals`.")
    if kind != "equals" and wanted in (None, "", [], {}):
        raise WireloomError(f"'{kind}' is empty.")
    if kind == "matches":
        try:
            wanted = re.compile(str(wanted))
        except re.error as error:
            raise WireloomError(f"'matches' takes a regular expression: {error}.") from None
    elif kind == "schema":
        wanted = read_schema(unspell(wanted))
    elif kind == "proc":
        wanted = _verdict(plan, wanted)
    return Check(target, kind, wanted)


def _checks(plan: Plan, spelling: str, expected: Any) -> list[Check]:
    target, outputs = Ref.parse(f"{OUTPUTS}.{spelling}"), plan.signature.outputs
    if target.port not in outputs:
        hint = suggest(target.port, outputs, "It has")
        raise WireloomError(f"the graph has no output '{target.port}'.{hint}")
    listed = expected if isinstance(expected, dict) and expected else {"equals": expected}
    return [_check(plan, target, kind, wanted) for kind, wanted in listed.items()]


def _case(plan: Plan, name: str, data: Any, faults: list[Fault]) -> Case:
    data, ports = _mapping(data, "it"), plan.signature.inputs
    for key in data.keys() - _CASE_KEYS:
        raise WireloomError(f"there is no key '{key}'.{suggest(key, _CASE_KEYS, 'There are')}")
    inputs = {
        port: from_literal(value, ports[port].type, plan.folder) if port in ports else value
        for port, value in _mapping(data.get("inputs"), "'inputs'").items()
    }
    checks = []
    for spelling, expected in _mapping(data.get("expect"), "'expect'").items():
        try:
            checks += _checks(plan, spelling, expected)
        except WireloomError as error:
            path = (TESTS_KEY, name, "expect", spelling)
            faults.append(Fault(f"case '{name}', '{spelling}': {error}", path))
    answers = _mapping(data.get("answers"), "'answers'")
    return Case(name, plan.accept(inputs), answers, checks, str(data.get("fails") or ""))


def read_cases(plan: Plan) -> list[Case]:
    """Runs none of their code. Raises GraphError with every fault."""
    cases, faults = [], list[Fault]()
    tests = plan.checked().graph.keys.get(TESTS_KEY) or {}
    if not isinstance(tests, dict):
        faults.append(Fault(f"'{TESTS_KEY}' takes a map of names to cases.", (TESTS_KEY,)))
        tests = {}
    for name, data in tests.items():
        try:
            cases.append(_case(plan, name, data, faults))
        except WireloomError as error:
            faults.append(Fault(f"case '{name}': {error}", (TESTS_KEY, name)))
    if faults and plan.from_file and plan.scope.file:
        faults = plan.scope.sources.graph(plan.scope.file).locate(faults)
    if faults:
        raise GraphError(faults)
    return cases


def with_verdicts(graph: Graph, cases: list[Case]) -> Graph:
    """With the procs that judge these cases as nodes, and the files that they read as inputs, to
    show all that testing can do."""
    nodes, inputs = dict(graph.nodes), dict(graph.inputs)

    def note(value: Image | File | bytes) -> None:
        source = value.source if isinstance(value, Image) else value
        if not isinstance(source, bytes):
            inputs[free_name("case", inputs)] = {"type": "file", "default": str(source)}

    for case in cases:
        to_json(dict(case.inputs), note)
        for check in case.checks:
            if check.kind == "proc":
                node = check.wanted.graph.nodes["verdict"]
                nodes[free_name("verdict", nodes)] = node._replace(wires={})
    return replace(graph, nodes=nodes, inputs=inputs)
