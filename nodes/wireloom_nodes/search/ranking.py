"""Ranking passages by meaning, and by the rare words that embeddings miss: codes and names."""

import math
import re
from collections import Counter
from collections.abc import Sequence

_WORD_WEIGHT = 0.3
_WORD = re.compile(r"\w+")


def scores(query: str, texts: Sequence[str], likeness: Sequence[float]) -> list[float]:
    """The cosine, plus a share for the query's words that a text has, each by its rarity."""
    asked = set(_WORD.findall(query.casefold()))
    shared = [asked.intersection(_WORD.findall(text.casefold())) for text in texts]
    holders = Counter(word for words in shared for word in words)
    weights = {word: math.log((len(texts) + 1) / count) ** 2 for word, count in holders.items()}
    whole = sum(weights.values()) or 1
    return [
        cosine + _WORD_WEIGHT * sum(map(weights.__getitem__, sorted(words))) / whole
        for cosine, words in zip(likeness, shared, strict=True)
    ]
