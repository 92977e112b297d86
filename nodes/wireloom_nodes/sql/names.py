"""Names and texts as they are written in SQL, and the words within names."""

import functools
import re


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def literal(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))


@functools.cache
def _reserved() -> set[str]:
    from sqlglot import Dialect

    # DuckDB reserves nearly what PostgreSQL does; the rest are SQLite's.
    more = "add alter between commit delete drop escape exists index insert set transaction update"
    return {*Dialect.get_or_raise("duckdb").generator_class.RESERVED_KEYWORDS, *more.split()} | {
        "values"
    }


def needs_quotes(name: str, dialect: str) -> bool:
    plain = name if dialect == "postgres" else name.lower()
    return not re.fullmatch(r"[a-z_][a-z0-9_]*", plain) or plain in _reserved()


def spelled(name: str, dialect: str) -> str:
    return quoted(name) if needs_quotes(name, dialect) else name


def words(text: str) -> list[str]:
    """`OrderDate`, `order_date` and `order date` have the same ones."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).casefold())


@functools.lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """The same for the usual forms of an English word: `price`, `prices` and `priced`."""
    word = re.sub(r"(?<=..)ies$", "y", word)
    word = re.sub(r"(?<=..[^su])s$|(?<=...)(ed|ing)$", "", word)
    return re.sub(r"(?<=..)e$", "", word)


def stems(text: str) -> list[str]:
    return list(map(stem, words(text)))
