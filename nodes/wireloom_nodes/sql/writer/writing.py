"""Asking for a query several times, in two ways, and choosing among the results."""

import re
from collections import Counter
from typing import Any, NamedTuple

from wireloom.errors import NodeError
from wireloom.events import Usage
from wireloom.pack import Context, Step
from wireloom.schemas import object_of
from wireloom.values import Table, to_text
from wireloom_nodes.clients.chat import Message
from wireloom_nodes.llm.asker import Asker
from wireloom_nodes.llm.choice import choose
from wireloom_nodes.llm.step import StillThinking
from wireloom_nodes.llm.structured import read_data
from wireloom_nodes.sql.address import Database
from wireloom_nodes.sql.engines import QueryError, with_session
from wireloom_nodes.sql.names import literal
from wireloom_nodes.sql.schema import definitions
from wireloom_nodes.sql.writer.doubts import Doubt, doubts, is_elaborate
from wireloom_nodes.sql.writer.examples import examples
from wireloom_nodes.sql.writer.grammar import pattern
from wireloom_nodes.sql.writer.mending import mend, parse
from wireloom_nodes.sql.writer.reading import Reading
from wireloom_nodes.sql.writer.survey import survey

_TITLES = {"sqlite": "SQLite", "postgres": "PostgreSQL", "duckdb": "DuckDB"}
_ANY_QUERY = object_of({"sql": {"type": "string"}})
_QUERY = re.compile(
    r"""(?:\bSELECT\b|\bWITH\b|(?i:^\s*(?:select|with)\b))(?:'[^']*'|"[^"]*"|--.*|[^;])*""", re.M
)
_SAMPLES, _COMPARED_ROWS, _TRIAL_SECONDS = 4, 200, 120
_ROOM, _ROOM_TO_THINK = 700, 4096
_VOTE = 0.75
"""What each further vote is worth, in the weights of doubts."""


class Task(NamedTuple):
    database: Database
    question: str
    notes: str
    feedback: str


class Candidate(NamedTuple):
    """`result` is the same for queries that give the same rows."""

    query: str
    result: str
    doubts: list[Doubt]
    elaborate: bool
    held: bool


def _reply(query: str) -> Message:
    return {"role": "assistant", "content": f"{query};"}


def _prompt(task: Task, reading: Reading) -> list[Message]:
    schema, dialect = reading.schema, task.database.dialect
    system = [
        f"Write one {_TITLES[dialect]} query that answers the question. "
        "Reply with the query alone.",
        definitions(schema, list(schema), dialect, _SAMPLES),
        task.notes,
    ]
    messages: list[Message] = [{"role": "system", "content": "\n\n".join(filter(None, system))}]
    for question, query in examples(schema, dialect):
        messages += [{"role": "user", "content": question}, _reply(query)]
    values = [
        " or ".join(
            f"{table}.{column} = {literal(value)}" for (table, column), value in one.places.items()
        )
        for one in reading.mentions
    ]
    asked = [task.question, values and f"({'; '.join(values)})", task.feedback]
    return [*messages, {"role": "user", "content": "\n".join(filter(None, asked))}]  # type: ignore[arg-type]


def _query_in(reply: str) -> str:
    """Whether it stands alone, in JSON, in a fence or among words."""
    if data := read_data(reply, _ANY_QUERY)[0]:
        reply = data["sql"]
    fenced = re.search(r"```\w*\n(.*?)(```|\Z)", reply, re.S)
    found = _QUERY.search(fenced[1] if fenced else reply)
    return found[0].strip() if found else ""


def _fingerprint(rows: Table) -> str:
    cells = ([round(cell, 4) if type(cell) is float else cell for cell in row] for row in rows.rows)
    return "\n".join(sorted(map(to_text, cells)))


