"""Which parts of a document the user typed or has approved.

Nodes and files are known by the hashes of their content. A typed edit hands a node's standing on
to what it becomes, so editing a stranger's code does not make it the user's own.
"""

import threading
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject

from wireloom import trust
from wireloom.formats import SUFFIXES
from wireloom.graph import INPUTS, Graph, Node
from wireloom.plan import Plan, Sources, plan_graph
from wireloom.trust import Ability, Answer, Survey, content_digest, input_as_node
from wireloom_editor.document import Document
from wireloom_editor.editing.difference import replaced
from wireloom_editor.files.paths import is_shipped

_BY_HAND, _PLACED = "by hand", "placed"
_TELLING_KEYS = ("code", "function", "expose", "carry", "each", "grid")


class _Opened(NamedTuple):
    """The graph as it came from disk, with the other files as they were then."""

    graph: Graph
    folder: Path
    path: Path | None
    sources: Sources
    shipped: bool


def _key(node: Node) -> str:
    """It leaves out where other files are: their content has a hash of its own."""
    kind = "" if node.type.lower().endswith(SUFFIXES) else node.type
    keys = [node.keys.get(key) for key in _TELLING_KEYS]
    return content_digest([kind, sorted(node.values.items()), sorted(node.wires), keys])


def _changes(before: Graph, after: Graph) -> Iterator[tuple[Node | None, Node]]:
    if before.nodes is not after.nodes:
        # A rename is one name gone and one new, with the same content, so it needs no entry.
        for name in replaced(before.nodes, after.nodes):
            yield before.nodes.get(name), after.nodes[name]
    for name, spec in after.inputs.items():
        if spec is not (was := before.inputs.get(name)):
            yield (None if was is None else input_as_node(was)), input_as_node(spec)
    for name, agent in after.agents.items():
        if name in before.agents and agent is not before.agents[name]:
            yield from _changes(before.agents[name], agent)


def _holders(plan: Plan, seen: set[Plan]) -> Iterator[Node]:
    """The nodes of its file that a survey has looked into: not unused agents, nor broken code."""
    seen.add(plan)
    yield from map(input_as_node, plan.graph.inputs.values())
    for name, planned in plan.nodes.items():
        agent = planned.described.agent
        if planned.described.known:
            yield plan.graph.nodes[name]
        if agent and agent not in seen and agent.scope.file == plan.scope.file:
            yield from _holders(agent, seen)


class Provenance(QObject):
    """Surveys may be judged on any thread."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document, self._lock = document, threading.Lock()
        self._begin()
        document.typed.connect(self._note_edit)
        document.typed_in_file.connect(self._note_text)
        document.changed.connect(self._follow_reload)

    @staticmethod
    def of(document: Document) -> "Provenance":
        return document.findChild(Provenance) or Provenance(document)

    def _begin(self) -> None:
        document = self._document
        file = self._file = document.file
        shipped = bool(file and document.root is file.graph and is_shipped(file.path))
        self._opened: _Opened | None = _Opened(
            document.root, document.folder, document.path, document.sources, shipped
        )
        self._root = document.root
        self._known: dict[str, Answer] = {_BY_HAND: "run"}
        self._origins: dict[str, set[str]] = {}

    def _follow_reload(self) -> None:
        document = self._document
        file, root = document.file, document.root
        if file is not self._file and file and root is file.graph and root is not self._root:
            self._begin()
        self._file, self._root = file, root

    def _hand_on(self, old: str, new: str) -> None:
        if old != new:
            self._origins[new] = {old, *self._origins.get(new, ())}

    def _note_text(self, before: str, after: str) -> None:
        self._hand_on(content_digest(before), content_digest(after))

    def _is_blank(self, node: Node) -> bool:
        kind = self._document.sources.catalog.types.get(node.type)
        starter = kind.code.starter if kind and kind.code else None
        return not node.values and node.keys.get("code") == starter and "file" not in node.keys

    def _note_edit(self, before: Graph, after: Graph) -> None:
        changes = list(_changes(before, after))
        added = [node for old, node in changes if old is None and node.type != INPUTS]
        for old, node in changes:
            key = _key(node)
            if old is None:
                self._hand_on(_BY_HAND, _PLACED + key)
                if len(added) == 1 and self._is_blank(node):
                    self._hand_on(_BY_HAND, key)
                continue
            was, now = old.keys.get("code"), node.keys.get("code")
            self._hand_on(_PLACED + _key(old), _PLACED + key)
            if isinstance(now, str) and was is None:
                self._hand_on(content_digest(now), key)
            elif old.type == node.type:
                self._hand_on(_key(old), key)
            if isinstance(was, str):
                if isinstance(now, str):
                    self._note_text(was, now)
                else:
                    self._hand_on(_key(old), content_digest(was))

    def _ancestry(self, key: str) -> Iterator[str]:
        """Nearest first."""
        seen, left = {key}, deque([key])
        while left:
            yield (one := left.popleft())
            fresh = self._origins.get(one, set()) - seen
            seen |= fresh
            left += fresh

    def _standing(self, key: str) -> Answer | None:
        return next((self._known[one] for one in self._ancestry(key) if one in self._known), None)

    def answer(self, survey: Survey) -> Answer:
        """How its procs run: in the sandbox, if that was the answer for any one of them."""
        procs = [one for one in survey.abilities if one.is_proc]
        keys = (key for one in procs for key in (_key(one.holder), *one.files))
        return "sandboxed" if "sandboxed" in map(self._standing, keys) else "run"

    def _is_settled(self, ability: Ability) -> bool:
        if not ability.serious or trust.in_cage(ability):
            return True
        if ability.is_proc and trust.by_model(ability.code):
            return True  # out of its cage, so a person has approved this very code
        key = _key(ability.holder)
        # A file that the user dropped on the canvas is one that they chose.
        placed = ability.kind == "read" and self._standing(_PLACED + key)
        return bool(placed or self._standing(key)) and all(
            self._standing(one) or trust.answer_for(one) == "run" for one in ability.files
        )

    def _judge_opened(self) -> None:
        with self._lock:
            opened, self._opened = self._opened, None
            if opened and opened.graph.nodes:
                survey = Survey(plan_graph(*opened[:4]))
                answer = trust.answer_for(survey.digest)
                if answer or opened.shipped or not survey.serious:
                    self._adopt(survey, answer or "run")

    def _adopt(self, survey: Survey, answer: Answer) -> None:
        files = (file for ability in survey.abilities for file in ability.files)
        keys = [*files, *map(_key, _holders(survey.plan, set()))]
        self._known = self._known | dict.fromkeys(keys, answer)

    def unknown(self, survey: Survey) -> list[Ability]:
        """What the user has yet to be asked about."""
        self._judge_opened()
        if answer := trust.answer_for(survey.digest):
            self._adopt(survey, answer)
        return [ability for ability in survey.abilities if not self._is_settled(ability)]

    def approve(self, survey: Survey, answer: Answer) -> None:
        self._judge_opened()
        self._adopt(survey, answer)
        trust.remember(survey.digest, answer)

    def settle(self, survey: Survey) -> list[Ability]:
        """Like `unknown`. If there is nothing to ask, that is remembered for the next opening."""
        for code in {one.code for one in survey.abilities if trust.in_cage(one)}:
            if any(trust.answer_for(one) == "run" for one in self._ancestry(content_digest(code))):
                trust.approve_code(code)
        unknown = self.unknown(survey)
        if not unknown and survey.serious:
            trust.remember(survey.digest, self.answer(survey))
        return unknown
