"""Which database a node means: a connection, a URL, a file, a folder or a wired table."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from wireloom.errors import NodeError, suggest
from wireloom.graph import Ref
from wireloom.pack import Context
from wireloom.settings import Connection, keep_secret, read_key
from wireloom.values import Composed, File, Part, Table, confine
from wireloom_nodes.data.wired import unwrap

ROLE = "database"
TABLE_FILES = (".csv", ".tsv", ".tab", ".xlsx", ".json", ".jsonl", ".parquet")

_URL = re.compile(r"([a-z][a-z0-9]+)(?:\+\w+)?://(.*)", re.I | re.S)
_PASSWORD = re.compile(r"^([^:/]*):(?!\d+/)(.*)(?=@)", re.S)
_PASSWORD_OPTION = re.compile(r"(?<=[?&])password=([^&]*)&?", re.I)
_MASKED = "[key]"


class Database(NamedTuple):
    """`engine` is postgres, sqlite, duckdb, files or table. `place` never holds a password.

    `readable` are the files that its views may read.
    """

    engine: str
    place: str
    password: str | None = None
    table: Table | None = None
    readable: tuple[str, ...] = ()

    @property
    def dialect(self) -> str:
        return self.engine if self.engine in ("postgres", "sqlite") else "duckdb"

    @property
    def identity(self) -> object:
        """What a step records of it."""
        return self.place if self.table is None else self.table

    def __repr__(self) -> str:
        return f"<Database {self.place}>"


def split_password(rest: str) -> tuple[str, str | None]:
    """What follows a URL's scheme, without its password, and that password."""
    password = None
    if option := _PASSWORD_OPTION.search(rest):
        rest, password = rest.replace(option[0], "").rstrip("?&"), option[1]
    if found := _PASSWORD.match(rest):
        rest, password = found[1] + rest[found.end() :], found[2]
    # A resumed run has only the journal's masked copy, which leaves the password to libpq.
    return rest, unquote(password) if password and password != _MASKED else None


def shown(address: str) -> str:
    """An address as it may appear in a message."""
    if url := _URL.match(address):
        return f"{url[1]}://{split_password(url[2])[0]}"
    return re.sub(r"(?is)(password\s*=|:(?=[^\\/].*@)).*", r"\1…", address)


def _file(path: Path, create: bool) -> Database:
    suffix = path.suffix.lower()
    if path.is_dir():
        return Database("files", str(path))
    try:
        start = b""
        if not create or path.exists():
            with path.open("rb") as file:
                start = file.read(16)
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise NodeError(f"cannot open the database {shown(str(path))}: {reason}.") from None
    if start[8:12] == b"DUCK" or (not start and suffix in (".duckdb", ".ddb")):
        return Database("duckdb", str(path))
    if start.startswith(b"SQLite format 3") or (not start and suffix not in TABLE_FILES):
        return Database("sqlite", str(path))
    if suffix not in TABLE_FILES:
        raise NodeError(
            f"{path} is not a SQLite or DuckDB database, nor one of {', '.join(TABLE_FILES)}."
        )
    return Database("files", str(path))


def _server(scheme: str, rest: str) -> Database:
    if scheme not in ("postgres", "postgresql"):
        raise NodeError(
            f"{scheme}:// is not supported. Give a postgresql:// URL, or a SQLite, DuckDB, CSV "
            "or Parquet file."
        )
    rest, password = split_password(rest)
    keep_secret(password or "")
    return Database("postgres", f"postgresql://{rest}", password)


def _path_or_server(address: str) -> str | Database:
    url = _URL.match(address)
    if url and url[1].lower() in ("sqlite", "duckdb"):
        # As SQLAlchemy writes them: three slashes before a relative path, four before an absolute.
        return url[2].partition("?")[0].removeprefix("/")
    return _server(url[1].lower(), url[2]) if url else address


def of_connection(connection: Connection, create: bool = False) -> Database:
    if len(connection.hosts) != 1:
        raise NodeError(f"the connection '{connection.name}' needs one address: a URL or a file.")
    found = _path_or_server(connection.hosts[0])
    if isinstance(found, str):
        return _file(Path(found).expanduser().absolute(), create)
    place, user = found.place, str(dict(connection.options).get("user", ""))
    if user:
        place = place.replace("://", f"://{quote(user, safe='')}@", 1)
    return found._replace(place=place, password=read_key(connection) or found.password)


def _given_by_user(run: Context) -> bool:
    """An input of the outermost graph comes from whoever started the run, not from a model."""
    wire = run.node.wires.get("database")
    return isinstance(wire, Ref) and wire.node == "inputs" and "/" not in run.at


def locate(run: Context, database: Composed, create: bool = False) -> Database:
    value, address = unwrap(database), database.strip()
    if isinstance(value, Table):
        return Database("table", "the wired table", table=value)
    if isinstance(value, File):
        return _file(value.path, create)
    names = [connection.name for connection in run.connections(ROLE)]
    if address in names:
        return of_connection(run.connection(address, ROLE), create)
    if not address:
        raise NodeError("`database` is empty. Give a connection's name, a URL or a file.")
    first = next(part for part in database.parts if part.text)
    if first.typed and "://" in first.text:
        address = "".join(
            part.text if part.typed else quote(part.text, safe="") for part in database.parts
        ).strip()
    found = _path_or_server(address)
    if isinstance(found, Database):
        return found
    if shown(found) != found:
        raise NodeError("write a server's address as a URL: postgresql://user@host/database.")
    if _given_by_user(run):
        path = Path(found).expanduser()
        beside = run.folder / path
        path = beside if beside.exists() and not path.exists() else path.absolute()
    else:
        typed = all(part.typed for part in database.parts)
        whole = database if found == database else Composed([Part(found, typed)])
        path = confine(whole, run.folder)
    if re.fullmatch(r"[\w-]+", found) and not path.exists():
        hint = suggest(found, names, "The connections are")
        raise NodeError(f"there is no database connection or file called '{found}'.{hint}")
    return _file(path, create)
