"""Reading a database's schema, and the part of it that a question needs."""

from wireloom.errors import NodeError
from wireloom.pack import Context
from wireloom_nodes.clients.embed.embedder import Embedder
from wireloom_nodes.sql.address import Database
from wireloom_nodes.sql.engines import with_session
from wireloom_nodes.sql.schema import Schema, definitions, read_schema, sample


async def whole_schema(run: Context, database: Database) -> Schema:
    schema = await with_session(run, database, read_schema)
    if not schema:
        raise NodeError(f"{database.place} has no table that can be read.")
    return schema


async def relevant(
    run: Context, schema: Schema, question: str, limit: int, embedder: Embedder
) -> list[str]:
    if len(schema) <= limit or not question.strip():
        return list(schema)
    from wireloom_nodes.sql.choosing import choose, descriptions

    texts = [text for relation in schema.values() for text in descriptions(relation)]
    likeness = await embedder.likeness(question, texts)
    return await run.thread(choose, schema, question, likeness, limit)


async def describe(
    run: Context, database: Database, question: str, limit: int, samples: int, embedder: Embedder
) -> tuple[str, list[str]]:
    schema = await whole_schema(run, database)
    names = await relevant(run, schema, question, limit, embedder)
    if samples:
        await with_session(
            run, database, lambda session: sample(session, map(schema.__getitem__, names))
        )
    return await run.thread(definitions, schema, names, database.dialect, samples), names
