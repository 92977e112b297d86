"""AutoGen's components, each a `provider` and its `config`. No provider is ever imported."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from wireloom.graph import Ref
from wireloom_nodes.importers.draft import Draft


class Component(NamedTuple):
    """A part that is missing or malformed has no `provider`."""

    provider: str
    config: dict[str, Any]
    label: str
    about: str
    role: str

    @property
    def kind(self) -> str:
        return self.provider.rpartition(".")[2]

    def text(self, key: str) -> str:
        return _text(self.config.get(key))

    def texts(self, key: str) -> list[str]:
        return [text for one in listed(self.config.get(key)) if (text := _text(one))]

    def number(self, key: str) -> int | float | None:
        try:
            number = float(self.text(key))
        except ValueError:
            return None
        return None if not abs(number) < 1e15 else int(number) if number.is_integer() else number

    def is_set(self, key: str) -> bool:
        return self.text(key).strip().lower() in ("true", "1")

    def part(self, key: str) -> "Component":
        return component(self.config.get(key))

    def parts(self, key: str) -> list["Component"]:
        return [component(one) for one in listed(self.config.get(key))]

    def unconverted(self, draft: Draft, name: str, port: str, remedy: str) -> Ref:
        """Its config stays out of the graph, because any field of it could be a key."""
        what = f"{self.kind} has no counterpart" if self.provider else "this part is malformed"
        original = f"# {' '.join(self.provider.split())}"
        return Ref(
            draft.unconverted(name or self.kind or "part", f"{what}. {remedy}", original), port
        )


def _text(value: Any) -> str:
    return "" if isinstance(value, dict | list | None) else str(value)


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def component(data: Any) -> Component:
    if not isinstance(data, dict):
        return Component("", {}, "", "", "")
    provider, label, about, role = (
        _text(data.get(key)).strip()
        for key in ("provider", "label", "description", "component_type")
    )
    config = data.get("config")
    return Component(provider, config if isinstance(config, dict) else {}, label, about, role)


def components_in(data: Any) -> Iterator[Component]:
    """One component, a list of them, a record that wraps one, or a gallery with teams first."""
    for entry in listed(data):
        if not isinstance(entry, dict):
            continue
        if "provider" in entry:
            yield component(entry)
        elif "component" in entry:
            yield component(entry["component"])
        elif isinstance(shelves := entry.get("components", entry.get("items")), dict):
            for shelf in sorted(shelves, key=lambda shelf: shelf != "teams"):
                if shelf == "components":  # Early galleries have the rest one level down.
                    yield from components_in({shelf: shelves[shelf]})
                else:
                    yield from map(component, listed(shelves[shelf]))
