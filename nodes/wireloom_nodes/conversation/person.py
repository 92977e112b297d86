"""The `ask` node."""

from typing import Annotated, Any, TypedDict

from wireloom.errors import InputError, NodeError
from wireloom.events import Asked
from wireloom.pack import Context, node
from wireloom.questions import accept
from wireloom.schemas import Schema, one_of, read_schema
from wireloom.signature import Hint, Json, Messages
from wireloom.values import to_text
from wireloom_nodes.clients.chat import Message
from wireloom_nodes.conversation.speakers import OPENER
from wireloom_nodes.llm.ports import Prose, WrittenSchema
from wireloom_nodes.llm.question import in_words


class Told(TypedDict):
    text: str
    data: Json


@node(category="Conversations")
async def ask(
    run: Context,
    prompt: Prose = "",
    default: Prose = "",
    choices: list[str] | None = None,
    yes_or_no: bool = False,
    schema: Annotated[WrittenSchema, Hint(advanced=True)] = None,
    messages: Annotated[Messages | None, Hint(advanced=True)] = None,
) -> Told:
    """Ask a person, and wait for the answer. The wait survives a restart.

    Args:
        prompt: The question. Type {{name}} to add an input.
        default: The answer that is offered. If the answer is text, this is a draft to edit.
        choices: The person picks one of these.
        yes_or_no: The person answers yes or no, and `data` is true or false.
        schema: The fields that the answer must have, or a JSON Schema that it must fit.
        messages: A conversation. The person is shown what was said since their last turn.

    Returns:
        text: The answer as text.
        data: The answer as data: true or false, the choice, the text or the fields.
    """
    shown = f"{_unread(messages or [])}\n\n{prompt}".strip()
    if not shown:
        raise NodeError("the prompt is empty. Type the question.")
    form, offered = _form(choices or [], yes_or_no, read_schema(schema)), None
    if default.strip():
        try:
            offered = accept(Asked("", 0, shown, None, form), default)
        except InputError as error:
            raise NodeError(f"`default` is not a possible answer. {error}") from None
    answer = await run.ask(shown, offered, form)
    text = ("yes" if answer else "no") if type(answer) is bool else to_text(answer)
    return Told(text=text, data=answer)


def _unread(messages: list[Message]) -> str:
    own = [number for number, message in enumerate(messages) if message["role"] == "assistant"]
    unread = messages[own[-1] + 1 :] or messages[-1:] if own else messages
    return "\n\n".join(
        to_text(one["content"]) if one.get("name", OPENER) == OPENER else in_words([one])
        for one in unread
    )


def _form(choices: list[Any], yes_or_no: bool, schema: Schema | None) -> Schema | None:
    choices = list(dict.fromkeys(choice for choice in choices if choice))
    if bool(choices) + yes_or_no + bool(schema) > 1:
        raise NodeError("set only one of `choices`, `yes_or_no` and `schema`.")
    return {"type": "boolean"} if yes_or_no else one_of(choices) if choices else schema
