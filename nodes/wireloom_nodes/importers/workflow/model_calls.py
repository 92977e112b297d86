"""The steps that post a JSON body to a model server and pick the reply out, as one node."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from wireloom.graph import Ref
from wireloom_nodes.importers.draft import Given, Text, server_of
from wireloom_nodes.importers.keys import VARIABLE

Ports = dict[str, Ref | Given | Text]

_ENDPOINT = re.compile(r"(.*?)/(api/generate|api/chat|v1/chat/completions|sdapi/v1/[\w-]+)")
_IMAGE_PORTS = {
    **{name: name for name in ("prompt", "steps", "width", "height", "seed")},
    "negative_prompt": "negative",
    "cfg_scale": "guidance",
    "sampler_name": "sampler",
    "sampler_index": "sampler",
}
_CHAT_PORTS = {
    **{name: name for name in ("model", "prompt", "system", "temperature", "seed", "max_tokens")},
    "num_predict": "max_tokens",
}
_OPTIONS = ("format", "keep_alive", "think", "top_p", "stop")
_NUMBERS = ("steps", "width", "height", "seed", "guidance", "temperature", "max_tokens")


class ModelCall(NamedTuple):
    """`kind` and `address` are those of its connection. `picked` is a word of the reply's place."""

    type: str
    kind: str
    address: str
    ports: Ports
    picked: str
    notes: list[str]

    @property
    def name(self) -> str:
        return f"{self.kind}-{urlsplit(self.address).hostname}"


def _port(name: str, value: Any) -> Ref | Given | Text:
    if isinstance(value, Ref | Text):
        return value
    if name in _NUMBERS and isinstance(value, str) and re.fullmatch(r"-?\d{1,18}", value):
        return Given(int(value))
    return Given(value)


def _ports(body: Mapping[str, Any], names: Mapping[str, str]) -> Ports:
    ports = {names[key]: _port(names[key], one) for key, one in body.items() if key in names}
    # The servers take -1 for "unset".
    return {name: one for name, one in ports.items() if one != Given(-1)}


def _holds_ref(data: Any) -> bool:
    inner = data.values() if type(data) is dict else data if type(data) is list else ()
    return isinstance(data, Ref) or any(map(_holds_ref, inner))


def _chat(kind: str, address: str, body: dict[str, Any], picked: str) -> ModelCall | None:
    options, messages = body.pop("options", {}), body.pop("messages", None)
    body.pop("stream", None)
    if type(options) is not dict or body.keys() - _CHAT_PORTS.keys() - set(_OPTIONS):
        return None
    body, notes = options | body, []
    ports = _ports(body, _CHAT_PORTS)
    match messages:
        case None if "prompt" in ports:
            pass
        case [{"role": "user", "content": prompt}]:
            ports["prompt"] = _port("prompt", prompt)
        case [{"role": "system", "content": system}, {"role": "user", "content": prompt}]:
            ports |= {"system": _port("system", system), "prompt": _port("prompt", prompt)}
        case _:
            return None
    rest = {key: one for key, one in body.items() if key not in _CHAT_PORTS}
    if rest.pop("num_ctx", None):
        notes.append("num_ctx was left out, because wireloom sizes the context to fit the prompt.")
    if _holds_ref(rest):
        return None
    return ModelCall(
        "llm", kind, address, ports | ({"options": Given(rest)} if rest else {}), picked, notes
    )


def model_call(url: str, body: dict[str, Any]) -> ModelCall | None:
    """None unless the node can do all that the request asks for."""
    match = _ENDPOINT.fullmatch(server_of(url))
    if not match or not server_of(match[1]) or VARIABLE.search(url):
        return None
    address, endpoint = match.groups()
    if endpoint == "v1/chat/completions":
        return _chat("openai", f"{address}/v1", body, "content")
    if endpoint.startswith("api/"):
        return _chat("ollama", address, body, "content" if endpoint == "api/chat" else "response")
    if "prompt" not in body or body.keys() - _IMAGE_PORTS.keys():
        return None
    note = f"it posted to /{endpoint}, which no image server has. It now uses txt2img."
    notes = [] if endpoint.endswith("/txt2img") else [note]
    return ModelCall("image", "a1111", address, _ports(body, _IMAGE_PORTS), "images", notes)
