"""Function tools as procs, and workbenches as the tools that they hold."""

import inspect
from typing import Any

from wireloom.errors import CodeError
from wireloom.graph import CALL_PORT, Node, Ref
from wireloom.signature import Signature
from wireloom_nodes.importers import python
from wireloom_nodes.importers.autogen.components import Component, listed
from wireloom_nodes.importers.draft import Draft, Given, server_of
from wireloom_nodes.proc.source import read_ports

_TOKEN = "cancellation_token"


def _import_line(entry: Any) -> str:
    if not isinstance(entry, dict):
        return f"import {entry}"
    names = [
        f"{one.get('name')} as {one.get('alias')}" if isinstance(one, dict) else str(one)
        for one in listed(entry.get("imports"))
    ]
    return f"from {entry.get('module')} import {', '.join(names)}"


class Toolbox:
    """One graph's tools. Agents that have the same tool share its node."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._added: dict[str, Ref] = {}

    def calls(self, part: Component) -> list[Ref]:
        """For a tool or a workbench."""
        if part.kind in ("StaticWorkbench", "StaticStreamWorkbench"):
            return [ref for tool in part.parts("tools") for ref in self.calls(tool)]
        if (key := repr(part[:2])) not in self._added:
            self._added[key] = self._add(part)
        return [self._added[key]]

    def _add(self, part: Component) -> Ref:
        if part.kind == "FunctionTool":
            return Ref(self.function(part)[0], CALL_PORT)
        if part.kind == "McpWorkbench" and (ports := self._server(part)):
            return Ref(self._draft.add("mcp", "mcp", ports), "tools")
        remedy = "Put a proc in its place, or remove this node to go without the tool."
        return part.unconverted(self._draft, part.text("name"), CALL_PORT, remedy)

    def _server(self, workbench: Component) -> dict[str, Given]:
        params = workbench.config.get("server_params")
        server = workbench._replace(config=params if isinstance(params, dict) else {})
        if workbench.config.get("tool_overrides"):
            self._draft.note("the MCP server's tools keep their own names and descriptions.")
        if command := server.text("command"):
            ports = {"command": Given(f'"{command}"' if " " in command else command)}
            ports |= {"arguments": Given(words)} if (words := server.texts("args")) else {}
            ports |= {"folder": Given(folder)} if (folder := server.text("cwd")) else {}
            if isinstance(variables := server.config.get("env"), dict) and variables:
                ports["env"] = Given(list(variables))
                self._draft.note(f"set {', '.join(variables)} in your environment for {command}.")
            return ports
        url = server_of(server.text("url"))
        if not url or server.text("type") == "SseServerParams":
            return {}
        if server.config.get("headers") or "?" in server.text("url"):
            self._draft.note(f"if {url} needs a key, save it as a connection and name that.")
        return {"url": Given(url)}

    def function(self, tool: Component) -> tuple[str, Signature | None]:
        """The node, and its ports unless it could not be converted."""
        name, source = tool.text("name"), tool.text("source_code")
        try:
            imports = "\n".join(map(_import_line, listed(tool.config.get("global_imports"))))
            code, notes = python.complete([*filter(None, [imports, python.tidy(source)])], {})
            functions = list(python.functions_in(python.parse(code)))
            # AutoGen takes the first function, and a proc its last.
            keys = {"function": functions[0] if len(functions) > 1 else "", "code": code}
            signature = read_ports(Node("proc", keys=keys))
        except CodeError as error:
            reason = f"in the original, {str(error).rstrip('.')}. Put a proc in its place."
            return self._draft.unconverted(name or "tool", reason, source), None
        inputs = {port: one for port, one in signature.inputs.items() if port != _TOKEN}
        node = self._draft.add(
            name or functions[0],
            "proc",
            {_TOKEN: Given(None)} if _TOKEN in signature.inputs else {},
            help=inspect.cleandoc(tool.text("description")).strip(),
            expose=[port for port, one in inputs.items() if not one.required],
            **keys,
        )
        for note in notes:
            self._draft.note(f"{node}: {note}")
        return node, signature._replace(inputs=inputs)
