"""Draws docs/images/speed.png from the ratios and goals in docs/speed.md."""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"
ROW = re.compile(r"^\| ([^|]+) \|[^|]+\|[^|]+\| ([\d.]+) \| ([\d.]+) \|[^|]*\|$", re.M)

rows = ROW.findall((DOCS / "speed.md").read_text("utf-8"))[::-1]
names = [name.replace("`", "") for name, _, _ in rows]
ratios, goals = ([float(row[column]) for row in rows] for column in (1, 2))
figure = Figure(figsize=(9, 0.28 * len(rows) + 1), layout="constrained")
axes = figure.subplots()
met = ["#6558f5" if ratio <= goal else "#e8913a" for ratio, goal in zip(ratios, goals, strict=True)]
axes.barh(names, ratios, color=met)
axes.scatter(goals, names, marker="|", s=180, color="black", label="goal")
axes.axvline(1, color="grey", linewidth=1, label="the peer")
axes.set(xlabel="wireloom ÷ the peer: shorter is better, and orange misses its goal")
axes.margins(y=0.01)
axes.spines[["top", "right"]].set_visible(False)
axes.legend(loc="upper right", frameon=False)
figure.savefig(DOCS / "images/speed.png", dpi=110)
