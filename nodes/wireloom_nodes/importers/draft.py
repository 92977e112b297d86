"""A graph under construction, and the connections that a file's graphs ask for."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from wireloom.graph import CALL_PORT, Graph, Node, Ref, Source, refs_of
from wireloom.graph.edits import free_name
from wireloom.settings import Connection
from wireloom_nodes import image, llm
from wireloom_nodes.importers.keys import VARIABLE

_LONGEST_NAME = 100


@dataclass(frozen=True)
class Given:
    """A value that stands in the file. Its texts may hold `keys.variable` marks."""

    value: Any


class Slot(NamedTuple):
    name: str
    source: Ref


@dataclass(frozen=True)
class Text:
    pieces: tuple[str | Slot, ...]


def clean_name(name: str) -> str:
    """A name that a node, port or variable can have."""
    name = re.sub(r"[./\\\[\]{}=]+", "_", " ".join(name.split()))[:_LONGEST_NAME].strip()
    return f"{name}_" if name in ("", CALL_PORT) else name


def file_names(names: Iterable[str]) -> list[str]:
    """For each name, one that is valid and distinct on every file system."""
    from pathvalidate import sanitize_filename

    taken: dict[str, str] = {}
    for name in names:
        safe = clean_name(name.encode(errors="replace")[:150].decode(errors="ignore"))
        stem = safe = str(sanitize_filename(safe, "_")) or "_"
        number = len(taken)
        while safe.casefold() in taken:
            safe = f"{stem}_{(number := number + 1)}"
        taken[safe.casefold()] = safe
    return list(taken.values())


class Draft:
    """A `spare` node is left out if nothing comes to use it. `notes` go into the report."""

    def __init__(self, name: str = "", help: str = "") -> None:
        self.name, self.help = name, help
        self.inputs: dict[str, dict[str, Any]] = {}
        self.nodes: dict[str, Node] = {}
        self.outputs: dict[str, Ref] = {}
        self.agents: dict[str, Draft] = {}
        self.spare: set[str] = set()
        self.notes: list[str] = []
        self._variables: dict[str, Ref] = {}
        self._latest: dict[str, str] = {}

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def add(
        self, name: str, kind: str, ports: Mapping[str, Source | Given | Text], **keys: Any
    ) -> str:
        """Gives the node's name, which is numbered if it was taken. Empty keys are left out."""
        values: dict[str, Any] = {}
        wires: dict[str, Source] = {}
        for port, value in ports.items():
            if isinstance(value, Text) and len(value.pieces) == 1 and kind != "template":
                only = value.pieces[0]
                value = only.source if isinstance(only, Slot) else value
            if isinstance(value, Given) and (whole := VARIABLE.fullmatch(f"{value.value}")):
                value = self._variable(whole[1])
            if isinstance(value, Given | Text):
                typing = _Typing(self, {*ports, *_OPTIONAL_PORTS.get(kind, ())}, values, wires)
                values[port] = typing.spell(value.value if isinstance(value, Given) else value)
            else:
                wires[port] = value
        wanted = clean_name(name)
        name = self._latest[wanted] = self._free(wanted)
        self.nodes[name] = Node(kind, values, wires, {key: one for key, one in keys.items() if one})
        return name

    def _free(self, wanted: str) -> str:
        if wanted not in self._latest:
            return free_name(wanted, self.nodes)
        number = self._latest[wanted].rpartition("_")[2]
        return free_name(f"{wanted}_{int(number) + 1 if number.isdecimal() else 2}", self.nodes)

    def add_spare(self, name: str, kind: str, ports: Mapping[str, Source | Given | Text]) -> str:
        name = self.add(name, kind, ports)
        self.spare.add(name)
        return name

    def unconverted(
        self, name: str, reason: str, original: str, wires: Mapping[str, Source] = {}
    ) -> str:
        code = original.strip("\n") + "\n" if original.strip() else "# The original is empty.\n"
        return self.add(name, "unconverted", wires, help=reason, code=code)

    def _variable(self, name: str) -> Ref:
        if name not in self._variables:
            node = self.add_spare(name, "env", {"name": Given(name)})
            self._variables[name] = Ref(node, "value")
        return self._variables[name]

    def source(self, name: str, value: Ref | Given) -> Ref:
        """Something to wire from, also for a value that stands in the file."""
        if isinstance(value, Ref):
            return value
        return Ref(self.add_spare(name, "first", {"values": Given([value.value])}), "value")

    def graph(self, wanted: Iterable[str] | None = None) -> Graph:
        """Without what nothing uses. `wanted` are the outputs to keep, if not all."""
        kept = self.outputs.keys() if wanted is None else set(wanted)
        outputs = {name: ref for name, ref in self.outputs.items() if name in kept}
        used: dict[str, set[str]] = {}
        nodes, agents = {}, {}

        def use(sources: Iterable[Source]) -> None:
            for ref in (ref for source in sources for ref in refs_of(source)):
                used.setdefault(ref.node, set()).add(ref.port)

        use(outputs.values())
        for name, node in reversed(self.nodes.items()):
            if name in used or name not in self.spare:
                nodes[name] = node
                use(node.wires.values())
                if (agent := node.type.removeprefix("agents.")) in self.agents:
                    own = [*node.keys.get("carry", {}).values()]
                    own += [node.keys.get("repeat", {}).get("until"), *used.get(name, ())]
                    own += self.agents[agent].outputs if CALL_PORT in own else ()
                    agents[agent] = self.agents[agent].graph(own)
        notes = {
            "notes": {
                "import": {
                    "text": "\n".join(["From the import:", *(f"• {one}" for one in self.notes)])
                }
            }
        }
        return Graph(
            self.name,
            self.help,
            self.inputs,
            dict(reversed(nodes.items())),
            outputs,
            dict(reversed(agents.items())),
            keys=notes if self.notes and wanted is None else {},
        )


