"""The way home that the atlas gives, beside the true one of a walk."""

import json
import math
from itertools import pairwise

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra

from rig.errands import Drift
from shap_explainer.sensors.odometer import Step
from shap_explainer.ways.atlas import Atlas, Fix
from shap_explainer.ways.climbs import climbs_along
from shap_explainer.ways.position import CORRIDOR_M
from shap_explainer.ways.way import length_of


class Walk:
    """A robot that charges at the origin, and then drives at 1 m/s."""

    def __init__(self, drift=None, has_fixes=False, height=lambda _: 0.0, home=None):
        self.atlas, self.drift, self.place = Atlas(), drift or Drift(), 0j
        self.has_fixes, self.height = has_fixes, height
        self.atlas.state_home(home)
        self.step(0j)
        self.atlas.dock()

    @property
    def home_m(self):
        return length_of(self.atlas.way_home)

    @property
    def climb(self):
        return sum(rise for metres, rise in self.atlas.way_home if metres)

    def step(self, place, z=0.0):
        metres, rise = abs(place - self.place), self.height(place) - self.height(self.place)
        pose, self.place = self.drift.pose_at(place), place
        slope, own = 100 * rise / (metres or 1), math.hypot(metres, rise) * (1 + self.drift.scale)
        self.atlas.move(Step(1.0, own, slope, place=(pose.real, pose.imag), height=z))
        if self.has_fixes:
            self.atlas.fix(Fix(place, "map"))

    def through(self, *corners, z=0.0):
        """Gives the way home after each metre."""
        found = []
        for corner in corners:
            count = math.ceil(abs(corner - self.place))
            for place in np.linspace(self.place, corner, count + 1)[1:].tolist():
                self.step(place, z)
                found.append(self.home_m)
        return np.array(found)

    def restart(self):
        self.atlas = Atlas.from_json(json.loads(json.dumps(self.atlas.as_json())))


def staircase(random, count):
    steps = [random.uniform(60, 300) * (1, 1j)[number % 2] for number in range(count)]
    return np.cumsum(steps).tolist()


@pytest.mark.parametrize("seed", range(12))
def test_a_robot_that_comes_back_the_way_it_went_gets_home_despite_drift(seed):
    random = np.random.default_rng(seed)
    drift = Drift(random.uniform(-0.04, 0.04), random.uniform(-1e-4, 1e-4), random.uniform(0, 6))
    walk, corners = Walk(drift), staircase(random, random.integers(1, 9))
    out = walk.through(*corners)
    back = walk.through(*corners[-2::-1], 0j)
    assert out[-1] == pytest.approx(len(out) * (1 + drift.scale), rel=0.01)
    true = np.arange(len(back))[::-1] * (1 + drift.scale)
    assert abs(back - true).max() <= 0.03 * len(out) + 10


@pytest.mark.parametrize("seed", range(6))
def test_the_way_home_is_the_shortest_along_the_streets_that_were_driven(seed):
    random, walk, size = np.random.default_rng(seed), Walk(Drift(0.03, 1e-4), has_fixes=True), 5
    streets, at, block = np.zeros((size**2, size**2)), (0, 0), 83 + 0.77 * seed
    for _ in range(50):
        moves = [(at[0] + x, at[1] + y) for x, y in ((1, 0), (-1, 0), (0, 1), (0, -1))]
        moves = [each for each in moves if min(each) >= 0 and max(each) < size]
        before, at = at, moves[random.integers(len(moves))]
        streets[size * before[0] + before[1], size * at[0] + at[1]] = block
        walk.through(block * complex(*at))
        true = dijkstra(streets, directed=False, indices=0)[size * at[0] + at[1]]
        assert 0.99 * true - 5 <= walk.home_m <= 1.04 * true + 10


def test_a_tour_is_not_retraced_in_full():
    walk = Walk()
    walk.through(200, 500, 500 + 300j, 200 + 300j, 200, 200 - 50j)
    assert walk.home_m == pytest.approx(250, abs=5)


def test_no_way_home_crosses_ground_that_was_not_driven():
    walk = Walk()
    walk.through(500, 500 + 8j, 8j)
    assert walk.home_m == pytest.approx(1008, abs=5)


def test_a_bridge_over_its_own_way_is_no_junction():
    walk = Walk()
    walk.through(200, 200 + 100j, z=1.0)
    walk.through(100 + 100j, 100 - 50j, z=7.0)
    assert walk.home_m == pytest.approx(550, abs=5)


