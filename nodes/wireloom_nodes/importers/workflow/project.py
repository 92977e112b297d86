"""One config: a graph for each of its agents."""

import functools
from collections.abc import Mapping
from typing import Any

from wireloom.errors import CodeError
from wireloom.graph import INPUTS, Ref
from wireloom.settings import Limits
from wireloom_nodes.importers.draft import Draft, Given, Hosts, file_names, server_of
from wireloom_nodes.importers.keys import VARIABLE
from wireloom_nodes.importers.workflow.built_in import HOSTED
from wireloom_nodes.importers.workflow.config import TYPES, Agent, fields_of, shown
from wireloom_nodes.importers.workflow.procs import Library, Proc
from wireloom_nodes.importers.workflow.steps import Workflow, own_refs
from wireloom_nodes.importers.workflow.templates import Template, filled, read_template


class Project:
    """`faults` says why each agent that cannot be converted cannot be."""

    def __init__(self, agents: Mapping[str, Agent], hosts: Any) -> None:
        self.agents, self.library, self.hosts = agents, Library(agents), Hosts()
        self.file_names = dict(zip(agents, file_names(agents), strict=True))
        self.host_names = {
            server_of(str(fields_of(host).get("url"))): name
            for name, host in fields_of(hosts).items()
        }
        self.procs: dict[str, Proc] = {}
        self.faults: dict[str, str] = {}
        self._workflows: dict[str, Workflow] = {}
        self._open: list[str] = []
        for name, agent in agents.items():
            if agent.type not in TYPES:
                self.faults[name] = f"its type is '{agent.type}', not one of {', '.join(TYPES)}."
            elif agent.type == "proc" and not self.library.is_hosted(agent):
                try:
                    proc = self.library.proc(agent)
                    proc.code(proc.outputs)
                    self.procs[name] = proc
                except CodeError as error:
                    self.faults[name] = f"in the original, {error}. Put a proc in its place."

    def path_to(self, name: str) -> str:
        return f"./{self.file_names[name]}.yaml"

    def connection(self, name: str, kind: str, address: str, key_env: str = "") -> str:
        return self.hosts.connection(self.host_names.get(address, name), kind, address, "", key_env)

    @functools.cached_property
    def _passed(self) -> dict[str, set[str]]:
        passed: dict[str, set[str]] = {}
        for step in (step for agent in self.agents.values() for step in agent.steps):
            passed.setdefault(step.agent, set()).update(step.params)
        return passed

    def passed_to(self, name: str) -> set[str]:
        return self._passed.get(name, set())

    def workflow(self, agent: Agent) -> Workflow | str:
        """The converted workflow, or why it cannot be called from here."""
        if agent.name in self._open:
            return f"{agent.name} calls itself, which in the original ends only at its depth limit."
        if agent.name not in self._workflows:
            if len(self._open) > Limits().nesting:
                return f"workflows are nested more than {Limits().nesting} deep here."
            self._open.append(agent.name)
            self._workflows[agent.name] = Workflow(agent, self)
            self._open.pop()
        return self._workflows[agent.name]

    def template(self, agent: Agent) -> Template:
        """As it is by itself, with only its own inputs in scope."""
        lists_inputs = "inputs" in fields_of(agent.original)
        return read_template(
            agent.prompt, lambda name: name in agent.ports if lists_inputs else name.isidentifier()
        )

    def add_text(
        self, draft: Draft, agent: Agent, template: Template, values: Mapping[str, Ref | Given]
    ) -> Ref:
        kind, port = ("llm", "prompt") if agent.type == "txt2txt" else ("template", "template")
        return Ref(draft.add(agent.name, kind, {port: filled(draft, template, values)}), "text")

    def add_hosted(self, draft: Draft, agent: Agent, values: Mapping[str, Ref | Given]) -> str:
        hosted = HOSTED[agent.function]
        key = VARIABLE.search(str(getattr(values.get(hosted.key), "value", "")))
        name = self.connection(hosted.name, "openai", hosted.address, key[1] if key else "")
        if not self.hosts.connections[name].key_env:
            self.connection(hosted.name, "openai", hosted.address, hosted.usual_variable)
        ports = {hosted.prompt: "prompt", hosted.model: "model"}
        ports |= {port: port for port in ("max_tokens", "temperature")}
        if rest := sorted(values.keys() - ports.keys() - {hosted.key}):
            draft.note(f"the llm node for {agent.name} does not take {', '.join(rest)}.")
        given = {ports[port]: value for port, value in values.items() if port in ports}
        return draft.add(hosted.name, "llm", {**given, "connection": Given(name)})

    def draft(self, agent: Agent) -> Draft:
        if agent.type == "workflow" and isinstance(workflow := self.workflow(agent), Workflow):
            return workflow.draft
        draft = Draft(self.file_names[agent.name], agent.help)
        if agent.name in self.faults:
            draft.inputs = {name: {"type": "any"} for name in agent.inputs}
            original = agent.source if agent.type == "proc" else shown(agent.original)
            node = draft.unconverted(agent.name, self.faults[agent.name], original, _own(draft))
            draft.outputs = {name: Ref(node, name) for name in agent.outputs}
        elif proc := self.procs.get(agent.name):
            draft.inputs = {name: parameter.spec for name, parameter in proc.parameters.items()}
            code, notes = proc.code(proc.outputs)
            node = draft.add(agent.name, "proc", _own(draft), code=code)
            draft.outputs, draft.notes = (
                own_refs(node, proc.variables(proc.outputs)),
                proc.notes + notes,
            )
        elif agent.type == "proc":
            hosted = HOSTED[agent.function]
            draft.inputs = {name: {"type": "text"} for name in (hosted.prompt, hosted.model)}
            draft.outputs[agent.outputs[0]] = Ref(
                self.add_hosted(draft, agent, _own(draft)), "text"
            )
            draft.note(
                f"the original program has {agent.function} built in. It is now an llm node."
            )
        else:
            template = self.template(agent)
            for name in dict.fromkeys([*agent.ports, *template.names]):
                optional = (
                    name in agent.defaults or name in agent.optional or name not in template.names
                )
                default = {"default": agent.defaults.get(name, "")} if optional else {}
                draft.inputs[name] = {"type": "text", **default}
            draft.outputs[agent.outputs[0]] = self.add_text(draft, agent, template, _own(draft))
            if not agent.prompt.strip():
                draft.note("its prompt is empty in the original.")
        return draft


def _own(draft: Draft) -> dict[str, Ref]:
    return {name: Ref(INPUTS, name) for name in draft.inputs}
