"""Putting a model's query right where the schema shows how: names, values and joins."""

import difflib
import itertools
import logging
import re
from collections.abc import Iterable
from typing import TypeVar

import networkx
import sqlglot
from sqlglot import exp

from wireloom_nodes.sql.engines import QueryError
from wireloom_nodes.sql.names import needs_quotes, stems
from wireloom_nodes.sql.schema import Link
from wireloom_nodes.sql.writer.reading import Place, Reading

logging.getLogger("sqlglot").addHandler(logging.NullHandler())
E = TypeVar("E", bound=exp.Expr)
COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE)


def parse(text: str, dialect: str) -> exp.Query | None:
    """None for what is not one query. Models write backticks whatever the database."""
    for read in (dialect, "mysql"):
        try:
            found = [one for one in sqlglot.parse(text, read=read) if one]
        except (sqlglot.errors.SqlglotError, RecursionError):
            continue
        return found[0] if len(found) == 1 and isinstance(found[0], exp.Query) else None
    return None


def place_of(node: exp.Expr | None) -> Place | None:
    """The real column that `mend` found a node to be."""
    return node.meta.get("place") if isinstance(node, exp.Column) else None


def own(select: exp.Select, kind: type[E]) -> list[E]:
    """Not those of its subqueries."""
    return [node for node in select.find_all(kind) if node.parent_select is select]


def _nearest(name: str, names: Iterable[str]) -> str | None:
    by_stems = {" ".join(stems(one)): one for one in names}
    return next(
        (
            by_stems[one]
            for one in difflib.get_close_matches(" ".join(stems(name)), by_stems, 1, 0.85)
        ),
        None,
    )


