"""A database as a connection in the user's settings."""

import asyncio

from wireloom.errors import counted
from wireloom.files import bundled
from wireloom.pack import ServiceKind
from wireloom.settings import Connection, Limits
from wireloom_nodes.sql.address import ROLE, of_connection


class DatabaseService:
    def __init__(self, connection: Connection, limits: Limits) -> None:
        self._connection, self._limits = connection, limits

    async def models(self) -> list[str]:
        return []

    async def check(self) -> str:
        from wireloom_nodes.sql.engines import open_session
        from wireloom_nodes.sql.engines.files import table_files
        from wireloom_nodes.sql.schema import read_schema

        def count() -> str:
            database = of_connection(self._connection)
            if database.engine == "files":
                tables = len(table_files(database))
            else:
                tables = len(open_session(database, self._limits).perform(read_schema))
            return f"{counted(tables, 'table')} in {database.place}"

        return await asyncio.to_thread(count)

    async def close(self) -> None:
        pass


KIND = ServiceKind(
    "database", ROLE, "A PostgreSQL URL, or a SQLite, DuckDB, CSV or Parquet file.", DatabaseService
)


def connections() -> list[Connection]:
    return [Connection("sample", KIND.name, (str(bundled("graphs") / "shop.sqlite"),))]
