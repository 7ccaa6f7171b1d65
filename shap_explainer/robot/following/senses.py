"""Turns what the robot's drivers have sent into the samples that tracking takes."""

from collections.abc import Callable

from ...answers.model_info import ModelInfo
from ...codes import Cause, Concern
from ...sensors.odometer import Odometer, Step
from ...spec.features import is_code
from ...tracking.samples import Reading
from ..decider import Decider
from ..diagnostics import Clock
from ..readings import BatteryReading
from .pulse import Pulse

Listen = Callable[[Odometer], None]  # hands it the messages that have arrived
_TOO_FAST, _FASTEST = 3.0, 50.0  # times the model's top speed, and in m/s
_READING_TRIES, _IN_STEP_SECONDS = 20, 1.0
_SILENT = Concern(
    Cause.ODOMETRY_SILENT,
    "odometry silent: nobody knows how far the robot has come; check its driver and odom_topic",
)


class Senses:
    def __init__(self, listen: Listen, clock: Clock) -> None:
        self._listen, self.clock = listen, clock
        self.odometer, self.pulse = Odometer(), Pulse(clock)

    @property
    def odometry_doubts(self) -> tuple[Concern, ...]:
        if self.odometer.is_in_doubt:
            return (Concern(Cause.ODOMETRY_UNSOUND, f"odometry unsound: {self.odometer.fault}"),)
        return (_SILENT,) if self.pulse.is_silent else ()

    def now(self) -> float:
        """On the odometry's clock, which orders the samples."""
        self._listen(self.odometer)
        return self.odometer.newest_stamp

    def listen(self) -> float:
        """Returns our seconds until it should listen again."""
        self._listen(self.odometer)
        return self.pulse.hear(self.odometer.unread_seconds)

    def battery(self, decider: Decider) -> BatteryReading:
        """As of the newest odometry. Ahead of it, a burst would look like a drain."""
        for _ in range(_READING_TRIES):
            before, battery = self.odometer.unread_seconds, decider.battery.read()
            self._listen(self.odometer)
            if self.odometer.unread_seconds - before < _IN_STEP_SECONDS:
                break
        return battery

    def samples(
        self, decider: Decider, battery: BatteryReading, health: float
    ) -> tuple[list[Step], Reading]:
        """The steps since the last call, and the reading that follows them."""
        steps = self.odometer.steps(_top_speed(decider.explainer.info))
        seen = [step.seconds for step in steps if not step.is_gap]
        patience = max(decider.battery.odometry_age, self.odometer.longest_step)
        seconds = max(self.pulse.look(bool(seen), battery.stamp, patience), sum(seen))
        if seen or self.pulse.is_silent:
            is_moving = any(step.metres for step in steps if not step.is_gap)
            decider.battery.estimating.is_moving = is_moving if seen else None
        return steps, Reading(
            battery.charge,
            seconds,
            battery.is_charging,
            battery.serials,
            health,
            _sensed(decider) if self.pulse.has_heard else {},
            self.pulse.is_silent,
            self.odometer.pose_frame,
            battery.has_charged,
        )


def _sensed(decider: Decider) -> dict[int, float]:
    """Odometry and the IMU measure the speed and the slope, and sensors the other features."""
    model, found = decider.explainer.info, dict[int, float]()
    for name, sensor in decider.sensors.items():
        index, value, feature = model.names.index(name), sensor.value(), model.by_name[name]
        if not isinstance(value, str) and index not in (model.rules.speed, model.rules.slope):
            is_known = not feature.categories or is_code(value, len(feature.categories))
            found |= {index: value} if is_known and feature.min <= value <= feature.max else {}
    return found


def _top_speed(model: ModelInfo) -> float:
    if model.rules.speed is None:
        return _FASTEST
    top = model.features[model.rules.speed].max / model.rules.seconds_a_metre
    return min(_TOO_FAST * top, _FASTEST)
