from math import nan
from xml.etree import ElementTree

import pytest

from weighin.analysis.charts import bars_with_intervals
from weighin.analysis.document import Figure


@pytest.mark.parametrize("missing", [("low", "high"), ("value", "low", "high")])
def test_a_layer_with_nothing_to_draw_is_not_announced_as_a_nameless_graphic(missing):
    bar = {"panel": "Many", "label": "Accuracy", "value": 1.0, "low": 0.5, "high": 1.5}
    alone = bar | {"panel": "Alone"} | dict.fromkeys(missing, nan)
    svg = Figure("bars", "Bars", bars_with_intervals([bar, alone], "Utility")).svg
    graphics = ElementTree.fromstring(svg).findall(".//*[@role='graphics-symbol']")
    names = [graphic.get("aria-label") for graphic in graphics]
    assert all(names)
    assert any("high: 1.5" in name for name in names)
