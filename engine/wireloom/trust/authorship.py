"""The marks on what a model wrote. They are in the text, so they survive copies and exports."""

MODEL_LINE = "# Written by a model. It runs in the sandbox until a person approves it."
MODEL_KEY = "written_by"
"""A top-level key of a graph, whose value is then `model`."""


def by_model(code: str) -> bool:
    return MODEL_LINE in code


def marked(code: str) -> str:
    return code if code.startswith(MODEL_LINE) else f"{MODEL_LINE}\n{code}"
