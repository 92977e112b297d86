"""A picture with where it came from, and the list of all that a run has made."""

import re
from collections.abc import Hashable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from wireloom.events import ACTIVE, NodeState, RunState, Status
from wireloom.values import Image

_STATES_AT_A_TIME = 5000


class Shot(NamedTuple):
    """`image` is None where a list holds something else. `at` is the address that made it."""

    image: Image | None
    label: str
    at: str = ""
    seed: int | None = None

    @property
    def file_name(self) -> str:
        words = f"{self.at or 'picture ' + self.label} {'' if self.seed is None else self.seed}"
        return "-".join(re.findall(r"\w+", words))[:80]


def _pictures(value: Any) -> Iterator[Image]:
    """A list is known by its first items, so that a million texts are not walked through."""
    if isinstance(value, Image):
        yield value
    elif isinstance(value, list) and any(isinstance(one, Image) for one in value[:20]):
        yield from (one for one in value if isinstance(one, Image))


class Album:
    """The pictures of one run, each once, as they are finished. A look does bounded work."""

    def __init__(self, run: RunState) -> None:
        self.shots: list[Shot] = []
        self._states, self._seen = run.states, 0
        self._unfinished: list[NodeState] = []
        self._known: set[Hashable] = set()

    @property
    def is_behind(self) -> bool:
        return self._seen < len(self._states)

    def look(self) -> list[Shot]:
        states, self._unfinished = self._unfinished, []
        if self.is_behind:
            fresh = list(islice(self._states.values(), self._seen, self._seen + _STATES_AT_A_TIME))
            states, self._seen = states + fresh, self._seen + len(fresh)
        self._unfinished = [one for one in states if one.status in (*ACTIVE, Status.PENDING)]
        # What is inside a node ends before it, and knows better where a picture came from.
        done = (one for one in states if one.outputs and one.at and one.items is None)
        for state in sorted(done, key=lambda one: (one.ended, -len(one.at))):
            self._add(state)
        return self.shots

    def _add(self, state: NodeState) -> None:
        outputs = state.outputs or {}
        seeds = outputs.get("seeds")
        for value in outputs.values():
            for number, image in enumerate(_pictures(value)):
                key = image.source if not isinstance(image.source, bytes) else id(image)
                if key not in self._known:
                    self._known.add(key)
                    several = isinstance(seeds, list) and number < len(seeds)
                    seed = outputs["seeds"][number] if several else outputs.get("seed")
                    seed = seed if type(seed) is int else None
                    label = state.at if seed is None else f"{state.at} · {seed}"
                    self.shots.append(Shot(image, label, state.at, seed))
