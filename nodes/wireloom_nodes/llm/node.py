"""The `llm` and `classify` nodes."""

from typing import Annotated, Any, TypedDict

from wireloom.errors import NodeError
from wireloom.pack import Context, node
from wireloom.schemas import read_schema
from wireloom.signature import Hint, Json, Messages
from wireloom.values import Call, Image
from wireloom_nodes.llm.asker import USUAL_REPAIRS, Asker, said
from wireloom_nodes.llm.ports import (
    ConnectionName,
    ModelName,
    Prose,
    Seed,
    Temperature,
    WrittenSchema,
    named_model,
)
from wireloom_nodes.llm.question import conversation, instructed
from wireloom_nodes.llm.tool_loop import ToolLoop

Pictures = Annotated[list[Image] | None, Hint(advanced=True)]


class Answered(TypedDict, total=False):
    text: str
    data: Json
    thinking: str
    messages: Messages
    usage: dict[str, Any]


@node(category="Models", calls_model=True, needs=named_model)
async def llm(
    run: Context,
    prompt: Prose = "",
    system: Prose = "",
    messages: Annotated[Messages | None, Hint(advanced=True)] = None,
    images: Pictures = None,
    model: ModelName = "",
    connection: ConnectionName = "",
    temperature: Temperature = None,
    seed: Seed = None,
    max_tokens: Annotated[int | None, Hint(advanced=True, minimum=1)] = None,
    options: Annotated[dict[str, Any] | None, Hint(advanced=True)] = None,
    schema: WrittenSchema = None,
    show_schema: Annotated[bool, Hint(advanced=True)] = True,
    tools: list[Call] | None = None,
    must_call: Annotated[list[str] | None, Hint(advanced=True)] = None,
    repairs: Annotated[int, Hint(advanced=True, minimum=0, maximum=20)] = USUAL_REPAIRS,
    max_rounds: Annotated[int | None, Hint(advanced=True, minimum=1)] = None,
    answer_with_result: Annotated[bool, Hint(advanced=True)] = False,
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
        schema: The fields that the answer must have, or a JSON Schema that it must fit.
        show_schema: Tell the model the schema's shape. Turn it off if your prompt shows it.
        tools: Nodes that the model may use. Wire the `call` of each here.
        must_call: The tools that must be called successfully before there is an answer.
        repairs: How often in a row a reply that does not fit, or a tool's error, goes back to
            the model.
        max_rounds: After this many rounds of tool calls, the model has to answer.
        answer_with_result: Take the tool's result as the answer, without asking the model again.

    Returns:
        text: The answer.
        data: The answer as data that fits `schema`. It is skipped if there is no schema.
        thinking: What a reasoning model thought before it answered.
        messages: The conversation, with this prompt, any tool calls and the answer added.
        usage: The model that answered, with tokens, seconds and cost.
    """
    told = conversation(messages or [], prompt, images or [])
    asked = [*instructed([], system), *told]
    asker = Asker(run, model, connection, temperature, seed, max_tokens, options, repairs)
    form = read_schema(schema)
    if tools or any(must_call or ()):
        loop = ToolLoop(asker, asked, tools or [], must_call or [])
        answer = await loop.answer(form, show_schema, max_rounds, answer_with_result)
        told += loop.added
    else:
        answer = await (
            asker.data(asked, form, describe=show_schema) if form else asker.text(asked)
        )
    outputs = Answered(
        text=answer.text,
        thinking=answer.thinking,
        messages=[*told, {"role": "assistant", "content": answer.text}],
        usage=asker.usage,
    )
    return outputs | {"data": answer.data} if form else outputs


class Classified(TypedDict):
    choice: str
    usage: dict[str, Any]


@node(category="Models", calls_model=True, needs=named_model)
async def classify(
    run: Context,
    text: Prose,
    choices: list[str],
    question: Prose = "",
    images: Pictures = None,
    model: ModelName = "",
    connection: ConnectionName = "",
    temperature: Annotated[float, Hint(advanced=True, minimum=0, maximum=2)] = 0,
) -> Classified:
    """Have a model sort a text into one of your choices. It can give no other answer.

    Args:
        text: What to sort.
        choices: The possible answers.
        question: What to decide, and what each choice means if its name does not say.
        images: Pictures for a vision model to look at.
        model: Leave it empty for the connection's default.
        connection: Leave it empty for your default.
        temperature: At 0, the same text gets the same answer, which is reused.

    Returns:
        choice: One of the choices. Branch on it with `when`.
        usage: The model that answered, with tokens, seconds and cost.
    """
    distinct = list(dict.fromkeys(one for one in choices if one and one.strip()))
    if len(distinct) < 2:
        raise NodeError("`choices` needs two or more, one to an item, like [billing, sales].")
    asker = Asker(run, model, connection, temperature)
    task = question.strip() or f"Which fits this text best: {', '.join(distinct)}?"
    shown = f"{text}\n\n{task}" if text.strip() else task
    choice = await asker.choose(said(shown, "You sort texts.", images or []), distinct)
    return Classified(choice=choice, usage=asker.usage)
