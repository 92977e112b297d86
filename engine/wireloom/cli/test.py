"""Run the cases that are stored with graphs."""

import argparse
import codecs
import os
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from wireloom.catalog import find_graph
from wireloom.cli import DONE, FAILED
from wireloom.cli.progress import printable
from wireloom.errors import WireloomError, counted, suggest
from wireloom.files import write_atomic
from wireloom.formats import SUFFIXES
from wireloom.formats.graph_file import shown_path
from wireloom.plan import Plan, plan_file
from wireloom.runtime import Runtime
from wireloom.testing import Case, Mode, Tester, Trial, read_cases
from wireloom.testing.junit import junit_xml

_HAS_TESTS = re.compile(rb'^tests *:|"tests"\s*:', re.M)
_IS_GRAPH = re.compile(rb'^wireloom *:|"wireloom"\s*:\s*\d', re.M)
_SHOWN_FAULTS = 3


def arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("graphs", nargs="*", metavar="GRAPH", help="graphs or folders (default: this folder)")
    add("--case", action="append", default=[], metavar="NAME", help="run only this case")
    add("--model", action="append", default=[], metavar="NAME", help="live, with this model")
    add("--junit", type=Path, metavar="FILE", help="write the results as JUnit XML")
    add("--sandboxed", action="store_true", help="run procs in the sandbox")
    add = parser.add_mutually_exclusive_group().add_argument
    for mode, text in (
        (Mode.REPLAY, "never call a model, as in CI"),
        (Mode.UPDATE, "record the calls that changed"),
        (Mode.RECORD, "record all calls anew"),
    ):
        add(f"--{mode.name.lower()}", dest="mode", action="store_const", const=mode, help=text)
    add("--times", type=int, metavar="N", help="run each case N times, live")


def _files(names: list[str]) -> Iterator[Path]:
    for name in names or ["."]:
        if not Path(name).is_dir():
            yield find_graph(name)
            continue
        for folder, inner, files in os.walk(name):
            inner[:] = sorted(
                one for one in inner if not one.startswith(".") and not one.endswith(".recordings")
            )
            for path in sorted(Path(folder, file) for file in files):
                if path.suffix.lower() in SUFFIXES and path.is_file():
                    text = path.read_bytes().removeprefix(codecs.BOM_UTF8)
                    if _IS_GRAPH.search(text) and _HAS_TESTS.search(text):
                        yield path


def _suites(args: argparse.Namespace) -> dict[str, tuple[Plan, list[Case]]]:
    plans = {shown_path(path): plan_file(path) for path in _files(args.graphs)}
    found = {name: read_cases(plan) for name, plan in plans.items()}
    names = [case.name for cases in found.values() for case in cases]
    if not names:
        where = ", ".join(args.graphs) or "this folder"
        raise WireloomError(f"There are no cases in {where}. A graph has them under `tests`.")
    for name in set(args.case).difference(names):
        raise WireloomError(f"There is no case '{name}'.{suggest(name, names, 'There are')}")
    return {
        name: (plans[name], chosen)
        for name, cases in found.items()
        if (chosen := [case for case in cases if case.name in (args.case or names)])
    }


def _worded(trial: Trial) -> Trial:
    faults = [re.sub("`(record|update)`", r"--\1", fault) for fault in trial.faults]
    return trial._replace(faults=faults)


def _show(trials: list[Trial], model: str, live: bool) -> None:
    passed = sum(not trial.faults for trial in trials)
    mark, note = "✓" if passed == len(trials) else "✗", trials[0].how and f" ({trials[0].how})"
    if live:
        who = model or ", ".join({one: None for trial in trials for one in trial.answered_by})
        note = f": {passed} of {len(trials)} passed ({passed / len(trials):.0%})"
        note += f" with {who}" if who else ""
    faults = Counter(fault for trial in trials for fault in trial.faults)
    lines = [f"  {mark} {trials[0].case}{note}"]
    for fault, count in faults.most_common(_SHOWN_FAULTS if live else None):
        lines.append(textwrap.indent(f"{count}× " * (count > 1) + fault, " " * 6))
    print(printable("\n".join(lines)), flush=True)


def main(args: argparse.Namespace) -> int:
    live, times = (
        args.times is not None or bool(args.model),
        1 if args.times is None else args.times,
    )
    if times < 1:
        raise WireloomError("--times takes a number above 0.")
    if live and args.mode:
        raise WireloomError(f"--model runs live, so it cannot go with --{args.mode.name.lower()}.")
    suites, mode = _suites(args), Mode.LIVE if live else args.mode or Mode.ONCE
    if args.junit and any(plan.scope.sources.includes(args.junit) for plan, _ in suites.values()):
        raise WireloomError(f"{args.junit} is part of a graph. Choose another name for --junit.")
    results: dict[str, list[tuple[str, Trial]]] = {name: [] for name in suites}
    totals = []
    with Runtime() as runtime:
        tester = Tester(runtime, sandboxed=args.sandboxed)
        # Model by model, so that a server loads each once.
        for model in args.model or [""]:
            done: list[Trial] = []
            for name, (plan, cases) in suites.items():
                print(printable(name))
                for case in cases:
                    trials = [_worded(tester.run(plan, case, mode, model)) for _ in range(times)]
                    _show(trials, model, live)
                    title = f"{case.name} [{model}]" if model else case.name
                    for number, trial in enumerate(trials, 1):
                        results[name].append((f"{title} #{number}" if times > 1 else title, trial))
                    done += trials
            passed = sum(not trial.faults for trial in done)
            total = f"{passed} of {counted(len(done), 'run' if live else 'case')} passed"
            totals.append(f"{total} with {model}." if model else f"{total}.")
    print(*totals, sep="\n")
    if args.junit:
        write_atomic(args.junit, junit_xml(results))
    return FAILED if any(one.faults for some in results.values() for _, one in some) else DONE
