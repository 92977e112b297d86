"""PostgreSQL: a read-only transaction, and a named cursor, which takes just one SELECT."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg

from wireloom.errors import NodeError
from wireloom_nodes.sql.engines.session import READ_ONLY, QueryError, Session

# A superuser's SELECT can read and write the server's files. These could undo the change of role.
_REGAINS_ROLE = re.compile(r'set_config|_to_xml|dblink|ts_stat\b|ts_rewrite|u&"', re.I)
_NOT_A_SELECT = re.compile(
    r"\b(insert|update|delete|drop|create|alter|truncate|grant|copy|commit|explain|show)\b", re.I
)
_FIRST_WITH_READING_ROLE = 140000


class Postgres(Session):
    errors = (psycopg.Error,)
    _link: psycopg.Connection[Any] | None = None
    _demoted = False

    def connect(self) -> None:
        link = self._link = psycopg.connect(
            self.database.place,
            password=self.database.password,
            connect_timeout=math.ceil(self.limits.connect_seconds),
            fallback_application_name="wireloom",
            client_encoding="utf8",
        )
        link.read_only = not self.write
        # For a client that is killed; one that lives cancels the query itself, a little sooner.
        link.execute(f"SET statement_timeout = {min(self.limits.sql_seconds + 1, 2e6) * 1e3:.0f}")
        is_superuser = link.info.parameter_status("is_superuser") == "on"
        if is_superuser and not self.write and link.info.server_version >= _FIRST_WITH_READING_ROLE:
            # With row_security off, a policy that would hide rows from this role is an error.
            link.execute("SET ROLE pg_read_all_data; SET row_security = off")
            self._demoted = True

    @contextmanager
    def cursor(self, text: str, parameters: Sequence[Any]) -> Iterator[Any]:
        assert self._link
        self._text = text
        if self.write:
            yield psycopg.RawCursor(self._link).execute(text, parameters or None)
            return
        if self._demoted and (found := _REGAINS_ROLE.search(text)):
            raise QueryError(f"a superuser's read-only query cannot use {found[0]}. {READ_ONLY}")
        # Rolling back keeps the session usable after an error, and undoes any setting.
        with (
            self._link.transaction(force_rollback=True),
            psycopg.RawServerCursor(self._link, "wireloom") as cursor,
        ):
            yield cursor.execute(text, parameters or None)

    def explain(self, error: Exception) -> NodeError:
        state = getattr(error, "sqlstate", None)
        if not self._link or self._link.broken:
            reason = " ".join(str(error).split("Multiple connection attempts")[0].split())
            doing = "lost the connection to" if self._link else "cannot connect to"
            remedy = "Check the address, and that the server runs."
            if "password" in reason:
                remedy = "Give the password in the URL, as a connection's key, or in PGPASSWORD."
            return NodeError(f"{doing} {self.database.place}: {reason.rstrip('.')}. {remedy}")
        words = [str(error)]
        if state and isinstance(error, psycopg.Error):
            said = error.diag
            words = list(
                filter(None, (said.message_primary, said.message_detail, said.message_hint))
            )
        message = " ".join(f"{sentence.rstrip('.')}." for sentence in words)
        writes = state in ("42601", "0A000") and _NOT_A_SELECT.search(self._text)
        if not self.write and (writes or state == "25006"):
            message += f" {READ_ONLY}"
        return QueryError(f"PostgreSQL refused the query: {message}")

    def interrupt(self) -> None:
        if self._link:
            with suppress(psycopg.Error):
                self._link.cancel_safe(timeout=1)


SESSION = Postgres
