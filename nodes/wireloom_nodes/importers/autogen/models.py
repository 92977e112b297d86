"""Model clients, as a connection and the ports of a node that uses it."""

from typing import NamedTuple
from urllib.parse import urlsplit

from wireloom.graph import Ref
from wireloom_nodes.clients.address import is_loopback
from wireloom_nodes.clients.chat import OLLAMA_ADDRESS
from wireloom_nodes.importers.autogen.components import Component
from wireloom_nodes.importers.draft import Draft, Given, Hosts, server_of
from wireloom_nodes.importers.keys import VARIABLE


class _Hosted(NamedTuple):
    address: str
    variable: str


_OPENAI = _Hosted("https://api.openai.com/v1", "OPENAI_API_KEY")
_ANTHROPIC = _Hosted("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY")
_GEMINI = _Hosted("https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY")
_PORTS = ("temperature", "seed", "max_tokens")
_OPTIONS = ("top_p", "top_k", "frequency_penalty", "presence_penalty", "stop", "reasoning_effort")
_LOST = ("response_format", "default_headers", "headers", "logit_bias", "organization")


def _connection(client: Component, hosts: Hosts) -> tuple[str, str]:
    """Its name, and the model if the node is to name that. Both are empty if there is none.

    A hosted model is named by its connection alone, so that one change moves a team to another.
    """
    model, key = client.text("model").strip(), VARIABLE.search(client.text("api_key"))
    kind, address, variable = "openai", client.text("base_url"), ""
    match client.kind:
        case "OllamaChatCompletionClient":
            kind, address = "ollama", client.text("host") or OLLAMA_ADDRESS
            address = address if "://" in address else f"http://{address}"
        case "AzureOpenAIChatCompletionClient":
            address = f"{client.text('azure_endpoint').rstrip('/')}/openai/v1"
            model, variable = client.text("azure_deployment") or model, "IMPORTED_AZURE_KEY"
        case "AnthropicChatCompletionClient" if not address:
            address, variable = _ANTHROPIC
        case "OpenAIChatCompletionClient" if not address:
            family = model.partition("-")[0]
            address, variable = {"claude": _ANTHROPIC, "gemini": _GEMINI}.get(family, _OPENAI)
        case other if other != "OpenAIChatCompletionClient":
            return "", ""
    if not (address := server_of(address)):
        return "", ""
    if variable:
        return hosts.connection(model, kind, address, model, key[1] if key else variable), ""
    # A local server takes any key, so files hold a dummy one for it.
    variable = key[1] if key and not is_loopback(address) else ""
    return hosts.connection(
        f"{kind}-{urlsplit(address).hostname}", kind, address, "", variable
    ), model


def model_ports(draft: Draft, client: Component, hosts: Hosts) -> dict[str, Ref | Given]:
    if not client.provider:
        return {}
    name, model = _connection(client, hosts)
    if not name:
        reason = (
            f"{client.kind} gives no server that wireloom can reach. "
            "Remove this node to use your default model, or name a connection."
        )
        return {"connection": Ref(draft.unconverted("model", reason, ""), "connection")}
    ports: dict[str, Ref | Given] = {"connection": Given(name)}
    ports |= {"model": Given(model)} if model else {}
    ports |= {port: Given(number) for port in _PORTS if (number := client.number(port)) is not None}
    own = client.config.get("options")
    options = {key: client.config.get(key) for key in _OPTIONS} | (own if type(own) is dict else {})
    if options := {key: value for key, value in options.items() if value is not None}:
        ports["options"] = Given(options)
    if lost := [key for key in _LOST if client.config.get(key)]:
        draft.note(f"the model client's {', '.join(lost)} was left out.")
    return ports
