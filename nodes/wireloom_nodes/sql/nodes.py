"""The nodes that query a database, describe it, and write a query for a question."""

from collections.abc import Iterator
from typing import Annotated, Any, TypedDict

from wireloom.graph import Node
from wireloom.pack import Context, Need, Step, node
from wireloom.signature import Hint
from wireloom.values import Composed, File, Table, unspell
from wireloom_nodes.clients.embed import EmbeddingModel
from wireloom_nodes.clients.suggestions import connection_names
from wireloom_nodes.llm.ports import ConnectionName, ModelName, Prose
from wireloom_nodes.sql.address import ROLE, locate, shown

Address = Annotated[Composed, Hint(suggest=connection_names(ROLE))]
USUAL_TABLES = 10


def _needs(node: Node) -> Iterator[Need]:
    writes = "write" in node.wires or unspell(node.values.get("write", False)) is not False
    place = shown(str(node.values.get("database", ""))) or "whichever it is given"
    access = "may change it" if writes else "read-only"
    yield Need("database", f"{place} ({access})", str(node.values.get("query", "")))


@node(output="rows", category="Databases", needs=_needs)
async def sql(
    run: Context,
    database: Address,
    query: Annotated[Composed, Hint(multiline=True)],
    write: Annotated[bool, Hint(advanced=True)] = False,
) -> Table:
    """Run a SQL query, and give its rows.

    Args:
        database: A connection, a postgresql:// URL, a SQLite or DuckDB file, a CSV, Excel or
            Parquet file, a folder of those, or a wired table, which is called `data`.
        query: One SQL statement.
        write: Let the statement change the database.

    Returns:
        rows: The result. A statement that only writes gives the number of rows `changed`.
    """
    from wireloom_nodes.sql.engines import with_session
    from wireloom_nodes.sql.parameters import bind

    found = locate(run, database, create=write)
    statement = bind(query, found.dialect)

    async def work(step: Step) -> Table:
        if write:
            await step.begin_effect()
        return await with_session(run, found, lambda session: session.query(*statement), write)

    return await run.step([found.identity, *statement, write], work)


class Definitions(TypedDict):
    text: str
    names: list[str]
    database: Any


@node(category="Databases", needs=_needs)
async def sql_tables(
    run: Context,
    database: Address,
    question: Prose = "",
    limit: Annotated[int, Hint(minimum=1, advanced=True)] = USUAL_TABLES,
    samples: Annotated[int, Hint(minimum=0, maximum=50, advanced=True)] = 4,
    model: EmbeddingModel = "",
    connection: ConnectionName = "",
) -> Definitions:
    """Describe a database's tables for a model, with their keys and sample values.

    Args:
        database: A connection, a URL, a file or a folder, as for `sql`.
        question: If there are more tables than `limit`, only those that it needs are described.
        limit: The most tables to choose for a question.
        samples: The most values to show for a column.
        model: The embedding model that chooses. Leave it empty for the embedded one.
        connection: The server that has that model.

    Returns:
        text: A CREATE TABLE statement for each table.
        names: The tables' names.
        database: The same database, with a path made a file, so that it can go into an agent.
    """
    from wireloom_nodes.clients.embed.embedder import Embedder
    from wireloom_nodes.sql.describing import describe

    found = locate(run, database)

    async def work(step: Step) -> list[Any]:
        embedder = Embedder(run, step, model, connection)
        return [*await describe(run, found, question, limit, samples, embedder)]

    text, names = await run.step(
        [found.identity, question, limit, samples, model, connection], work
    )
    same = {"postgres": str(database), "table": found.table}.get(found.engine, File(found.place))
    return Definitions(text=text, names=names, database=same)


class Written(TypedDict):
    query: str
    doubts: list[str]
    usage: dict[str, Any]


@node(category="Databases", needs=_needs, calls_model=True)
async def text_to_sql(
    run: Context,
    database: Address,
    question: Prose,
    tables: Annotated[list[str] | None, Hint(advanced=True)] = None,
    notes: Prose = "",
    feedback: Annotated[str, Hint(multiline=True, advanced=True)] = "",
    model: ModelName = "",
    connection: ConnectionName = "",
    tries: Annotated[int, Hint(minimum=1, maximum=50, advanced=True)] = 6,
) -> Written:
    """Have a model write a query for a question. Each try is mended, run read-only and checked.

    Args:
        database: A connection, a URL, a file or a folder, as for `sql`.
        question: What to find out, in plain words.
        tables: The tables to use. If left empty, they are chosen as `sql_tables` does.
        notes: What the model should know about the data, such as what "revenue" means.
        feedback: What was wrong with an earlier query, such as an error or a reviewer's remark.
        model: Leave it empty for the connection's default.
        connection: Leave it empty for your default: Ollama, or the embedded model without it.
        tries: The most model calls. It stops sooner once a result passes the checks.

    Returns:
        query: A query that runs.
        doubts: Where it may still not fit the question. Usually empty.
        usage: The model that answered, with its calls, tokens, seconds and cost.
    """
    from wireloom_nodes.sql.writer.writing import Task, write_query

    task = Task(locate(run, database), question.strip(), notes.strip(), feedback.strip())
    best, usage = await write_query(run, task, tables or [], USUAL_TABLES, model, connection, tries)
    return Written(query=best.query, doubts=[doubt.text for doubt in best.doubts], usage=usage)
