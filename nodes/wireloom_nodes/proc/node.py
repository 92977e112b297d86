"""The `proc` node."""

from typing import Any

from wireloom.errors import NodeError
from wireloom.pack import Code, Context, Step, node
from wireloom.values import holds_call
from wireloom_nodes.proc.pool import Pool
from wireloom_nodes.proc.source import read_ports, read_source
from wireloom_nodes.workers import WorkerDied

STARTER = '''def process(text: str) -> str:
    """Each parameter is an input, and the return value is the output."""
    return text.strip()
'''


@node(category="Code", code=Code("python", STARTER, read_ports))
async def proc(run: Context, /, **inputs: Any) -> Any:
    """Run your own Python function.

    Its parameters are the inputs, and what it returns is `result`. The source is the node's `code`,
    or the `file` that it names. It runs in a process of its own, and what it prints is logged.
    """
    source, pool = read_source(run.node), run.shared(Pool)
    call = [source.code, source.function, inputs]
    calling = holds_call(inputs)

    async def work(step: Step) -> Any:
        python = await pool.interpreter(source.metadata, run) if source.metadata else None
        await step.take(pool.slots(run, calling))
        await step.begin_effect()
        try:
            succeeded, value = await pool.call(python, run, call, step if calling else None)
        except WorkerDied as error:
            remedy = "Look for a crashing library or a call to os._exit in its code."
            raise NodeError(f"{error} {remedy}", error.detail) from None
        if not succeeded:
            raise NodeError(*value)
        return value

    return await run.step(call, work)
