"""Finding a stop phrase or a keyword in what a speaker said."""

import re
import string
from collections.abc import Iterator

_AROUND = string.punctuation + string.whitespace
_DENIAL = re.compile(r"(?:\bnot|n['’]t|\bnever)(?: yet| be| been)*[\s*_\"'`-]*\Z", re.IGNORECASE)


def _places(text: str, phrase: str) -> Iterator[re.Match[str]]:
    # Only Latin letters end a word here: some scripts put no space between words.
    before = "(?<![A-Za-z0-9])" if phrase[0].isalnum() else ""
    after = "(?![A-Za-z0-9])" if phrase[-1].isalnum() else ""
    for found in re.finditer(before + re.escape(phrase) + after, text):
        if not _DENIAL.search(text[max(found.start() - 40, 0) : found.start()]):
            yield found


def _is_all(text: str, phrase: str) -> bool:
    return text.strip(_AROUND).casefold() == (phrase.strip(_AROUND) or phrase).casefold()


def says(text: str, phrase: str) -> bool:
    """As whole words, in its own letter case unless it is all that was said, and not after "not":
    neither DISAPPROVED nor NOT APPROVED says APPROVED."""
    return _is_all(text, phrase) or any(_places(text, phrase))


def without(text: str, phrase: str) -> str:
    """Less the phrase where it stands apart, at either end. Within a sentence it is a word."""
    if _is_all(text, phrase):
        return ""
    for found in _places(text, phrase):
        if not text[found.end() :].strip(_AROUND):
            return text[: found.start()].rstrip(f"{string.whitespace}*_`")
        if not text[: found.start()].strip(_AROUND):
            return text[found.end() :].lstrip(f"{string.whitespace}*_`.:!,")
    return text
