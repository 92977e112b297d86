"""Choosing a node's seed."""

import random
import re
from collections.abc import Mapping
from typing import Annotated, Any

from wireloom.errors import NodeError
from wireloom.pack import Context
from wireloom.signature import Hint

Seed = Annotated[int | None, Hint(advanced=True, minimum=-1, maximum=2**63 - 1)]
ItemSeeds = Annotated[dict[str, Any] | None, Hint(advanced=True)]

_ITEM_OR_ROUND = re.compile(r"\[(?:round )?\d+\]")


def fixed_seed(
    run: Context, seed: int | None, item_seeds: Mapping[str, Any] | None, count: int = 1
) -> int | None:
    """None if a new one is to be drawn. A retry moves past the `count` seeds that failed."""
    if item_seeds:
        if not isinstance(item_seeds, dict) or {type(one) for one in item_seeds.values()} != {int}:
            raise NodeError('`item_seeds` takes whole numbers by item, such as {"[0]": 7}.')
        seed = item_seeds.get("".join(_ITEM_OR_ROUND.findall(run.at)), seed)
    return None if seed is None or seed < 0 else seed + run.attempt * count


def draw_seed() -> int:
    """Drawn here, because some servers never say which seed they drew."""
    return random.SystemRandom().randrange(2**31)
