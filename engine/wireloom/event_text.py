"""An event as one line of JSON, for programs that follow a run."""

import json

from wireloom.events import Event
from wireloom.settings import mask
from wireloom.values import to_json


def event_name(event: Event) -> str:
    return type(event).__name__.lower()


def event_json(event: Event) -> str:
    fields = event._asdict()
    if "usage" in fields:
        fields["usage"] = fields["usage"]._asdict()
    data = to_json({"event": event_name(event), **fields}, other=_in_brief)
    return mask(json.dumps(data, ensure_ascii=False, default=repr))


def _in_brief(value: object) -> str:
    return f"<{len(value):,} bytes>" if isinstance(value, bytes) else str(value)
