import gzip
import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import PIL.Image
import pytest

from support.graphs import WIRELOOM, cli, run, write
from support.one_node import call, failure, set_limits
from support.servers import Request
from wireloom.settings import Connection, save_connection
from wireloom.values import Image

KEY = "sk-0123456789abcdef"
RED = Image.from_pil(PIL.Image.new("RGB", (8, 8), "red"))


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.seen.append(Request(self.command, self.path, headers, body))
        reply = self.server.replies.get(self.path, (200, {}, b"ok"))
        status, headers, body = reply() if callable(reply) else reply
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = answer


@pytest.fixture
def make_site():
    sites = []

    def make():
        site = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        site.seen, site.replies, site.url = [], {}, f"http://127.0.0.1:{site.server_port}"
        site.handle_error = lambda *_: None
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        sites.append(site)
        return site

    yield make
    for site in sites:
        site.shutdown()
        site.server_close()


@pytest.fixture
def site(make_site):
    return make_site()


def connect(monkeypatch, *hosts, **settings):
    monkeypatch.setenv("API_KEY", KEY)
    save_connection(Connection("api", "http", hosts, key_env="API_KEY", **settings))


def test_each_kind_of_answer(site):
    site.replies = {
        "/data": (200, {"Content-Type": "application/json"}, '{"é": [1]}'.encode()),
        "/old": (200, {"Content-Type": "text/plain; charset=ISO-8859-7"}, b"\xe1"),
        "/picture": (200, {"Content-Type": "image/png"}, RED.data),
        "/other": (201, {"Content-Type": "application/zip"}, b"\0\xff"),
    }
    ports = ["status", "text", "data", "image", "bytes"]
    answers = [call("http", ports, {"url": site.url + path}) for path in site.replies]
    assert [list(answer.values()) for answer in answers] == [
        [200, '{"é": [1]}', {"é": [1]}, None, '{"é": [1]}'.encode()],
        [200, "α", None, None, b"\xe1"],
        [200, "", None, RED, RED.data],
        [201, "", None, None, b"\0\xff"],
    ]


def test_wired_parts_of_an_address_are_encoded(site):
    typed = {"url": "{{base}}/a/{{name}}?q={{name}}", "query": {"n": [1, 2], "on": True}}
    call("http", "text", typed, base=site.url, name="x/é&y=#")
    call("http", "text", url=f"{site.url}/whole?a=1&b=2")
    assert [request.path for request in site.seen] == [
        "/a/x%2F%C3%A9%26y%3D%23?q=x%2F%C3%A9%26y%3D%23&n=1&n=2&on=true",
        "/whole?a=1&b=2",
    ]
    assert "cannot be part" in failure("http", {"url": site.url + "/a/{{name}}/b"}, name="..")
    typed = {"url": site.url, "headers": {"X-Note": "{{note}}"}}
    assert "line break" in failure("http", typed, note="a\r\nX-Admin: 1")
    assert len(site.seen) == 2


SAID = 'a "b" & c'
FORM = "application/x-www-form-urlencoded"


@pytest.mark.parametrize(
    ("body", "declared", "kind", "sent"),
    [
        ({"q": "{{said}}"}, None, "application/json", json.dumps({"q": SAID})),
        ('{"q": "{{said}}"}', None, "application/json", json.dumps({"q": SAID})),
        ('{"q": {{said}}}', None, "application/json", json.dumps({"q": SAID})),
        ("say {{said}}", None, "text/plain; charset=utf-8", f"say {SAID}"),
        ({"q": "{{said}}"}, FORM, FORM, "q=a%20%22b%22%20%26%20c"),
        ("q={{said}}", FORM, FORM, "q=a+%22b%22+%26+c"),
        ("<q>{{said}}</q>", "text/xml", "text/xml", "<q>a &quot;b&quot; &amp; c</q>"),
    ],
)
def test_wired_text_stays_data_in_a_body(site, body, declared, kind, sent):
    typed = {"url": site.url, "method": "POST", "body": body, "headers": {"Content-Type": declared}}
    call("http", "status", typed, said=SAID)
    (request,) = site.seen
    assert (request.headers["content-type"], request.body.decode()) == (kind, sent)


def test_a_picture_is_sent_as_it_is(site):
    call("http", "status", {"url": site.url, "method": "PUT"}, body=RED)
    assert (site.seen[0].headers["content-type"], site.seen[0].body) == ("image/png", RED.data)
    assert "Set `method`" in failure("http", {"url": site.url, "body": "x"})


