"""The `llm` node."""

from typing import Annotated, Any, TypedDict

from wireloom.pack import Context, node
from wireloom.signature import Hint, Messages
from wireloom.values import Image
from wireloom_nodes.clients.chat import ROLE
from wireloom_nodes.clients.suggestions import connection_names
from wireloom_nodes.llm.ask import ask
from wireloom_nodes.llm.choice import model_names
from wireloom_nodes.llm.question import conversation, make_question


class Answered(TypedDict):
    text: str
    thinking: str
    messages: Messages
    usage: dict[str, Any]


@node(category="Models", calls_model=True)
async def llm(
    run: Context,
    prompt: Annotated[str, Hint(multiline=True)] = "",
    system: Annotated[str, Hint(multiline=True)] = "",
    messages: Annotated[Messages | None, Hint(advanced=True)] = None,
    images: Annotated[list[Image] | None, Hint(advanced=True)] = None,
    model: Annotated[str, Hint(suggest=model_names)] = "",
    connection: Annotated[str, Hint(advanced=True, suggest=connection_names(ROLE))] = "",
    temperature: Annotated[float | None, Hint(minimum=0, maximum=2)] = None,
    seed: Annotated[int | None, Hint(advanced=True, minimum=-1, maximum=2**63 - 1)] = None,
    max_tokens: Annotated[int | None, Hint(advanced=True, minimum=1)] = None,
    options: Annotated[dict[str, Any] | None, Hint(advanced=True)] = None,
) -> Answered:
    """Ask a language model, and stream its answer.

    Args:
        prompt: What to ask. Type {{name}} to add an input.
        system: Standing instructions, such as a role or a style.
        messages: The conversation so far. The prompt is added to its end.
        images: Pictures for a vision model to look at.
        model: Leave it empty for the connection's default.
        connection: Leave it empty for your default: Ollama, or the embedded model without it.
        temperature: 0 gives the likeliest answer, which is then reused; higher is more varied.
        seed: Fixes the chance in the answer, which is then reused.
        max_tokens: Ends the answer after this many tokens.
        options: More settings for the server, such as top_p or stop.

    Returns:
        text: The answer.
        thinking: What a reasoning model thought before it answered.
        messages: The conversation, with this prompt and answer added.
        usage: The model that answered, with tokens, seconds and cost.
    """
    said = conversation(messages or [], prompt, images or [])
    question = make_question(said, system, temperature, seed, max_tokens, options, run.attempt)
    answer = await ask(run, question, connection.strip(), model.strip())
    return Answered(
        text=answer["text"],
        thinking=answer["thinking"],
        messages=[*said, {"role": "assistant", "content": answer["text"]}],
        usage=answer["usage"],
    )
