"""The settings that any node may have, read from its keys."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from wireloom.errors import Fault, WireloomError, suggest
from wireloom.graph.refs import Ref
from wireloom.values import describe, unspell


class Condition(NamedTuple):
    """Holds if the value at `ref` is true, or, when it `compares`, equals `expected`."""

    ref: Ref
    compares: bool = False
    expected: Any = None


class Repeat(NamedTuple):
    """`until` is an output, perhaps with a path. Without it there are exactly `max` rounds."""

    max: int
    until: str = ""
    or_last: bool = False


class Control(NamedTuple):
    after: tuple[str, ...] = ()
    each: tuple[str, ...] = ()
    grid: tuple[str, ...] = ()
    when: tuple[Condition, ...] = ()
    unless: tuple[Condition, ...] = ()
    on_error: str = "fail"
    repeat: Repeat | None = None
    carry: Mapping[str, str] = {}
    retry: int = 0
    timeout: float | None = None
    cache: bool | None = None
    bypass: bool = False
    approve: bool = False
    expose: tuple[str, ...] = ()

    @property
    def spread(self) -> tuple[str, ...]:
        """The ports that take a list and run the node once per item."""
        return self.each or self.grid

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.when + self.unless


NO_CONTROL = Control()


def _expect(valid: bool, wanted: str, value: Any) -> None:
    if not valid:
        raise WireloomError(f"takes {wanted}, not {describe(value)}.")


def _names(value: Any) -> tuple[str, ...]:
    names = value if isinstance(value, list) else [value]
    _expect(all(type(name) is int or isinstance(name, str) for name in names), "names", value)
    return tuple(dict.fromkeys(map(str, names)))


def _conditions(value: Any) -> tuple[Condition, ...]:
    if isinstance(value, dict):
        return tuple(Condition(Ref.parse(ref), True, expected) for ref, expected in value.items())
    _expect(isinstance(value, str), "a reference such as check.result, or {REF: VALUE}", value)
    return (Condition(Ref.parse(value)),)


def _on_error(value: Any) -> str:
    _expect(value in ("skip", "fail"), "skip or fail", value)
    return str(value)


def _whole(value: Any, least: int, wanted: str) -> int:
    number = unspell(value)
    _expect(type(number) is int and number >= least, wanted, value)
    return int(number)


def _truth(value: Any) -> bool:
    truth = {"yes": True, "no": False, "on": True, "off": False}.get(str(value), unspell(value))
    _expect(type(truth) is bool, "true or false", value)
    return bool(truth)


def _repeat(value: Any) -> Repeat:
    _expect(isinstance(value, dict) and "max" in value, "{max: N, until: OUTPUT}", value)
    for key in value.keys() - Repeat._fields:
        raise WireloomError(f"has no key '{key}'.{suggest(key, Repeat._fields, 'It has')}")
    rounds = _whole(value["max"], 1, "a max of 1 or more")
    return Repeat(rounds, str(value.get("until") or ""), _truth(value.get("or_last", False)))


def _carry(value: Any) -> Mapping[str, str]:
    valid = isinstance(value, dict) and all(isinstance(name, str) for name in value.values())
    _expect(valid, "{INPUT: OUTPUT}", value)
    return dict(value)


def _seconds(value: Any) -> float:
    seconds = unspell(value)
    _expect(type(seconds) in (int, float) and 0 < seconds < 1e9, "seconds above 0", value)
    return float(seconds)


_READERS: dict[str, Callable[[Any], Any]] = {
    "after": _names,
    "each": _names,
    "grid": _names,
    "when": _conditions,
    "unless": _conditions,
    "on_error": _on_error,
    "repeat": _repeat,
    "carry": _carry,
    "retry": lambda value: _whole(value, 0, "a number of further tries"),
    "timeout": _seconds,
    "cache": _truth,
    "bypass": _truth,
    "approve": _truth,
    "expose": _names,
}
CONTROL_KEYS = _READERS.keys()


def read_control(keys: Mapping[str, Any]) -> tuple[Control, list[Fault]]:
    """The settings that are well formed, and a fault, with its key as path, for each other."""
    if CONTROL_KEYS.isdisjoint(keys):
        return NO_CONTROL, []
    settings, faults = {}, []
    for key, value in keys.items():
        if key in _READERS and value is not None:
            try:
                settings[key] = _READERS[key](value)
            except WireloomError as error:
                faults.append(Fault(f"'{key}' {error}", (key,)))
    return Control(**settings), faults
