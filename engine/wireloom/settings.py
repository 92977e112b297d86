"""The user's home folder, and the connections and limits in its settings.toml."""

import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

from wireloom.errors import WireloomError, suggest
from wireloom.files import write_atomic

SETTINGS_FORMAT = 1
MIB = 2**20
_KEYRING_SERVICE = "wireloom"


@dataclass(frozen=True, slots=True)
class Limits:
    """Settings can raise these; a graph cannot."""

    graph_bytes: int = 64 * MIB
    graph_nodes: int = 20_000
    data_depth: int = 200
    nesting: int = 32
    items: int = 1_000_000
    items_in_flight: int = 256
    rounds: int = 10_000
    tool_rounds: int = 100
    chat_turns: int = 1_000
    model_calls_per_item: int = 2_000
    model_calls_per_run: int = 1_000_000
    reply_bytes: int = 32 * MIB
    body_bytes: int = 512 * MIB
    table_rows: int = 1_000_000
    image_pixels: int = 200_000_000
    connect_seconds: float = 10
    first_token_seconds: float = 900
    stall_seconds: float = 300
    sql_seconds: float = 600
    sandbox_seconds: float = 60
    sandbox_bytes: int = 1024 * MIB
    store_bytes: int = 20 * 1024 * MIB
    proc_workers: int = max(8, os.cpu_count() or 1)

    def exceeded(self, name: str, what: str) -> str:
        """The message for something that is past the limit `name`."""
        return (
            f"{what}; the limit is {getattr(self, name):,}. "
            f"To raise it, set {name} under [limits] in {settings_file()}."
        )

    def check(self, name: str, amount: float, what: str) -> None:
        """Refuse an amount past the limit. `what` has `{}` where the amount goes."""
        if amount > getattr(self, name):
            raise WireloomError(self.exceeded(name, what.replace("{}", f"{amount:,}")))


class Connection(NamedTuple):
    """A named server. Its key is in the variable `key_env`, or in the keyring if `keyring` is set.

    `limit` is how many requests it gets at once, over all `hosts`; 0 leaves that to its kind.
    Prices are per million tokens. `options` belong to its kind. Connections that name the same
    `device` take turns on it.
    """

    name: str
    kind: str
    hosts: tuple[str, ...] = ()
    model: str = ""
    limit: int = 0
    key_env: str = ""
    keyring: bool = False
    input_price: float = 0.0
    output_price: float = 0.0
    options: tuple[tuple[str, Any], ...] = ()
    device: str = ""

    def cost(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input_price + output_tokens * self.output_price) / 1e6


