"""Looking at a database with a question in mind, as one step: resume must see the same."""

import dataclasses
from contextlib import suppress
from typing import Any

from wireloom.errors import NodeError, suggest
from wireloom.pack import Context, Step
from wireloom_nodes.clients.embed.embedder import Embedder
from wireloom_nodes.sql.address import Database
from wireloom_nodes.sql.describing import relevant, whole_schema
from wireloom_nodes.sql.engines import QueryError, Session, with_session
from wireloom_nodes.sql.names import quoted, stems
from wireloom_nodes.sql.schema import Column, Link, Relation, Schema, sample
from wireloom_nodes.sql.writer.reading import Place, Reading, places

_SEARCHED_ROWS = 200_000
_KEPT_VALUES, _LONGEST_KEPT = 30, 200


def quoted_values(session: Session, schema: Schema, question: str) -> dict[Place, list[str]]:
    """The values that occur in the question, looked for well beyond the sampled rows."""
    dialect, found = session.database.dialect, {}
    within = "instr(lower(?1), lower(v))" if dialect == "sqlite" else "strpos(lower($1), lower(v))"
    for place, column in places(schema):
        if column.kind == "text":
            source = f"{schema[place.table].spelled(dialect)} LIMIT {_SEARCHED_ROWS}"
            cells = f"SELECT CAST({quoted(column.name)} AS TEXT) AS v FROM {source}"
            with suppress(QueryError):
                asked = f"SELECT DISTINCT v FROM ({cells}) AS t WHERE {within} > 0 LIMIT 200"
                found[place] = [value for (value,) in session.query(asked, [question], 200).rows]
    return found


def _relation(fields: dict[str, Any]) -> Relation:
    columns = [Column(**column) for column in fields["columns"]]
    links = [Link(a, tuple(b), c, tuple(d), declared) for a, b, c, d, declared in fields["links"]]
    return dataclasses.replace(
        Relation(**fields), columns=columns, key=tuple(fields["key"]), links=links
    )


async def survey(
    run: Context, database: Database, question: str, tables: list[str], limit: int
) -> Reading:
    def look(session: Session, schema: Schema) -> list[Any]:
        sample(session, schema.values())
        found, asked = quoted_values(session, schema, question), set(stems(question))
        for place, column in places(schema):
            if column.kind == "text":
                found.setdefault(place, []).extend(
                    value for value in map(str, column.values) if set(stems(value)) <= asked
                )
            column.values = [
                value[:_LONGEST_KEPT] if isinstance(value, str) else value
                for value in column.values[:_KEPT_VALUES]
            ]
        for relation in schema.values():
            relation.links = [link for link in relation.links if link.target in schema]
        return [list(map(dataclasses.asdict, schema.values())), [[*k, v] for k, v in found.items()]]

    async def work(step: Step) -> list[Any]:
        whole = await whole_schema(run, database)
        for name in (name for name in tables if name not in whole):
            raise NodeError(f"there is no table '{name}'.{suggest(name, whole, 'There are')}")
        names = tables or await relevant(run, whole, question, limit, Embedder(run, step))
        chosen = {name: whole[name] for name in names}
        return await with_session(run, database, lambda session: look(session, chosen))

    relations, values = await run.step([database.identity, question, tables], work)
    schema = {relation.name: relation for relation in map(_relation, relations)}
    return Reading(question, schema, {Place(table, column): held for table, column, held in values})
