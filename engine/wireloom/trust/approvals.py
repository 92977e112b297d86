"""A person's answers, each in a file named by the hash of what it was about."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from wireloom.errors import WireloomError
from wireloom.files import write_atomic
from wireloom.plan import Plan
from wireloom.settings import home, make_home
from wireloom.trust.abilities import Ability, Survey, content_digest
from wireloom.trust.authorship import MODEL_KEY, by_model

Answer = Literal["run", "sandboxed"]
_FORMAT = 1


def _file(digest: str) -> Path:
    return home() / "approved" / f"{digest}.json"


def answer_for(digest: str) -> Answer | None:
    with contextlib.suppress(OSError, ValueError):
        match json.loads(_file(digest).read_bytes()):
            case {"version": 1, "answer": "run"}:
                return "run"
            case {"version": 1, "answer": "sandboxed"}:
                return "sandboxed"
    return None


def remember(digest: str, answer: Answer) -> None:
    if answer_for(digest) != answer:
        make_home()
        text = json.dumps({"version": _FORMAT, "answer": answer})
        write_atomic(_file(digest), text.encode(), sync=False)


def approve_code(code: str) -> None:
    """A person has read this code, which a model wrote, and lets it out of the sandbox."""
    remember(content_digest(code), "run")


def is_caged(code: str) -> bool:
    """Whether a model wrote this code and nobody has approved it."""
    return by_model(code) and answer_for(content_digest(code)) != "run"


def in_cage(ability: Ability) -> bool:
    """Only a node's own code can be: a module beside the graph runs with whatever imports it."""
    return ability.is_proc and is_caged(ability.code)


def _drafted(plan: Plan, seen: set[Plan]) -> Iterator[Plan]:
    seen.add(plan)
    if plan.graph.keys.get(MODEL_KEY):
        yield plan
    for node in plan.nodes.values() if plan.depth else ():
        if (agent := node.described.agent) and agent not in seen:
            yield from _drafted(agent, seen)


def admit(plan: Plan) -> None:
    """Refuse a graph that a model wrote, if it reaches outside itself and is not approved."""
    if not (drafts := list(_drafted(plan, set()))):
        return
    survey = Survey(plan)
    if answer_for(survey.digest):
        return
    for draft in drafts:
        reaches = any(
            one.serious and not (one.is_proc and by_model(one.code))
            for one in survey.abilities_of(draft)
        )
        if reaches and not answer_for(survey.digest_of(draft)):
            file = plan.scope.file or "FILE"
            raise WireloomError(
                f"A model wrote '{draft.name}', and it reaches outside the graph. "
                f"To see how, and to let it run: wireloom approve {file}"
            )
