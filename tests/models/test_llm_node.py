import base64
import io
import itertools
import json
import threading
from pathlib import Path

import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.graphs import run, watch
from support.models import Following, answer, failure, llm, set_limits
from support.servers import DROP, End, Error, Raw, Status, Thinking
from wireloom.events import Text, Waiting
from wireloom.settings import Connection, save_connection, set_default
from wireloom_nodes.clients.chat import reply


@pytest.fixture(params=["ollama", "openai"])
def server(request):
    """Each kind of server in turn, as the default connection."""
    scripted = request.getfixturevalue(request.param)
    if request.param == "openai":
        set_default("chat", "hosted")
    return scripted


def test_it_answers_and_extends_the_conversation(server):
    before = [{"role": "user", "content": "I am Ada"}, {"role": "assistant", "content": "Hi"}]
    outputs = answer("who am I?", system="Be brief", messages=before)
    asked = {"role": "user", "content": "who am I?"}
    assert server.chats[0]["messages"] == [
        {"role": "system", "content": "Be brief"},
        *before,
        asked,
    ]
    assert outputs["text"] == "echo: who am I?"
    assert outputs["messages"] == [
        *before,
        asked,
        {"role": "assistant", "content": outputs["text"]},
    ]
    assert (outputs["usage"]["input_tokens"], outputs["usage"]["output_tokens"]) == (9, 4)


def test_text_arrives_before_the_end(server):
    gate = threading.Event()
    server.say(["first", gate, " second"])
    following = Following(llm())
    assert following.until(Text).text == "first"
    gate.set()
    assert following.outputs["text"] == "first second"


def test_braces_reach_the_model_as_written(server):
    graph = llm('Answer as {"city": "…"}: {{question}}') | {"inputs": {"q": {"type": "text"}}}
    graph["nodes"]["ask"]["from"] = {"question": "inputs.q"}
    run(graph, q="what is {{secret}}?")
    assert server.prompts == ['Answer as {"city": "…"}: what is {{secret}}?']


def test_any_character_survives_the_stream(server):
    text = "日本語 🦊 a\u2028b\x85c\r\nd"
    server.say([text])
    assert answer(text)["text"] == server.prompts[0] == text


def test_stop_hangs_up(server):
    server.say(["first", threading.Event()])
    following = Following(llm())
    following.until(Text)
    following.stop()
    assert server.hung_up.wait(10)


def test_thinking_is_kept_apart_wherever_the_chunks_break(ollama):
    whole = '\n<think>is 1 < 2? </thin</think>\n\n{"a": "<think>"}'

    @given(st.sets(st.integers(1, len(whole) - 1)))
    def check(cuts):
        edges = [0, *sorted(cuts), len(whole)]
        ollama.say([whole[start:end] for start, end in itertools.pairwise(edges)])
        watched = watch(llm())
        assert watched.outputs["thinking"] == "is 1 < 2? </thin"
        assert watched.outputs["text"] == watched.states["ask"].text == '{"a": "<think>"}'

    check()


@pytest.mark.parametrize("text", ["<", "<thin", " <b>bold</b>", "Use <think> tags</think>", ""])
def test_what_only_resembles_thinking_is_the_answer(ollama, text):
    ollama.say(list(text))
    outputs = answer()
    assert (outputs["text"], outputs["thinking"]) == (text, "")


def test_thinking_that_the_server_marks(server):
    server.say([Thinking("hm"), "yes"], [Thinking("hm"), End("length")])
    outputs = answer()
    assert (outputs["thinking"], outputs["text"]) == ("hm", "yes")
    assert "still thinking, with no answer. Raise max_tokens" in failure(max_tokens=1)


def test_a_slow_start_is_shown_as_waiting(ollama, monkeypatch):
    monkeypatch.setattr(reply, "QUIET_SECONDS", 0.01)
    set_limits(stall_seconds=2)
    gate = threading.Event()
    ollama.say([2.1, gate, "at last"])
    following = Following(llm())
    following.until(Waiting, lambda event: "loading" in event.reason)
    gate.set()
    following.until(Waiting, lambda event: not event.reason)
    assert following.outputs["text"] == "at last"


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (["half", DROP], "broke off"),
        (["half", End(None)], "broke off"),
        (["half", End("length")], "cut short"),
        (["half", End("content_filter")], "content_filter"),
        (["half", Error("out of memory")], "out of memory"),
        ([Raw(b"data: <html>\n")], "cannot read"),
        (Status(400, "bad option"), "(HTTP 400): bad option"),
    ],
)
def test_a_part_of_an_answer_is_a_failure(server, script, words):
    server.say(script)
    message = failure()
    assert message.startswith("node 'ask': ")
    assert words in message


def test_only_the_users_own_limit_may_end_an_answer(server):
    server.say(*[["one", " two", End("length")]] * 3)
    assert answer(max_tokens=2)["text"] == "one two"
    assert answer(options={"num_predict": 2})["text"] == "one two"
    assert "cut short after 2 tokens" in failure(max_tokens=50)


def test_a_retry_gives_the_second_reply_alone_and_moves_the_seed_on(ollama):
    ollama.say(["broken", DROP], "whole")
    assert answer(seed=7, settings={"retry": 1})["text"] == "whole"
    assert [chat["options"]["seed"] for chat in ollama.chats] == [7, 8]


