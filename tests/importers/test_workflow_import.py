import io
import json
from pathlib import Path

import PIL.Image
import pytest

from support.foreign import (
    PLUMBING,
    bring,
    everything_in,
    loop,
    model_steps,
    proc_agent,
    step,
    template,
    workflow,
)
from support.graphs import faults, run, watch
from wireloom.formats import read_graph
from wireloom.settings import Limits, home

JOIN = template("{a}{b}", ["a", "b"])
APPEND = proc_agent(
    """
    def append(line, pause, output):
        time.sleep(float(pause))
        with open("log.txt", "a") as file:
            file.write(f"{line};")
        return "", OK
    """,
    ["line", "pause"],
)
GATHER = proc_agent(
    """
    def gather(item: Any, pile: Union[str, list], output: list) -> Dict:
        return {output[0]: (pile if isinstance(pile, list) else []) + [item]}, OK
    """,
    ["item", "pile"],
    ["pile"],
)


def main(inputs, outputs, *steps, **agents):
    """The file of a workflow that must have imported without a fault."""
    imported, paths = bring({"agents": {"main": workflow(inputs, outputs, *steps), **agents}})
    assert not imported.faults
    return paths["main"]


def types_in(path):
    return [node.type for node in read_graph(path, Limits()).graph.nodes.values()]


def test_procs_of_both_generations_get_their_imports_and_each_other():
    early = "def wrap(data: bytes) -> bytes:\n\treturn base64.b64encode(data)"
    later = """
        def report(text: str, times: int, output: list) -> Dict[str, Any]:
            data = re.sub(r"\\s", "_", text * times).encode()
            return json.dumps({"b64": wrap(data).decode()}), OK
    """
    agents = {"wrap": proc_agent(early, ["data"]), "report": proc_agent(later, ["text", "times"])}
    imported, paths = bring({"agents": agents})
    assert not imported.faults
    assert run(paths["wrap"], data="hi") == {"result": b"aGk="}
    assert run(paths["report"], text="a ", times="2") == {"result": '{"b64": "YV9hXw=="}'}
    assert "\n      def wrap(data: bytes) -> bytes:\n          return" in paths["wrap"].read_text()


def test_a_failing_status_fails_the_run_with_its_reason():
    source = 'def no(output): return b"", {"status": {"value": 1, "reason": "out of paper"}}'
    assert (
        "out of paper" in watch(main([], ["x"], step("no", "x"), no=proc_agent(source, []))).message
    )


def test_an_optional_input_keeps_its_functions_default():
    source = "def pad(text, output, width: int = 2 + 3): return text.rjust(width), OK"
    _, paths = bring({"pad": proc_agent(source, ["text"], optional_inputs=["width"])})
    assert run(paths["pad"], text="a") == {"result": "    a"}
    assert run(paths["pad"], text="a", width="2") == {"result": " a"}


def test_a_dict_result_sets_a_variable_for_each_key():
    path = main(
        ["text"],
        ["all"],
        step("halves", ["left", "right"], text="ab"),
        step("fixed", ["ignored"]),
        step("load", ["title"], text="$text"),
        step("show", "all", **{"a ": "$unlisted"}),
        halves=proc_agent(
            "def halves(text, output): return {output[1]: text[1], output[0]: text[0]}, OK",
            ["text"],
            ["one", "two"],
        ),
        fixed=proc_agent('def fixed(output): return {"colour": "red"}, OK', []),
        load=proc_agent("def load(text, output): return json.loads(text), OK", ["text"]),
        show=template("{left} {right} {colour} {title} {a}", ["a"]),
    )
    assert run(path, text='{"title": "T", "unlisted": "U"}') == {"all": "a b red T U"}


def test_a_name_means_its_latest_value():
    path = main(
        ["x"],
        ["x", "y"],
        step("join", "y", a="$x", b="1"),
        step("join", "x", a="$y", b="2"),
        step("join", "y", a="$x", b="$y"),
        join=JOIN,
    )
    assert run(path, x="007") == {"x": "00712", "y": "007120071"}


def test_side_effects_keep_their_order_across_workflows_and_rounds():
    path = main(
        ["n"],
        ["done"],
        step("append", "done", line="first", pause="0.2"),
        step("inner", "done"),
        *loop(
            "i", "$n", step("wait", "pause", i="$i"), step("append", "z", line="$i", pause="$pause")
        ),
        step("append", "done", line="last", pause="0"),
        inner=workflow([], ["r"], step("append", "r", line="inner", pause="0.1")),
        wait=proc_agent("def wait(i): return 0.1 - i * 0.05", ["i"]),
        append=APPEND,
    )
    run(path, n="3")
    assert Path("out/log.txt").read_text() == "first;inner;0;1;2;last;"


