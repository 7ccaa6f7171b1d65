"""Paths as planners and users really send them."""

import numpy as np
import pytest

from shap_explainer.answers.paths import as_meant
from shap_explainer.codes import RejectionError


def line(length, count, start=(0, 0, 0)):
    return start + np.linspace(0, length, count)[:, None] * np.array([0.6, 0.8, 0])


@pytest.mark.parametrize("z", [0.001, 0.3, -0.3, 0.9])
@pytest.mark.parametrize(("length", "count"), [(2, 41), (3000, 60_000), (3000, 300), (3000, 6)])
@pytest.mark.parametrize("rows", [[-1], [0], [0, -1]], ids=str)
def test_a_flat_path_stays_flat_whatever_the_height_of_its_ends(z, length, count, rows):
    points = line(length, count)
    points[rows, 2] = z
    assert (as_meant(points) == line(length, count)).all()


def test_so_does_one_through_several_goals_that_are_repeated():
    points = line(100, 2001, (5, 5, 2))
    points[500::500, 2] += 0.3
    assert (as_meant(points.repeat(2, axis=0))[:, 2] == 2).all()


@pytest.mark.parametrize(
    ("spacing", "heights"),
    [
        (100, [0, 0.3]),
        (4, [0, 0, 0.5]),
        (100, [0, 0, 0, 0, 8]),
        (4, [0, 0, 0, 0.6, 0, 0, 0]),
        (0.5, [0] * 50 + [0.15, 0.3]),
    ],
)
def test_real_heights_are_kept(spacing, heights):
    points = line(spacing * (len(heights) - 1), len(heights))
    points[:, 2] = heights
    assert (as_meant(points) == points).all()


@pytest.mark.parametrize("place", [(48.1, 11.6), (-122.4, 37.8), (-33.9, 151.2), (51.5, -0.1)])
@pytest.mark.parametrize("metres", [30, 3000, 15_000])
@pytest.mark.parametrize("count", [2, 500])
def test_latitudes_and_longitudes_are_refused(place, metres, count):
    with pytest.raises(RejectionError, match="give them in metres"):
        as_meant(line(metres / 111e3, count, (*place, 520)))


@pytest.mark.parametrize("place", [(0, 0), (48.1, 11.6), (-3, 2), (500, 20)])
@pytest.mark.parametrize("metres", [0, 0.25, 1, 2])
@pytest.mark.parametrize("count", [2, 500])
def test_a_short_path_in_metres_is_accepted_anywhere(place, metres, count):
    points = line(metres, count, (*place, 0))
    assert (as_meant(points) == points).all()
