"""Everything that a node pack needs: `@node`, `Pack`, and what a running node may ask for."""

import inspect
import typing
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeVar, overload

from wireloom.events import Usage
from wireloom.graph import Graph, Node
from wireloom.settings import Connection, Limits
from wireloom.signature import Signature, function_signature
from wireloom.slots import Slots
from wireloom.values import Call, Image

if TYPE_CHECKING:
    from wireloom.plan import Plan

T = TypeVar("T")
C = TypeVar("C", bound="Closable")


class Closable(Protocol):
    async def close(self) -> None: ...


class Service(Closable, Protocol):
    """The live side of a connection. It is made on first use and lives on the engine's loop.

    One that has `slots` and an async `unload()` takes turns on its connection's `device`.
    """

    async def models(self) -> list[str]:
        """What is installed there."""

    async def check(self) -> str:
        """One line on its state, or a WireloomError that says what to do."""


class Services(Protocol):
    """The user's connections, and what stays alive between runs."""

    @property
    def limits(self) -> Limits: ...

    def connections(self, role: str | None = None) -> list[Connection]:
        """Those saved by the user, then those that packs supply."""

    def connection(self, name: str, role: str | None = None) -> Connection:
        """By name, or a WireloomError that lists those there are."""

    def default(self, role: str) -> Connection | None:
        """The connection that the user chose for a role, if they did."""

    def service(self, connection: Connection) -> Any:
        """The one `Service` for this connection, as its kind's `open` made it."""

    def shared(self, make: Callable[[Limits], C]) -> C:
        """The one object from `make`, such as a pool of workers. It is closed with the engine."""


class Step(Protocol):
    """What a step's work may do. None of it happens when the step's result is already known."""

    async def take(self, slots: Slots, group: str = "") -> None:
        """Wait for a slot, and hold it until the work ends."""

    def begin_effect(self) -> Awaitable[None]:
        """Await this before what is unsafe to do twice. Resume then asks before redoing it."""

    def report(self, label: str, request: Any) -> None:
        """Record the exact request, for history."""

    def call(self, call: Call, arguments: Mapping[str, Any]) -> Awaitable[dict[str, Any]]:
        """`Context.call` for work that cannot leave its step, such as a proc. The step must hold
        no slot that the callee could need."""

    async def generate(
        self,
        work: Callable[[], Awaitable[tuple[T, Usage]]],
        *,
        label: str,
        request: Any,
        identity: str | None,
        repeatable: bool,
        slots: Slots,
        group: str,
        valid: Callable[[T], bool] | None = None,
    ) -> T:
        """One model call: reuse an answer if that is allowed, else take a slot and `work`.

        `request` is all that is sent. `identity` names the server and the model's digest, and is
        None if there is no digest. `repeatable` means a fixed seed or temperature 0. `group` is
        the model. `label` tells the user who answered. An answer that is not `valid` stays out of
        the cache.
        """


@dataclass(frozen=True, eq=False)
class Origin:
    """What a run began with. `from_files` names the inputs whose value is a file's content."""

    plan: "Plan"
    inputs: Mapping[str, Any]
    given: Mapping[str, Mapping[str, Any]]
    from_files: Collection[str]


class Context(Services, Protocol):
    """A node function gets this by annotating its first parameter with it.

    `folder` is the graph's own, `out` is where the run's files go, and `attempt` is 0 until a
    retry, which should move a fixed seed on by that much. `began` is the `time.monotonic` at which
    the run started or resumed. `at` is the node's address, and `depth` counts the agents and calls
    around it. `sandboxed` is set if the user wants this run's procs in the sandbox. `called_usage`
    sums the model calls made so far within the nodes that this one called.
    """

    node: Node
    folder: Path
    out: Path
    attempt: int
    resumed: bool
    began: float
    at: str
    depth: int
    sandboxed: bool
    origin: Origin
    called_usage: Usage

    def step(
        self, request: Any, work: Callable[[Step], Awaitable[T]], *, model: bool = False
    ) -> Awaitable[T]:
        """Do `work` once, and have its result on disk before returning it.

        Resume runs the function again and gets the recorded result if `request` is the same, so
        chance, clocks and the outside world belong inside. Set `model` if the work calls
        `Step.generate`, which then decides about caching.
        """

    def call(self, call: Call, arguments: Mapping[str, Any]) -> Awaitable[dict[str, Any]]:
        """Run a node that was handed to this one, outside any step. Gives its outputs, without
        the skipped ones, or raises `CallFailed`. Arguments count as wired, so may be a model's.

        Calls are numbered when asked for, so ask in an order that does not depend on timing.
        """

    def make_call(self, name: str, keys: Mapping[str, Any], bound: Mapping[str, Any]) -> Call:
        """A node made while running: `keys` are as in a file, `type` included, and `bound` are
        values for some of its inputs. Raises NodeError with the node's faults."""

    async def ask(
        self, prompt: str, default: Any = None, schema: Mapping[str, Any] | None = None
    ) -> Any:
        """A person's answer, as a step: text, or data that fits `schema`. Ask one at a time."""

    def of_run(self, make: Callable[[], T]) -> T:
        """The one object from `make` in this run. It is not recorded: resume starts a new one.

        If it has an async `close`, that is awaited when the run ends.
        """

    async def thread(self, function: Callable[..., T], *arguments: Any) -> T:
        """Run blocking code off the loop. Stop abandons it."""

    def text(self, fragment: str | None, *, thinking: bool = False) -> None:
        """Stream part of the answer. None discards what was streamed so far."""

    def progress(
        self, done: float, total: float, label: str = "", preview: Image | None = None
    ) -> None: ...

    def log(self, text: str) -> None: ...

    def status(self, reason: str) -> None:
        """Say what the node is waiting for, or with "" that it is working again."""

    def waiting(self, reason: str) -> AbstractContextManager[None]:
        """Like `status`, for a wait that does not count towards the node's `timeout`."""


