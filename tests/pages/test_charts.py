import base64
from xml.etree import ElementTree

import numpy as np

from wetread.pages.charts import Bar, Line, Plot, Side, bar_chart, heat_map, line_chart, shares


def drawn(image, tag):
    return ElementTree.fromstring(base64.b64decode(image.partition(",")[2])).findall(f"{{*}}{tag}")


def test_bars_are_as_long_as_their_shares_and_keep_any_label():
    image = bar_chart([Bar("<b> & \x01$", 0.2), Bar("half", 0.1)], shares("Present", 0.2))
    _, long, short = (bar.get("width") for bar in drawn(image, "rect"))
    assert float(long) == 2 * float(short) > 200
    assert {"<b> & $", "20.0%", "25%"} <= {text.text for text in drawn(image, "text")}


def test_a_line_rises_up_the_page_in_few_points_and_skips_what_is_undefined():
    x = np.linspace(0, 1, 10_000)
    image = line_chart(Plot(shares("x"), shares("y"), [Line("", x, np.where(x < 0.5, x, np.nan))]))
    points = [point.split(",") for point in drawn(image, "polyline")[-1].get("points").split()]
    assert len(points) < 300
    assert (np.array(points[-1], int) - np.array(points[0], int)).tolist() == [140, -140]


def test_a_heat_map_has_its_cell_in_its_row_and_column():
    counts = np.array([[0, 0], [7, 0]])
    image = heat_map(counts / 7, counts.astype(str), Side("", ["a", "b"]), Side("", ["c", "d"]))
    place = {t.text: t.get("transform").partition("(")[2].split() for t in drawn(image, "text")}
    assert place["7"][:2] == [place["c"][0], place["b"][1]] and "0" not in place
