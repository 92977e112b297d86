"""A case's model calls: recorded once in a file beside the graph, and played back from it."""

import enum
import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from wireloom.errors import NodeError, WireloomError
from wireloom.files import write_atomic
from wireloom.formats.graph_file import shown_path
from wireloom.settings import mask
from wireloom.testing.checks import comparable, difference
from wireloom.values import Image, to_json
from wireloom.values.codec import Codec

RECORDING_FORMAT = 1
QUESTION = "question"
"""What a request starts with if it is for a person, and not for a model."""


class Mode(enum.Enum):
    """When models are really called."""

    ONCE = "if the case has no recording"
    REPLAY = "never"
    UPDATE = "where the recording lacks the request"
    RECORD = "always, for a new recording"
    LIVE = "always, and nothing is recorded"


def recording_path(graph: Path, case: str) -> Path:
    # The hash keeps apart names that differ only in what a file's name cannot hold.
    name = re.sub(r"[^a-z0-9]+", "-", case.lower()).strip("-")[:40]
    mark = hashlib.sha256(case.encode(errors="replace")).hexdigest()[:6]
    return graph.with_suffix(".recordings") / f"{name or 'case'}-{mark}.json"


def _read(path: Path) -> list[dict[str, Any]]:
    try:
        data = json.loads(path.read_bytes())
        if data["wireloom_recording"] > RECORDING_FORMAT:
            raise WireloomError(f"{shown_path(path)} is from a later release. Upgrade wireloom.")
        calls: list[dict[str, Any]] = data["calls"]
        if not all({"at", "request"} < call.keys() for call in calls):
            raise ValueError
    except (ValueError, LookupError, TypeError, AttributeError, OSError, RecursionError):
        raise WireloomError(f"{shown_path(path)} is damaged. Use `record` to replace it.") from None
    return calls


def _spelled(request: Any) -> str:
    return json.dumps(request, sort_keys=True)


class Recording:
    """A `Tape` for one run. `stale` says which request it lacked, whatever the run made of that.

    `places` are folders whose paths differ from run to run, by what is to stand for each.
    """

    def __init__(self, path: Path | None, mode: Mode, places: dict[str, Path]) -> None:
        self.path, self._places = path, places
        self.stale, self.live, self.replayed = "", 0, 0
        exists = bool(path and mode not in (Mode.RECORD, Mode.LIVE) and path.exists())
        self._known = _read(path) if path and exists else []
        self._may_call = mode is not Mode.REPLAY and not (mode is Mode.ONCE and exists)
        self._unused: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
        for call in self._known:
            self._unused[_spelled(call["request"])].append(call)
        self._calls: list[dict[str, Any]] = []

    def _portable(self, request: Any) -> Any:
        """Without what is unset, so that a new setting in a later release makes nothing stale."""
        if isinstance(request, dict):
            unset: tuple[Any, ...] = (None, "", [], {})
            return {key: self._portable(one) for key, one in request.items() if one not in unset}
        if isinstance(request, list):
            return list(map(self._portable, request))
        if isinstance(request, str):
            for name, folder in self._places.items():
                request = request.replace(str(folder), name)
            return mask(request)
        return request

    async def __call__(self, at: str, request: Any, work: Callable[[], Awaitable[Any]]) -> Any:
        if request[0] == QUESTION:
            return await work()
        asked = self._portable(comparable(request[1]))
        # By its request, so that a renamed node keeps its answers; among equals, by its address.
        if alike := self._unused.get(_spelled(asked)):
            call = next((one for one in alike if one["at"] == at), alike[0])
            alike.remove(call)
            self._calls.append(call | {"at": at})
            self.replayed += 1
            if "error" in call:
                raise NodeError(call["error"])
            return Codec().loads(json.dumps(call["answer"]))
        if not self._may_call:
            self.stale = self.stale or self._why_stale(at, asked)
            raise NodeError("its request is not in the recording.")
        self.live += 1
        try:
            value = await work()
        except WireloomError as error:
            self._calls.append({"at": at, "request": asked, "error": str(error)})
            raise
        whole = to_json(value, lambda one: Image(one.data) if isinstance(one, Image) else one)
        self._calls.append({"at": at, "request": asked, "answer": json.loads(Codec().dumps(whole))})
        return value

    def _why_stale(self, at: str, asked: Any) -> str:
        name = shown_path(self.path) if self.path else "a recording"
        if not self._known:
            return f"node '{at}' calls a model, and {name} does not exist. Use `record` to make it."
        waiting = {id(call) for calls in self._unused.values() for call in calls}
        here = (call for call in self._known if call["at"] == at and id(call) in waiting)
        change = "it makes a call that is not in it"
        if found := next((difference(call["request"], asked) for call in here), None):
            change = f"{found[0][1:]} was {found[1]}, and is now {found[2]}"
        return f"{name} is stale at node '{at}': {change}. Use `update` to record what changed."

    def save(self) -> None:
        if self.path:
            calls = sorted(self._calls, key=lambda call: call["at"])
            data = {"wireloom_recording": RECORDING_FORMAT, "calls": calls}
            text = mask(json.dumps(data, ensure_ascii=False, indent=1)) + "\n"
            write_atomic(self.path, text.encode(errors="backslashreplace"))
