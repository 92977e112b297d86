"""How well a model drafts graphs: 20 model-written requests, each with a test of the draft.

    python benchmarks/describe.py --model smol-1.7b [--only 1 5] [--results FILE]

Each draft is appended to the results file, and a request that is there already is not asked again.
A draft does what was asked if it passes `check`, has just the expected node types, and each piece
of expected text is in a node or a wire of it.
"""

import argparse
import json
import re
import time
from collections import Counter
from pathlib import Path

import wireloom
from wireloom.catalog import find_graph
from wireloom.drafting import Request
from wireloom.formats import read_graph
from wireloom.graph import Graph, from_data, refs_of, to_data
from wireloom.plan import plan_graph
from wireloom.runtime import shared_runtime
from wireloom.settings import Limits

# The request, the example that it changes, the wires between types, and words that must appear.
REQUESTS = [
    ("Translate a text into German", "", "inputs>llm", "german"),
    ("Summarise report.pdf in three bullet points", "", "read>llm", "report.pdf three"),
    (
        "Write a limerick about an animal and save it to limerick.txt",
        "",
        "inputs>llm llm>write",
        "limerick.txt",
    ),
    (
        "Write a product description for a product, then shorten it to a tweet",
        "",
        "inputs>llm llm>llm",
        "tweet",
    ),
    ("Paint a picture of a castle at sunset", "", "image", "castle sunset"),
    (
        "Have a model improve my image prompt, then generate the image",
        "",
        "inputs>llm llm>image",
        "",
    ),
    (
        "Classify a customer review as positive, negative or neutral",
        "",
        "inputs>classify",
        "positive negative neutral",
    ),
    ("Download https://example.com and summarise it", "", "http>llm", "https://example.com"),
    ("Count the words in a text with Python", "", "inputs>proc", "split"),
    ("Summarise every text file in the folder notes", "", "list_files>read read>llm", "each"),
    (
        "Take a list of cities, one per line, and write a travel tip for each",
        "",
        "inputs>split split>llm",
        "each",
    ),
    (
        "Let an optimist and a pessimist debate a topic",
        "",
        "llm>chat inputs>chat",
        "optimist pessimist",
    ),
    (
        "Read sales.csv and ask the model which product sold best",
        "",
        "read(_table)?>llm",
        "sales.csv",
    ),
    (
        "Check whether an email is spam, and if it is not, draft a reply",
        "",
        "inputs>classify inputs>llm",
        "when|unless",
    ),
    ("Write a cover letter from my CV and a job advert", "", "inputs>llm", "cv.*job|job.*cv"),
    (
        "Outline a blog post on a subject, write the post from the outline, and save it as post.md",
        "",
        "inputs>llm llm>llm llm>write",
        "post.md",
    ),
    ("Find all email addresses in a text with a regular expression", "", "inputs>regex_find", "@"),
    ("Also save the essay to essay.md", "essay", "llm>write", "essay.md revise.text"),
    ("Translate the answer into French as well", "starter", "llm>llm llm>proc", "french"),
    ("Remove the word count", "starter", "inputs>llm", ""),
]


def shortfall(graph: Graph, wires: str, words: str, before: Graph) -> str:
    """Why it does not do what was asked, or nothing."""
    kind = {name: node.type for name, node in graph.nodes.items()} | {"inputs": "inputs"}
    found = set(kind.values()) | {
        f"{kind[ref.node]}>{node.type}"
        for node in graph.nodes.values()
        for source in node.wires.values()
        for ref in refs_of(source)
    }
    missing = [one for one in wires.split() if not any(re.fullmatch(one, it) for it in found)]
    text = json.dumps([to_data(graph)["nodes"], graph.inputs]).lower()
    missing += [word for word in words.split() if not re.search(word, text)]
    allowed = [*re.split("[ >]", wires), *(one.type for one in before.nodes.values() if words)]
    extra = [
        node.type
        for node in graph.nodes.values()
        if node.type != "join" and not any(re.fullmatch(one, node.type) for one in allowed)
    ]
    spare = len(graph.nodes) - len(before.nodes) - len(wires.split()) - ("join" in kind.values())
    sources = {wire.partition(">")[0] for wire in wires.split() if ">" in wire}
    starts = sources - {"inputs"} - {wire.partition(">")[2] for wire in wires.split()}
    extra += ["step"] * (spare > len(starts) and not before.nodes)
    return "; ".join([*(f"no {one}" for one in missing), *(f"needless {one}" for one in extra)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="")
    parser.add_argument("--only", type=int, nargs="*")
    parser.add_argument("--results", type=Path, default=Path("describe-results.jsonl"))
    args = parser.parse_args()
    lines = args.results.read_text("utf-8").splitlines() if args.results.exists() else []
    known = {(one["request"], one["model"]): one for one in map(json.loads, lines)}
    totals = Counter()
    for number, (words, example, wires, wanted) in enumerate(REQUESTS, 1):
        if args.only and number not in args.only:
            continue
        before = read_graph(find_graph(example), Limits()).graph if example else Graph()
        request = Request(words, before, Path.cwd(), args.model)
        if (result := known.get((words, args.model))) is None:
            began, result = time.monotonic(), {"request": words, "model": args.model}
            outcome = shared_runtime().start(*request.drafter()).future.result()
            try:
                result["graph"] = to_data(request.draft(outcome.result()).graph)
            except wireloom.WireloomError as error:
                result["error"] = str(error)
            result |= {"calls": outcome.usage.calls, "seconds": round(time.monotonic() - began)}
            with args.results.open("a", encoding="utf-8") as file:
                print(json.dumps(result), file=file)
        fault, short = result.get("error", ""), ""
        if not fault:
            plan = plan_graph(from_data(result["graph"], []), Path.cwd())
            fault = "; ".join(map(str, plan.faults))
            short = "" if fault else shortfall(plan.graph, wires, wanted, before)
        totals.update(asked=1, checked=not fault, right=not fault and not short)
        print(
            f"{number:2} {words[:60]:60} {result['calls']} calls  {fault or short or 'ok'}",
            flush=True,
        )
    print("Of {asked}: {checked} pass check, {right} do what was asked.".format_map(totals))


if __name__ == "__main__":
    main()
