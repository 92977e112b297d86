"""Chat models: what a service must do, and the kinds of connection that there are."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from wireloom.errors import NodeError
from wireloom.pack import Context, Service, ServiceKind
from wireloom.settings import Connection, Limits
from wireloom.slots import Slots
from wireloom_nodes.clients.address import from_environment
from wireloom_nodes.clients.chat.reply import Reply

ROLE = "chat"
OLLAMA_ADDRESS = "127.0.0.1:11434"
FULL_CONTEXT = "The model's context is full."

Message = dict[str, Any]


class TooLong(NodeError):
    """Its detail survives the way out through calls and agents, so that a chat can make room."""

    def __init__(self, message: str) -> None:
        super().__init__(message, FULL_CONTEXT)


class NoTools(NodeError):
    """The server refused a request because it had tools."""


class NoSchema(NodeError):
    """The server cannot hold a reply to this schema."""


class Question(NamedTuple):
    """Each message has a `role` and a `content`, and perhaps `images` or `tool_calls` (each with
    `id`, `name` and `arguments`). A tool's has `name` and `tool_call_id`. Each of `tools` has
    `name`, `description` and `parameters`. `guidance` is still to be added to the system message.
    None leaves a setting to the model."""

    messages: list[Message]
    temperature: float | None
    seed: int | None
    max_tokens: int | None
    options: Mapping[str, Any]
    schema: dict[str, Any] | None = None
    tools: Sequence[Mapping[str, Any]] = ()
    guidance: str = ""

    @property
    def has_images(self) -> bool:
        return any("images" in message for message in self.messages)


class Model(NamedTuple):
    """A model that is ready to be asked. `places` are the hosts, or the folder, that hold it.
    `system` is its own system message, which any other replaces."""

    name: str
    identity: str | None
    places: tuple[str, ...]
    takes_tools: bool = False
    system: str = ""


class ChatService(Service, Protocol):
    slots: Slots

    async def default_model(self, run: Context, vision: bool) -> str:
        """The model for a node that names none, on a connection that names none."""

    async def find(self, run: Context, name: str, vision: bool) -> Model:
        """That very model, or an error that says how to get it."""

    def request(self, model: Model, question: Question) -> dict[str, Any]:
        """What will be sent, with images still as values."""

    async def chat(self, run: Context, model: Model, request: dict[str, Any], reply: Reply) -> None:
        """Stream the answer into `reply`. Cancelling this stops the model."""


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def alternating(messages: list[Message]) -> list[Message]:
    """With plain messages in a row from one role joined: some chat templates refuse those."""
    joined: list[Message] = []
    for message in messages:
        plain = joined and joined[-1].keys() == message.keys() == {"role", "content"}
        if plain and joined[-1]["role"] == message["role"]:
            message = message | {"content": f"{joined.pop()['content']}\n\n{message['content']}"}
        joined.append(message)
    return joined


def _ollama(connection: Connection, limits: Limits) -> ChatService:
    from wireloom_nodes.clients.chat.ollama import Ollama

    return Ollama(connection, limits)


def _openai(connection: Connection, limits: Limits) -> ChatService:
    from wireloom_nodes.clients.chat.openai import OpenAI

    return OpenAI(connection, limits)


def _embedded(connection: Connection, limits: Limits) -> ChatService:
    from wireloom_nodes.clients.chat.embedded import Embedded

    return Embedded(connection, limits)


KINDS = (
    ServiceKind("ollama", ROLE, "An Ollama server.", _ollama),
    ServiceKind("openai", ROLE, "llama.cpp, vLLM, LM Studio or a hosted API.", _openai),
    ServiceKind("embedded", ROLE, "A model that wireloom runs itself, with no server.", _embedded),
)


def usual_ollama() -> Connection:
    """Where Ollama would be if the user has said nothing about it."""
    return Connection("ollama", "ollama", (OLLAMA_ADDRESS,))


def connections() -> list[Connection]:
    ollama = usual_ollama()
    if address := from_environment("OLLAMA_HOST"):
        # That key is for Ollama's own hosted service, and for no other host.
        hosted = re.fullmatch(r"https://ollama\.com(:443)?/?", address)
        ollama = ollama._replace(hosts=(address,), key_env="OLLAMA_API_KEY" if hosted else "")
    return [ollama, Connection("embedded", "embedded", model=os.environ.get("WIRELOOM_MODEL", ""))]