class _Select:
    """One SELECT on real tables, each used once. Its aliases become the tables' own names."""

    def __init__(self, select: exp.Select, reading: Reading, dialect: str) -> None:
        self.select, self.reading, self.dialect = select, reading, dialect
        self.schema, self.changed = reading.schema, False
        self.sources: dict[str, str] = {}

    def name(self, name: str) -> exp.Identifier:
        return exp.to_identifier(name, quoted=needs_quotes(name, self.dialect))

    def table(self, name: str) -> exp.Table:
        relation = self.schema[name]
        return exp.Table(
            this=self.name(relation.table),
            db=self.name(relation.schema) if relation.schema else None,
        )

    def column(self, place: Place) -> exp.Column:
        made = exp.Column(
            this=self.name(place.column), table=self.name(self.schema[place.table].table)
        )
        made.meta["place"] = place
        return made

    def table_called(self, name: str) -> str | None:
        bare = {relation.table: full for full, relation in self.schema.items()}
        return bare.get(name) or bare.get(_nearest(name, bare) or "")

    def find_sources(self) -> bool:
        """False if this SELECT is not of the plain sort."""
        clauses = [self.select.args.get("from_"), *(self.select.args.get("joins") or ())]
        for source in (clause and clause.this for clause in clauses):
            if not isinstance(source, exp.Table):
                return False
            written = ".".join(filter(None, (source.db, source.name)))
            found = written if written in self.schema else self.table_called(source.name)
            if not found or found in self.sources.values():
                return False
            self.changed |= found != written
            self.sources[source.alias_or_name.casefold()] = found
        return True

    def distance(self, table: str) -> float:
        steps = networkx.shortest_path_length(self.reading.joins, table)
        return min(steps.get(source, 99) for source in self.sources.values())

    def unlikeness(self, name: str, place: Place, is_home: bool) -> float | None:
        """How far a name is from a column's, or None if it cannot mean that column."""
        wanted, ours = stems(name), stems(place.column)
        table, is_label = stems(self.schema[place.table].table), self.reading.is_label(place)
        if place.column.casefold() == name.casefold() or ours == wanted:
            return 0
        if is_label and is_home and wanted == stems("name"):
            return 0.5
        if wanted == table + ours or ours == table + wanted:
            return 1
        if is_label and wanted in (table, table + stems("name")):
            return 1
        partly = set(wanted) < set(ours) or set(ours) < set(wanted) - {"id"}
        return 2.5 if partly or _nearest(name, [place.column]) else None

    def resolve(self, written: exp.Column) -> Place:
        """The column that it names, else the one that it most likely means."""
        said = self.sources.get(written.table.casefold())
        said = said or (self.table_called(written.table) if written.table else None)
        home, costs = said or next(iter(self.sources.values())), {}
        for place in self.reading.columns:
            if (cost := self.unlikeness(written.name, place, place.table == home)) is not None:
                away = self.distance(place.table)
                cost += 0 if place.table == said else 0.2 if not away else 1 + away / 100
                costs[place] = (cost, place.table not in self.reading.tables)
        if not costs:
            present = (one for one in self.reading.columns if one.table in self.sources.values())
            known = ", ".join(one.column for one in present)
            raise QueryError(f"there is no column {written.name}. The columns are: {known}.")
        place = min(costs, key=costs.__getitem__)
        self.changed |= place.column != written.name or bool(written.table and place.table != said)
        return place

    def mend_columns(self) -> None:
        aliases = {one.alias.casefold() for one in self.select.selects if one.alias}
        values = {
            value.casefold() for one in self.reading.mentions for value in one.places.values()
        }
        for written in own(self.select, exp.Column):
            name = written.name.casefold()
            if written.is_star:
                if table := self.sources.get(written.table.casefold()):
                    written.set("table", self.name(self.schema[table].table))
            elif name in values and not written.table:
                written.replace(exp.Literal.string(written.name))
                self.changed = True
            elif (
                written.table
                or name not in aliases
                or written.find_ancestor(exp.Alias, exp.AggFunc, exp.Where)
            ):
                written.replace(self.column(self.resolve(written)))

    def mend_values(self) -> None:
        for test in own(self.select, exp.Predicate):
            subject = test.this.this if isinstance(test.this, exp.Year) else test.this
            place, value = place_of(subject), test.args.get("expression")
            if not place or not isinstance(value, exp.Literal) or not isinstance(test, COMPARISONS):
                continue
            if self.reading.columns[place].kind == "date" and re.fullmatch(r"\d{4}", value.name):
                test.replace(self.within_year(test, place, int(value.name)))
                self.changed = True
            elif value.is_string and value.name not in self.reading.columns[place].values:
                self.respell(test, place, value.name)

    def within_year(self, test: exp.Expr, place: Place, year: int) -> exp.Expr:
        start, end = (exp.Literal.string(f"{one}-01-01") for one in (year, year + 1))
        column = self.column(place)
        inside = exp.paren(exp.and_(column >= start, column < end))
        tests = (
            inside,
            exp.not_(inside),
            column >= end,
            column >= start,
            column < start,
            column < end,
        )
        return tests[COMPARISONS.index(type(test))]

    def respell(self, test: exp.Expr, place: Place, text: str) -> None:
        """A value gets the database's spelling, and the column that really holds it."""
        holders = {
            where: value
            for mention in self.reading.mentions
            for where, value in mention.places.items()
            if stems(value) == stems(text)
        }
        samples = [
            one for one in self.reading.columns[place].values if stems(str(one)) == stems(text)
        ]
        holders = {place: samples[0]} | holders if samples else holders
        if holders and holders.get(place) != text:
            where = (
                place
                if place in holders
                else min(holders, key=lambda one: self.distance(one.table))
            )
            test.set("this", self.column(where))
            test.set("expression", exp.Literal.string(holders[where]))
            self.changed = True

    def pairs(self, link: Link) -> list[tuple[Place, Place]]:
        both = zip(link.columns, link.target_columns, strict=True)
        return [(Place(link.table, ours), Place(link.target, theirs)) for ours, theirs in both]

    def joins_hold(self) -> bool:
        """False if one matches a key with something that it does not refer to."""
        links = [link for relation in self.schema.values() for link in relation.links]
        meaning = {ours: theirs for link in links for ours, theirs in self.pairs(link)}
        keys = {*meaning, *meaning.values()}
        for join in self.select.args.get("joins") or ():
            for test in join.find_all(exp.EQ):
                left, right = place_of(test.left), place_of(test.right)
                if left and right and {left, right} & keys:
                    alike = meaning.get(left, left) == meaning.get(right, right)
                    if left == right or not (
                        alike or meaning.get(left) == right or meaning.get(right) == left
                    ):
                        return False
        return True

    def join(self, tables: list[str], keep: bool) -> None:
        """Join these along foreign keys, to the present sources if they are to be kept."""
        present = list(self.sources.values()) if keep else tables[:1]
        if not keep:
            self.select.set("joins", None)
            self.select.set("from_", exp.From(this=self.table(tables[0])))
        for table in (table for table in tables if table not in present):
            try:
                path = networkx.multi_source_dijkstra(self.reading.joins, set(present), table)[1]
            except networkx.NetworkXNoPath:
                raise QueryError(f"no foreign key leads from {present[0]} to {table}.") from None
            for before, step in itertools.pairwise(path):
                links = self.reading.joins.edges[before, step]["links"]
                link = max(
                    links, key=lambda one: self.reading.hinted(Place(one.table, one.columns[0]))
                )
                on = exp.and_(*(self.column(a).eq(self.column(b)) for a, b in self.pairs(link)))
                self.select.append("joins", exp.Join(this=self.table(step), on=on))
                present.append(step)
                self.changed = True

    def mend(self, also: list[str]) -> None:
        for table in own(self.select, exp.Table):
            table.replace(self.table(self.sources[table.alias_or_name.casefold()]))
        self.mend_columns()
        self.mend_values()
        used = [
            place.table
            for column in own(self.select, exp.Column)
            if (place := place_of(column))
            and not isinstance(column.find_ancestor(exp.Join, exp.Select), exp.Join)
        ]
        keep = self.joins_hold()
        self.changed |= not keep
        self.join([*list(self.sources.values())[:1], *used, *also], keep)
        if group := self.select.args.get("group"):
            # Only SQLite lets a column that is not grouped stand beside those that are.
            bare = [one.unalias() for one in self.select.selects if place_of(one.unalias())]
            if not any(isinstance(one, exp.Literal) for one in group.expressions):
                ungrouped = [one.copy() for one in bare if one not in group.expressions]
                group.set("expressions", [*group.expressions, *ungrouped])
        elif not self.select.parent_select:
            self.count_once()

    def count_once(self) -> None:
        """Customers joined to their orders are still to be counted, or listed, once each."""
        reading, subject = self.reading, self.reading.subject
        present = {one.name for one in own(self.select, exp.Table)}
        joined = [one for one in self.schema.values() if one.table in present]
        repeated = any(link.target == subject for one in joined for link in one.links)
        if not subject or not repeated or reading.subject_columns or len(joined) < 2:
            return
        key, (first, *others) = self.schema[subject].key, self.select.selects
        total, shown = first.unalias(), [place_of(one.unalias()) for one in self.select.selects]
        if isinstance(total, exp.Count) and not others and not total.find(exp.Distinct):
            if len(key) == 1 and self.schema[subject].table in present:
                total.set("this", exp.Distinct(expressions=[self.column(Place(subject, key[0]))]))
                self.changed = True
        elif all(one and one.table == subject for one in shown) and not self.select.find(exp.Order):
            self.changed |= not self.select.args.get("distinct")
            self.select.set("distinct", exp.Distinct())


def mend(tree: exp.Query, reading: Reading, dialect: str, also: list[str]) -> bool:
    """Change the tree, and say whether it now means something else. `also` are tables to join.

    It leaves alone what only a capable model writes: CTEs, self-joins and correlated subqueries.
    """
    selects = [_Select(one, reading, dialect) for one in tree.find_all(exp.Select)]
    if tree.find(exp.CTE) or not all(one.find_sources() for one in selects):
        return False
    everywhere = {alias for one in selects for alias in one.sources}
    for one in selects:
        outer = everywhere - one.sources.keys()
        qualifiers = {column.table.casefold() for column in own(one.select, exp.Column)}
        if one.select.parent_select and qualifiers & outer:
            return False
    for one in selects:
        one.mend(also if one.select is tree else [])
    return any(one.changed for one in selects)
