import subprocess
import sys
import time
import zipfile
from pathlib import Path

import psutil
import pytest

from support.graphs import WIRELOOM, faults, proc, run, start, watch, write
from wireloom.events import Log, Waiting
from wireloom.plan import plan_file
from wireloom.values import File, Image, Table


def alone(code, **keys):
    return {"nodes": {"a": proc(code, **keys)}, "outputs": {"a": "a.result"}}


def gone(*pids):
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        try:
            alive = [
                pid
                for pid in pids
                if psutil.pid_exists(pid) and psutil.Process(pid).status() != "zombie"
            ]
        except psutil.NoSuchProcess:
            continue
        if not alive:
            return True
        time.sleep(0.02)
    return False


def test_ports_are_read_from_the_signature():
    code = '''
        from dataclasses import dataclass
        @dataclass
        class City:
            name: str
        def main(a: str, b: "list[int]", c: City, d: Image.Image | None = None, *, e: Literal["x", "y"] = "x", f=3) -> pd.DataFrame:
            """Do it.

            Args:
                a: The first,
                    at length.
            """
        def helper(): ...
    '''  # noqa: E501
    inputs, outputs, text = (
        plan_file(write(alone(code, function="main"))).nodes["a"].described.ports
    )
    assert [(str(port.type), port.required) for port in inputs.values()] == [
        ("text", True), ("list of int", True), ("json", True),
        ("image", False), ("text", False), ("any", False),
    ]  # fmt: skip
    assert (inputs["a"].help, inputs["e"].choices, inputs["f"].default) == (
        "The first, at length.",
        ("x", "y"),
        3,
    )
    assert (str(outputs["result"].type), text) == ("table", "Do it.")


def test_code_can_never_be_wired():
    node = proc("def f(): ...", wires={"code": "inputs.x"})
    assert "no input 'code'" in faults({"inputs": {"x": "text"}, "nodes": {"a": node}})[0]


def test_an_exception_shows_the_users_own_lines():
    Path("job.py").write_text(
        "import json\ndef inner():\n    json.loads('{')\ndef f():\n    inner()\n"
    )
    (failure,) = watch({"nodes": {"a": {"type": "proc", "file": "job.py"}}}).outcome.failures
    assert failure.message.startswith("JSONDecodeError") and failure.message.endswith(
        "(line 3 of job.py)"
    )
    assert failure.detail == "line 5, in f: inner()\nline 3, in inner: json.loads('{')"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("os._exit(3)", "exited with code 3"),
        ("ctypes.string_at(0)", "crashed (Segmentation fault"),
        ("sys.exit(4)", "SystemExit: 4"),
        ("input()", "EOFError"),
        ("return object()", "type object cannot travel"),
        ("x = []; x.append(x); return x", "contains itself"),
        ("import not_installed", "ModuleNotFoundError"),
        ("while True: pass", "past its timeout"),
    ],
)
def test_a_bad_proc_costs_only_its_node(line, expected):
    timeout = 1 if "while" in line else 60
    graph = alone("def f(): return 1")
    graph["nodes"]["bad"] = proc(f"import ctypes, os, sys\ndef f():\n    {line}", timeout=timeout)
    watched = watch(graph)
    assert watched.message.startswith("node 'bad'") and expected in watched.message
    assert watched.outcome.outputs == run(alone("def f(): return 1")) == {"a": 1}


def test_what_it_prints_is_its_log():
    code = """
        import os, sys, time
        def f():
            print("日本語")
            print("to stderr", file=sys.stderr)
            os.system("echo from a child")
            time.sleep(0.2)
            print("unfinished", end="")
            return "value"
    """
    watched = watch(alone(code))
    assert watched.outputs == {"a": "value"}
    assert sorted(watched.states["a"].log.splitlines()) == [
        "from a child",
        "to stderr",
        "unfinished",
        "日本語",
    ]


def test_async_functions_and_generators():
    assert run(alone("import asyncio\nasync def f():\n    return await asyncio.sleep(0, 7)")) == {
        "a": 7
    }
    assert run(alone("def f(n, /):\n    yield from range(n)", values={"n": 2})) == {"a": [0, 1]}


HEAD = """
import dataclasses, datetime, decimal, pathlib
import numpy, pandas, PIL.Image, pydantic
@dataclasses.dataclass
class Trip:
    day: datetime.date
    price: decimal.Decimal
class Person(pydantic.BaseModel):
    name: str
    born: datetime.date
"""