@pytest.mark.parametrize(("count", "rounds"), [("3", 3), ("1", 1), ("0", 1), ("-2", 1)])
def test_a_loop_runs_at_least_once_and_leaves_its_counter(count, rounds):
    steps = loop("i", "$n", step("gather", "pile", item="$i", pile="$pile"))
    path = main(["n"], ["i", "pile"], *steps, gather=GATHER)
    assert run(path, n=count) == {"i": rounds, "pile": list(range(rounds))}


def test_nested_loops_become_each_repeat_and_carry():
    inner = loop("j", "2", step("join", "text", a="$text", b="$i"))
    steps = loop("i", "$n", *inner, step("join", "text", a="$text", b="|"))
    path = main(["n", "text"], ["text"], *steps, join=JOIN)
    assert run(path, n="3", text=">") == {"text": ">00|11|22|"}
    assert all(f"{key}:" in path.read_text() for key in ("each", "repeat", "carry"))


def test_a_loop_that_moves_its_own_counter_ends_when_the_original_would():
    skip = proc_agent("def skip(i, output): return i + 2, OK", ["i"])
    body = step("gather", "pile", item="$i", pile="$pile"), step("skip", "i", i="$i")
    path = main([], ["pile", "i"], *loop("i", "8", *body), gather=GATHER, skip=skip)
    assert run(path) == {"pile": [0, 3, 6], "i": 9}


def test_a_nested_workflow_gives_the_variable_named_or_else_its_last_result():
    inner = workflow(["x"], ["first"], step("join", "first", a="$x", b="1"),
                     step("join", "hidden", a="$x", b="$extra"),
                     step("join", "z", a="$x", b="3"))  # fmt: skip
    steps = [step("inner", name, x="_", extra="2") for name in ("first", "hidden", "other")]
    path = main([], ["first", "hidden", "other"], *steps, inner=inner, join=JOIN)
    assert run(path) == {"first": "_1", "hidden": "_2", "other": "_3"}


def test_a_template_leaves_other_braces_alone_and_escapes_only_in_json():
    text, awkward = "{template} {other} {{x}} {{template}} C:\\{template}", 'a "b"\n\\ {{c}}'
    _, paths = bring({
        "plain": template(text, ["template"]),
        "body": template('{"say": "<{what}>", "n": {n}}', ["what", "n"]),
    })  # fmt: skip
    assert run(paths["plain"], template=awkward) == {"text": text.replace("{template}", awkward)}
    body = run(paths["body"], what=awkward, n="3")["text"]
    assert json.loads(body) == {"say": f"<{awkward}>", "n": 3}


def test_an_older_model_agent_asks_the_default_model(ollama):
    agent = template("In {tone}: {prompt}", ["prompt", "tone"], defaults={"tone": "rhyme"})
    _, paths = bring({"poet": agent | {"type": "txt2txt"}})
    assert run(paths["poet"], prompt="hi") == {"text": "echo: In rhyme: hi"}


def test_the_four_steps_of_a_model_call_become_one_node(ollama):
    steps = model_steps("chat_body", ollama.url, "/api/generate", "response",
                        model="tiny", prompt="$q", heat="0.5")  # fmt: skip
    path = main(["q"], ["reply"], *steps, **PLUMBING)
    assert types_in(path) == ["llm"]
    question = 'a "quoted"\nline ' * 40
    assert run(path, q=question) == {"reply": f"echo: Say: {question}"}
    assert (
        ollama.chats[0]["options"].items()
        >= {"temperature": 0.5, "num_predict": 90, "top_k": 7}.items()
    )


def test_a_model_call_whose_raw_reply_is_used_stays_python():
    steps = model_steps("chat_body", "http://127.0.0.1:9", "/api/generate", "response",
                        model="tiny", prompt="$q", heat="0")  # fmt: skip
    path = main(["q"], ["reply", "raw"], *steps, **PLUMBING)
    assert types_in(path) == ["./chat_body.yaml", "./address.yaml", "proc", "proc"]


