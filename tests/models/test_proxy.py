"""A model server on another machine is reached through the user's proxy."""

from support.models import answer
from support.servers import ScriptedOpenAI
from wireloom.settings import Connection, save_connection


class Proxy(ScriptedOpenAI):
    def route(self, request, handler):
        path = request.path.removeprefix("http://models.invalid")
        return super().route(request._replace(path=path), handler)


def test_the_proxy_gets_the_whole_address_and_the_key(monkeypatch):
    with Proxy() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "elsewhere.invalid")
        monkeypatch.setenv("MODEL_KEY", "secret")
        hosts = ("http://models.invalid/v1",)
        save_connection(Connection("far", "openai", hosts, key_env="MODEL_KEY"))
        assert answer("hi", connection="far")["text"] == "echo: hi"
    last = proxy.requests[-1]
    assert last.path == "http://models.invalid/v1/chat/completions"
    assert last.headers["authorization"] == "Bearer secret"
