"""A workflow's steps as nodes and wires."""

import difflib
import re
from collections import deque
from collections.abc import Mapping
from typing import TYPE_CHECKING

from wireloom.graph import Ref
from wireloom.graph.edits import free_name
from wireloom_nodes.importers.draft import Draft, Given
from wireloom_nodes.importers.keys import VARIABLE
from wireloom_nodes.importers.workflow import loops
from wireloom_nodes.importers.workflow.config import Agent, Step, shown, variable_in
from wireloom_nodes.importers.workflow.loops import Loop
from wireloom_nodes.importers.workflow.model_calls import model_call
from wireloom_nodes.importers.workflow.procs import Proc
from wireloom_nodes.importers.workflow.scope import Picture, Scope, Value, like
from wireloom_nodes.importers.workflow.templates import Filled, as_text, read_template

if TYPE_CHECKING:
    from wireloom_nodes.importers.workflow.project import Project

_BUILDS_DICT = re.compile(r"loads?\(|\.json\(\)|dict\(|eval\(|(?<!status) = \{|\{.+ for ")
_SLIP_REACH = 100
_ALWAYS_SET = {"step_index": Given(0), "status": Given({"value": 0, "reason": "Success"})}


def own_refs(node: str, variables: list[str]) -> dict[str, Ref]:
    """Where a proc node has each of its variables."""
    return {name: Ref(node, "result", (name,) * (len(variables) > 1)) for name in variables}


