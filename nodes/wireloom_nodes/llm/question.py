"""From a node's inputs to a question that any service can be asked."""

import io
import json
from collections.abc import Mapping
from typing import Any

from wireloom.errors import NodeError, suggest
from wireloom.settings import Limits
from wireloom.values import Image, describe, to_text
from wireloom_nodes.clients.chat import Question

ROLES = ("system", "user", "assistant", "tool")
_EXIF_ORIENTATION = 0x0112


def conversation(
    messages: list[dict[str, Any]], prompt: str, images: list[Image]
) -> list[dict[str, Any]]:
    said = list(messages)
    # A picture that an earlier node skipped arrives as null.
    if images := [image for image in images if image is not None]:
        said.append({"role": "user", "content": prompt, "images": images})
    elif prompt.strip():
        said.append({"role": "user", "content": prompt})
    if not said:
        raise NodeError("the prompt is empty. Type one, or wire text to `prompt`.")
    return said


def _message(message: Mapping[str, Any]) -> dict[str, Any]:
    role, content = str(message["role"]).strip().lower(), message["content"]
    if role not in ROLES:
        raise NodeError(f"a message has the role '{role}'.{suggest(role, ROLES, 'The roles are')}")
    plain: dict[str, Any] = {"role": role, "content": "" if content is None else to_text(content)}
    if images := message.get("images"):
        if not isinstance(images, list) or not all(isinstance(one, Image) for one in images):
            raise NodeError(f"a message's images must be image values, not {describe(images)}.")
        plain["images"] = images
    return plain


def make_question(
    said: list[dict[str, Any]],
    system: str,
    temperature: float | None,
    seed: int | None,
    max_tokens: int | None,
    options: Any,
    attempt: int,
) -> Question:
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
    instructions = [{"role": "system", "content": system}] if system.strip() else []
    return Question(
        [*instructions, *map(_message, said)],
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

    name = "a picture" if isinstance(image.source, bytes) else f"the picture {image.source}"
    try:
        with PIL.Image.open(io.BytesIO(image.data)) as picture:
            limits.check("image_pixels", picture.width * picture.height, "a picture has {} pixels")
            upright = picture.getexif().get(_EXIF_ORIENTATION, 1) == 1
            photo = picture.format in ("JPEG", "MPO")
            plain = picture.format in ("JPEG", "PNG") and picture.mode in ("RGB", "L")
            if plain and upright and not picture.has_transparency_data:
                # Decoding shows a damaged file; at a small size that is quick.
                picture.draft(None, (64, 64))
                picture.load()
                return image
        pixels = image.to_pil().convert("RGBA")
    except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError) as error:
        raise NodeError(f"{name} cannot be read: {error}") from None
    flat = PIL.Image.new("RGB", pixels.size, "white")
    flat.paste(pixels, mask=pixels)
    encoded = io.BytesIO()
    flat.save(encoded, "JPEG" if photo else "PNG", quality=95)
    return Image(encoded.getvalue())
