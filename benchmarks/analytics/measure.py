"""The analytics example on the questions, beside the peer: python measure.py FOLDER [MODEL]

Results are appended to FOLDER/wireloom-MODEL.jsonl, so it resumes. Then it prints a table of all
the results in FOLDER, those of peer.py included. Give it a WIRELOOM_HOME of its own.
Names of databases after MODEL restrict it to those.
"""

import contextlib
import json
import sys
from pathlib import Path

import yaml
from databases import build
from questions import is_right, questions

import wireloom
from wireloom.errors import RunFailed
from wireloom.events import Called, Invoked

TOOLS = {"run_query", "write_text", "write_json", "write_yaml"}


def recorded(log):
    lines = log.read_text().splitlines() if log.exists() else []
    return {result["question"]: result for result in map(json.loads, lines)}


def answer(folder, inputs):
    events = []
    try:
        outputs = wireloom.load("analytics", out=folder / "out", on_event=events.append).run(
            **inputs
        )
    except RunFailed as error:
        result = {"rows": None, "tool_ran": False, "error": str(error)}
    else:
        rows = outputs["rows"]
        saved = [outputs[name].path.read_text("utf-8") for name in ("json_file", "yaml_file")]
        assert json.loads(saved[0]) == yaml.safe_load(saved[1]) == rows.records()
        called = {event.name for event in events if type(event) is Invoked}
        result = {"rows": rows.rows, "tool_ran": called >= TOOLS}
        result |= {name: outputs[name] for name in ("query", "approved", "doubts")}
    calls = [event.at for event in events if type(event) is Called]
    return result | {"calls": len(calls), "engineer_calls": sum("engineer" in at for at in calls)}


def measure(folder, paths, model):
    log = folder / f"wireloom-{model}.jsonl"
    engineer = wireloom.load(Path(__file__).with_name("engineer.yaml"))
    for name, path in paths.items():
        left = [q for q in questions() if q.database == name and q.text not in recorded(log)]
        inputs = [{"question": one.text, "database": str(path), "model": model} for one in left]
        # The engineer's long prompts first, in a row, so that the server reuses their common start.
        # The example then finds those replies in wireloom's cache; they still count as calls.
        for given in inputs:
            with contextlib.suppress(RunFailed):
                engineer.run(**given)
        for given in inputs:
            result = answer(folder, given) | {"question": given["question"]}
            with log.open("a") as file:
                print(json.dumps(result), file=file)


def report(folder, paths):
    print("| who | part | asked | tool ran | right | calls a question |\n" + "|---" * 6 + "|")
    for log in sorted(folder.glob("*.jsonl")):
        results = recorded(log)
        for part in dict.fromkeys(question.part for question in questions()):
            asked = [
                (q, results[q.text]) for q in questions() if q.part == part and q.text in results
            ]
            ran = sum(result["tool_ran"] for _, result in asked)
            right = sum(is_right(q, paths[q.database], result["rows"]) for q, result in asked)
            calls = sum(result["calls"] for _, result in asked) / max(len(asked), 1)
            print(f"| {log.stem} | {part} | {len(asked)} | {ran} | {right} | {calls:.1f} |")


if __name__ == "__main__":
    folder = Path(sys.argv[1]).absolute()
    paths = build(folder)
    if sys.argv[2:]:
        measure(folder, {name: paths[name] for name in sys.argv[3:] or paths}, sys.argv[2])
    report(folder, paths)
