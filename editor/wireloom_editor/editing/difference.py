"""What an edit changed in a mapping. These run at each edit of any graph, so they loop in C."""

import itertools
import operator
from collections.abc import Mapping


def replaced(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    """The keys that are new, or hold another object."""
    if old is new:
        return []
    return list(itertools.compress(new, map(operator.is_not, new.values(), map(old.get, new))))


def dropped(old: Mapping[str, object], new: Mapping[str, object]) -> list[str]:
    return [] if old is new else list(itertools.filterfalse(new.__contains__, old))
