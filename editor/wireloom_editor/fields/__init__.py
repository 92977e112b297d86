"""An editor for a value that a person types, chosen by its port."""

from pathlib import Path

from wireloom import values
from wireloom.signature import Port
from wireloom_editor import features
from wireloom_editor.fields.base import Field
from wireloom_editor.fields.choices import BoolField, ChoiceField, SuggestField
from wireloom_editor.fields.data import AnyField, DataField, LinesField
from wireloom_editor.fields.lines import NumberField, PathField, ProseField, TextField

__all__ = ["Field", "SuggestField", "make_field"]

_PATHS = (values.FILE, values.IMAGE)
_ON_ONE_LINE = (values.TEXT, values.INT, values.FLOAT, *_PATHS)


def _class_for(port: Port) -> type[Field]:
    kind = port.type
    if kind.item:
        return LinesField if kind.item in _ON_ONE_LINE else DataField
    if port.choices:
        return ChoiceField
    if kind == values.BOOL:
        return BoolField
    if kind in (values.INT, values.FLOAT):
        return NumberField
    if kind in _PATHS:
        return PathField
    if kind in (values.TEXT, values.BYTES):
        if port.hint.suggest:
            return SuggestField
        return ProseField if port.hint.multiline or port.placeholder else TextField
    return AnyField if kind == values.ANY else DataField


def make_field(port: Port, folder: Path) -> Field:
    """Values are literals as a file would hold them, so paths start from `folder`."""
    special = (choose(port) for choose in features.load(features.FIELDS))
    kind: type[Field] = next(filter(None, special), None) or _class_for(port)
    return kind(port, folder)
