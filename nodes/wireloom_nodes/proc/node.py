"""The `proc` node."""

import sys
from collections.abc import Iterator
from typing import Any

from wireloom.errors import NodeError
from wireloom.graph import Node
from wireloom.pack import Code, Context, Need, Step, node
from wireloom.trust import is_caged
from wireloom.values import holds_call
from wireloom_nodes.proc.line import Job
from wireloom_nodes.proc.pool import Pool
from wireloom_nodes.proc.source import Source, read_ports, read_source
from wireloom_nodes.sandbox import Guest, call_function
from wireloom_nodes.workers import WorkerDied

STARTER = '''def process(text: str) -> str:
    """Each parameter is an input, and the return value is the output."""
    return text.strip()
'''


def _needs(node: Node) -> Iterator[Need]:
    source = read_source(node)
    yield Need("code", "", source.code)
    if source.metadata:
        import tomllib

        metadata = tomllib.loads(source.metadata)
        yield from (Need("package", one) for one in metadata.get("dependencies", []))
        if "tool" in metadata:
            yield Need("package", "from the sources that its script metadata names")


async def _in_sandbox(run: Context, source: Source, inputs: dict[str, Any]) -> Any:
    try:
        return await call_function(run, Guest(source.code, source.function), inputs)
    except NodeError as error:
        why = "This run has its procs in the sandbox."
        if not run.sandboxed:
            why = (
                "A model wrote this code, so it runs in the sandbox. To let it out, read and "
                "approve it: `wireloom approve GRAPH`, or “What this graph can do” in the editor."
            )
        raise NodeError(str(error), f"{error.detail}\n{why}".strip()) from None


@node(category="Code", code=Code("python", STARTER, read_ports), needs=_needs)
async def proc(run: Context, /, **inputs: Any) -> Any:
    """Run your own Python function.

    Its parameters are the inputs, and what it returns is `result`. The source is the node's `code`,
    or the `file` that it names. It runs in a process of its own, and what it prints is logged.
    """
    source = read_source(run.node)
    if run.sandboxed or is_caged(source.code):
        return await _in_sandbox(run, source, inputs)
    pool = run.shared(Pool)
    call = [source.code, source.function, inputs]
    calling = holds_call(inputs)

    async def work(step: Step) -> Any:
        python = await pool.interpreter(source.metadata, run) if source.metadata else sys.executable
        line = pool.line_for_callers(run.depth) if calling else pool.line
        try:
            succeeded, value = await line.call(Job(run, step, python, call, calling))
        except WorkerDied as error:
            remedy = "Look for a crashing library or a call to os._exit in its code."
            raise NodeError(f"{error} {remedy}", error.detail) from None
        if not succeeded:
            raise NodeError(*value)
        return value

    return await run.step(call, work)