def home() -> Path:
    if chosen := os.environ.get("WIRELOOM_HOME"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_data_path("wireloom", appauthor=False)


def make_home() -> Path:
    """The home folder, made for its owner alone if it is new: the journal holds their prompts."""
    folder = home()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def settings_file() -> Path:
    return home() / "settings.toml"


@dataclass(frozen=True, slots=True)
class Settings:
    """`defaults` names the connection that serves each role, such as `chat` and `image`."""

    limits: Limits = Limits()
    connections: Mapping[str, Connection] = field(default_factory=dict)
    defaults: Mapping[str, str] = field(default_factory=dict)


def _check_table(table: Any, where: str, examples: Mapping[str, Any]) -> None:
    if not isinstance(table, dict):
        raise ValueError(f"{where} must be a table.")
    for key, value in table.items():
        if key not in examples:
            raise ValueError(f"{where} has no setting '{key}'.{suggest(key, examples, 'It has')}")
        wanted = type(examples[key])
        if type(value) is not wanted and (wanted, type(value)) != (float, int):
            raise ValueError(f"{key} in {where} must be of type {wanted.__name__}.")
        if wanted in (int, float) and value < 0:
            raise ValueError(f"{key} in {where} cannot be negative.")


def _connection(name: str, table: Any) -> Connection:
    examples = {**Connection._field_defaults, "kind": "", "hosts": [], "options": {}}
    _check_table(table, f"[connections.{name}]", examples)
    if "kind" not in table:
        raise ValueError(f"[connections.{name}] needs a kind, such as ollama or openai.")
    hosts = tuple(str(host).strip().rstrip("/") for host in table.get("hosts", ()))
    # A database's URL names its user. Elsewhere, what stands before the @ may be a token.
    if any(re.match(r"(\w+://)?[^/]*:[^/]*@|(https?://)?[^/]*@", host) for host in hosts):
        raise ValueError(f"a host of '{name}' holds a password. Give that as its key instead.")
    options = tuple(table.get("options", {}).items())
    return Connection(name, **{**table, "hosts": hosts, "options": options})


def _parse(text: str) -> Settings:
    import tomllib

    data = tomllib.loads(text)
    _check_table(data, "the file", {"version": 1, "limits": {}, "connections": {}, "defaults": {}})
    if data.get("version", SETTINGS_FORMAT) > SETTINGS_FORMAT:
        raise ValueError("a later release wrote this file. Upgrade wireloom.")
    limits = data.get("limits", {})
    kinds = {limit.name: 0.0 if limit.type is float else 0 for limit in fields(Limits)}
    _check_table(limits, "[limits]", kinds)
    if not all(limits.values()):
        raise ValueError("a limit cannot be 0.")
    tables = data.get("connections", {})
    connections = {name: _connection(name, table) for name, table in tables.items()}
    return Settings(Limits(**limits), connections, data.get("defaults", {}))


def load_settings() -> Settings:
    path = settings_file()
    try:
        return _parse(path.read_text("utf-8-sig")) if path.exists() else Settings()
    except (ValueError, OSError) as error:
        raise WireloomError(f"{path}: {error}") from None


def _edit(change: Callable[[Any], object]) -> None:
    import filelock
    import tomlkit

    path = make_home() / settings_file().name
    with filelock.FileLock(path.with_suffix(".lock")):
        load_settings()
        document = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
        document.setdefault("version", SETTINGS_FORMAT)
        change(document)
        text = tomlkit.dumps(document)
        try:
            _parse(text)
        except ValueError as error:
            raise WireloomError(str(error)) from None
        write_atomic(path, text.encode())


def save_connection(connection: Connection, key: str | None = None) -> None:
    """Add or replace a connection. A `key` goes to the keyring, never into the file."""
    if key:
        _use_keyring("set_password", connection.name, key)
        connection = connection._replace(keyring=True, key_env="")
    before = load_settings().connections.get(connection.name)
    table = {**connection._asdict(), "name": "", "options": dict(connection.options)}
    table = {name: value for name, value in table.items() if value}
    _edit(lambda file: file.setdefault("connections", {}).update({connection.name: table}))
    if before and not connection.keyring:
        _forget_key(before)


def _forget_key(connection: Connection) -> None:
    if connection.keyring and _use_keyring("get_password", connection.name):
        _use_keyring("delete_password", connection.name)


def remove_connection(name: str) -> None:
    known = load_settings().connections
    if name not in known:
        raise WireloomError(f"No connection is saved as '{name}'.{suggest(name, known, 'Saved:')}")

    def remove(file: Any) -> None:
        del file["connections"][name]
        for role in [role for role, chosen in file.get("defaults", {}).items() if chosen == name]:
            del file["defaults"][role]

    _edit(remove)
    _forget_key(known[name])


def set_default(role: str, name: str) -> None:
    """An empty name leaves the choice to wireloom again."""

    def choose(file: Any) -> None:
        defaults = file.setdefault("defaults", {})
        defaults[role] = name
        if not name:
            del defaults[role]

    _edit(choose)


def _use_keyring(action: str, *arguments: str) -> Any:
    import keyring.errors

    try:
        return getattr(keyring, action)(_KEYRING_SERVICE, *arguments)
    except keyring.errors.KeyringError:
        raise WireloomError(
            "This machine has no keyring that wireloom can use. Put the key in an environment "
            "variable, and name that as the connection's key_env."
        ) from None


_secrets: dict[str, str] = {}
_DATABASE = r"(?:postgres|mysql|mariadb)[\w+]{0,20}"
_PASSWORDS = (
    r"""(://[^\s:/"\\]{0,200}:)(?!\{\{|\[key\]@|\d+/)((?:[^\s"\\]|\\[^n]){1,500})(@)""",
    r"""://[^\s"\\]{0,500}?([?&](?:ssl)?password=)(?!\{\{|\[key\])([^\s&"'\\]+)()""",
)


def read_key(connection: Connection) -> str | None:
    """The connection's key, if it has one. From now on `mask` hides it."""
    if connection.key_env:
        key, remedy = os.environ.get(connection.key_env), f"Set {connection.key_env}."
    elif connection.keyring:
        key = _use_keyring("get_password", connection.name)
        remedy = f"Store it with `wireloom connections set {connection.name} --key`."
    else:
        return None
    if not key:
        raise WireloomError(f"the connection '{connection.name}' has no key. {remedy}")
    keep_secret(key)
    return key.strip()


def keep_secret(key: str) -> None:
    """From now on `mask` hides it."""
    # Local servers take dummy keys such as "lm-studio"; masking those would mangle ordinary text.
    if len(key.strip()) >= 10:
        _hide(key.strip(), "[key]")


def _hide(secret: str, shown: str) -> None:
    for spelling in (secret, json.dumps(secret)[1:-1]):
        _secrets[spelling] = shown


def keep_passwords(text: str, start: str = "") -> None:
    """From now on `mask` hides those of the database URLs that follow the pattern `start`."""
    if "://" in text:
        for pattern in _PASSWORDS:
            for before, password, after in re.findall(start + _DATABASE + pattern, text, re.I):
                _hide(before + password + after, f"{before}[key]{after}")


def remember_keys(settings: Settings) -> None:
    """Have `mask` hide the keys that are in the environment, where a proc can read them too."""
    for connection in settings.connections.values():
        keep_secret(os.environ.get(connection.key_env, ""))


def mask(text: str) -> str:
    """Hide keys, and the password of each value that is a database URL.

    A URL within prose is left alone, or a cached answer about databases would come back changed.
    """
    keep_passwords(text, start='(?:^|")')
    for secret, shown in tuple(_secrets.items()):
        text = text.replace(secret, shown)
    return text
