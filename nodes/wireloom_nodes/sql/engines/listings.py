"""How each kind of database lists its columns and keys."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from wireloom_nodes.sql.engines.session import QueryError, Session


class Listing(NamedTuple):
    """`columns` gives schema, table, its comment, column, type and comment. `keys` selects schema,
    table, columns, and the same three for a foreign key's target. A default schema is empty."""

    columns: Callable[[Session], Any]
    keys: str


def _sqlite_columns(session: Session) -> Iterator[list[Any]]:
    tables = """SELECT name FROM pragma_table_list
        WHERE schema = 'main' AND type != 'shadow' AND name NOT GLOB 'sqlite_*' ORDER BY name"""
    columns = "SELECT '', ?1, '', name, type, '' FROM pragma_table_xinfo(?1) WHERE hidden != 1"
    for table in session.query(tables).rows:
        with suppress(QueryError):  # a broken view, or a table of an extension that isn't loaded
            yield from session.query(columns, table).rows


_SQLITE_KEYS = """
    WITH t AS (SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0)
    SELECT '', owner, json_group_array(name), '', NULL, NULL FROM (
        SELECT t.name AS owner, c.name FROM t, pragma_table_info(t.name) c WHERE pk ORDER BY 1, pk
    ) GROUP BY owner
    UNION ALL
    SELECT '', t.name, json_group_array(k."from"), '', k."table", json_group_array(k."to")
    FROM t, pragma_foreign_key_list(t.name) k GROUP BY t.name, k.id"""

_POSTGRES_TABLES = """
    WITH t AS (
        SELECT c.oid, c.relname, CASE WHEN pg_table_is_visible(c.oid) THEN '' ELSE nspname END AS ns
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT relispartition
            AND nspname !~ '^(pg_|information_schema$)' AND has_schema_privilege(n.oid, 'USAGE')
    )"""
_POSTGRES_COLUMNS = f"""{_POSTGRES_TABLES}
    SELECT ns, relname, obj_description(t.oid, 'pg_class'), attname,
        format_type(atttypid, atttypmod), col_description(t.oid, attnum)
    FROM t JOIN pg_attribute ON attrelid = t.oid
    WHERE attnum > 0 AND NOT attisdropped AND has_column_privilege(t.oid, attnum, 'SELECT')
    ORDER BY 1, 2, attnum"""
_POSTGRES_NAMES = """ARRAY(
    SELECT attname::text FROM unnest(con{0}key) WITH ORDINALITY AS k (number, place)
    JOIN pg_attribute ON attrelid = con{0}relid AND attnum = number ORDER BY place)"""
_POSTGRES_KEYS = f"""{_POSTGRES_TABLES}
    SELECT t.ns, t.relname, {_POSTGRES_NAMES.format("")},
        o.ns, o.relname, {_POSTGRES_NAMES.format("f")}
    FROM pg_constraint JOIN t ON t.oid = conrelid LEFT JOIN t o ON o.oid = confrelid
    WHERE contype = 'p' OR (contype = 'f' AND o.oid IS NOT NULL) ORDER BY conname"""

_DUCKDB_SCHEMA = "if(schema_name = 'main', '', schema_name)"
_DUCKDB_COLUMNS = f"""
    SELECT {_DUCKDB_SCHEMA}, table_name, t.comment, column_name, data_type, c.comment
    FROM duckdb_columns() c
        LEFT JOIN duckdb_tables() t USING (database_name, schema_name, table_name)
    WHERE database_name = current_database() AND NOT c.internal ORDER BY 1, 2, column_index"""
_DUCKDB_KEYS = f"""
    SELECT {_DUCKDB_SCHEMA}, table_name, constraint_column_names,
        {_DUCKDB_SCHEMA}, referenced_table, referenced_column_names
    FROM duckdb_constraints()
    WHERE database_name = current_database()
        AND constraint_type IN ('PRIMARY KEY', 'FOREIGN KEY')"""

LISTINGS = {
    "sqlite": Listing(_sqlite_columns, _SQLITE_KEYS),
    "postgres": Listing(lambda session: session.query(_POSTGRES_COLUMNS).rows, _POSTGRES_KEYS),
    "duckdb": Listing(lambda session: session.query(_DUCKDB_COLUMNS).rows, _DUCKDB_KEYS),
}
