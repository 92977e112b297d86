"""All that a run began with, so that it can resume after its files have changed."""

import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wireloom.formats import dump_graph
from wireloom.plan import Plan, Sources, plan_file
from wireloom.run.options import Options
from wireloom.settings import keep_passwords

_UNSAVED = "untitled.json"
_texts: "weakref.WeakKeyDictionary[Plan, str]" = weakref.WeakKeyDictionary()


def take(plan: Plan, inputs: Mapping[str, Any], options: Options) -> dict[str, Any]:
    sources, file = plan.scope.sources, plan.scope.file or plan.folder / _UNSAVED
    texts = dict(sources.texts)
    if not plan.from_file:
        if plan not in _texts:
            _texts[plan] = dump_graph(plan.graph, file)
        texts[str(file)] = _texts[plan]
    for text in texts.values():
        keep_passwords(text)
    return {
        "file": str(file),
        "text": texts.pop(str(file)),
        "others": texts,
        "library": sources.agents,
        "inputs": dict(inputs),
        "out": str(options.out),
        "targets": list(options.targets),
        "given": {name: dict(outputs) for name, outputs in options.given.items()},
        "sample": options.sample,
        "fresh": options.fresh,
        "reuse": list(options.reuse),
        "sandboxed": options.sandboxed,
        "from_files": list(options.from_files),
    }


def restore(start: Mapping[str, Any], run: int) -> tuple[Plan, dict[str, Any], Options]:
    texts = {**start["others"], start["file"]: start["text"]}
    plan = plan_file(Path(start["file"]), Sources(texts=texts, agents=start["library"]))
    names = ("targets", "given", "sample", "fresh", "reuse", "sandboxed", "from_files")
    kept = {name: start[name] for name in names}
    return plan, start["inputs"], Options(out=Path(start["out"]), resume=run, **kept)
