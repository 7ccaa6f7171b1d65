"""A synthetic robot that drives its legs and drains as a model says, with a wind against it.

Its world is one street along x, with the dock at 0. A leg named `back` or `home` leads towards
the dock, and any other away from it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .explainer import Explainer
from .rules.legs import HOME, Leg

_DRAG = 0.2  # [kg/m] times the square of the air's speed is its force
_BATTERY_JOULES = 420 * 3600
_CHARGER_WATTS = 200
_GAUGE_DECIMALS = 3
_HOMEWARD = ("back", HOME)


class Moment(NamedTuple):
    """What the robot's drivers report."""

    seconds: float  # on its own clock
    metres: float  # from the dock
    speed: float  # [m/s] the mean since the moment before
    slope: float  # [%]
    charge: float
    faces_home: bool
    is_charging: bool


class SimulatedDelivery:
    """The model must have a speed in m/s, a slope and `idle_minutes`, and each leg a distance."""

    def __init__(
        self,
        explainer: Explainer,
        mission: Mapping[str, float],
        legs: Sequence[Leg],
        charge: float,
        headwind: float = 0.0,
    ) -> None:
        """`headwind` is in m/s, and blows against the robot on every leg."""
        self._explainer, self._planning = explainer, explainer.info.planning
        self.legs = [_with_features(leg, dict(mission) | _features(leg)) for leg in legs]  # left
        self.charge, self.headwind = charge, headwind
        self.seconds, self.metres, self._slope = 1.0, 0.0, 0.0  # a stamp of 0 would mean unset
        self._faces_home = False

    @property
    def is_outbound(self) -> bool:
        return bool(self.legs) and self.legs[0].name not in _HOMEWARD

    @property
    def features(self) -> dict[str, float]:
        """Of the leg that it is on."""
        return _features(self.legs[0])

    def follow_advice(self, name: str, value: float, bound: int) -> None:
        """A cap or a floor leaves a leg that is already within it as it is."""
        for number, leg in enumerate(self.legs):
            if bound * (value - _features(leg)[name]) >= 0:
                self.legs[number] = _with_features(leg, _features(leg) | {name: value})

    def reach(self, seconds: float) -> float:
        """The metres that it would drive in this time, at its present speed."""
        return self.features[self._planning.speed] * seconds

    def turn_back(self) -> None:
        """Give up the route, and go back down the street with whatever is on board."""
        features, slope = self.features, self._planning.slope
        features[slope] *= -1 if self.is_outbound else 1
        self.legs = [_with_features(Leg(HOME, distance_m=self.metres), features)]

    def charge_up(self, seconds: float, limit: float) -> Moment:
        self.charge = min(self.charge + _CHARGER_WATTS * seconds / _BATTERY_JOULES, limit)
        return self._moment(seconds, 0.0)._replace(is_charging=True)

    def stay_docked(self, seconds: float) -> Moment:
        """The dock feeds the robot, so its charge stays as it is."""
        return self._moment(seconds, 0.0)

    def go_on(self, seconds: float) -> Moment:
        """Drive and wait as the legs say. It stands once they are done, or the battery is empty."""
        left, metres = seconds, 0.0
        while left > 0 and self.legs and self.charge > 0:
            leg = self.legs[0]
            if leg.distance_m:
                driven, taken = self._drive(leg, left)
                self.legs[0] = leg._replace(distance_m=leg.distance_m - driven)
                metres, left = metres + driven, left - taken
            elif leg.wait_minutes:
                minutes = min(leg.wait_minutes, left / 60)
                self.legs[0] = leg._replace(wait_minutes=leg.wait_minutes - minutes)
                self._stand(minutes)
                left = left - 60 * minutes if minutes == leg.wait_minutes else 0.0
            if not (self.legs[0].distance_m or self.legs[0].wait_minutes):
                del self.legs[0]
        self._stand(left / 60)
        return self._moment(seconds, metres)

    def _drive(self, leg: Leg, seconds: float) -> tuple[float, float]:
        """Gives the metres and the seconds that it drove."""
        features, planning = _features(leg), self._planning
        speed, self._slope = features[planning.speed], features[planning.slope]
        if speed * seconds > leg.distance_m:
            metres, seconds = leg.distance_m, leg.distance_m / speed
        else:
            metres = speed * seconds
        in_still_air = self._explainer.explain(features, legs=[{"distance_m": metres}])
        wind_joules = _DRAG * ((speed + self.headwind) ** 2 - speed**2) * metres
        self.charge -= 1 - in_still_air.charge_at_end + wind_joules / _BATTERY_JOULES
        self._faces_home = leg.name in _HOMEWARD
        self.metres += -metres if self._faces_home else metres
        return metres, seconds

    def _stand(self, minutes: float) -> None:
        self.charge -= minutes / self._planning.idle_minutes

    def _moment(self, seconds: float, metres: float) -> Moment:
        self.seconds += seconds
        gauge = round(max(self.charge, 0.0), _GAUGE_DECIMALS)
        speed = metres / seconds
        return Moment(self.seconds, self.metres, speed, self._slope, gauge, self._faces_home, False)


def _features(leg: Leg) -> dict[str, float]:
    return dict(zip(leg.names, leg.values))


def _with_features(leg: Leg, features: Mapping[str, float]) -> Leg:
    return leg._replace(names=[*features], values=[*map(float, features.values())])
