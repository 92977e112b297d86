"""`wireloom batch` beside LangGraph's `abatch`: python benchmarks/batch.py PEER_PYTHON

Both put the same rows through a template, a model call and a Python function, on one instant
server, at the same concurrency. wireloom is timed as a whole process, from CSV to CSV, with every
step on disk. LangGraph is timed around `abatch` alone. Without PEER_PYTHON, only wireloom runs.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import instant_model
import psutil


def ours(url, rows, concurrency):
    """Seconds, and the main process's peak memory in MiB."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        settings, graph = instant_model.three_nodes(url, concurrency)
        (folder / "settings.toml").write_text(settings)
        (folder / "three.json").write_text(graph)
        (folder / "rows.csv").write_text("topic\n" + "".join(f"topic {n}\n" for n in range(rows)))
        words = f"-m wireloom batch three.json rows.csv -o out.csv -q --jobs {concurrency}".split()
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            [sys.executable, *words],
            cwd=folder,
            env=os.environ | {"WIRELOOM_HOME": name},
            stdout=subprocess.DEVNULL,
        )
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        seconds = time.perf_counter() - start
        with (folder / "out.csv").open(newline="") as file:
            answers = [row["answer"] for row in csv.DictReader(file)]
        assert answers == [f"WRITE ABOUT TOPIC {n}" for n in range(rows)]
    return seconds, peak / 2**20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python", nargs="?")
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--concurrency", type=int, nargs="+", default=[4, 32])
    args = parser.parse_args()
    peer = Path(__file__).with_name("batch_peer.py")
    with instant_model.running() as url:
        for concurrency in args.concurrency:
            seconds, peak = ours(url, args.rows, concurrency)
            line = f"{concurrency} at once: wireloom {seconds:.1f} s ({peak:.0f} MiB)"
            if args.peer_python:
                command = [args.peer_python, peer, url, str(args.rows), str(concurrency)]
                theirs = float(subprocess.check_output(command))
                line += f", LangGraph {theirs:.1f} s, ratio {seconds / theirs:.2f}"
            print(line, flush=True)


if __name__ == "__main__":
    main()
