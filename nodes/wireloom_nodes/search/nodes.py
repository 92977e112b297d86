"""The nodes that cut texts up, embed them and search them."""

import heapq
from typing import Annotated, Any, TypedDict

from wireloom.errors import NodeError
from wireloom.pack import Context, Step, node
from wireloom.signature import Hint
from wireloom.values import File, Table
from wireloom_nodes.clients.embed import EmbeddingModel
from wireloom_nodes.llm.ports import ConnectionName, Prose

Size = Annotated[int, Hint(minimum=20, advanced=True)]
Overlap = Annotated[int, Hint(minimum=0, advanced=True)]


@node(output="chunks", category="Search")
def chunk(
    text: Prose, size: Annotated[int, Hint(minimum=1)] = 800, overlap: Overlap = 0
) -> list[str]:
    """Cut a long text into pieces, between paragraphs where it can, else sentences or words.

    Args:
        text: The text.
        size: The most characters in a piece.
        overlap: About how many characters a piece shares with the one before.

    Returns:
        chunks: The pieces, in order.
    """
    from wireloom_nodes.search.passages import chunks

    return [piece for _, piece in chunks(text, size, overlap)]


@node(output="vectors", category="Search")
async def embed(
    run: Context, texts: list[str], model: EmbeddingModel = "", connection: ConnectionName = ""
) -> list[list[float]]:
    """Turn texts into vectors, which lie close together where the texts mean much the same.

    Args:
        texts: One text or many.
        model: Such as nomic-embed-text on Ollama. Leave it empty for the embedded one.
        connection: The server that has that model.

    Returns:
        vectors: One of length 1 for each text, so a dot product is a cosine.
    """
    from wireloom_nodes.clients.embed.embedder import Embedder

    async def work(step: Step) -> list[list[float]]:
        vectors = await Embedder(run, step, model, connection).vectors([one or "" for one in texts])
        return list(vectors.tolist())

    return await run.step([texts, model, connection], work) if texts else []


class Found(TypedDict):
    passages: Table
    text: str
    embedded: int
    skipped: list[str]


@node(category="Search")
async def search(
    run: Context,
    query: Prose,
    documents: list[File] | None = None,
    texts: Annotated[list[str] | None, Hint(advanced=True)] = None,
    top: Annotated[int, Hint(minimum=1)] = 4,
    size: Size = 800,
    overlap: Overlap = 0,
    model: EmbeddingModel = "",
    connection: ConnectionName = "",
) -> Found:
    """Find the passages in the documents that best match a query, each with its source.

    Args:
        query: What to look for, in plain words.
        documents: Files or folders: text of any kind, Markdown, HTML, PDF and Word.
        texts: Texts to search as well, or in their place.
        top: How many passages to give.
        size: The most characters in a passage.
        overlap: About how many characters a passage shares with the one before.
        model: The embedding model. Leave it empty for the embedded one.
        connection: The server that has that model.

    Returns:
        passages: The best first, with `source`, `place` (a page or line), `text` and `score`.
        text: The same, numbered, for a prompt.
        embedded: How many passages were new, and so had to be embedded.
        skipped: The files in the folders that could not be read, each with the reason.
    """
    from wireloom_nodes.clients.embed.embedder import Embedder
    from wireloom_nodes.search.citing import numbered
    from wireloom_nodes.search.documents import read_all
    from wireloom_nodes.search.passages import Passage, by_line
    from wireloom_nodes.search.ranking import scores

    def gather() -> tuple[list[Passage], list[str]]:
        passages, skipped = read_all(run, documents or [], size, overlap)
        for number, text in enumerate(texts or [], 1):
            passages += [
                Passage(f"text {number}", *one) for one in by_line(text or "", size, overlap)
            ]
        return passages, skipped

    async def work(step: Step) -> Any:
        passages, skipped = await run.thread(gather)
        if not passages:
            where = ", ".join(map(str, documents or [])) or "`documents` or `texts`"
            raise NodeError(f"there is no text to search in {where}.", "\n".join(skipped))
        embedder, contents = Embedder(run, step, model, connection), [one.text for one in passages]
        ranks = await run.thread(scores, query, contents, await embedder.likeness(query, contents))
        best = heapq.nlargest(top, range(len(passages)), key=ranks.__getitem__)
        table = Table(
            [*Passage._fields, "score"], [[*passages[i], round(ranks[i], 4)] for i in best]
        )
        return Found(
            passages=table, text=numbered(table), embedded=embedder.embedded, skipped=skipped
        )

    if not query.strip():
        raise NodeError("the query is empty. Type one, or wire text to `query`.")
    found: Found = await run.step(
        [query, documents, texts, top, size, overlap, model, connection], work
    )
    return found
