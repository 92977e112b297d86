"""Termination conditions, as ports of `chat` or, where those cannot say it, as a proc."""

import json
from collections.abc import Iterator, Mapping

from wireloom.graph import CALL_PORT, Ref
from wireloom.settings import Limits
from wireloom_nodes.importers.autogen.components import Component
from wireloom_nodes.importers.draft import Draft, Given

BACKSTOP = 50
_EITHER, _BOTH = "OrTerminationCondition", "AndTerminationCondition"
_NEVER_MET = ("ExternalTermination", "StopMessageTermination", "HandoffTermination")
_CLOCK = "import time\n\n\ndef began() -> float:\n    return time.time()\n"


def _alternatives(condition: Component) -> Iterator[Component]:
    if condition.kind == _EITHER:
        for part in condition.parts("conditions"):
            yield from _alternatives(part)
    else:
        yield condition


def _sources(condition: Component, names: Mapping[str, str]) -> list[str]:
    listed = condition.texts("sources") + condition.texts("source")
    return [names[name] for name in listed or names if name in names]


def _test(condition: Component, names: Mapping[str, str]) -> str | None:
    """A Python expression. Once true it stays so, as AutoGen's parts of an And do."""
    kind = condition.kind
    if kind in (_EITHER, _BOTH):
        tests = [_test(part, names) or "" for part in condition.parts("conditions")]
        joined = (" or " if kind == _EITHER else " and ").join(tests)
        return f"({joined})" if tests and all(tests) else None
    if kind == "TextMentionTermination" and (text := condition.text("text")):
        return (
            f'any({json.dumps(text, ensure_ascii=False)} in one["content"] for one in messages[1:])'
        )
    if kind == "MaxMessageTermination" and (count := condition.number("max_messages")):
        return f"len(messages) >= {count}"
    if kind == "TimeoutTermination" and (seconds := condition.number("timeout_seconds")):
        return f"time.time() - began >= {seconds}"
    if kind in ("SourceMatchTermination", "TextMessageTermination"):
        return f'any(one["name"] in {_sources(condition, names)!r} for one in messages[1:])'
    return "False" if kind in _NEVER_MET else None


def _until(draft: Draft, tests: list[str]) -> Ref:
    test = " or ".join(tests)
    timed = "time.time() - began" in test
    wires = {"began": Ref(draft.add("began", "proc", {}, code=_CLOCK), "result")} if timed else {}
    start = "import time\n\n\n" * timed
    code = f"{start}def finished(messages{', began: float' * timed}) -> bool:\n    return {test}\n"
    return Ref(draft.add("finished", "proc", wires, code=code), CALL_PORT)


def ending_ports(draft: Draft, team: Component, names: Mapping[str, str]) -> dict[str, Ref | Given]:
    """`names` gives each participant's node."""
    turns = [most] if (most := team.number("max_turns")) else []
    stop, after, budgets, tests = list[str](), list[str](), list[float](), list[str]()
    ports: dict[str, Ref | Given] = {}
    for part in [
        one for root in team.parts("termination_condition") for one in _alternatives(root)
    ]:
        kind, limit = part.kind, part.number("max_messages") or part.number("max_total_token")
        partial = part.number("max_prompt_token") or part.number("max_completion_token")
        if kind == "MaxMessageTermination" and limit:
            turns.append(limit - 1)  # AutoGen counts the task.
            if part.is_set("include_agent_event"):
                draft.note(
                    "tool calls do not count towards max_turns, as they did in the original."
                )
        elif kind == "TextMentionTermination" and part.text("text").strip():
            stop.append(part.text("text"))
            # `stop` wants whole words, but AutoGen's APPROVE is also met by APPROVED.
            tests += [_test(part, names) or ""] * (stop[-1] != "TERMINATE")
        elif kind == "TokenUsageTermination" and limit and not partial:
            budgets.append(limit)
        elif kind in ("SourceMatchTermination", "TextMessageTermination"):
            after += _sources(part, names)
        elif kind in _NEVER_MET:
            draft.note(f"{kind} was left out, because nothing in this graph could trigger it.")
        elif test := _test(part, names):
            tests.append(test)
        else:
            ports["until"] = part.unconverted(
                draft, "", CALL_PORT, "Remove this node to go without it."
            )
    if not turns:
        draft.note(f"the team had no limit on its turns. It now ends after {BACKSTOP}.")
    ports["max_turns"] = Given(int(max(1, min(*turns or [BACKSTOP], Limits().chat_turns))))
    ports |= {"until": ports.get("until", _until(draft, tests))} if tests else {}
    budget = max(1, int(min(budgets))) if budgets else None
    given = {"stop": stop, "stop_after": after, "token_budget": budget}
    return ports | {port: Given(value) for port, value in given.items() if value}
