"""What a graph can do outside itself, and what a person has approved. None of it is run here."""

from wireloom.trust.abilities import Ability, Survey, content_digest, input_as_node
from wireloom.trust.approvals import (
    Answer,
    admit,
    answer_for,
    approve_code,
    in_cage,
    is_caged,
    remember,
)
from wireloom.trust.authorship import MODEL_KEY, MODEL_LINE, by_model, marked
from wireloom.trust.drafts import as_drafted
from wireloom.trust.wording import sections, visible

__all__ = [
    "MODEL_KEY",
    "MODEL_LINE",
    "Ability",
    "Answer",
    "Survey",
    "admit",
    "answer_for",
    "approve_code",
    "as_drafted",
    "by_model",
    "content_digest",
    "in_cage",
    "input_as_node",
    "is_caged",
    "marked",
    "remember",
    "sections",
    "visible",
]  # fmt: skip