def test_an_error_status_fails_unless_allowed(site):
    site.replies["/x"] = (404, {}, b"<h1>No such shelf</h1>")
    message = failure("http", {"url": site.url + "/x"})
    assert "404 Not Found" in message and "No such shelf" in message
    assert call("http", "status", {"url": site.url + "/x", "allow_errors": True}) == 404


def test_faults_of_the_network_are_explained(site, dead_url):
    site.replies = {
        "/cut": (200, {"Content-Length": 99}, b"half"),
        "/": (302, {"Location": "/"}, b""),
    }
    assert "cannot connect" in failure("http", {"url": dead_url})
    assert "hung up" in failure("http", {"url": site.url + "/cut"})
    assert "redirects more than" in failure("http", {"url": site.url})
    assert "must start with http" in failure("http", {"url": "/just/a/path"})


def test_limits_apply(site, home):
    set_limits(home, body_bytes=10_000, stall_seconds=0.3)
    done = threading.Event()
    site.replies = {
        "/big": (200, {}, b"x" * 10_001),
        "/packed": (200, {"Content-Encoding": "gzip"}, gzip.compress(b"x" * 1_000_000)),
        "/silent": lambda: done.wait(30) and (200, {}, b""),
    }
    assert "body_bytes" in failure("http", {"url": site.url + "/big"})
    assert "body_bytes" in failure("http", {"url": site.url + "/packed"})
    assert "stall_seconds" in failure("http", {"url": site.url + "/silent"})
    done.set()


@pytest.mark.parametrize(
    ("options", "header", "value"),
    [((), "authorization", f"Bearer {KEY}"), ((("header", "X-API-Key"),), "x-api-key", KEY)],
)
def test_a_key_goes_only_to_its_own_host(make_site, monkeypatch, options, header, value):
    own, other = make_site(), make_site()
    connect(monkeypatch, own.url + "/v2", options=options)
    own.replies = {
        "/v2/a": (302, {"Location": "/v2/b"}, b""),
        "/v2/b": (307, {"Location": other.url + "/c"}, b""),
    }
    assert call("http", "text", {"connection": "api", "url": "/a"}) == "ok"
    assert [request.headers[header] for request in own.seen] == [value, value]
    assert "not on the host" in failure("http", {"connection": "api"}, url=other.url)
    (request,) = other.seen
    assert KEY not in str(request)


def test_a_key_that_is_echoed_is_kept_nowhere(site, monkeypatch, home):
    connect(monkeypatch, site.url)
    site.replies = {"/a": (200, {}, KEY.encode()), "/b": (401, {}, f"bad key {KEY}".encode())}
    echoed = call("http", ["text", "bytes"], {"connection": "api", "url": "a"})
    assert echoed == {"text": "[key]", "bytes": b"[key]"}
    assert "bad key [key]" in failure("http", {"connection": "api", "url": "b"})
    assert not [
        file for file in home.rglob("*") if file.is_file() and KEY.encode() in file.read_bytes()
    ]


def test_passwords_in_netrc_are_not_sent(site, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login ann password hunter2")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    call("http", "text", {"url": site.url})
    assert "authorization" not in site.seen[0].headers


def test_a_connection_has_a_limit_and_passes_over_a_dead_host(site, monkeypatch, dead_url):
    connect(monkeypatch, dead_url, site.url, limit=2)
    pair, room, crowded = threading.Barrier(2, timeout=30), threading.Semaphore(2), []

    def reply():
        crowded.append(not room.acquire(blocking=False))
        pair.wait()
        room.release()
        return 200, {}, b"ok"

    site.replies = {f"/{number}": reply for number in range(12)}
    node = {"type": "http", "each": ["url"], "with": {"connection": "api", "url": [*site.replies]}}
    assert run({"nodes": {"get": node}, "outputs": {"all": "get.text"}})["all"] == ["ok"] * 12
    assert crowded == [False] * 12


@pytest.mark.parametrize(("method", "requests"), [("GET", 2), ("POST", 1)])
def test_resume_repeats_only_what_is_safe_without_asking(site, method, requests):
    arrived, killed = threading.Event(), threading.Event()
    site.replies["/"] = lambda: arrived.set() or (killed.wait(60) and (200, {}, b"ok"))
    node = {"type": "http", "with": {"url": site.url, "method": method}}
    graph = write({"nodes": {"send": node}, "outputs": {"text": "send.text"}})
    with subprocess.Popen([*WIRELOOM, "run", graph]) as process:
        assert arrived.wait(60)
        process.kill()
    killed.set()
    resumed = cli("resume")
    assert len(site.seen) == requests
    assert (resumed if method == "GET" else cli("resume", "--yes")).stdout.strip() == "ok"