class Code(NamedTuple):
    """For a type whose nodes have source, in the key `code` or in the `file` that they name.

    `ports` reads a node's signature from its `code` without running it, or raises CodeError.
    """

    language: str
    starter: str
    ports: Callable[[Node], Signature]


class Need(NamedTuple):
    """Something that a node can do outside the graph. `detail` is any code.

    `what` names it, and is empty if that is decided while the node runs.
    """

    kind: Literal["code", "sandbox", "package", "program", "read", "write", "host", "database"]
    what: str
    detail: str = ""


Needs = Callable[[Node], Iterable[Need]]


@dataclass(frozen=True, slots=True, eq=False)
class NodeType:
    """`output` names the port for the function's value; None if it returns a dict of outputs."""

    name: str
    function: Callable[..., Any]
    signature: Signature
    output: str | None
    category: str
    takes_context: bool
    is_async: bool
    pure: bool
    effect: bool
    calls_model: bool
    code: Code | None
    needs: Needs | None


@overload
def node(function: Callable[..., Any], /) -> NodeType: ...
@overload
def node(
    *,
    name: str = "",
    output: str = "result",
    category: str = "",
    pure: bool = False,
    effect: bool = False,
    calls_model: bool = False,
    code: Code | None = None,
    needs: Needs | None = None,
) -> Callable[[Callable[..., Any]], NodeType]: ...
def node(
    function: Callable[..., Any] | None = None,
    /,
    *,
    name: str = "",
    output: str = "result",
    category: str = "",
    pure: bool = False,
    effect: bool = False,
    calls_model: bool = False,
    code: Code | None = None,
    needs: Needs | None = None,
) -> Any:
    """Make a node type from a typed function. Its signature and docstring are all it declares.

    A function is one step: on a thread, or on the engine's loop if it is async. An async function
    that takes a `Context` makes its own steps instead. A `pure` one is quick and depends only on
    its inputs, so it is called in line and never recorded as a step. One with an `effect` is
    unsafe to do twice. `calls_model` lets the editor count a run's calls beforehand. `needs`
    tells, from a node's literals and wires alone, what it can do outside the graph.
    """

    def declare(function: Callable[..., Any]) -> NodeType:
        hints = typing.get_type_hints(function)
        takes_context = hints.get(next(iter(inspect.signature(function).parameters), "")) is Context
        is_async = inspect.iscoroutinefunction(function)
        if pure and (takes_context or is_async):
            raise TypeError(f"{function.__name__}: a pure node is a plain def with no Context")
        return NodeType(
            name or function.__name__,
            function,
            function_signature(function, output, skip=takes_context),
            None if typing.is_typeddict(hints.get("return")) else output,
            category,
            takes_context,
            is_async,
            pure,
            effect,
            calls_model,
            code,
            needs,
        )

    return declare(function) if function else declare


class ServiceKind(NamedTuple):
    """A kind of connection. `role` is what it serves, such as `chat`, `image` or `http`."""

    name: str
    role: str
    help: str
    open: Callable[[Connection, Limits], Service]


class Translation(NamedTuple):
    """Graphs by name, the connections that they expect, and what could not be converted."""

    graphs: Mapping[str, Graph]
    connections: Sequence[Connection]
    notes: Sequence[str]


class Importer(NamedTuple):
    """`translate` gets a file's data and name. It gives None if that is in another format."""

    title: str
    translate: Callable[[Any, str], Translation | None]


@dataclass(frozen=True)
class Pack:
    """What an entry point in the group `wireloom.packs` names.

    Its nodes are `ENTRY_POINT_NAME.NODE` in graphs. `connections` gives those that exist without
    any set-up; a saved one of the same name replaces it.
    """

    nodes: Sequence[NodeType]
    kinds: Sequence[ServiceKind] = ()
    connections: Callable[[], Sequence[Connection]] = field(default=tuple)
    importers: Sequence[Importer] = ()