@pytest.mark.parametrize(
    ("kind", "made", "on_the_wire"),
    [
        (
            "Trip",
            "Trip(datetime.date(2027, 1, 5), decimal.Decimal('1.10'))",
            {"day": "2027-01-05", "price": "1.10"},
        ),
        (
            "list[Person]",
            "[Person(name='Ada', born='1815-12-10')]",
            [{"name": "Ada", "born": "1815-12-10"}],
        ),
        (
            "pandas.DataFrame",
            "pandas.DataFrame({'n': [1, 2], 'x': [0.5, None]})",
            Table(["n", "x"], [[1, 0.5], [2, None]]),
        ),
        ("numpy.ndarray", "numpy.arange(4).reshape(2, 2)", [[0, 1], [2, 3]]),
        ("pathlib.Path", "pathlib.Path('/a/b.txt')", File("/a/b.txt")),
        ("decimal.Decimal", "decimal.Decimal('0.10')", "0.10"),
        ("dict[int, set[str]]", "{1: {'b'}}", {"1": ["b"]}),
        ("bytes", "b'\\xff'", b"\xff"),
    ],
)
def test_everyday_values_convert_both_ways(kind, made, on_the_wire):
    graph = alone(f"{HEAD}def f() -> {kind}: return {made}")
    graph["nodes"]["b"] = proc(
        f"{HEAD}def f(x: {kind}): return repr(x) == repr({made})", wires={"x": "a.result"}
    )
    graph["outputs"]["same"] = "b.result"
    assert run(graph) == {"a": on_the_wire, "same": True}


def test_pictures_arrive_as_pillow_images():
    graph = alone(
        "from PIL import Image\ndef f() -> Image.Image: return Image.new('RGB', (4, 2), 'red')"
    )
    graph["nodes"]["b"] = proc("def f(x): return x.getpixel((0, 0))", wires={"x": "a.result"})
    graph["outputs"]["pixel"] = "b.result"
    outputs = run(graph)
    assert (type(outputs["a"]), outputs["a"].size, outputs["pixel"]) == (Image, (4, 2), [255, 0, 0])


def test_a_warm_worker_holds_nothing_stale(monkeypatch):
    code = """
        import os, beside
        TEXT = open('data').read()
        def f(): return [TEXT, beside.X, os.environ['WORD']]
    """
    for word in ("one", "other"):
        Path("data").write_text(word)
        Path("beside.py").write_text(f"X = {word!r}")
        monkeypatch.setenv("WORD", word)
        assert run(alone(code)) == {"a": [word] * 3}


STUCK = """
    import os, re, subprocess, sys
    def f():
        nap = [sys.executable, "-c", "import time; time.sleep(600)"]
        children = [subprocess.Popen(nap, start_new_session=DETACH), subprocess.Popen(nap)]
        print(os.getpid(), *[child.pid for child in children])
        re.match("(a+)+b", "a" * 99)
"""


def test_stop_ends_a_proc_and_its_children():
    pids = []

    def listen(event):
        if type(event) is Log:
            pids.extend(map(int, event.text.split()))
            running.stop()

    running = start(alone(STUCK.replace("DETACH", "True")), listen)
    assert running.future.result(60).status == "stopped"
    assert len(pids) == 3 and gone(*pids)


def test_workers_die_with_the_engine():
    path = write(alone(STUCK.replace("DETACH", "False")))
    with subprocess.Popen([*WIRELOOM, "run", path], stderr=subprocess.PIPE, text=True) as engine:
        pids = [int(word) for word in engine.stderr.readline().split()[2:]]
        engine.kill()
    assert len(pids) == 3 and gone(*pids)


def tiny_wheel():
    path = Path("tiny-1.0-py3-none-any.whl").absolute()
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr("tiny.py", "WORD = 'installed'")
        wheel.writestr(
            "tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n"
        )
        wheel.writestr(
            "tiny-1.0.dist-info/WHEEL",
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        )
        wheel.writestr("tiny-1.0.dist-info/RECORD", "")
    return path


def needing(requirement):
    code = f"# /// script\n# dependencies = ['{requirement}']\n# ///\nimport sys, tiny\n"
    return alone(
        code + "def f(x): return [tiny.WORD, sys.prefix]", values={"x": [1, 2]}, each=["x"]
    )


def test_inline_metadata_builds_an_environment_once():
    graph = needing(f"tiny @ {tiny_wheel().as_uri()}")

    def installs(watched):
        return any(
            type(event) is Waiting and "installing tiny" in event.reason for event in watched.events
        )

    first, second = watch(graph), watch(graph)
    assert first.outputs == second.outputs
    assert first.outputs["a"][0][0] == "installed" and first.outputs["a"][0][1] != sys.prefix
    assert (installs(first), installs(second)) == (True, False)


def test_packages_that_cannot_be_installed_are_explained():
    failures = watch(
        needing(f"tiny @ {Path('tiny-2-py3-none-any.whl').absolute().as_uri()}")
    ).outcome.failures
    assert len(failures) == 2
    assert "could not be installed" in failures[0].message and "tiny-2" in failures[0].detail
    assert "metadata is not valid" in faults(needing("no such === thing"))[0]
