"""Running the graph for each row of a table. The rest of this package loads on first use."""

from wireloom_editor.actions import Command
from wireloom_editor.features import later

COMMANDS = (
    Command(
        "run.batch", "Run on a table…", later("batch.dialog:open_batch"), "Run",
        icon="sheet", section="many",
    ),
)  # fmt: skip
