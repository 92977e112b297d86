"""Calling one function of some source in the sandbox, as a step."""

import keyword
import re
import secrets
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from wireloom.errors import CallFailed, NodeError
from wireloom.pack import Context, Step
from wireloom.values import Call, holds_call
from wireloom_nodes.sandbox.border import HANDLE, Border

Caller = Callable[[Call, Mapping[str, Any]], Awaitable[dict[str, Any]]]
Service = Callable[..., Awaitable[Any]]

# The sandbox's module is always __main__, and a proc's is not.
_MAIN_GUARD = re.compile(r"""^if __name__ *== *(["'])__main__\1""", re.M)
_PRELUDE = f"""
class _Tool:
    def __init__(self, about):
        self._handle, self.name, self.help = about[{HANDLE!r}], about["name"], about["help"]
    def __call__(self, *values, **named):
        return _host("call", self, values, named)
    def outputs(self, *values, **named):
        return _host("outputs", self, values, named)

def _revive(value):
    if isinstance(value, list):
        return [_revive(item) for item in value]
    if isinstance(value, dict):
        if {HANDLE!r} in value and "help" in value:
            return _Tool(value)
        return {{key: _revive(item) for key, item in value.items()}}
    return value
"""


def python_name(name: str) -> str:
    name = re.sub(r"\W|^(?=\d)", "_", name)
    return f"{name}_" if keyword.iskeyword(name) else name


class Guest(NamedTuple):
    """Source, and what it finds defined: `tools` by their names, `constants`, and the functions
    that `prelude` defines with `_host(SERVICE, …)`."""

    code: str
    function: str
    tools: Sequence[Call] = ()
    constants: Mapping[str, Any] = {}
    prelude: str = ""


def _arguments(call: Call, values: list[Any], named: dict[str, Any]) -> dict[str, Any]:
    names = [*(call.inputs or call.spoken)]
    if len(values) > len(names) or not named.keys().isdisjoint(names[: len(values)]):
        raise NodeError(f"too many arguments for {call.name}({', '.join(names)})")
    return dict(zip(names, values, strict=False)) | named


async def try_function(
    run: Context,
    guest: Guest,
    inputs: Mapping[str, Any] | None,
    caller: Caller,
    services: Mapping[str, Service],
    seed: int,
    now: datetime,
) -> Any:
    """Without a step. With no `inputs`, only the source's top level runs."""
    from wireloom_nodes.sandbox.machine import Machine, Program, Refusal

    border = Border(run.limits)

    async def host(request: list[Any]) -> Any:
        try:
            match request:
                case [("call" | "outputs") as wanted, Call() as call, list(values), dict(named)]:
                    outputs = await caller(call, _arguments(call, values, named))
                    first = outputs.get(next(iter(call.outputs), ""))
                    return border.inward(first if wanted == "call" else outputs)
                case [str(name), *rest] if name in services:
                    return border.inward(await services[name](*rest))
        except (CallFailed, NodeError) as error:
            raise Refusal(str(error)) from None
        raise Refusal("the sandbox has no such service")

    names = {"_tools": border.inward([*guest.tools]), "_inputs": border.inward(dict(inputs or {}))}
    prelude = [_PRELUDE, guest.prelude, "_inputs = _revive(_inputs)" * holds_call(inputs)]
    prelude += [
        f"{python_name(one.name)} = _Tool(_tools[{n}])" for n, one in enumerate(guest.tools)
    ]
    waits = re.search(rf"^async def {guest.function}\b", guest.code, re.M)
    ending = "None" if inputs is None else f"{'await ' if waits else ''}{guest.function}(**_inputs)"
    code = _MAIN_GUARD.sub("if False", guest.code)
    program = Program(
        "\n".join(prelude), {**guest.constants, **names}, code, ending, seed, now, border.outward
    )
    return await run.shared(Machine).run(run, program, host)


async def call_function(
    run: Context,
    guest: Guest,
    inputs: Mapping[str, Any],
    connect: Callable[[Step], tuple[Caller, Mapping[str, Service]]] = lambda step: (step.call, {}),
    seed: int | None = None,
) -> Any:
    """Chance and the clock are recorded first, so that resume retraces the code's path."""

    async def draw(_: Step) -> list[Any]:
        chosen = secrets.randbits(63) if seed is None else seed
        return [chosen, datetime.now().astimezone().isoformat()]

    chosen, now = await run.step(["chance", seed], draw)

    async def work(step: Step) -> Any:
        caller, services = connect(step)
        moment = datetime.fromisoformat(now)
        return await try_function(run, guest, inputs, caller, services, chosen, moment)

    return await run.step([guest, inputs, chosen], work)
