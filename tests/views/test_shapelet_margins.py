"""The pictures of a shapelet report have their margins set by hand."""

import numpy as np
import pytest

from streamsnip import mine_shapelets
from streamsnip.views.shapelets.evidence import gather_evidence
from streamsnip.views.shapelets.plots import panels
from streamsnip.views.shapelets.report import _picture


@pytest.mark.parametrize(("scale", "level"), [(1, 0), (-3e-5, 0), (12_000, 0), (4e6, 0), (0.01, 1_000)])
def test_no_text_is_cut_off_whatever_the_values(scale, level):
    series, labels = np.random.default_rng(0).normal(size=(40, 20)), np.arange(40) % 2
    series[1::2, 5:9] += [3, 6, -6, 3]
    result = mine_shapelets(series * scale + level, labels, 4)
    drawn = panels(result, 0, gather_evidence(result, 1))
    assert len(drawn) == 4
    for figure in map(_picture, drawn.values()):
        figure.draw_without_rendering()
        assert figure.bbox_inches.count_contains(figure.get_tightbbox().corners()) == 4
