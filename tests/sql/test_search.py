import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wireloom
from support.models import held_to, real_server
from support.one_node import call, failure, set_limits
from support.servers import ScriptedOpenAI, Status
from wireloom.settings import Connection, save_connection
from wireloom_nodes.search.passages import by_line


@pytest.fixture
def library():
    Path("docs/pets").mkdir(parents=True)
    Path("docs/pets/cats.md").write_text(
        "# Cats\n\n## Sleep\nThey nap.\n\n## Food\nKittens eat fish.\n"
    )
    Path("docs/boats.txt").write_text("A sloop has one mast. Error QX-4471 means a leak.\n")
    Path("docs/.hidden.txt").write_text("Kittens eat fish and more fish.")
    return "docs"


def search(query, folder="docs", **more):
    ports = ["passages", "embedded", "skipped"]
    return call("search", ports, {"query": query, "documents": folder, **more})


def test_search_gives_sources_by_meaning_and_by_rare_words(library):
    best = search("What do young felines have for dinner?")["passages"].records()[0]
    assert (best["source"], best["place"]) == ("pets/cats.md", "line 6")
    assert best["text"] == "## Food\nKittens eat fish."
    assert search("qx-4471", top=1)["passages"].rows[0][0] == "boats.txt"


def test_only_what_is_new_is_embedded(library):
    assert search("boats")["embedded"] == 3
    assert search("fish")["embedded"] == 0
    Path("docs/bees.txt").write_text("Bees make honey.")
    Path("docs/boats.txt").unlink()
    found = search("sloop")
    assert found["embedded"] == 1
    assert {row[0] for row in found["passages"].rows} == {"bees.txt", "pets/cats.md"}


def test_pages_word_files_and_web_pages_are_read_and_the_rest_is_named(library):
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    with PdfPages("docs/manual.pdf") as pdf:
        for words in ("", "Descale the kettle monthly"):
            (page := Figure()).text(0.1, 0.5, words)
            pdf.savefig(page)
    with zipfile.ZipFile("docs/memo.docx", "w") as memo:
        space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
        body = f"<d xmlns='{space}'><p><r><t>Park</t></r><r><t>ing is free</t></r></p></d>"
        memo.writestr("word/document.xml", body)
    Path("docs/page.html").write_text("<style>\np {}</style>\n<p>Tulips &amp; <b>ro</b>ses</p>")
    Path("docs/photo.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)))
    assert search("kettle")["passages"].rows[0][:2] == ["manual.pdf", "page 2"]
    assert search("parking")["passages"].rows[0][:3] == [
        "memo.docx",
        "paragraph 1",
        "Parking is free",
    ]
    found = search("flowers")
    assert found["passages"].rows[0][:3] == ["page.html", "line 3", "Tulips & roses"]
    assert [one.partition(":")[0] for one in found["skipped"]] == ["photo.png"]


def test_nothing_to_search_is_an_error():
    Path("empty").mkdir()
    assert "no text to search in" in failure("search", {"query": "a", "documents": "empty"})
    assert "cannot read" in failure("search", {"query": "a", "documents": "missing"})


@given(
    st.lists(st.sampled_from(["# a", "b", "語" * 30, ". ", " ", "\n", "\n\n", "\r\n"]), max_size=40)
)
def test_passages_lose_nothing_and_know_their_line(pieces):
    text = "".join(pieces)
    found, lines = list(by_line(text, 20, 0)), text.split("\n")
    assert "".join("".join(piece.split()) for _, piece in found) == "".join(text.split())
    for place, piece in found:
        assert len(piece) <= 20
        assert piece.split("\n")[0] in lines[int(place.removeprefix("line ")) - 1]


def test_chunk_ends_at_paragraphs():
    text = "One two. Three.\n\nFour five six."
    assert call("chunk", "chunks", {"text": text, "size": 20}) == text.split("\n\n")
    assert "at most half" in failure("chunk", {"text": text, "size": 20, "overlap": 15})


@pytest.mark.parametrize("kind", ["embedded", "ollama", "openai"])
def test_real_models_agree_on_meaning_and_read_long_texts_to_the_end(kind):
    chosen = {}
    if kind != "embedded":
        save_connection(Connection("server", kind, (real_server("WIRELOOM_TEST_OLLAMA"),)))
        chosen = {"connection": "server", "model": "minilm"}
    filler = "The ledger lists each invoice. " * (0 if kind == "openai" else 100)
    texts = [
        "a puppy",
        "a young dog",
        "tax law",
        filler + "Dogs bark. " * 40,
        filler + "Rain. " * 40,
    ]
    vectors = np.array(call("embed", "vectors", {"texts": texts, **chosen}))
    assert vectors.shape == (5, 384) and np.allclose(np.linalg.norm(vectors, axis=1), 1)
    _, dog, tax, barking, rain = vectors @ vectors[0]
    assert dog > tax + 0.3 and barking > rain + 0.01


@pytest.fixture
def embedding_server():
    with ScriptedOpenAI() as server:
        server.routes["/v1/models"] = {"data": [{"id": "embed-1"}]}
        save_connection(Connection("server", "openai", (server.url,)))
        yield server


def test_vectors_are_not_reused_once_a_server_has_other_weights(embedding_server):
    for vector in ([1, 0], [0, 1]):
        embedding_server.routes["/v1/embeddings"] = {"data": [{"embedding": vector}]}
        assert call("embed", "vectors", {"texts": "a", "connection": "server"}) == [vector]


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Status(500, "out of memory", {"Retry-After": 0}), "out of memory"),
        (Status(429, "slow down", {"Retry-After": 0}), "slow down"),
        ({"data": []}, "cannot read"),
        ({"data": [{"embedding": [0, 0]}]}, "cannot read"),
        ({"data": [{"embedding": [1, None]}]}, "cannot read"),
        (b'{"data": [{"embed', "cannot read"),
    ],
)
def test_a_bad_reply_is_an_error(embedding_server, reply, words):
    embedding_server.routes["/v1/embeddings"] = reply
    assert words in failure("embed", {"texts": "a", "connection": "server"})


def test_a_server_that_stalls_breaks_off_or_is_gone(embedding_server, home):
    asked = {"texts": "a", "connection": "server"}
    embedding_server.route = lambda _, handler: (
        handler.chunk(b"{"),
        handler.connection.shutdown(2),
    )[1]
    assert "broke off" in failure("embed", asked)
    set_limits(home, first_token_seconds=0.2)
    save_connection(Connection("server", "openai", (embedding_server.url,)))
    embedding_server.route = lambda _, handler: handler.pause(60)
    assert "first_token_seconds" in failure("embed", asked)
    embedding_server.stop()
    assert "cannot reach" in failure("embed", asked)


def test_a_chat_model_is_not_used_for_embeddings(ollama):
    assert "has no embedding model 'tiny'" in failure("embed", {"texts": "a", "model": "tiny"})


def test_the_documents_example_cites_where_the_answer_came_from(ollama):
    said = "Hotels are refunded up to 140 euros a night."
    ollama.say(json.dumps({"answer": said, "passages": [4]}))
    outputs = wireloom.load("documents").run(question="What may a hotel cost?")
    assert outputs["answer"] == f"{said}\n\n[1] expenses.md, line 1"
    assert said[:30] in outputs["citations"].records()[0]["text"]
    assert held_to(ollama.chats[0])["properties"]["passages"]["items"]["enum"] == [1, 2, 3, 4]
