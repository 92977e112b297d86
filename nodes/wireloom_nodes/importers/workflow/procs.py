"""Procs: the original source, and below it a function that calls it as its program did."""

import ast
import contextlib
import functools
import json
import keyword
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from wireloom.errors import CodeError
from wireloom.graph.edits import free_name
from wireloom_nodes.importers import python
from wireloom_nodes.importers.draft import clean_name
from wireloom_nodes.importers.workflow.built_in import HOSTED, SPREADS_JSON, STAND_INS
from wireloom_nodes.importers.workflow.config import Agent
from wireloom_nodes.importers.workflow.results import Shape, shape_of

_ANNOTATIONS = {"text": "str", "int": "int", "float": "float", "bytes": "bytes"}
_LINE = 88


class Parameter(NamedTuple):
    """`default` is source text, and empty if the parameter is required."""

    name: str
    type: str
    default: str

    @property
    def spec(self) -> dict[str, Any]:
        if not self.default:
            return {"type": self.type}
        return {"type": self.type, "default": None, "help": f"Left empty, it is {self.default}."}


def _port_type(name: str, annotation: ast.expr | None, source: str) -> str:
    """The original converts nothing, so annotations are often wrong: the code's use decides."""
    if re.search(rf"\b(isinstance|type|int|float)\({name}\b|\b{name}\[[\"']", source):
        return "any"
    written = rf"|\.write\({name}\)" if re.search("""["'][wa]b["']""", source) else ""
    if re.search(rf"b64encode\({name}\)|(?<![\w.]){name}\.decode\({written}", source):
        return "bytes"
    declared = annotation.id if isinstance(annotation, ast.Name) else ""
    if declared in ("int", "float") and not re.search(rf"\b{name}\.\w", source):
        return declared
    return "text" if declared == "str" and f".join({name})" not in source else "any"


def _wrapped(start: str, items: Sequence[str], end: str, indent: str = "") -> str:
    line = f"{indent}{start}({', '.join(items)}){end}"
    rows = "".join(f"{indent}    {item},\n" for item in items)
    return line if len(line) <= _LINE else f"{indent}{start}(\n{rows}{indent}){end}"


class Proc:
    """`notes` say how it differs from the original."""

    def __init__(
        self, agent: Agent, name: str, source: str, library: "Library", notes: list[str]
    ) -> None:
        self.agent, self.function, self.source, self.notes = agent, name, source, notes
        self._library = library
        function = python.functions_in(python.parse(source))[name]
        body = ast.get_source_segment(source, function) or ""
        arguments = function.args
        positional = [*arguments.posonlyargs, *arguments.args]
        defaults = [None] * (len(positional) - len(arguments.defaults)) + [*arguments.defaults]
        self._positional = len(arguments.posonlyargs)
        self._is_async = isinstance(function, ast.AsyncFunctionDef)
        self.parameters = {
            one.arg: Parameter(
                one.arg,
                _port_type(one.arg, one.annotation, body),
                (default and ast.get_source_segment(source, default)) or "",
            )
            for one, default in zip(
                [*positional, *arguments.kwonlyargs],
                [*defaults, *arguments.kw_defaults],
                strict=True,
            )
        }
        self._takes_output = "output" in self.parameters and "output" not in agent.ports
        if self._takes_output:
            del self.parameters["output"]
        for port in agent.ports if arguments.kwarg else ():
            if port.isidentifier() and not keyword.iskeyword(port):
                default = "" if port in agent.inputs else "None"
                self.parameters.setdefault(port, Parameter(port, "any", default))
        self.shape = shape_of(function, body, self._takes_output)
        if not self.shape.paired and len(agent.outputs) == 1:
            # An early proc's dict is a value like any other.
            self.shape = Shape("plain", (), paired=False)
        self.spreads = name == SPREADS_JSON and self.shape.keys == (0,)
        if self.spreads:
            self.shape = self.shape._replace(kind="open")
        # Otherwise the names that a step gives its outputs could change what it does.
        self.by_place = self.shape.kind == "plain" or (
            self.shape.kind == "keyed" and len(re.findall(r"\boutput\b(?!\[\d+\])", body)) <= 1
        )

    @functools.cached_property
    def outputs(self) -> list[str]:
        """The agent's own names for its outputs, and more if its code counts on more."""
        most = max((key for key in self.shape.keys if isinstance(key, int)), default=0)
        names = self.agent.outputs
        return names + [f"output_{place + 1}" for place in range(len(names), most + 1)]

    def variables(self, outputs: Sequence[str], extras: Sequence[str] = ()) -> list[str]:
        """The variables that a step with these outputs sets."""
        if self.shape.kind == "plain":
            return [outputs[0]]
        if self.shape.kind == "open":
            return list(dict.fromkeys([*outputs, *extras]))
        places = dict(enumerate(outputs))
        names = [places.get(key, f"output_{key + 1}") if isinstance(key, int) else key
                 for key in self.shape.keys]  # fmt: skip
        return [name for name in dict.fromkeys(names) if name == clean_name(name)] or [outputs[0]]

    def code(self, outputs: Sequence[str], extras: Sequence[str] = ()) -> tuple[str, list[str]]:
        """The source and notes on it. It gives its one variable's value, or a dict of several."""
        parts = [*self._library.helpers(self.source), self.source]
        taken = set(re.findall(r"\w+", " ".join(parts)))
        return python.complete([*parts, self._entry(outputs, extras, taken)], self._library.imports)

    def _entry(self, outputs: Sequence[str], extras: Sequence[str], taken: set[str]) -> str:
        declared, passed = [], []
        for place, (name, kind, default) in enumerate(self.parameters.values()):
            hint = _ANNOTATIONS.get(kind)
            if default:
                declared.append(f"{name}: {hint} | None = None" if hint else f"{name}=None")
            else:
                declared.append(f"{name}: {hint}" if hint else name)
            value = name if default in ("", "None") else f"{default} if {name} is None else {name}"
            passed.append(value if place < self._positional else f"{name}={value}")
        declared.sort(key=lambda one: one.endswith("None"))
        passed += [f"output={json.dumps(list(outputs), ensure_ascii=False)}"] * self._takes_output
        called = self.function
        if called in self.parameters:
            called = f'globals()["{called}"]'
        start = f"{'async ' * self._is_async}def {free_name(f'run_{self.function}', taken)}"
        target = "result, state" if self.shape.paired else "result"
        lines = [
            _wrapped(start, declared, ":"),
            _wrapped(f"{target} = {'await ' * self._is_async}{called}", passed, "", "    "),
        ]
        if self.shape.paired:
            lines.append('    if state["status"]["value"] == 1:')
            lines.append('        raise RuntimeError(state["status"].get("reason"))')
        return "\n".join([*lines, *self._ending(self.variables(outputs, extras))])

    def _ending(self, variables: list[str]) -> list[str]:
        first, several = json.dumps(variables[0], ensure_ascii=False), len(variables) > 1
        lines = []
        if self.spreads:
            lines.append("    with contextlib.suppress(TypeError, ValueError):")
            lines.append(f"        result |= json.loads(result[{first}])")
        if self.shape.kind == "plain" or (self.shape.kind == "keyed" and several):
            value = "result"
        elif self.shape.kind == "keyed":
            value = f"result[{first}]"
        elif several:
            value = f"{{{first}: result}} | (result if isinstance(result, dict) else {{}})"
        else:
            value = f"result.get({first}, result) if isinstance(result, dict) else result"
        return [*lines, f"    return {value}"]


