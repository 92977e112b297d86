"""Teams as a `chat`, and their participants as its speakers."""

import re

from wireloom.graph import CALL_PORT, INPUTS, Ref, Source
from wireloom.graph.edits import free_name
from wireloom_nodes.importers.autogen.components import Component
from wireloom_nodes.importers.autogen.endings import ending_ports
from wireloom_nodes.importers.autogen.models import model_ports
from wireloom_nodes.importers.autogen.tools import Toolbox
from wireloom_nodes.importers.draft import Draft, Given, Hosts

_IN_TURN, _CHOSEN = "RoundRobinGroupChat", "SelectorGroupChat"
_DEEPEST = 8
_SELECTOR_FIELD = re.compile(r"\{\{|\}\}|\{(?:roles|history|participants)\}")


class Cast:
    """Fills one graph."""

    def __init__(self, draft: Draft, hosts: Hosts, depth: int = 0) -> None:
        self._draft, self._hosts, self._depth = draft, hosts, depth
        self._tools = Toolbox(draft)

    def add_agent(self, agent: Component, wires: dict[str, Source]) -> str:
        draft, name = self._draft, agent.text("name") or agent.kind or "agent"
        about = agent.text("description")
        if agent.kind == "AssistantAgent":
            return draft.add(name, "llm", {**self._assistant(agent), **wires}, help=about)
        if agent.kind == "UserProxyAgent":
            return draft.add(name, "ask", wires, help=about)
        if agent.kind in (_IN_TURN, _CHOSEN) and self._depth < _DEEPEST:
            inner = draft.agents[kind := free_name("team", draft.agents)] = Draft()
            Cast(inner, self._hosts, self._depth + 1).add_team(agent)
            for note in [*inner.notes, f"the inner team {name} hears only the last message."]:
                draft.note(note)
            return draft.add(name, f"agents.{kind}", {}, help=about or agent.about)
        remedy = "Put an llm or a proc in its place, or remove this node."
        return agent.unconverted(draft, name, CALL_PORT, remedy).node

    def _assistant(self, agent: Component) -> dict[str, Source | Given]:
        draft, name = self._draft, agent.text("name")
        system = agent.text("system_message")
        ports: dict[str, Source | Given] = {"system": Given(system)} if system else {}
        ports |= model_ports(draft, agent.part("model_client"), self._hosts)
        held = [*agent.parts("tools"), *agent.parts("workbench")]
        tools = list(dict.fromkeys(ref for part in held for ref in self._tools.calls(part)))
        if tools:
            rounds = max(1, int(agent.number("max_tool_iterations") or 1))
            ports["max_rounds"] = Given(rounds)
            if not agent.is_set("reflect_on_tool_use") and rounds == 1:
                ports["answer_with_result"] = Given(True)
            if agent.text("tool_call_summary_format") not in ("", "{result}"):
                draft.note(f"{name} says its tools' results without tool_call_summary_format.")
        for key in ("handoffs", "memory", "structured_message_factory"):
            if agent.config.get(key):
                reason = f"the {key} of {name} could not be converted. Remove this node to go on."
                tools.append(Ref(draft.unconverted(f"{name}_{key}", reason, ""), CALL_PORT))
        if (context := agent.part("model_context").kind) not in (
            "",
            "UnboundedChatCompletionContext",
        ):
            draft.note(f"{name} sees all of the chat that fits its model, and has no {context}.")
        return ports | ({"tools": tools} if tools else {})

    def add_team(self, team: Component) -> None:
        draft = self._draft
        draft.inputs["task"] = {"type": "text", "help": "The message that the team starts from."}
        cast = [(one.text("name"), self.add_agent(one, {})) for one in team.parts("participants")]
        wires: dict[str, Source] = {
            "speakers": [Ref(node, CALL_PORT) for _, node in cast],
            "prompt": Ref(INPUTS, "task"),
        }
        ports: dict[str, Source | Given] = {**ending_ports(draft, team, dict(cast)), **wires}
        if team.kind == _CHOSEN and len(cast) > 1:
            ports |= self._selector(team, [node for _, node in cast])
        if team.kind in (_IN_TURN, _CHOSEN) and cast:
            chat = draft.add("chat", "chat", ports)
        else:
            reason = f"{team.kind} has no counterpart. Change this node's type to chat, to have "
            reason += "its participants speak in turn." if cast else "participants speak."
            chat = draft.add("chat", "unconverted", ports, help=reason, code=f"# {team.kind}\n")
        draft.outputs = {"text": Ref(chat, "summary"), "messages": Ref(chat, "messages")}

    def _selector(self, team: Component, speakers: list[str]) -> dict[str, Ref | Given]:
        # The chat itself shows its chooser the speakers and the conversation.
        fields = {"{roles}": "(see above)", "{history}": "(the conversation above)"}
        fields |= {"{participants}": ", ".join(speakers), "{{": "{", "}}": "}"}
        prompt = _SELECTOR_FIELD.sub(lambda field: fields[field[0]], team.text("selector_prompt"))
        client = model_ports(self._draft, team.part("model_client"), self._hosts)
        return {
            "order": Given("chosen"),
            "choose_prompt": Given(prompt.strip() or "Who should speak next?"),
            "allow_repeat": Given(team.is_set("allow_repeated_speaker")),
            **{port: client[port] for port in ("connection", "model") if port in client},
        }
