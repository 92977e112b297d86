"""DuckDB: a read-only file, with other files, the network and extensions locked out."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import duckdb
import psutil

from wireloom.errors import NodeError
from wireloom_nodes.sql.engines.session import READ_ONLY, QueryError, Session
from wireloom_nodes.sql.names import literal, quoted


def connect() -> duckdb.DuckDBPyConnection:
    """A database of its own each time: those opened by path share their settings and locks."""
    settings: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "memory_limit": f"{psutil.virtual_memory().total // 4}B",
        "temp_directory": "",
    }
    link = duckdb.connect(config=settings)
    link.execute("SET python_enable_replacements = false; SET enable_progress_bar = false")
    return link


class DuckDB(Session):
    errors = (duckdb.Error,)
    _link: duckdb.DuckDBPyConnection | None = None

    def connect(self) -> None:
        link = self._link = connect()
        mode = "" if self.write else ", READ_ONLY"
        try:
            # Under the file's own name, to which its views may refer.
            link.execute(f"ATTACH {literal(self.database.place)} (TYPE duckdb{mode})")
            attached = "SELECT database_name FROM duckdb_databases() WHERE path IS NOT NULL"
            link.execute(f"USE {quoted(link.execute(attached).fetchall()[0][0])}")
        except duckdb.Error as error:
            raise NodeError(f"cannot open {self.database.place}: {error}") from None
        link.execute("SET allowed_paths = $1", [list(self.database.readable)])
        link.execute("SET enable_external_access = false; SET lock_configuration = true; BEGIN")

    @contextmanager
    def cursor(self, text: str, parameters: Sequence[Any]) -> Iterator[Any]:
        assert self._link
        kinds = [statement.type for statement in self._link.extract_statements(text)]
        if not self.write and kinds != [duckdb.StatementType.SELECT]:
            raise QueryError(f"DuckDB sees something other than one SELECT here. {READ_ONLY}")
        try:
            yield self._link.execute(text, list(parameters))
        except duckdb.Error:
            if not self.write:
                self._link.execute("ROLLBACK; BEGIN")
            raise

    def explain(self, error: Exception) -> NodeError:
        reason = " ".join(str(error).partition("\nLINE ")[0].split())
        if isinstance(error, duckdb.PermissionException):
            reason += ". Give the file, or its folder, as `database`."
        return QueryError(f"DuckDB refused the query: {reason}")

    def interrupt(self) -> None:
        if self._link:
            with suppress(duckdb.Error):
                self._link.interrupt()


SESSION = DuckDB