class Library:
    """All the config's Python. In the original it shares one namespace."""

    def __init__(self, agents: Mapping[str, Agent]) -> None:
        self.imports: dict[str, str] = {}
        self._sources: dict[str, str] = {}
        self._homes: dict[str, str] = {}
        self._faults: dict[str, str] = {}
        self._defined: dict[str, list[str]] = {}
        self._missing = functools.cache(python.missing_names)
        for name, agent in agents.items():
            if agent.type == "proc":
                try:
                    source = python.tidy(agent.source)
                    module = python.parse(source)
                except CodeError as error:
                    self._faults[name] = str(error)
                    continue
                self._sources[name] = source
                self._defined[name] = list(python.functions_in(module))
                self.imports |= python.imports_in(module)
                for function in self._defined[name]:
                    if function == agent.function or function not in self._homes:
                        self._homes[function] = source

    def helpers(self, source: str) -> list[str]:
        """The sources of the other procs that this one calls."""
        found = {source: None}
        pending = [source]
        for one in pending:
            for name in self._missing(one):
                if (home := self._homes.get(name)) and home not in found:
                    found[home] = None
                    pending.append(home)
        return pending[:0:-1]

    def is_hosted(self, agent: Agent) -> bool:
        return agent.function in HOSTED and agent.function not in self._homes

    def proc(self, agent: Agent) -> Proc:
        """Raises CodeError with the reason why there is nothing to run."""
        wanted, defined = agent.function, self._defined.get(agent.name, [])
        if wanted in defined:
            own = Proc(agent, wanted, self._sources[agent.name], self, [])
            # The original never reads a built-in's source, so that may be out of date.
            if wanted not in STAND_INS or own.parameters.keys() >= set(agent.inputs):
                return own
        if wanted in STAND_INS:
            note = f"the original program has {wanted} built in, so an equivalent was supplied."
            return Proc(agent, wanted, STAND_INS[wanted].strip(), self, [note])
        with contextlib.suppress(StopIteration):
            only = next(name for name in defined if name == agent.name or len(defined) == 1)
            note = f"it names the function {wanted}, but its code defines {only}, which is used."
            return Proc(agent, only, self._sources[agent.name], self, [note])
        if wanted in self._homes:
            return Proc(agent, wanted, self._homes[wanted], self, [])
        lacking = f"its code has no function {wanted}" if agent.source.strip() else "it has no code"
        raise CodeError(self._faults.get(agent.name) or lacking)