def test_the_way_home_has_the_climbs_of_the_way_out_reversed():
    walk = Walk(height=lambda place: -0.05 * place.real)
    walk.through(400)
    assert walk.climb == pytest.approx(20, abs=0.3)


def test_a_level_way_is_cheaper_than_a_shorter_one_over_a_hill():
    walk = Walk(height=lambda at: max(0, 20 - abs(at - 200) / 5))
    walk.through(400, 400 + 110j, 110j, 0j, 400)
    assert walk.home_m == pytest.approx(620, abs=8)


def test_home_is_the_nearest_place_where_it_has_charged():
    walk = Walk(has_fixes=True)
    walk.through(1000)
    walk.atlas.dock()
    assert walk.through(700, 300)[[299, -1]] == pytest.approx([300, 300], abs=3)


def test_a_stated_home_counts_in_place_of_a_dock():
    walk = Walk(home=300 + 0j)
    assert walk.home_m >= 300
    assert walk.through(500)[[299, -1]] == pytest.approx([0, 200], abs=3)


def test_a_reset_of_the_odometry_does_not_bring_home_nearer():
    walk = Walk()
    walk.through(600)
    walk.drift.pose = 0j
    assert walk.through(700).min() >= 600
    assert 700 <= walk.through(1300)[-1] <= 1320


def test_a_robot_that_was_carried_assumes_the_longer_way_until_it_meets_its_streets():
    walk = Walk(has_fixes=True)
    walk.through(600)
    walk.place, walk.drift._place = 300 + 200j, 300 + 200j
    assert walk.through(300 + 150j).min() >= 600 + abs(300 + 200j)
    assert walk.through(300, 200)[-1] == pytest.approx(200, abs=5)


@pytest.mark.parametrize("has_fixes", [False, True])
def test_a_restart_changes_nothing(has_fixes):
    steady, restarted = (Walk(Drift(0.02, 5e-5, 1.0), has_fixes) for _ in range(2))
    for corner in (300, 300 + 200j, 300, 100, 100 - 80j):
        restarted.restart()
        # Saved places are rounded, which can move a junction by one stride.
        assert restarted.through(corner) == pytest.approx(steady.through(corner), abs=CORRIDOR_M)


def test_the_streets_are_bounded_and_the_way_home_outlasts_them():
    walk = Walk()
    for number in range(1, 3_000):
        for place in np.linspace(walk.place, complex(8 * number, 8 * (number % 2)), 4)[1:].tolist():
            walk.step(place)
    assert len(walk.atlas.position.network.streets) <= 600
    assert walk.home_m == pytest.approx(2_999 * abs(8 + 8j), rel=0.01)


def test_a_flat_path_gets_the_climbs_that_were_met_and_else_a_hill_like_them():
    walk = Walk(has_fixes=True, height=lambda place: 0.04 * place.real)
    walk.through(300, 0j)
    known = climbs_along(walk.atlas, np.array([0, 300 + 0j]))
    assert sum(piece.rise for piece in known) == pytest.approx(12, abs=0.5)
    new = climbs_along(walk.atlas, np.array([50j, 350j]))
    assert [piece.rise for piece in new] == pytest.approx([6, -6], abs=0.1)


@pytest.mark.parametrize("seed", range(6))
def test_a_random_walk_is_never_nearer_than_the_straight_line(seed):
    random = np.random.default_rng(seed)
    walk, corners = Walk(has_fixes=seed % 2), random.uniform(-150, 150, (25, 2)) @ [1, 1j]
    for _, corner in pairwise(corners.tolist()):
        walk.through(corner)
        # With odometry alone, a street that it crosses at a slant may be taken for a drift.
        slack = 0 if walk.has_fixes else 0.01 * walk.atlas.odometer_m
        assert walk.home_m >= abs(corner) - CORRIDOR_M - slack


def test_a_heading_that_is_all_but_straight_is_no_error():
    walk = Walk()
    walk.through(100, 200 + 1e-320j)
    assert walk.home_m == pytest.approx(200)


def test_an_unknown_place_is_no_error_after_a_result_that_underflowed():
    atlas = Atlas()
    for step in [Step(1.0, 1.0, math.nan), Step(0.0, 0.0, math.nan, is_gap=True)] * 30:
        assert math.exp(-1e4) == 0
        atlas.move(step)
        atlas.settle()
    assert length_of(atlas.way_home) == pytest.approx(29, abs=1)