def test_an_image_call_becomes_one_node_and_its_picture_is_written(a1111):
    body = '{"prompt": "{what}", "negative_prompt": "blur", "steps": {n},'
    body += ' "width": 64, "height": 32, "seed": -1}'
    store = 'def store(name, data, output):\n    open(name, "wb").write(data)\n    return name, OK'
    path = main(
        ["what"],
        ["head"],
        step("paint", "picture", what="$what"),
        step("unwrap", "png", data="$picture"),
        step("store", "name", name="a.png", data="$png"),
        step("head", "head", text="$picture"),
        paint=workflow(["what"], ["reply"], *model_steps("body", a1111.url, "/sdapi/v1/txt2img",
                                                         "images.0", what="$what", n="3")),
        body=template(body, ["what", "n"]),
        unwrap=proc_agent("def unwrap(data, output): return base64.b64decode(data), OK", ["data"]),
        store=proc_agent(store, ["name", "data"]),
        head=proc_agent("def head(text): return text[:5]", ["text"]),
        **PLUMBING,
    )  # fmt: skip
    assert types_in(Path("out/paint.yaml")) == ["image"]
    assert run(path, what="a fox") == {"head": "iVBOR"}
    assert PIL.Image.open(io.BytesIO(Path("out/a.png").read_bytes())).size == (64, 32)
    assert (a1111.jobs[0]["prompt"], a1111.jobs[0]["steps"]) == ("a fox", 3)


def test_env_values_are_read_at_each_run_and_kept_out_of_files(monkeypatch):
    monkeypatch.setenv("shop_key", "a-key-from-the-environment")
    size = proc_agent("def size(api_key): return len(api_key)", ["api_key"])
    path = main([], ["n"], step("size", "n", api_key="ENV_shop_key"), size=size)
    assert run(path) == {"n": 26}
    stored = b"".join(one.read_bytes() for one in home().rglob("*") if one.is_file())
    assert b"a-key-from" not in stored + everything_in().encode()
    monkeypatch.delenv("shop_key")
    assert "shop_key is not set" in watch(path).message


def test_keys_in_parameters_code_and_text_become_variables(monkeypatch):
    keys = [
        "hunter2",
        "sk-abcdefghijklmnop1234",
        "Zq81jfkeowp39dkeWW",
        "t0ps3cretPW",
        "AIzaSyD0123456789abcdefgh",
    ]
    source = f"""
        def show(password, url):
            api_key = "{keys[1]}"  # was {keys[1]}
            return [password, api_key, f"Bearer {keys[2]} {{1 + 1}}", url]
    """
    url = f"https://me:{keys[3]}@example.org/?key={keys[4]}&q=1"
    steps = [step("show", "x", password=keys[0], url=url)]
    agents = {"show": proc_agent(source, ["password", "url"]), "main": workflow([], ["x"], *steps)}
    imported, paths = bring({"agents": agents})
    assert not [key for key in keys if key in everything_in() + str(imported)]
    names = [note.rpartition("$")[2].rstrip(".") for note in imported.notes if "$IMPORTED" in note]
    for name, key in zip(names, [keys[1], keys[2], keys[0], keys[3], keys[4]], strict=True):
        monkeypatch.setenv(name, key)
    assert run(paths["main"]) == {"x": [keys[0], keys[1], f"Bearer {keys[2]} 2", url]}


def test_what_cannot_be_converted_stays_as_a_node_that_says_why():
    jump = proc_agent('def jump(output): return {"step_index": 0}, OK', [])
    agents = {
        "broken": proc_agent("def broken(: todo", []),
        "odd": {"type": "telepathy", "inputs": ["x"]},
        "jumps": workflow([], ["x"], step("jump", "x")),
        "lost": workflow([], ["x"], step("nobody", "x")),
        "typo": workflow(["topic"], ["x"], step("join", "x", a="$topci", b="")),
        "half": workflow([], ["x"], loop("i", "2")[0]),
        "endless": workflow([], ["x"], step("endless", "x")),
    }
    reasons = ["not Python", "telepathy", "jumps to another step", "no agent nobody", "$topci",
               "matching pair", "calls itself"]  # fmt: skip
    imported, paths = bring({"agents": {**agents, "jump": jump, "join": JOIN}})
    assert list(imported.faults) == list(agents)
    for name, reason in zip(agents, reasons, strict=True):
        assert "unconverted" in types_in(paths[name])
        assert reason in imported.faults[name][0]
        assert reason in faults(paths[name])[0]
    assert "def broken(: todo" in paths["broken"].read_text()


def test_functions_that_the_original_has_built_in_are_supplied(openai):
    def bare(function, *inputs):
        return {"type": "proc", "function": function, "function_def": "", "inputs": inputs}

    imported, paths = bring({
        "next": bare("emit_part_by_index_offset", "parts", "index", "offset", "out_of_range_part"),
        "groq": bare("groq_text_completion", "groq_request", "groq_model", "groq_api_key"),
        "ask": workflow([], ["x"], step("groq", "x", groq_request="hi", groq_api_key="ENV_g")),
    })  # fmt: skip
    assert run(paths["next"], parts=[1, 2], index=0, offset="1", out_of_range_part="") == {
        "result": 2
    }
    assert types_in(paths["ask"]) == ["llm"]
    assert [(one.name, one.key_env) for one in imported.connections] == [("groq", "g")]
