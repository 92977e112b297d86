"""Finding a model or sampler by any of the names that people and servers call it."""

import re
from collections.abc import Callable, Collection, Iterable

from wireloom.errors import NodeError, suggest

WEIGHTS = (".safetensors", ".sft", ".gguf", ".ckpt", ".pth", ".pt", ".bin")
_ENDING = re.compile(rf"({'|'.join(map(re.escape, WEIGHTS))})?( \[\w+\])?$", re.IGNORECASE)


def without_ending(name: str) -> str:
    """Without the file's ending and AUTOMATIC1111's hash."""
    return _ENDING.sub("", name, count=1).replace("\\", "/")


def short(name: str) -> str:
    return without_ending(name).rpartition("/")[2]


# AUTOMATIC1111 reports a model in a folder as folder_name.
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    lambda name: without_ending(name).replace("/", "_"),
)


def find(name: str, known: Collection[str]) -> str | None:
    """By its whole name, else without its ending, else without its folder."""
    wanted = without_ending(name).casefold()
    for found in (
        *([one for one in known if s(one).casefold() == s(name).casefold()] for s in _SPELLINGS),
        [one for one in known if short(one).casefold() == wanted],
    ):
        if len(found) > 1 and name not in found:
            raise NodeError(f"'{name}' could be {' or '.join(found)}. Give one of those names.")
        if found:
            return name if name in found else found[0]
    return None


def absent(holder: str, what: str, name: str, known: Iterable[str]) -> NodeError:
    hint = suggest(name, map(without_ending, known), "It has")
    return NodeError(f"{holder} has no {what} '{name}'. Add it there, or choose another.{hint}")


def pick(holder: str, what: str, name: str, known: Collection[str]) -> str:
    if found := find(name, known):
        return found
    raise absent(holder, what, name, known)


def sampler_key(name: str) -> str:
    """`Euler a`, `euler_a` and `euler_ancestral` are one sampler."""
    plain = name.casefold().replace("+", "p").replace("ancestral", "a")
    return re.sub(r"[\W_]+", "", plain)


def pick_sampler(
    holder: str, name: str, samplers: Collection[str], schedules: Collection[str]
) -> tuple[str, str]:
    """The sampler and its schedule, if any: `DPM++ 2M Karras` is two settings."""
    wanted = sampler_key(name)
    for schedule in ("", *schedules):
        for sampler in samplers:
            if sampler_key(sampler + schedule) == wanted:
                return sampler, schedule
    raise NodeError(f"{holder} has no sampler '{name}'.{suggest(name, samplers, 'It has')}")