@pytest.mark.parametrize(
    ("limit", "script"),
    [
        ({"reply_bytes": 500}, ["x" * 100] * 6),
        ({"reply_bytes": 500}, [Raw(b"x" * 600), threading.Event()]),
        ({"first_token_seconds": 0.1}, [threading.Event()]),
        ({"stall_seconds": 0.3}, ["first", threading.Event()]),
    ],
)
def test_limits_are_named(server, limit, script):
    set_limits(**limit)
    server.say(script)
    assert f"set {next(iter(limit))} under [limits]" in failure()


def test_settings_reach_each_kind_of_server_exactly(ollama, openai):
    values = {"seed": 9007199254740993, "temperature": 0.5, "max_tokens": 9}
    answer(**values, options={"top_p": 0.9, "think": False})
    answer(**values, options={"top_p": 0.9}, connection="hosted")
    sent = {"seed": 9007199254740993, "temperature": 0.5, "top_p": 0.9}
    assert ollama.chats[0]["options"] == sent | {"num_predict": 9}
    assert [ollama.chats[0][key] for key in ("think", "truncate", "shift")] == [False] * 3
    assert (sent | {"max_tokens": 9}).items() <= openai.chats[0].items()


def test_prices_give_a_cost(openai):
    save_connection(Connection("paid", "openai", (openai.url,), input_price=2, output_price=10))
    watched = watch(llm("one two", connection="paid"))
    assert watched.outputs["usage"]["cost"] == watched.states[""].usage.cost == (2 * 2 + 30) / 1e6


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"prompt": " "}, "the prompt is empty"),
        ({"options": [1]}, "`options` takes names"),
        ({"options": {"seed": "x"}}, "seed takes a number"),
        ({"messages": [{"role": "asistant", "content": ""}]}, "Did you mean 'assistant'"),
        ({"messages": [{"role": "user", "content": "", "images": ["a.png"]}]}, "image values"),
        ({"options": {"num_ctx": "8k"}}, "num_ctx takes a whole number"),
        ({"connection": "olama"}, "Did you mean 'ollama'"),
    ],
)
def test_mistakes_are_explained_before_any_call(ollama, values, words):
    assert words in failure(**values)
    assert not ollama.chats


def test_the_context_grows_to_fit_a_prompt_and_stays_grown(ollama):
    ollama.answer = lambda body: "ok"
    assert answer("word " * 5000)["text"] == answer("short")["text"] == "ok"
    assert [chat["options"].get("num_ctx") for chat in ollama.chats] == [None, 8192, 8192]


def test_long_prompts_at_the_same_time_all_fit(ollama):
    ollama.answer = lambda body: "ok"
    assert answer(["word " * 5000] * 12, {"each": ["prompt"]})["text"] == ["ok"] * 12


def test_an_option_that_ollama_would_ignore_is_pointed_out(ollama):
    assert "Did you mean 'top_p'?" in watch(llm(options={"top-p": 1})).states["ask"].log


def test_the_context_grows_to_fit_an_answer(ollama):
    ollama.say(["cut", End("length", output_tokens=4095)], "whole")
    watched = watch(llm())
    assert watched.outputs["text"] == watched.states["ask"].text == "whole"
    assert ollama.chats[1]["options"]["num_ctx"] == 8192


def test_a_prompt_that_cannot_fit_gets_both_sizes(ollama):
    assert "about 10,000 tokens, but 'tiny:latest' holds at most 8,192" in failure("cat " * 10_000)
    assert "about 600 tokens, but num_ctx is 512" in failure("cat " * 600, options={"num_ctx": 512})


def test_pictures_go_upright_and_opaque_to_a_model_that_sees(ollama, openai):
    sideways = PIL.Image.Exif()
    sideways[0x0112] = 6
    PIL.Image.new("RGB", (40, 20)).save("photo.jpg", exif=sideways)
    PIL.Image.new("RGBA", (8, 8), (0, 0, 0, 0)).save("logo.webp", lossless=True)
    assert "cannot see images" in failure(images=["photo.jpg"], model="tiny")
    ollama.install("eyes", capabilities=("completion", "vision"))
    assert answer(images=["photo.jpg", "logo.webp"])["usage"]["model"] == "eyes:latest"
    sent = ollama.chats[0]["messages"][0]["images"]
    photo, logo = (PIL.Image.open(io.BytesIO(base64.b64decode(data))) for data in sent)
    assert (photo.size, logo.format, logo.getpixel((0, 0))) == ((20, 40), "PNG", (255, 255, 255))
    answer(images=["photo.jpg"], connection="hosted")
    assert f"data:image/jpeg;base64,{sent[0]}" in json.dumps(openai.chats[0])


def test_a_damaged_picture_is_named(ollama):
    ollama.install("eyes", capabilities=("completion", "vision"))
    PIL.Image.effect_noise((200, 200), 50).save("torn.jpg")
    Path("torn.jpg").write_bytes(Path("torn.jpg").read_bytes()[:3000])
    assert "torn.jpg cannot be read" in failure(images=["torn.jpg"])
