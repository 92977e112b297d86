"""Worked examples from a database's own tables: a small model imitates better than it obeys."""

from collections.abc import Iterator

from wireloom_nodes.sql.names import spelled, words
from wireloom_nodes.sql.schema import LONGEST_VALUE, Column, Relation, Schema, value_in_sql
from wireloom_nodes.sql.writer.reading import label


class _Cast:
    """A table's columns by the part that they can play in an example."""

    def __init__(self, relation: Relation) -> None:
        plain = [one for one in relation.columns if not relation.is_key(one.name)]
        short = [one for one in plain if one.values and len(str(one.values[0])) < LONGEST_VALUE]
        self.relation, self.label = relation, label(relation)
        kinds = (one for one in short if one.kind == "text" and one is not self.label)
        self.kind = next(kinds, None)
        self.measure = next((one for one in short if one.kind == "number"), None)


def _said(thing: Relation | Column) -> str:
    return " ".join(words(thing.name))


def _about_one(cast: _Cast, dialect: str) -> Iterator[tuple[str, str, str]]:
    table, things = cast.relation.spelled(dialect), _said(cast.relation)
    name, kind, measure = (
        spelled(one.name, dialect) if one else "" for one in (cast.label, cast.kind, cast.measure)
    )
    if cast.kind:
        value = cast.kind.values[-1]
        yield (
            "count",
            f"How many {things} have the {_said(cast.kind)} {value}?",
            f"SELECT COUNT(*) FROM {table} WHERE {kind} = {value_in_sql(value)}",
        )
    if cast.kind and cast.measure:
        yield (
            "group",
            f"What is the average {_said(cast.measure)} for each {_said(cast.kind)}?",
            f"SELECT {kind}, AVG({measure}) FROM {table} GROUP BY {kind}",
        )
    if cast.label and cast.measure:
        value = cast.measure.values[0]
        yield (
            "compare",
            f"List the {things} with a {_said(cast.measure)} above {value}.",
            f"SELECT {name} FROM {table} WHERE {measure} > {value}",
        )
        yield (
            "extreme",
            f"Which of the {things} has the highest {_said(cast.measure)}?",
            f"SELECT {name} FROM {table} ORDER BY {measure} DESC LIMIT 1",
        )


def _about_two(
    child: _Cast, casts: dict[str, _Cast], dialect: str
) -> Iterator[tuple[str, str, str]]:
    for link in child.relation.links:
        parent = casts.get(link.target)
        if not parent or parent is child or not parent.label:
            continue
        ours, theirs = child.relation.spelled(dialect), parent.relation.spelled(dialect)
        pairs = zip(link.columns, link.target_columns, strict=True)
        on = (f"{ours}.{spelled(a, dialect)} = {theirs}.{spelled(b, dialect)}" for a, b in pairs)
        joined = f"{ours} JOIN {theirs} ON {' AND '.join(on)}"
        name = f"{theirs}.{spelled(parent.label.name, dialect)}"
        yield (
            "ranking",
            f"Which 2 {_said(parent.relation)} have the fewest {_said(child.relation)}?",
            f"SELECT {name} FROM {joined} GROUP BY {name} ORDER BY COUNT(*) ASC LIMIT 2",
        )
        if child.measure:
            value, measure = parent.label.values[-1], spelled(child.measure.name, dialect)
            yield (
                "join",
                f"What is the sum of {_said(child.measure)} for {value}?",
                f"SELECT SUM({ours}.{measure}) FROM {joined} WHERE {name} = {value_in_sql(value)}",
            )


def examples(schema: Schema, dialect: str) -> list[tuple[str, str]]:
    """Questions and their queries, one of each sort. They don't depend on what is asked, so a
    server can reuse its work on the start of the prompt."""
    casts = {name: _Cast(relation) for name, relation in schema.items()}
    sorts: dict[str, list[tuple[str, str]]] = {}
    for cast in casts.values():
        for sort, *example in (*_about_one(cast, dialect), *_about_two(cast, casts, dialect)):
            sorts.setdefault(sort, []).append((example[0], example[1]))
    order = ("join", "ranking", "group", "extreme", "compare", "count")
    present = [sorts[sort] for sort in order if sort in sorts]
    return [options[turn % len(options)] for turn, options in enumerate(present)]
