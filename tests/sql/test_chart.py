import pytest

from support.one_node import call, failure
from wireloom.values import Table
from wireloom_nodes.chart.series import arrange

SALES = Table(
    ["id", "City", "sales"], [[1, "Oslo", "30"], [2, r"$\bad{ 東京$", "10"], [3, None, ""]]
)


def test_bars_are_as_long_as_their_values():
    import numpy as np

    image = call("chart", "image", {"width": 500, "height": 300}, rows=SALES)
    assert image.size == (500, 300)
    heights = (
        (np.array(image.to_pil().convert("RGB")) == (0x3B, 0x76, 0xD1)).all(axis=2).sum(axis=0)
    )
    assert heights.max() / heights[heights > 5].min() == pytest.approx(3, rel=0.05)


@pytest.mark.parametrize("kind", ["line", "scatter", "pie", "histogram"])
def test_every_kind_draws(kind):
    image = call("chart", "image", {"kind": kind, "title": "$5 to $^6"}, rows=SALES)
    colours = {colour for _, colour in image.to_pil().convert("RGB").getcolors(2**24)}
    assert (0x3B, 0x76, 0xD1) in colours


def test_the_kind_and_the_columns_follow_from_the_table():
    def guess(columns, rows):
        plot = arrange(Table(columns, rows), "auto", "", [], "")
        return plot.kind, plot.x, plot.series

    months = [["2027-01", 1], ["2027-03", 2], ["2027-02", 3]]
    assert guess(["month", "n"], months) == ("line", "month", {"n": [1, 2, 3]})
    assert guess(["a", "b"], [[4, 5]]) == ("bar", "", {"": [4, 5]})
    assert guess(["a", "b"], [[n, n] for n in range(20)])[0] == "scatter"
    long = [["x", "p", 1], ["x", "q", 2], ["y", "q", 4], ["y", "p", 3]]
    assert guess(["shop", "kind", "n"], long) == ("bar", "shop", {"p": [1, 3], "q": [2, 4]})


def test_what_cannot_be_drawn_is_explained():
    assert "Did you mean 'sales'" in failure("chart", {"y": "sale"}, rows=SALES)
    assert "in row 1" in failure("chart", {"y": "city"}, rows=SALES)
    assert "no rows" in failure("chart", rows=Table(["a"], []))
    assert "too many" in failure(
        "chart", rows=Table(["a", "b"], [[f"n{n}", n] for n in range(301)])
    )
    assert "negative" in failure("chart", {"kind": "pie"}, rows=Table(["a", "b"], [["x", -1]]))
