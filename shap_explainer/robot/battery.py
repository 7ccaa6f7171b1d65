"""All that is known of the robot's battery, from the messages on its topic."""

import math
import threading
import time
from collections.abc import Callable, Iterable

from .. import limits
from ..battery.cell import MILD
from ..battery.state import Datasheet, Estimator
from ..codes import Cause, Concern
from ..errors import quoted
from ..sensors.battery_state import BatteryState
from ..sensors.charge import Charge, charge_of
from ..sensors.packs import HeardPack, Packs
from .diagnostics import Clock, DiagnosticTasks, Level, Report
from .disk import Disk
from .driver_habits import HABITS_FILE, Habits, read_habits
from .estimating import Estimating
from .kept import KeptFile
from .readings import BatteryReading, ReadingRules, why_stale
from .state import StateFolder

TakeStates = Callable[[], Iterable[BatteryState]]  # those since the last call, oldest first


class Battery:
    def __init__(
        self,
        diagnostics: DiagnosticTasks,
        folder: StateFolder | None,
        topic: str,
        take: TakeStates,
        rules: ReadingRules,
        clock: Clock = time.monotonic,
    ) -> None:
        self.topic, self._take, self._rules, self._clock = topic, take, rules, clock
        self._lock = threading.RLock()
        self._packs, self._habits = Packs(), read_habits(folder) if folder else Habits()
        self._habits_file = KeptFile(folder, HABITS_FILE, self._habits)
        self.estimating = Estimating(folder)
        self._polled_at = clock()
        diagnostics.register("battery", self._report)

    @property
    def odometry_age(self) -> float:
        """After which the odometry is silent."""
        return self._rules.max_reading_age

    def use(self, datasheet: Datasheet) -> None:
        with self._lock:
            self.estimating.use(datasheet)

    def read(self) -> BatteryReading:
        """A new message is dated to the previous call, to be safe, so this must be called often."""
        with self._lock:
            now = self._clock()
            self._take_messages(now)
            packs = self._chosen_packs()
            charge, doubt, lowest = self._lowest_charge(packs, now)
            estimator = self.estimating.state
            if not doubt:
                charge, doubt = self._estimated(charge, estimator)
            if self._rules.assume_full_battery:
                charge, doubt = Charge(1.0, "assumed"), None
            states = [pack.last_nonzero for pack in packs if pack.last_nonzero]
            shares = [share for state in states if (share := state.capacity_share) > 0]
            return BatteryReading(
                charge.share,
                tuple(filter(None, (doubt, self._fault(packs)))),
                tuple(sorted({pack.serial for pack in packs if pack.serial})),
                min(shares, default=math.nan),
                self.estimating.top_ups,
                charge.source,
                estimator.charging.is_charging,
                sum(pack.state.current for pack in packs) if packs else math.nan,
                lowest.state.stamp if lowest else 0.0,
                now - min((pack.fresh_at for pack in packs), default=-math.inf),
                estimator.pack,
                estimator.charging.has_charged,
            )

    def maintain(self, disk: Disk) -> None:
        """Take new messages, and have what they showed of the driver and the pack saved."""
        with self._lock:
            self.read()
            self._habits_file.save(disk, self._habits, self._habits._asdict)
            self.estimating.save(disk)

    def reset(self) -> None:
        """Forget the silent packs, the driver's habits and what was measured of the pack."""
        with self._lock:
            self.read()
            self._packs.reset(self._clock(), self._rules.battery_age)
            self._habits = Habits()
            self.estimating.forget()

    def forget_pack(self) -> None:
        with self._lock:
            self.estimating.forget()

    def _take_messages(self, now: float) -> None:
        max_age = self._rules.battery_age
        for state in self._take():
            pack = self._packs.hear(state, self._polled_at, max_age)
            if pack and self._is_chosen(pack):
                self._habits = self._habits.after(state, pack.previous_percentage)
                self._estimate(pack, now)
        self._packs.drop_swapped(now, max_age)
        self._polled_at = now

    def _estimate(self, heard: HeardPack, now: float) -> None:
        packs = self._chosen_packs()
        if packs and heard is packs[0] and heard.fresh_at == heard.heard_at:
            charge, doubt, _ = self._lowest_charge(packs, heard.heard_at)
            if not doubt:
                self.estimating.hear(packs, charge.share, now)

    def _estimated(self, gauge: Charge, estimator: Estimator) -> tuple[Charge, Concern | None]:
        """The gauge is read afresh, since a parameter or another pack may have changed it."""
        share = estimator.charge_for(gauge.share)
        if math.isnan(share):
            return Charge(share, ""), _unknown(gauge.source)
        return Charge(share, estimator.source or gauge.source), None

    def _is_chosen(self, pack: HeardPack) -> bool:
        return not self._rules.battery_id or self._rules.battery_id in pack.state.names

    def _chosen_packs(self) -> list[HeardPack]:
        return [*filter(self._is_chosen, self._packs.in_use())]

    def _lowest_charge(
        self, packs: list[HeardPack], now: float
    ) -> tuple[Charge, Concern | None, HeardPack | None]:
        """The lowest charge, the doubt if it is unknown, and the pack that settles it."""
        unknown, rules = Charge(math.nan, ""), self._rules
        if not packs:
            return unknown, _unknown(self._why_no_pack()), None
        if not rules.battery_id and now - self._packs.overflowed_at <= rules.battery_age:
            why = f"over {limits.PACKS} packs are on {self.topic}; give each robot its own topic"
            return unknown, _unknown(why), None
        charges = []
        for pack in packs:
            if now - pack.fresh_at > rules.battery_age:
                return unknown, _unknown(self._why_stale(pack, now), Cause.CHARGE_STALE), pack
            charge = charge_of(pack, rules.battery_full, self._habits.peak)
            if isinstance(charge, str):
                return unknown, _unknown(f"on {self._where(pack)}, {charge}"), pack
            if math.isnan(charge.share):
                return (
                    charge._replace(source=f"on {self._where(pack)}, {charge.source}"),
                    None,
                    pack,
                )
            charges.append(charge)
        lowest = min(charges)
        return lowest, None, packs[charges.index(lowest)]

    def _why_no_pack(self) -> str:
        if not (others := self._packs.in_use()):
            return f"nothing heard on {self.topic}; set battery_topic, or assume_full_battery:=true"
        names = sorted({name for pack in others for name in pack.state.names if name})
        choices = ", ".join(map(quoted, names))
        return f"no pack on {self.topic} is called {quoted(self._rules.battery_id)}; " + (
            f"set battery_id to one of {choices}" if names else "leave battery_id empty"
        )

    def _why_stale(self, pack: HeardPack, now: float) -> str:
        max_age = self._rules.battery_age
        why = why_stale(self._where(pack), now - pack.fresh_at, max_age, "max_battery_age")
        if now - pack.heard_at <= max_age:
            return f"{why}; its stamp no longer advances, so check the driver and its clock"
        if any(now - other.heard_at <= max_age for other in self._chosen_packs()):
            return f"{why}; if that pack was taken out, call reset_battery, or set battery_id"
        return f"{why}; check the driver, or raise that"

    def _fault(self, packs: list[HeardPack]) -> Concern | None:
        """A fault stands until its pack says otherwise, which zeros and silence do not."""
        for pack in packs:
            if not (state := pack.last_nonzero):
                continue
            what, fix = state.fault, "check the battery"
            if not what and not state.present and state.place in self._habits.sets_present:
                what = "is no longer present"
                fix += ", or call reset_battery if its driver has stopped setting `present`"
            if what:
                text = f"battery fault: the battery on {self._where(pack)} {what}; {fix}"
                return Concern(Cause.BATTERY_FAULT, text)
        return None

    def _where(self, pack: HeardPack) -> str:
        return f"{self.topic} (pack {pack.label})" if any(pack.state.names) else self.topic

    def _report(self) -> Report:
        with self._lock:
            reading, estimator = self.read(), self.estimating.state
            usual_cut_out = estimator.usual_cut_out
            percentages = [f"{pack.state.percentage:g}" for pack in self._chosen_packs()]
        values: dict[str, object] = {
            "topic": self.topic,
            "percentage": ", ".join(percentages) or "nan",
            "age (s)": f"{reading.age:.1f}",
            "charge": reading.charge,
            "source": reading.source,
            "charge's deviation": f"{estimator.deviation:.3f}",
            "cells": f"{estimator.cells} {estimator.chemistry}" if estimator.cells else "unknown",
            "usual cut-out": usual_cut_out,
            "charger (min)": f"{estimator.charger.minutes_between(0, 1, MILD):.0f}",
            "packs": len(percentages),
            "serial numbers": ", ".join(map(quoted, reading.serials)),
        }
        if reading.doubts:
            level = Level.ERROR if reading.faults else Level.WARN
            return Report(level, "; ".join(doubt.text for doubt in reading.doubts), values)
        if fault := self._habits_file.fault or self.estimating.file.fault:
            return Report(Level.WARN, f"what the driver has shown cannot be saved: {fault}", values)
        is_assumed = self._rules.assume_full_battery
        about = "assumed full" if is_assumed else f"{reading.charge:.0%} charged"
        if estimator.source and not is_assumed:
            about += f", by its {estimator.source}, give or take {estimator.deviation:.0%}"
        if stop := estimator.stops.reading:
            about += (
                f"; it once cut out at {stop:.0%}, so call reset_battery if that was no cut-out"
            )
        return Report(Level.OK, about, values)


def _unknown(why: str, cause: Cause = Cause.CHARGE_UNKNOWN) -> Concern:
    return Concern(cause, f"charge unknown: {why}")