class Workflow:
    """Converts a workflow when it is made. Its callers may then ask for more outputs."""

    def __init__(self, agent: Agent, project: "Project") -> None:
        self.agent, self._project = agent, project
        self.draft = Draft(project.file_names[agent.name], agent.help)
        self.scope = Scope(self.draft)
        self._ports: dict[Value, str] = {}
        self._places = {id(step): place for place, step in enumerate(agent.steps)}
        for name in agent.ports:
            optional = name not in agent.inputs or name in agent.defaults
            self.scope.take_input(
                name, **({"default": agent.defaults.get(name)} if optional else {})
            )
        self._find_unlisted_names()
        self._add_all(self.scope, loops.nested(agent.steps, self._function))
        self.scope.settle_inputs()
        found = self.results(agent.outputs, own=True)
        if missing := [name for name in agent.outputs if name not in found]:
            self.draft.note(f"it lists the output {', '.join(missing)}, which no step sets.")

    def results(self, names: list[str], own: bool = False) -> dict[str, tuple[str, Value]]:
        """The output, and what is behind it, for each variable that a caller gets."""
        scope = self.scope
        values = {name: scope.values[name] for name in names if name in scope.assigned}
        if not values and names and scope.last is not None:
            values = {names[0]: scope.last}
        for name, value in values.items():
            key = Ref("", name) if isinstance(value, Given) else value
            if own or key not in self._ports:
                wanted = name if own or name in scope.assigned else "result"
                port = self._ports[key] = free_name(wanted, self.draft.outputs)
                source = value.image if isinstance(value, Picture) else value
                self.draft.outputs[port] = self.draft.source(name, source)
        return {
            name: (self._ports[Ref("", name) if isinstance(value, Given) else value], value)
            for name, value in values.items()
        }

    def _function(self, step: Step) -> str:
        agent = self._project.agents.get(step.agent)
        return step.agent if agent is None else agent.function * (agent.type == "proc")

    def _sets(self, step: Step) -> list[str]:
        proc = self._project.procs.get(step.agent)
        own = proc.variables(step.outputs or proc.outputs, step.extras) if proc else []
        return [*step.outputs, *own]

    def _find_unlisted_names(self) -> None:
        """A name that no step lists is given by a caller, or is a key of some earlier result."""
        steps, procs = self.agent.steps, self._project.procs
        listed = {*self.agent.ports, *(name for step in steps for name in self._sets(step))}
        likely: Step | None = None
        by_key: dict[object, Step] = {}
        recent = deque(self.agent.ports, _SLIP_REACH)
        for step in steps:
            for name in [name for name in dict.fromkeys(step.reads) if name not in listed]:
                slip = difflib.get_close_matches(name, recent, 1, 0.88)
                if name in _ALWAYS_SET:
                    self.scope.values[name] = _ALWAYS_SET[name]
                elif name in self._project.passed_to(self.agent.name):
                    self.scope.take_input(name)
                elif source := by_key.get(name) or (None if slip else likely):
                    source.extras.append(name)
                    self.draft.note(
                        f"no step lists ${name}, so it is taken from {source.agent}'s result."
                    )
                listed.add(name)
            recent += step.outputs
            if (proc := procs.get(step.agent)) and proc.shape.kind == "open":
                by_key |= dict.fromkeys(proc.shape.keys, step)
                likely = step if proc.spreads or _BUILDS_DICT.search(proc.source) else likely

    def _add_all(self, scope: Scope, items: list[Step | Loop]) -> None:
        place = 0
        while place < len(items):
            item, following = items[place], items[place + 1 : place + 2]
            if isinstance(item, Loop):
                changing = frozenset(name for step in item.steps() for name in self._sets(step))
                loops.add_loop(scope, item, changing, self._add_all)
            elif any(
                isinstance(one, Step) and self._add_call(scope, item, one) for one in following
            ):
                place += 1
            else:
                self._add(scope, item)
            place += 1

    def _add(self, scope: Scope, step: Step) -> None:
        project, agent = self._project, self._project.agents.get(step.agent)
        for name in step.reads:
            if name in step.outputs and not scope.knows(name):
                scope.values[name] = Given(f"${name}")
        self._look_for_slips(scope, step)
        proc = project.procs.get(step.agent)
        if not step.agent:
            self._add_unconverted(scope, step, "a step needs `agent` and a map of `params`.")
        elif self._function(step) in (loops.START, loops.END):
            self._add_unconverted(scope, step, f"this {step.agent} is not one of a matching pair.")
        elif agent is None:
            self._add_unconverted(scope, step, f"the file has no agent {step.agent}.")
        elif proc and "step_index" in proc.shape.keys:
            reason = f"{step.agent} jumps to another step. Use `when` or `repeat` instead."
            self._add_unconverted(scope, step, reason)
        elif proc:
            self._add_proc(scope, step, proc)
        elif agent.type in ("template", "txt2txt"):
            self._add_template(scope, step, agent)
        elif agent.type == "workflow":
            self._add_workflow(scope, step, agent)
        elif project.library.is_hosted(agent):
            node = project.add_hosted(scope.draft, agent, self._arguments(scope, step, {}))
            scope.order(node, False)
            scope.set({(step.outputs or agent.outputs)[0]: Ref(node, "text")})
        else:
            self._add_unconverted(scope, step, project.faults[step.agent])

    def _look_for_slips(self, scope: Scope, step: Step) -> None:
        for port, value in step.params.items():
            if value == port and port in self.agent.inputs:
                self.draft.note(
                    f"as in the original, {step.agent} gets the word {port}, not the input. "
                    "If a $ is missing there, wire the input to it."
                )

    def _arguments(
        self, scope: Scope, step: Step, types: Mapping[str, str]
    ) -> dict[str, Ref | Given]:
        return {
            port: scope.plain(scope.resolve(value), types.get(port, "text"))
            for port, value in step.params.items()
        }

    def _add_unconverted(self, scope: Scope, step: Step, reason: str) -> None:
        read = {port: variable_in(value) for port, value in step.params.items()}
        values = {
            port: scope.plain(scope.get(name)) for port, name in read.items() if scope.knows(name)
        }
        wires = {port: value for port, value in values.items() if isinstance(value, Ref)}
        node = scope.draft.unconverted(step.agent or "step", reason, shown(step.original), wires)
        scope.order(node, True)
        scope.set({name: Ref(node, name) for name in step.outputs})

    def _add_proc(self, scope: Scope, step: Step, proc: Proc) -> None:
        outputs = step.outputs or proc.outputs
        if len(step.params) == 1 and _only_decodes(proc):
            value = scope.resolve(*step.params.values())
            if isinstance(value, Picture) and not value.decoded:
                scope.set({outputs[0]: value._replace(decoded=True)})
                return
        types = {
            name: one.type if not one.default else "any" for name, one in proc.parameters.items()
        }
        ports = self._arguments(scope, step, types)
        variables = proc.variables(outputs, step.extras)
        shared = proc.variables(proc.outputs)
        refs: Mapping[str, Ref]
        if (proc.by_place and len(variables) == len(shared)) or (outputs, variables) == (
            proc.outputs,
            shared,
        ):
            node = scope.draft.add(step.agent, self._project.path_to(step.agent), ports)
            refs = {name: Ref(node, port) for name, port in zip(variables, shared, strict=True)}
        else:
            node = scope.draft.add(
                step.agent, "proc", ports, code=proc.code(outputs, step.extras)[0]
            )
            refs = own_refs(node, variables)
        scope.order(node, True)
        scope.set(refs)

    def _add_template(self, scope: Scope, step: Step, agent: Agent) -> None:
        def value_of(name: str) -> Ref | Given:
            if name in step.params:
                return scope.plain(scope.resolve(step.params[name]), "text")
            return (
                scope.plain(scope.get(name, f"{{{name}}}"), "text")
                if scope.knows(name)
                else Given(agent.defaults[name])
            )

        template = read_template(
            agent.prompt,
            lambda name: name in step.params or name in agent.defaults or scope.knows(name),
        )
        values = {name: value_of(name) for name in template.names}
        own = self._project.template(agent)
        if unfilled := [name for name in own.names if name not in values]:
            self.draft.note(f"as in the original, nothing fills {{{unfilled[0]}}} in {step.agent}.")
        if template == own:
            node = scope.draft.add(step.agent, self._project.path_to(step.agent), values)
            result = Ref(node, agent.outputs[0])
        else:
            result = self._project.add_text(scope.draft, agent, template, values)
        scope.order(result.node, False)
        if agent.type == "template":
            known = {name: scope.plain(scope.fixed(value)) for name, value in values.items()}
            scope.filled[result] = Filled(template, known)
        scope.set({(step.outputs or agent.outputs)[0]: result})

    def _add_workflow(self, scope: Scope, step: Step, agent: Agent) -> None:
        inner = self._project.workflow(agent)
        if isinstance(inner, str):
            self._add_unconverted(scope, step, inner)
            return
        inputs = inner.draft.inputs
        ports = {
            port: scope.plain(scope.resolve(value), inputs[port]["type"])
            for port, value in step.params.items()
            if port in inputs
        }
        node = scope.draft.add(step.agent, self._project.path_to(step.agent), ports)
        scope.order(node, bool(inner.scope.effect))
        results = inner.results(step.outputs or agent.outputs)
        scope.set({name: like(value, Ref(node, port)) for name, (port, value) in results.items()})

    def _add_call(self, scope: Scope, post: Step, pick: Step) -> bool:
        """Whether the two steps were a call of a model, and are now one node."""
        posting, picking = (self._project.agents.get(step.agent) for step in (post, pick))
        posts = ".post(" in posting.source if posting else post.agent == "exec_api_call"
        if not posts or len(post.outputs) != 1 or pick.reads != post.outputs or not pick.outputs:
            return False
        if self._is_read_again(post.outputs[0], pick) or (picking and picking.type != "proc"):
            return False
        if not all(map(scope.knows, post.reads)):
            return False
        values = [scope.resolve(value) for value in post.params.values()]
        bodies = {
            one: body for one in values
            if isinstance(one, Ref) and one in scope.filled and (body := scope.filled[one].body())
        }  # fmt: skip
        rest = [scope.fixed(one) for one in values if not (isinstance(one, Ref) and one in bodies)]
        texts = [as_text(one.value) for one in rest if isinstance(one, Given)]
        url = next((text for text in texts if text.startswith("http")), "")
        call = (
            model_call(url, *bodies.values())
            if len(bodies) == 1 and len(texts) == len(rest)
            else None
        )
        selector = " ".join(as_text(one) for one in pick.params.values() if not variable_in(one))
        words = selector or " ".join(
            re.findall(r"""\[["'](\w+)""", picking.source if picking else "")
        )
        if call is None or not re.search(rf"\b{call.picked}\b", words):
            if re.search(r"/(sd)?api/|/v1/", url) or bodies:
                self.draft.note(f"{post.agent} makes no plain model call here, so it stays Python.")
            return False
        key = next(iter(VARIABLE.findall(" ".join(texts))), "")
        name = self._project.connection(call.name, call.kind, call.address, key)
        node = scope.draft.add(call.type, call.type, {**call.ports, "connection": Given(name)})
        scope.draft.spare.update(body.node for body in bodies)
        scope.order(node, False)
        for note in call.notes:
            self.draft.note(note)
        result = Picture(Ref(node, "image")) if call.type == "image" else Ref(node, "text")
        scope.set({pick.outputs[0]: result})
        return True

    def _is_read_again(self, name: str, after: Step) -> bool:
        if name in after.outputs:
            return False
        for place in range(self._places[id(after)] + 1, len(self.agent.steps)):
            step = self.agent.steps[place]
            if name in step.reads or name in step.outputs:
                return name in step.reads
        return name in self.agent.outputs


def _only_decodes(proc: Proc) -> bool:
    calls = set(re.findall(r"(\w+)\(", proc.source)) - {proc.function}
    return calls == {"b64decode"}
