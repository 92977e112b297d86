"""Answering from passages, with citations that can only be of those passages."""

import re
from typing import Any, TypedDict

from wireloom.errors import NodeError
from wireloom.pack import Context, node
from wireloom.schemas import object_of, one_of
from wireloom.values import Table, to_text
from wireloom_nodes.llm.asker import Asker, said
from wireloom_nodes.llm.ports import ConnectionName, ModelName, Prose

_SYSTEM = (
    "Answer the question in a sentence or two, from the numbered passages alone. If they do not "
    "tell, say so. Then give the numbers of the passages that you used."
)


def _source(row: dict[str, Any]) -> str:
    return ", ".join(to_text(row[name]) for name in ("source", "place") if row.get(name))


def numbered(passages: Table) -> str:
    rows = enumerate(passages.records(), 1)
    return "\n\n".join(f"[{number}] {_source(row)}\n{to_text(row['text'])}" for number, row in rows)


def _borne_out(answer: str, texts: list[str], cited: list[int]) -> list[int]:
    """A small model cites by habit. The words that an answer took show where it really looked."""
    said = [set(re.findall(r"\w+", text.casefold())) for text in (answer, *texts)]
    taken = {word: sum(word in words for words in said[1:]) for word in said[0]}
    shares = [sum(1 / taken[word] ** 2 for word in said[0] & words) for words in said[1:]]
    best = max(shares)
    if not cited or best < 2:
        return cited
    kept = [number for number in cited if shares[number - 1] >= best / 3]
    return sorted({shares.index(best) + 1, *kept})


class Cited(TypedDict):
    text: str
    answer: str
    citations: Table
    usage: dict[str, Any]


@node(category="Search", calls_model=True)
async def cited_answer(
    run: Context,
    question: Prose,
    passages: Table,
    model: ModelName = "",
    connection: ConnectionName = "",
) -> Cited:
    """Have a model answer a question from some passages, and say which ones it used.

    Args:
        question: What to ask.
        passages: From `search`, or any table with the columns `source` and `text`.
        model: Leave it empty for the connection's default.
        connection: Leave it empty for your default: Ollama, or the embedded model without it.

    Returns:
        text: The answer, and its sources below it.
        answer: The answer alone.
        citations: The rows of `passages` that it rests on.
        usage: The model that answered, with tokens, seconds and cost.
    """
    if not passages.rows or not {"source", "text"} <= set(passages.columns):
        raise NodeError("`passages` needs rows with a `source` and a `text`. Wire a search to it.")
    rows = passages.records()
    sources = {"type": "array", "items": one_of([*range(1, len(rows) + 1)]), "maxItems": len(rows)}
    schema = object_of(
        {"answer": {"type": "string", "minLength": 1, "maxLength": 1000}, "passages": sources}
    )
    asker = Asker(run, model, connection, temperature=0)
    reply = await asker.data(said(f"{numbered(passages)}\n\nQuestion: {question}", _SYSTEM), schema)
    answer, cited = reply.data["answer"].strip(), sorted(set(map(int, reply.data["passages"])))
    cited = _borne_out(answer, [to_text(row["text"]) for row in rows], cited)
    listed = "\n".join(f"[{number}] {_source(rows[number - 1])}" for number in cited)
    return Cited(
        text=f"{answer}\n\n{listed or 'No passage was cited.'}",
        answer=answer,
        citations=Table(passages.columns, [passages.rows[number - 1] for number in cited]),
        usage=asker.usage,
    )