# A placeholder with the name of one of these would set that port too.
_OPTIONAL_PORTS = {
    kind.name: kind.signature.inputs for kind in (*llm.pack.nodes, *image.pack.nodes)
}


class _Typing:
    """Spells a value as a person would type it, and wires the placeholders that it needs."""

    def __init__(
        self, draft: Draft, taken: set[str], values: dict[str, Any], wires: dict[str, Source]
    ) -> None:
        self._draft, self._values, self._wires = draft, values, wires
        self._taken = taken | values.keys() | wires.keys()
        self._names: dict[Slot, str] = {}

    def spell(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.spell(item) for item in value]
        if isinstance(value, dict):
            return {key: self.spell(item) for key, item in value.items()}
        if isinstance(value, str | Text):
            return self._text(value.pieces if isinstance(value, Text) else (value,))
        return value

    def _placeholder(self, wanted: str) -> str:
        wanted = re.sub(r"^(?=\d)|\W+", "_", wanted)
        name = free_name(f"{wanted}_text" if wanted in self._taken else wanted, self._taken)
        self._taken.add(name)
        return name

    def _text(self, pieces: Iterable[str | Slot]) -> str:
        typed: list[str] = []
        plain = ""
        for piece in [part for one in pieces for part in self._with_variables(one)]:
            if isinstance(piece, str):
                plain += piece
                continue
            if piece not in self._names:
                self._names[piece] = self._placeholder(piece.name)
                self._wires[self._names[piece]] = piece.source
            # Either would make the placeholder after it plain text.
            end = re.search(r"\\\{?\Z", plain[-2:])
            typed.append(plain.removesuffix(end[0] if end else "").replace("{{", "\\{{"))
            if end:
                self._values[name := self._placeholder("backslash")] = end[0]
                typed.append(f"{{{{{name}}}}}")
            typed.append(f"{{{{{self._names[piece]}}}}}")
            plain = ""
        return "".join([*typed, plain.replace("{{", "\\{{")])

    def _with_variables(self, piece: str | Slot) -> list[str | Slot]:
        if isinstance(piece, Slot):
            return [piece]
        return [
            Slot(part, self._draft._variable(part)) if index % 2 else part
            for index, part in enumerate(VARIABLE.split(piece))
        ]


def server_of(url: str) -> str:
    """The address without any login or query, or "" if it is not that of a web server."""
    try:
        parts = urlsplit(url.strip())
        place = parts.netloc.rpartition("@")[2]
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        return ""
    address = f"{parts.scheme}://{place}{parts.path.rstrip('/')}"
    return (
        address if valid and not re.search(r"[\s{}<>@]", address) and address.isprintable() else ""
    )


class Hosts:
    """One connection for each kind, address and model."""

    def __init__(self) -> None:
        self.connections: dict[str, Connection] = {}
        self._names: dict[tuple[str, str, str], str] = {}

    def connection(
        self, name: str, kind: str, address: str, model: str = "", key_env: str = ""
    ) -> str:
        if (kind, address, model) not in self._names:
            wanted = re.sub(r"[^\w.]+", "-", name).strip("-.")[:60] or kind
            name = self._names[kind, address, model] = free_name(wanted, self.connections)
            self.connections[name] = Connection(name, kind, (address,), model)
        name = self._names[kind, address, model]
        if key_env:
            self.connections[name] = self.connections[name]._replace(key_env=key_env)
        return name
