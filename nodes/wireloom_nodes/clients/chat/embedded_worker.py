"""The embedded model's process: it loads one model with mistralrs, then answers."""

import json
import random
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mistralrs

Send = Callable[[str, Any], None]


class Loaded:
    def __init__(self, folder: str) -> None:
        config = json.loads(Path(folder, "config.json").read_bytes())
        self._vocabulary: int = config.get("text_config", config).get("vocab_size", 0)
        which: Any = mistralrs.Which.Plain(folder)
        self._runner = mistralrs.Runner(which, in_situ_quant="Q8_0", token_source="none")

    def _chance(self, temperature: float, seed: int | None) -> dict[str, Any]:
        """mistralrs takes no seed, and draws the same numbers after every load.

        So chance comes in as a small random liking for each token. With a seed, that alone picks
        among the likely tokens, so the answer does not depend on what was asked before.
        """
        if not temperature:
            return {"temperature": 0}
        draw = random.Random(seed).uniform
        reach = temperature * (1 if seed is None else 1.5)
        likings = {token: draw(-reach, reach) for token in range(self._vocabulary)}
        return {"temperature": temperature if seed is None else 0, "logit_bias": likings}

    def answer(self, request: dict[str, Any], send: Send) -> dict[str, Any]:
        request |= self._chance(request["temperature"], request.pop("seed", None))
        try:
            asked = mistralrs.ChatCompletionRequest(model="default", stream=True, **request)
            chunks: Any = self._runner.send_chat_completion_request(asked)
            for chunk in chunks:
                choice, usage = chunk.choices[0], chunk.usage
                if choice.delta.reasoning_content:
                    send("thinking", choice.delta.reasoning_content)
                send("text", choice.delta.content)
                if choice.finish_reason:
                    tokens = (usage.prompt_tokens, usage.completion_tokens) if usage else (0, 0)
                    return {"ending": [choice.finish_reason, *tokens]}
        except (TypeError, ValueError, OverflowError) as error:
            if "sequence length" in str(error):
                return {"error": self._too_long(request["messages"]), "fault": "length"}
            fault = "grammar" if "grammar" in str(error).lower() else ""
            return {"error": f"the embedded model refused the request: {error}", "fault": fault}
        return {"error": "the embedded model broke off before the end of its answer."}

    def _too_long(self, messages: list[dict[str, str]]) -> str:
        text = "\n".join(message["content"] for message in messages)
        tokens = len(self._runner.tokenize_text(text, True, None))
        return (
            f"the prompt has about {tokens:,} tokens, but the embedded model holds at most "
            f"{self._runner.max_sequence_length():,}. Split or shorten the text, or choose a "
            "model with a longer context."
        )


_loaded: list[Loaded] = []


def handle(request: dict[str, Any], send: Send) -> dict[str, Any]:
    if "load" not in request:
        return _loaded[0].answer(request, send)
    try:
        _loaded.append(Loaded(request["load"]))
    except (ValueError, OSError) as error:
        return {"error": str(error)}
    return {}