async def _try(run: Context, task: Task, reading: Reading, query: str, held: bool) -> Candidate:
    """Raises QueryError for a query that does not run even when mended."""
    dialect = task.database.dialect
    tree, versions, fault = parse(query, dialect), [query], ""
    if tree:
        try:
            # A held query has no joins of its own, so it gets those that the question names.
            unjoined = reading.wording.negated and " NOT IN (SELECT" in query
            changed = mend(tree, reading, dialect, reading.tables if held and not unjoined else [])
            versions.insert(0 if changed else 1, tree.sql(dialect))
        except QueryError as error:
            tree, fault = parse(query, dialect), str(error)

    async def work(_: Step) -> list[Any]:
        for text in dict.fromkeys(versions):
            try:
                rows = await with_session(
                    run,
                    task.database,
                    lambda session: session.query(text, first=_COMPARED_ROWS),  # noqa: B023
                    seconds=_TRIAL_SECONDS,
                )
                return [text, rows]
            except QueryError as error:
                refusal = str(error)
        return [fault or refusal, None]

    text, rows = await run.step([task.database.identity, versions], work)
    if rows is None:
        raise QueryError(text)
    elaborate = bool(tree and is_elaborate(tree))
    return Candidate(text, _fingerprint(rows), doubts(tree, reading, rows), elaborate, held)


def _best(candidates: list[Candidate]) -> tuple[Candidate, int]:
    """The one with the fewest doubts and the most votes, and those votes."""
    votes = Counter(one.result for one in candidates)

    def cost(one: Candidate) -> float:
        return sum(doubt.weight for doubt in one.doubts) - _VOTE * min(votes[one.result], 3)

    best = min(candidates, key=cost)
    return best, votes[best.result]


def _holds_next(turn: int, candidates: list[Candidate]) -> bool:
    """Free and held tries alternate, but the kind that has done well gets to confirm it."""
    sound = [one for one in candidates if not one.doubts]
    if free := [one for one in sound if not one.held]:
        return turn == 1 and not free[0].elaborate
    return bool(turn % 2 or sound)


async def write_query(
    run: Context, task: Task, tables: list[str], limit: int, model: str, connection: str, tries: int
) -> tuple[Candidate, dict[str, Any]]:
    if not task.question:
        raise NodeError("the question is empty. Type one, or wire text to `question`.")
    reading = await survey(run, task.database, task.question, tables, limit)
    prompt, shape = _prompt(task, reading), pattern(reading)
    candidates, spent, room = list[Candidate](), Usage(), _ROOM
    retort: list[Message] = []
    # Ollama's and the embedded model's default penalty steers away from the examples' own words.
    kind = (await choose(run, connection.strip(), model.strip(), False))[0].kind
    options = {"repeat_penalty": 1} if kind in ("ollama", "embedded") else {}
    made = Counter[bool]()
    for turn in range(tries):
        held = bool(shape) and _holds_next(turn, candidates)
        schema = object_of({"sql": {"type": "string", "pattern": shape}}) if held else None
        answering = bool(retort) and not held and made[held] % 2
        temperature, seed = 0.8 if made[held] else 0, made[held]
        asker = Asker(run, model, connection, temperature, seed, room, options)
        made[held] += 1
        run.text(None)
        asked = [*prompt, *retort] if answering else prompt
        try:
            reply = await asker.reply(asked, schema)
        except StillThinking:
            # A small model can repeat itself for minutes, so only one that thinks gets much room.
            if room == _ROOM_TO_THINK:
                raise
            asker = Asker(run, model, connection, temperature, seed, _ROOM_TO_THINK, options)
            reply = await asker.reply(asked, schema)
        assert reply
        spent, room = spent.plus(asker.spent), _ROOM_TO_THINK if reply["thinking"] else _ROOM
        query, fault = _query_in(reply["text"]), "There is no SELECT in the reply."
        if query:
            try:
                candidates.append(await _try(run, task, reading, query, held))
                query, fault = (
                    candidates[-1].query,
                    " ".join(one.text for one in candidates[-1].doubts),
                )
            except QueryError as error:
                fault = str(error)
        run.log(f"Try {turn + 1}: {query or reply['text']}\n{fault and f'  {fault}{chr(10)}'}")
        if fault and query and not held:
            retort = [
                _reply(query),
                {"role": "user", "content": f"{fault} Correct it: {task.question}"},
            ]
        if candidates:
            best, votes = _best(candidates)
            if votes > 1 and not best.doubts:
                break
    if not candidates:
        raise NodeError(
            f"no query of '{asker.usage['model']}' ran, in {tries} tries. The last: {fault} "
            "Reword the question, or choose a stronger model."
        )
    return _best(candidates)[0], asker.usage | spent._asdict()
