"""List, show and delete past runs."""

import argparse
import json
import textwrap
import time
from collections.abc import Iterator, Mapping
from typing import Any

from wireloom import history
from wireloom.cli import DONE
from wireloom.cli.progress import MARKS, printable, summary
from wireloom.errors import WireloomError, counted, suggest
from wireloom.events import NodeState
from wireloom.settings import MIB, load_settings
from wireloom.values import SKIPPED, to_json, to_text

_BRIEF = 200
_SHOWN_INSIDE = 20


def arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        default="list",
        choices=("list", "show", "delete", "prune", "clear-cache"),
    )
    parser.add_argument(
        "words",
        nargs="*",
        metavar="RUN",
        help="show takes a run (default: the last), then perhaps a node",
    )
    parser.add_argument("--json", action="store_true", help="for list and show: print all as JSON")
    parser.add_argument("-n", type=int, default=20, help="how many runs to list")


def _number(word: str) -> int:
    if not word.isdecimal():
        raise WireloomError(f"'{word}' is not a run's number. `wireloom runs` lists them.")
    return int(word)


def _row_data(row: history.RunRow) -> dict[str, Any]:
    return {**row._asdict(), "usage": row.usage._asdict()}


def _row_line(row: history.RunRow) -> str:
    started = time.strftime("%Y-%m-%d %H:%M", time.localtime(row.started))
    seconds = f"{row.ended - row.started:.1f} s" if row.ended else ""
    usage = row.usage if row.usage.calls else ""
    return (
        f"{row.id:>5}  {started}  {row.status:<11}  {seconds:>9}  {row.name:<20}  {usage}".rstrip()
    )


def _state_data(state: NodeState) -> dict[str, Any]:
    return {
        "status": state.status,
        "seconds": state.seconds,
        "usage": state.usage._asdict(),
        "inputs": state.inputs,
        "outputs": state.outputs,
        "message": state.message,
        "log": state.log,
        "calls": [{**call._asdict(), "usage": call.usage._asdict()} for call in state.calls],
    }


def _value_lines(arrow: str, values: Mapping[str, Any] | None, whole: bool) -> Iterator[str]:
    for name, value in (values or {}).items():
        text = "(skipped)" if value is SKIPPED else to_text(value)
        if not whole:
            text = " ".join(text[: _BRIEF + 1].split())[:_BRIEF] + "…" * (len(text) > _BRIEF)
        yield f"{arrow} {name}: {text}"


def _details(state: NodeState, whole: bool) -> Iterator[str]:
    yield from _value_lines("in ", state.inputs, whole)
    yield from _value_lines("out", state.outputs, whole)
    if state.usage.calls:
        yield f"used {state.usage}"
    for call in state.calls:
        request = json.dumps(to_json(call.request), ensure_ascii=False, indent=2 if whole else None)
        yield from _value_lines("sent to", {call.label: request}, whole)
    yield from _value_lines("", {"log": state.log} if state.log else {}, whole)
    if state.status == "failed":
        yield f"{state.message}\n{state.detail}".strip()


def _show(words: list[str], as_json: bool) -> Iterator[str]:
    last = history.runs(1)
    if not words and not last:
        raise WireloomError("There are no runs yet.")
    row, _, run = history.load(_number(words[0]) if words else last[0].id)
    at = words[1] if len(words) > 1 else ""
    if at not in run.states:
        raise WireloomError(
            f"Run {row.id} has nothing at '{at}'.{suggest(at, run.run.children, 'It has')}"
        )
    state = run.states[at]
    if as_json:
        nodes = {
            one.at: _state_data(one)
            for one in run.states.values()
            if one.at and state in one.lineage()
        }
        data = {
            **_row_data(row),
            "inputs": run.run.inputs,
            "outputs": run.run.outputs,
            "nodes": nodes,
        }
        yield json.dumps(to_json(data), ensure_ascii=False, indent=2)
        return
    yield _row_line(row).strip()
    yield from _details(state, whole=bool(at))
    inside = list(state.children.values())
    for child in inside if not at else inside[:_SHOWN_INSIDE]:
        yield f"\n{MARKS[child.status][0]} {child.at}: {summary(child)}"
        yield from (textwrap.indent(line, "    ") for line in _details(child, whole=False))
    if inside:
        yield f"\nFor one in full: wireloom runs show {row.id} '{inside[-1].at}'"


def main(args: argparse.Namespace) -> int:
    if args.action == "show":
        print(printable("\n".join(_show(args.words, args.json))))
    elif args.action == "delete":
        if not args.words:
            raise WireloomError("Name the runs to delete, as in `wireloom runs delete 12`.")
        for run in [_number(word) for word in args.words]:
            history.delete(run)
            print(f"Deleted run {run}.")
    elif args.action == "prune":
        freed = history.prune(load_settings().limits.store_bytes)
        print(f"Freed {freed / MIB:,.1f} MiB; {history.size() / MIB:,.1f} MiB remain.")
    elif args.action == "clear-cache":
        print(f"Removed {counted(history.clear_cache(), 'cached result')}.")
    elif args.json:
        print(
            json.dumps(
                [_row_data(row) for row in history.runs(args.n)], ensure_ascii=False, indent=2
            )
        )
    else:
        print("\n".join(map(_row_line, history.runs(args.n))) or "There are no runs yet.")
    return DONE
