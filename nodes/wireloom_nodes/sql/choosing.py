"""The tables that a question needs, out of many: by meaning, by their words and by foreign keys."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

import networkx

from wireloom_nodes.sql.names import stems, words
from wireloom_nodes.sql.schema import Relation, Schema

_NAME_WEIGHT, _COLUMN_WEIGHT = 0.3, 0.2
_FROM_NEIGHBOUR = 0.5
_LONGEST_JOIN = 3


def descriptions(relation: Relation) -> list[str]:
    """What is embedded: a short name is drowned by its columns, so it also stands alone."""
    name = " ".join(words(relation.name))
    columns = (
        " ".join([*words(column.name), column.comment]).strip() for column in relation.columns
    )
    return [f"{name} {relation.comment}".strip(), f"{name}: {', '.join(columns)}"]


def joins(schema: Schema) -> "networkx.Graph[str]":
    """The tables, with an edge whose `links` are the foreign keys between two."""
    graph: networkx.Graph[str] = networkx.Graph()
    graph.add_nodes_from(schema)
    for link in itertools.chain.from_iterable(one.links for one in schema.values()):
        if link.target in schema and link.target != link.table:
            graph.add_edge(link.table, link.target)
            graph.edges[link.table, link.target].setdefault("links", []).append(link)
    return graph


def _shared_words(schema: Schema, question: str) -> dict[str, float]:
    asked = set(stems(question))
    within = {
        name: asked.intersection(stem for column in one.columns for stem in stems(column.name))
        for name, one in schema.items()
    }
    tables_with = Counter(itertools.chain.from_iterable(within.values()))
    scores = {}
    for name, relation in schema.items():
        own = set(stems(relation.table))
        rarity = sum(
            1 - math.log(tables_with[stem], len(schema) + 1) for stem in within[name] - own
        )
        named = len(own & asked) / max(len(own), 1)
        scores[name] = _NAME_WEIGHT * named**2 + _COLUMN_WEIGHT * min(rarity, 1.5)
    return scores


def choose(schema: Schema, question: str, likeness: Sequence[float], limit: int) -> list[str]:
    """`likeness` is that of the question to each of each table's `descriptions`."""
    graph, scores = joins(schema), _shared_words(schema, question)
    for name, *both in zip(schema, likeness[::2], likeness[1::2], strict=True):
        scores[name] += sum(both) / 2

    def with_neighbours(name: str) -> float:
        # A question often needs what its main table refers to, and seldom names it.
        referred = (
            scores[other] * (1 if edge["links"][0].target == name else 0.7)
            for other, edge in graph[name].items()
        )
        return scores[name] + _FROM_NEIGHBOUR * max(scores[name] / 2, *referred, 0)

    chosen: dict[str, None] = {}
    for name in sorted(schema, key=with_neighbours, reverse=True):
        path = [name]
        if chosen and name not in chosen:
            with suppress(networkx.NetworkXNoPath):
                path = networkx.multi_source_dijkstra(graph, set(chosen), name, _LONGEST_JOIN)[1]
        added = [step for step in path if step not in chosen]
        chosen |= dict.fromkeys(added if len(chosen) + len(added) <= limit else [name])
        if len(chosen) >= limit:
            break
    return list(chosen)
