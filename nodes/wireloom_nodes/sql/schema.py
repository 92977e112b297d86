"""What a database holds: tables, columns, keys and sample values, and their definitions as text."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wireloom_nodes.sql.engines import QueryError, Session
from wireloom_nodes.sql.engines.listings import LISTINGS
from wireloom_nodes.sql.names import literal, quoted, spelled, stems, words

SAMPLED_ROWS = 300
LONGEST_VALUE = 60
_SECRET = re.compile(r"passw|pwd|secret|token|hash|salt|api_?key|private_?key|(^|_)ssn($|_)", re.I)
_OPAQUE = re.compile(r"blob|bytea|binary|geometry|geography|vector", re.I)


@dataclass
class Column:
    """`values` are those of the sampled rows, the commonest first."""

    name: str
    type: str
    comment: str = ""
    values: list[Any] = field(default_factory=list)
    unique: bool = False

    @property
    def kind(self) -> str:
        """`number`, `date`, `text` or `other`."""
        if self.values and all(re.match(r"\d{4}-\d\d-\d\d", str(one)) for one in self.values):
            return "date"
        if self.values and all(type(one) in (int, float) for one in self.values):
            return "number"
        return "text" if self.values and isinstance(self.values[0], str) else "other"


class Link(NamedTuple):
    """A foreign key. One that is not `declared` is a guess from the names."""

    table: str
    columns: tuple[str, ...]
    target: str
    target_columns: tuple[str, ...]
    declared: bool = True


@dataclass
class Relation:
    """A table or view. `schema` is empty where a query can leave it out."""

    schema: str
    table: str
    comment: str = ""
    columns: list[Column] = field(default_factory=list)
    key: tuple[str, ...] = ()
    links: list[Link] = field(default_factory=list)

    @property
    def name(self) -> str:
        return _name(self.schema, self.table)

    def spelled(self, dialect: str) -> str:
        return ".".join(spelled(part, dialect) for part in (self.schema, self.table) if part)

    def is_key(self, column: str) -> bool:
        named = words(column)[-1:] == ["id"]
        return named or any(column in link.columns for link in self.links)


Schema = dict[str, Relation]


def _name(schema: str, table: str) -> str:
    return f"{schema}.{table}" if schema else table


def _names(listed: Any) -> tuple[str, ...]:
    return tuple(filter(None, json.loads(listed) if isinstance(listed, str) else listed))


def read_schema(session: Session) -> Schema:
    listing, found = LISTINGS[session.database.dialect], Schema()
    for schema, table, about, name, kind, comment in listing.columns(session):
        relation = found.setdefault(_name(schema, table), Relation(schema, table, about or ""))
        relation.columns.append(Column(name, kind or "", comment or ""))
    caseless = {name.casefold(): relation for name, relation in found.items()} | found
    keys = session.query(listing.keys).rows
    for schema, table, columns, _, target, _ in keys:
        if not target and _name(schema, table) in found:
            found[_name(schema, table)].key = _names(columns)
    for schema, table, columns, target_schema, target, target_columns in keys:
        owner, name = found.get(_name(schema, table)), _name(target_schema, target or "")
        other = caseless.get(name) or caseless.get(name.casefold())
        if owner and other:
            ours, theirs = _names(columns), _names(target_columns) or other.key
            if len(ours) == len(theirs):
                owner.links.append(Link(owner.name, ours, other.name, theirs))
    _guess_links(found)
    return found


def _guess_links(schema: Schema) -> None:
    """Files declare no keys, nor do many databases: `customer_id` still leads to `customers`."""
    by_stems = {(one.schema, *stems(one.table), "id"): one for one in schema.values()}
    for relation in schema.values():
        for column in relation.columns:
            other = by_stems.get((relation.schema, *stems(column.name)))
            linked = any(column.name in link.columns for link in relation.links)
            if other and other is not relation and not linked:
                ids = [
                    c.name for c in other.columns if words(c.name) in (["id"], words(column.name))
                ]
                if ids:
                    link = Link(relation.name, (column.name,), other.name, (ids[0],), False)
                    relation.links.append(link)


def sample(session: Session, relations: Iterable[Relation]) -> None:
    """Fill in each column's `values`, but not where its name suggests a secret."""
    for relation in relations:
        columns = [
            column
            for column in relation.columns
            if not _OPAQUE.search(column.type) and not _SECRET.search(column.name)
        ]
        listed = ", ".join(quoted(column.name) for column in columns)
        source = relation.spelled(session.database.dialect)
        try:
            asked = f"SELECT {listed} FROM {source} LIMIT {SAMPLED_ROWS}"
            rows = session.query(asked, first=SAMPLED_ROWS).rows
        except QueryError:
            continue  # a broken view, or a table that this account may not read
        for column, cells in zip(columns, zip(*rows, strict=True), strict=False):
            counts = Counter(cell for cell in cells if isinstance(cell, str | int | float))
            column.values = [value for value, _ in counts.most_common() if value != ""]
            column.unique = len(counts) > 0.8 * len(cells)


def value_in_sql(value: Any) -> str:
    return literal(value) if isinstance(value, str) else str(value).upper()


def _shown(value: Any) -> str:
    if isinstance(value, str):
        value = " ".join(value.split())
        value = value if len(value) <= LONGEST_VALUE else f"{value[:LONGEST_VALUE]}…"
    return value_in_sql(value)


def _definition(relation: Relation, schema: Schema, dialect: str, samples: int) -> str:
    def listed(names: Iterable[str]) -> str:
        return ", ".join(spelled(name, dialect) for name in names)

    def references(link: Link) -> str:
        return f"REFERENCES {schema[link.target].spelled(dialect)} ({listed(link.target_columns)})"

    links, lines = [link for link in relation.links if link.declared], []
    for column in relation.columns:
        parts = [spelled(column.name, dialect), column.type]
        parts += ["PRIMARY KEY"] * (relation.key == (column.name,))
        parts += [references(link) for link in links if link.columns == (column.name,)]
        wanted = samples if column.kind == "text" and not column.unique else min(samples, 1)
        plain_key = relation.is_key(column.name) and column.kind == "number"
        values = "" if plain_key else ", ".join(map(_shown, column.values[:wanted]))
        note = " ".join(column.comment.split() + ([f"e.g. {values}"] if values else []))
        lines.append((" ".join(filter(None, parts)), note))
    if len(relation.key) > 1:
        lines.append((f"PRIMARY KEY ({listed(relation.key)})", ""))
    wide = [link for link in links if len(link.columns) > 1]
    lines += [(f"FOREIGN KEY ({listed(link.columns)}) {references(link)}", "") for link in wide]
    body = "\n".join(
        f"  {line}{',' * (number < len(lines))}{note and f' -- {note}'}"
        for number, (line, note) in enumerate(lines, 1)
    )
    about = f"-- {' '.join(relation.comment.split())}\n" if relation.comment else ""
    return f"{about}CREATE TABLE {relation.spelled(dialect)} (\n{body}\n);"


def definitions(schema: Schema, names: Sequence[str], dialect: str, samples: int) -> str:
    return "\n".join(_definition(schema[name], schema, dialect, samples) for name in names)
