from itertools import combinations

import numpy as np
import pytest
from matplotlib.colors import to_rgb

from streamsnip.views.common.palette import COLOURS, COLOURS_ON_DARK

# Linear RGB as seen with no L or no M cones (Viénot, Brettel and Mollon, 1999).
SIGHT = {
    "typical": np.eye(3),
    "protanopia": np.array([[0.112, 0.888, 0], [0.112, 0.888, 0], [0.004, -0.004, 1]]),
    "deuteranopia": np.array([[0.293, 0.707, 0], [0.293, 0.707, 0], [-0.022, 0.022, 1]]),
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def least_difference(colours, sight):
    """In CIELAB, where about 2 is just noticeable."""
    seen = (np.array([to_rgb(each) for each in colours]) ** 2.2 @ sight.T).clip(0, 1)
    x, y, z = np.cbrt(seen @ TO_XYZ.T / TO_XYZ.sum(axis=1)).T
    lab = np.column_stack([116 * y, 500 * (x - y), 200 * (y - z)])
    return min(np.linalg.norm(a - b) for a, b in combinations(lab, 2))


@pytest.mark.parametrize("sight", SIGHT)
@pytest.mark.parametrize("colours", [COLOURS, COLOURS_ON_DARK], ids=["light", "dark"])
def test_all_colours_can_be_told_apart(colours, sight):
    assert least_difference(colours, SIGHT[sight]) > 14


def test_the_measure_catches_red_against_green():
    assert least_difference(["#D62728", "#2CA02C"], SIGHT["deuteranopia"]) < 14
