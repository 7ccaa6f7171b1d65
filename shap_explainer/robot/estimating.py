"""Feeds the battery's messages to its estimator, and keeps what that learns in `state_dir`."""

import math
from collections.abc import Sequence

from ..battery.state import Datasheet, Estimator
from ..battery.step import BatteryEvent, step
from ..battery.window import BatterySample
from ..sensors.packs import HeardPack
from .disk import Disk
from .kept import KeptFile
from .state import StateFile, StateFolder

_FILE = StateFile("pack.json")


class Estimating:
    def __init__(self, folder: StateFolder | None) -> None:
        saved = folder.read(_FILE).data if folder else []
        self.state = Estimator.from_json(saved[0]) if saved else Estimator()
        self.file = KeptFile(folder, _FILE, self.state.version)
        self.top_ups = 0
        self.is_moving: bool | None = None  # None with no odometry
        self.air_celsius = math.nan
        self._has_model = False  # the example must leave the robot's state alone
        self._stamp, self._heard_at = 0.0, -math.inf

    def use(self, datasheet: Datasheet) -> None:
        self._has_model = True
        self.state.use(datasheet)

    def forget(self) -> None:
        """All but the charge, which stands until the next message."""
        old, self.state = self.state, Estimator(charge=self.state.charge)
        self.state.use(old.datasheet)

    def hear(self, packs: Sequence[HeardPack], gauge: float, now: float) -> None:
        """Packs that run side by side count as one, whose weakest decides."""
        states = [pack.state for pack in packs]
        stamp = states[0].stamp
        seconds = stamp - self._stamp if 0 < self._stamp < stamp else now - self._heard_at
        self._stamp, self._heard_at = stamp, now
        sample = BatterySample(
            seconds,
            gauge,
            min([each.voltage for each in states]) or math.nan,
            sum([each.current for each in states]),
            min([each.celsius for each in states]),
            self.air_celsius,
            any(each.is_charging for each in states),
            self.is_moving,
            " ".join([pack.serial for pack in packs if pack.serial]),
            sum([each.design_capacity for each in states]),
        )
        self.state, events = step(self.state, sample)
        self.top_ups += BatteryEvent.TOPPED_UP in events

    def save(self, disk: Disk) -> None:
        if self._has_model:
            self.file.save(disk, self.state.version, self.state.as_json)
