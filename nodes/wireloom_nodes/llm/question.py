"""From a node's inputs to a question that any service can be asked."""

import io
import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from wireloom.errors import NodeError, WireloomError, suggest
from wireloom.settings import Limits
from wireloom.values import Image, describe, to_text
from wireloom_nodes.clients.chat import Message, Question
from wireloom_nodes.clients.chat.reply import tool_call

ROLES = ("system", "user", "assistant", "tool")
_EXIF_ORIENTATION = 0x0112


def conversation(messages: list[Message], prompt: str, images: list[Image]) -> list[Message]:
    said = list(messages)
    # A picture that an earlier node skipped arrives as null.
    if images := [image for image in images if image is not None]:
        said.append({"role": "user", "content": prompt, "images": images})
    elif prompt.strip():
        said.append({"role": "user", "content": prompt})
    if not said:
        raise NodeError("the prompt is empty. Type one, or wire text to `prompt`.")
    return said


def instructed(messages: Sequence[Message], system: str) -> list[Message]:
    return [{"role": "system", "content": system}, *messages] if system.strip() else [*messages]


def guided(question: Question, usual_system: str) -> Question:
    """With its guidance in the one system message that many chat templates allow."""
    if not question.guidance:
        return question
    first, *rest = question.messages
    if first["role"] == "system":
        usual_system = first["content"]
    system = f"{usual_system}\n\n{question.guidance}".strip()
    messages = rest if first["role"] == "system" else question.messages
    return question._replace(messages=instructed(messages, system), guidance="")


def plain_messages(messages: Sequence[Message]) -> list[Message]:
    """As `Question` holds them. Most servers drop a `name`, so it goes into the text wherever
    the role alone does not tell who spoke."""
    plain = list(map(_message, messages))
    names = [str(message.get("name") or "") for message in messages]
    for role in ("user", "assistant"):
        spoken = [(one, name) for one, name in zip(plain, names, strict=True) if name]
        spoken = [(one, name) for one, name in spoken if one["role"] == role]
        if len({name for _, name in spoken}) > 1:
            for message, name in spoken:
                message["content"] = f"{name}: {message['content']}"
    return plain


def _message(message: Mapping[str, Any]) -> Message:
    role, content = str(message["role"]).strip().lower(), message["content"]
    if role not in ROLES:
        raise NodeError(f"a message has the role '{role}'.{suggest(role, ROLES, 'The roles are')}")
    plain: Message = {"role": role, "content": "" if content is None else to_text(content)}
    if images := message.get("images"):
        if not isinstance(images, list) or not all(isinstance(one, Image) for one in images):
            raise NodeError(f"a message's images must be image values, not {describe(images)}.")
        plain["images"] = images
    if role == "tool":
        plain |= {key: str(message.get(key) or "") for key in ("name", "tool_call_id")}
    elif calls := message.get("tool_calls"):
        try:
            plain["tool_calls"] = [
                {"id": str(call.get("id") or ""), **tool_call(call.get("function", call))}
                for call in calls
            ]
        except (AttributeError, LookupError, TypeError):
            raise NodeError("each of a message's tool_calls needs a name and arguments.") from None
    return plain


def with_tools_as_text(question: Question) -> Question:
    """For a model without tool support, whose template would drop calls and their results.

    A call is told with its result. Told as the model's own words, it would be copied as an answer.
    """
    messages: list[Message] = []
    arguments: dict[str, str] = {}
    for message in question.messages:
        if message["role"] == "tool":
            asked = arguments.get(message["tool_call_id"], "")
            text = f"The tool {message['name']}({asked}) gave this:\n{message['content']}"
            messages.append({"role": "user", "content": text})
        elif calls := message.get("tool_calls"):
            arguments |= {call["id"]: to_text(call["arguments"]) for call in calls}
        else:
            messages.append(message)
    if question.messages[-1]["role"] == "tool" and not question.schema:
        messages[-1]["content"] += "\n\nUse that to give your answer."
    return question._replace(messages=messages)


def make_question(
    temperature: float | None, seed: int | None, max_tokens: int | None, options: Any, attempt: int
) -> Question:
    """The settings, with no messages yet."""
    try:
        rest = {**(options or {})}
        json.dumps(rest, allow_nan=False)
    except (TypeError, ValueError):
        raise NodeError(
            f'`options` takes names and plain values, like {{"top_p": 0.9}}, '
            f"but got {describe(options)}."
        ) from None

    def settled(value: Any, *names: str) -> Any:
        """The port's value, else the same setting from `options`. Negative means unset."""
        for name in names:
            option = rest.pop(name, None)
            if option is not None and type(option) not in (int, float):
                raise NodeError(f"the option {name} takes a number, not {describe(option)}.")
            value = option if value is None else value
        return None if value is None or value < 0 else value

    seed = settled(seed, "seed")
    return Question(
        [],
        settled(temperature, "temperature"),
        None if seed is None else seed + attempt,
        settled(max_tokens, "max_tokens", "num_predict", "max_completion_tokens"),
        rest,
    )


def with_plain_images(question: Question, limits: Limits) -> Question:
    """Every picture whole, upright, opaque, and a PNG or JPEG, as all servers read them."""
    messages = [
        message | {"images": [_plain_image(image, limits) for image in message["images"]]}
        if "images" in message
        else message
        for message in question.messages
    ]
    return question._replace(messages=messages)


def _plain_image(image: Image, limits: Limits) -> Image:
    import PIL.Image

    from wireloom.formats import png
    from wireloom_nodes.data.formats.pictures import checked_image, encode_image

    try:
        whole = checked_image(image.data, limits)
    except WireloomError as error:
        name = "a picture" if isinstance(image.source, bytes) else f"the picture {image.source}"
        raise NodeError(f"{name} cannot be read: {error}") from None
    with PIL.Image.open(io.BytesIO(whole.data)) as picture:
        upright = picture.getexif().get(_EXIF_ORIENTATION, 1) == 1
        plain = picture.format in ("JPEG", "PNG") and picture.mode in ("RGB", "L")
        plain = plain and upright and not picture.has_transparency_data
    form = "jpeg" if whole.format == "jpeg" else "png"
    data = encode_image(whole, form, flat=not plain)
    # A PNG's text may hold the graph that made it, which is not for the server.
    return Image(png.with_text(data, {}) if form == "png" else data)


def in_words(messages: Iterable[Message]) -> str:
    return "\n\n".join(
        f"{message.get('name') or message['role']}: {to_text(message['content'])}"
        for message in messages
    )
