"""Of an odometry's twist and poses, the one that makes sense counts, live and in a whole log.

The drives are synthetic. Vectors in the plane are complex numbers.
"""

import math
from typing import NamedTuple

import numpy as np
import pytest

from rig.following import odometry
from shap_explainer.sensors.odometer import Odometer
from shap_explainer.sensors.odometry import STANDING, OdometryTopic
from shap_explainer.sensors.series import Thinning, steps_of

TOP_SPEED = 6.0


class Drive(NamedTuple):
    time: np.ndarray
    twist: np.ndarray
    place: np.ndarray
    yaw: np.ndarray

    @property
    def metres(self):
        return abs(self.twist[1:]) @ np.diff(self.time)

    def rows(self, arrival=None):
        return [*zip(self.time if arrival is None else arrival, *self)]

    def noisy(self, size, seed=0):
        noise = np.random.default_rng(seed).normal(0, size, (2, len(self.time)))
        return self._replace(place=self.place + noise[0] + 1j * noise[1])


def drive(*parts, hz=10, yaw=0.4):
    """Each part has its seconds, its twist and its rate of turn, which take a second to change."""
    seconds, *wanted = zip((2, 0, 0), *parts)
    twist, turning = (
        np.convolve(np.repeat(each, np.rint(100 * np.array(seconds)).astype(int)), [0.01] * 100)
        for each in wanted
    )
    yaws = yaw + turning.cumsum() / 100
    place = 20 + 30j + (twist * np.exp(1j * yaws)).cumsum() / 100
    columns = 1000 + np.arange(len(yaws)) / 100, twist + 0j, place, yaws
    return Drive(*(column[:: 100 // hz] for column in columns))


def streets(speed=1.0, metres=15, blocks=12, **options):
    """It turns a corner after each block, and stops after every third."""
    turns = np.random.default_rng(1).choice([-1, 1, 1], blocks) * math.pi / 4
    parts = [
        part
        for block, turn in enumerate(turns)
        for part in [
            (metres / abs(speed), speed, 0),
            (2, speed, turn),
            (8 * (block % 3 == 2), 0, 0),
        ]
    ]
    return drive(*parts, **options)


def message(stamp, twist, place, yaw):
    made = odometry(stamp, twist.real, place.real)
    made.twist.twist.linear.y, made.pose.pose.position.y = twist.imag, place.imag
    vars(made.pose.pose.orientation).update(z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    return made


class Heard:
    """The rows as the node reads them, each second, and as `fit` does, all at once."""

    def __init__(self, rows):
        self.odometer, whole, thinning = Odometer(), OdometryTopic(), Thinning()
        self.steps, self.faults, self.doubts, due = [], set(), [], 0
        for arrival, stamp, *fields in rows.rows() if isinstance(rows, Drive) else rows:
            if thinning.keeps(stamp, arrival):
                for topic in (self.odometer.odometry, whole):
                    topic.add(message(stamp, *fields), arrival)
            if arrival >= due:
                self.steps += self.odometer.steps(TOP_SPEED)
                self.faults |= {self.odometer.fault} - {""}
                self.doubts.append(self.odometer.is_in_doubt)
                due = arrival + 0.99
        self.steps += self.odometer.steps(TOP_SPEED)
        self.motion = whole.motion()
        self.notes = " ".join(self.motion.notes)
        self.live = sum(step.metres for step in self.steps)
        seconds, is_gap, _ = steps_of(self.motion.time)
        speed = self.motion.speed
        self.logged = (speed * seconds)[(abs(speed) >= STANDING) & ~is_gap].sum()

    def names(self, words):
        return words in self.odometer.fault and words in self.notes


def first_half(good, bad):
    is_early = np.arange(len(good.time)) < len(good.time) / 2
    return Drive(*(np.where(is_early, *pair) for pair in zip(bad, good)))


WRONG_TWISTS = {
    "rounding": (lambda d: d.twist * 0 + 5e-12, "slower"),
    "a twentieth": (lambda d: d.twist / 20, "slower"),
    "four fifths": (lambda d: d.twist * 0.8, "slower"),
    "five quarters": (lambda d: d.twist * 1.25, "faster"),
    "km/h": (lambda d: d.twist * 3.6, "faster"),
    "mm/s": (lambda d: d.twist * 1000, "faster"),
    "negated": (lambda d: -d.twist, "twist is not used"),
    "in the world": (lambda d: d.twist * np.exp(1j * d.yaw), "world's frame"),
}


@pytest.mark.parametrize(("speed", "hz", "noise"), [(0.3, 10, 0), (1.6, 10, 0.01), (1, 2, 0)])
@pytest.mark.parametrize("kind", WRONG_TWISTS)
def test_the_poses_count_and_a_wrong_twist_is_named(kind, speed, hz, noise):
    true, (twist, words) = streets(speed, hz=hz, yaw=2), WRONG_TWISTS[kind]
    heard = Heard(true._replace(twist=twist(true)).noisy(noise))
    assert heard.names(words) and not any(heard.doubts)
    assert heard.logged == pytest.approx(true.metres, rel=0.02)
    # The node cannot take back the first metres.
    late = sum(step.metres for step in heard.steps if step.stamp > true.time[len(true.time) // 4])
    rest = Drive(*(column[len(true.time) // 4 :] for column in true))
    assert late == pytest.approx(rest.metres, rel=0.02)
    assert heard.live == pytest.approx(true.metres, abs=30)


def test_a_twist_in_the_worlds_frame_is_not_believed_again_on_each_way_out():
    true = drive(*[(15, 1, 0), (2, 0, math.pi / 2)] * 20, yaw=0)
    heard = Heard(true._replace(twist=true.twist * np.exp(1j * true.yaw)))
    assert heard.logged == pytest.approx(true.metres, rel=0.01)
    assert heard.live == pytest.approx(true.metres, abs=20) and heard.names("world's frame")


@pytest.mark.parametrize("kind", WRONG_TWISTS)
def test_a_twist_that_is_mended_is_believed_again(kind):
    true = streets()
    heard = Heard(first_half(true, true._replace(twist=WRONG_TWISTS[kind][0](true))))
    assert heard.faults and not heard.odometer.fault
    assert (heard.motion.forward[-300:] == true.twist.real[-300:]).all()


def corrected(true, every, size):
    jumps = np.random.default_rng(2).normal(0, size, (len(true.time), 2)) @ [1, 1j]
    return true.place + (jumps * (np.arange(len(jumps)) % every == 0)).cumsum()


def held(place, rows):
    return place[np.arange(len(place)) // rows * rows]


WRONG_POSES = {
    "zeros": lambda d: d.place * 0,
    "frozen": lambda d: d.place * 0 + 7,
    "unknown": lambda d: d.place * math.nan,
    "in degrees": lambda d: 48 + d.place / 111e3,
    "resets": lambda d: d.place - held(d.place, 150),
    "updated each second": lambda d: held(d.place, 10),
    "updated every other row": lambda d: held(d.place, 2),
    "small corrections": lambda d: corrected(d, 5, 0.05),
    "large corrections": lambda d: corrected(d, 20, 0.5),
    "a random walk": lambda d: corrected(d, 1, 0.1),
    "noise of 3 cm": lambda d: d.noisy(0.03).place,
    "noise of 1 m": lambda d: d.noisy(1).place,
}


@pytest.mark.parametrize("speed", [0.3, 1.6])
@pytest.mark.parametrize("kind", WRONG_POSES)
def test_a_sound_twist_wins_over_poses_that_make_no_sense(kind, speed):
    true = streets(speed)
    heard = Heard(true._replace(place=WRONG_POSES[kind](true)))
    assert [heard.live, heard.logged] == pytest.approx([true.metres] * 2, rel=0.01)
    assert "twist is not" not in f"{heard.faults} {heard.notes}" and not any(heard.doubts)


@pytest.mark.parametrize("kind", ["zeros", "frozen", "in degrees", "updated each second"])
def test_poses_that_make_no_sense_are_named_and_give_no_place_until_they_are_mended(kind):
    true = streets()
    heard = Heard(first_half(true, true._replace(place=WRONG_POSES[kind](true))))
    assert "poses are not used" in heard.notes and heard.faults and not heard.odometer.fault
    assert np.isnan([step.place for step in heard.steps[300:800]]).all()
    assert complex(*heard.steps[-1].place) == true.place[-1]


def slipping(true, factor):
    return true._replace(twist=true.twist * factor)


SOUND = {
    "fast": streets(4, 40),
    "slow": streets(0.06, 3, 6).noisy(0.02),
    "1 Hz": streets(1.6, hz=1),
    "1 Hz and short blocks": streets(1.6, 3, 40, hz=1),
    "50 Hz": streets(hz=50),
    "in reverse": streets(-1),
    "sideways": streets(1j),
    "slip of 6%": slipping(streets(), 1.06).noisy(0.01),
    "wheels 5% too small": slipping(streets(), 0.95),
    "no heading": streets()._replace(yaw=0 * streets().yaw),
    "a twist that lags": streets()._replace(twist=np.roll(streets().twist, 5)),
    "a shuttle": drive(*[(4, 1, 0), (4, -1, 0)] * 20),
    "circles": drive((100, 1, 0.9)),
    "on the spot": drive((5, 1, 0), (100, 0, 1)),
    "on the spot, with the poses of a mast": (spin := drive((5, 1, 0), (100, 0, 1)))._replace(
        place=spin.place + 0.5 * np.exp(1j * spin.yaw)
    ),
    "spinning as it goes": (spin := drive((100, 1, 1)))._replace(
        twist=np.exp(-1j * spin.yaw), place=spin.time + 0j
    ),
    "parked with noise": drive((5, 1, 0), (900, 0, 0)).noisy(0.1),
}


@pytest.mark.parametrize("kind", SOUND)
def test_a_sound_robot_gets_no_complaint(kind):
    heard = Heard(SOUND[kind])
    assert not (heard.faults or heard.notes or any(heard.doubts))


@pytest.mark.parametrize("seed", range(40))
def test_nor_does_one_that_drives_at_random_with_ordinary_errors(seed):
    random = np.random.default_rng(seed)
    hz, top = random.choice([1, 2, 5, 10]), random.uniform(0.1, 3)
    twists = random.choice([0, 1, 1, 1, -0.5, 1j], 40) * top * random.uniform(0.3, 1, 40)
    turns = random.choice([0, 0, 1], 40) * random.uniform(-1, 1, 40)
    true = drive(*zip(random.uniform(0.5, 8, 40), twists, turns), hz=hz)
    jitter = random.normal(0, 1, (2, len(true.time)))
    twist = np.roll(true.twist, hz // 5) * random.uniform(0.96, 1.04) + 0.02 * jitter[0]
    sent = true._replace(twist=twist, time=true.time + 0.005 * jitter[1])
    heard = Heard(sent.noisy(random.choice([0, 0.01, 0.03])))
    assert not (heard.faults or heard.notes or any(heard.doubts))


@pytest.mark.parametrize("noise", [0.003, 0.01, 0.03])
@pytest.mark.parametrize(("speed", "metres"), [(0.05, 3), (0.2, 8), (1, 15), (2, 15)])
def test_noisy_poses_alone_give_the_distance_and_the_stops(speed, metres, noise):
    true = drive(*[(30, 0, 0), (metres / speed, speed, 0), (3, speed, 0.5)] * 6, (100, 0, 0))
    heard = Heard(slipping(true, 0).noisy(noise))
    assert [heard.live, heard.logged] == pytest.approx([true.metres] * 2, rel=0.02)
    parked = [step for step in heard.steps if step.stamp > true.time[-900]]
    assert not any(step.metres for step in parked) and sum(s.seconds for s in parked) > 89
    assert not (heard.faults or any(heard.doubts)) and "never filled" in heard.notes


def test_a_parked_robot_whose_poses_wander_stands():
    true, random = drive((10, 1, 0), (600, 0, 0)), np.random.default_rng(0)
    noise = np.convolve(random.normal(0, 0.01, (len(true.time), 2)) @ [1, 1j], [0.3] * 10, "same")
    heard = Heard(true._replace(twist=0 * true.twist, place=true.place + noise))
    assert heard.live == pytest.approx(10, abs=0.5) and not any(heard.doubts)


@pytest.mark.parametrize("kind", ["updated each second", "a random walk", "noise of 1 m"])
@pytest.mark.parametrize("twist", [0, 5e-12, math.nan])
def test_with_neither_it_is_in_doubt_until_one_is_mended(kind, twist):
    true = streets(0.3)
    broken = true._replace(twist=0 * true.twist + twist, place=WRONG_POSES[kind](true))
    for mended in (true, broken._replace(place=true.place)):
        heard = Heard(first_half(mended, broken))
        assert np.mean(heard.doubts[: len(heard.doubts) // 2]) > 0.8 and not heard.doubts[-1]
    assert np.isnan(heard.motion.speed[300:2000]).all()


def test_a_doubt_ends_for_a_robot_that_is_mended_and_stays_parked():
    true = drive((500, 0, 0))
    heard = Heard(first_half(true, true.noisy(1)))
    assert any(heard.doubts) and not heard.doubts[-1]


def both(first, second, lag, delay=0.003):
    """The second's stamps are behind by `lag`, and its messages come later by `delay`."""
    rows = second._replace(time=second.time - lag).rows(second.time + delay)
    return sorted(first.rows() + rows, key=lambda row: row[0])


@pytest.mark.parametrize("apart", [0, 0.3, 40 + 9j])
@pytest.mark.parametrize(
    ("hz", "lag", "delay"),
    [(10, 0.2, 0.003), (10, -0.2, 0.05), (50, 0.2, 0.003), (1, -0.2, 0.2), (10, 7, 0.05)],
)
def test_two_publishers_give_the_distance_once(hz, lag, delay, apart):
    true = streets(hz=hz, blocks=6)
    heard = Heard(both(true, true._replace(place=true.place + apart), lag, delay))
    assert [heard.live, heard.logged] == pytest.approx([true.metres] * 2, rel=0.02)
    assert not any(heard.doubts) and (hz == 1 or heard.names("Two nodes"))
    assert len(heard.motion.time) < 11 * np.ptp(true.time)


@pytest.mark.parametrize("factor", [0, 0.5])
@pytest.mark.parametrize(("lag", "delay"), [(0.2, 0.003), (-0.2, 0.003), (-0.2, 0.2)])
@pytest.mark.parametrize("hz", [1, 10])
def test_two_publishers_that_disagree_give_the_distance_or_a_doubt(hz, lag, delay, factor):
    true = drive((200, 1, 0.01), hz=hz)
    other = true._replace(twist=factor * true.twist, place=factor * true.place)
    heard = Heard(both(true, other, lag, delay))
    assert heard.live == pytest.approx(true.metres, rel=0.02) or all(heard.doubts[40:-5])


def test_the_second_publisher_is_forgotten_once_it_stops_and_takes_over_if_the_first_does():
    true = streets()
    early = Drive(*(column[:500] for column in true))
    for rows in (both(true, early, 0.2), both(early, true, 0.2)):
        heard = Heard(rows)
        assert heard.faults and not heard.odometer.fault
        assert heard.live == pytest.approx(true.metres, rel=0.01)
