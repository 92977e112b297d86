"""Charts."""

from typing import Annotated, Literal

from wireloom.pack import Context, Pack, node
from wireloom.signature import Hint
from wireloom.values import Image, Table

Side = Annotated[int, Hint(minimum=200, maximum=8000, advanced=True)]


@node(output="image", category="Data")
def chart(
    run: Context,
    rows: Table,
    kind: Literal["auto", "bar", "line", "scatter", "pie", "histogram"] = "auto",
    x: str = "",
    y: list[str] | None = None,
    by: Annotated[str, Hint(advanced=True)] = "",
    title: str = "",
    width: Side = 960,
    height: Side = 600,
) -> Image:
    """Draw a table as a chart.

    Args:
        rows: The table.
        kind: `auto` draws bars for names, a line for dates and years, and points for numbers.
        x: The column along the bottom. If left empty, the first that holds no numbers.
        y: The columns to draw. If left empty, all the others that hold numbers.
        by: A column whose every value gets a series of its own.
        title: The heading.
        width: In pixels.
        height: In pixels.

    Returns:
        image: The chart, as a PNG.
    """
    from wireloom_nodes.chart.drawing import draw
    from wireloom_nodes.chart.series import arrange

    return draw(arrange(rows, kind, x, y or [], by), title, width, height, run.log)


pack = Pack([chart])
