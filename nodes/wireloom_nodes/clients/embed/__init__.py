"""Embedding models: on Ollama, on OpenAI-compatible servers, and embedded."""

from typing import Annotated

from wireloom.signature import Hint

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
EmbeddingModel = Annotated[str, Hint(advanced=True)]
