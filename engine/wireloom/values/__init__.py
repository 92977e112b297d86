"""What travels on wires. Only the standard library is imported: procs' workers load this too."""

from wireloom.values.convert import (
    convert,
    describe,
    from_literal,
    to_json,
    to_text,
    unspell,
)
from wireloom.values.objects import (
    SKIPPED,
    Call,
    Composed,
    File,
    Gapped,
    Image,
    Part,
    Spelled,
    Table,
    fill_gaps,
    gather,
    holds_call,
)
from wireloom.values.paths import confine
from wireloom.values.types import (
    ANY,
    BOOL,
    BYTES,
    CALL,
    FILE,
    FLOAT,
    IMAGE,
    INT,
    JSON,
    MESSAGES,
    TABLE,
    TEXT,
    TYPES,
    Type,
    fits,
    is_call,
    item_type,
    list_of,
    parse_type,
)

__all__ = [
    "ANY", "BOOL", "BYTES", "CALL", "FILE", "FLOAT", "IMAGE", "INT", "JSON", "MESSAGES", "SKIPPED",
    "TABLE", "TEXT", "TYPES", "Call", "Composed", "File", "Gapped", "Image", "Part", "Spelled",
    "Table", "Type", "confine", "convert", "describe", "fill_gaps", "fits", "from_literal",
    "gather", "holds_call", "is_call", "item_type", "list_of", "parse_type", "to_json", "to_text",
    "unspell",
]  # fmt: skip
