"""Finds the columns of a log under the headings that people and loggers give them."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from ..files import open_text
from ..files.header import SEPARATORS, Column, Named, as_named, folded, positions
from ..files.numbers import is_numeric
from ..files.quantities import QUANTITIES, name_and_unit
from ..limits import MB
from .samples import METERS

MEASURED = ("time", "speed", *METERS, "elevation")
TRIPS = ("trip", "trip_id", "mission_id")
CHARGING, SIDEWAYS = "charging", "sideways speed"
# A column or a topic that is not used is always named if it has one of these in its name.
BEARING = re.compile(
    r"bat|bms|charg|(?<![a-z])(so[ch]|amp|vel|wh\b)|volt|curr|power|watt|energy|remaining|percent"
    r"|temp|heat|cool|speed|load|mass|weight|slope|grad|incl|pitch"
    r"|alt|elev|position.z|terrain|wind\b",
    re.IGNORECASE,
)
NOT_THE_AIR = re.compile(r"(?<![a-z])(batt|bms|imu|cpu|gpu|motor)", re.IGNORECASE)
# A BatteryState's charge is in amp-hours, and VESC Tool's current_in is that of one motor.
_MISLEADING = re.compile(r"[/.]charge$|^current_in$")
_BATTERY_STATE = r"(?!.*batteryatend)(.*(batt|bms)[^/]*/|field/)?"
# For each column, the best first: a pattern for the folded heading, and the unit that it implies.
# They are those of ROS messages, as PlotJuggler and `rostopic echo -p` write them, of both kinds
# of log from VESC Tool, and of people.
_HEADINGS = {
    "time": [("%time|tday:.*", ""), ("mstoday", "ms")],
    "speed": [
        (".*(twist|odom[^/]*)/twist/linear/x|speedmeterspersec", "m/s"),
        ("kmhvesc:.*", "km/h"),
        ("(vehicle|robot|ground|forward|linear|odom|gps|gnss)(speed|vel|velocity)", ""),
    ],
    "charge": [(_BATTERY_STATE + "percentage", ""), ("(soc|batt):.*", "%")],
    "current": [
        ("currentinsetup|setupcurrbattery:.*", "A"),  # of all the motors
        (_BATTERY_STATE + "current|currentin(:.*)?|ibatt?", ""),
    ],
    "voltage": [(_BATTERY_STATE + "voltage|(vin|inputvoltage)(:.*)?|vbatt?", "")],
    "elevation": [("(gps|gnss)alt(itude)?(:.*)?", "")],
    CHARGING: [(_BATTERY_STATE + "powersupplystatus", "")],
    "load": [("(payload|cargo|load)(mass|weight)?", "")],
    "slope": [("(road)?(slope|grade|gradient|incline)", "")],
    "temperature": [
        ("(ambient|air|outside|outdoor|external|env|environment)(air)?temp(erature)?", ""),
        ("t(emp|emperature)?(ambient|amb|air|outside)|ambient|temp", ""),
        (f"(?!.*{NOT_THE_AIR.pattern}).*temp[^/]*/temperature", "°C"),
    ],
}
# The same for PX4's topics and fields. Their other `temperature` and `speed` are those of parts.
_ULOG_HEADINGS = {
    "time": [(".*/timestamp", "us")],
    "speed": [("vehiclelocalposition/vx|vehiclegpsposition/velms", "m/s")],
    "charge": [("batterystatus/remaining", "")],
    "current": [("batterystatus/currenta", "A")],
    "voltage": [("batterystatus/voltagev", "V")],
    "elevation": [("vehicleglobalposition/alt", "m")],
}


@dataclass(frozen=True)
class Headings:
    """How one file's columns are found."""

    units: Mapping[str, str]  # of the features
    columns: Collection[Column] = ()
    file: str = ""
    topic: str = ""  # of a file from ulog2csv

    def named(self, row: list[str]) -> Named:
        """--column wins over a plain heading, and that over a logger's."""
        named = {**as_named(self.columns, row, [self.file, self.topic])}
        texts = {at: cell[:300] for at, cell in enumerate(row) if cell and not is_numeric(cell)}
        own = {} if self.topic else positions(row, dict.fromkeys(MEASURED, "") | {**self.units}, {})
        for name in dict.fromkeys([*MEASURED, *self.units, CHARGING]):
            ways = [dict.fromkeys(own.get(name, ()), ""), *self._ways(name, texts)]
            if name in named:
                implied = {at: unit for way in ways for at, unit in way.items()}
                named[name] = {at: unit or implied.get(at, "") for at, unit in named[name].items()}
                continue
            taken = {at for each in (named, own) for n in each if n != name for at in each[n]}
            free = ({at: way[at] for at in way if at not in taken} for way in ways)
            named[name] = next(filter(None, free), {})
        across = {re.sub(r"(linear.|^v)x$", r"\1y", row[at]) for at in named["speed"]}
        named[SIDEWAYS] = {
            at: "" for at, cell in texts.items() if cell in across and at not in named["speed"]
        }
        return named

    def count(self, row: list[str]) -> int:
        return sum(map(bool, self.named(row).values()))

    def _ways(self, name: str, texts: Mapping[int, str]) -> Iterator[dict[int, str]]:
        """For each way of heading this column, the best first: its places, each with its unit."""
        if self.topic:
            patterns = _ULOG_HEADINGS.get(name, [])
            spellings = [(at, f"{self.topic}/{text}", "") for at, text in texts.items()]
        else:
            patterns = [(re.escape(folded(name)), ""), *_HEADINGS.get(name, [])]
            spellings = [(at, text, "") for at, text in texts.items()]
            spellings += [(at, *name_and_unit(text)) for at, text in texts.items()]
            if name in MEASURED:
                units = {at: QUANTITIES[name].unit_in(text) for at, text in texts.items()}
                yield {
                    at: unit
                    for at, unit in units.items()
                    if unit is not None and not _MISLEADING.search(texts[at])
                }
        spellings = [(at, folded(words).replace(".", "/"), unit) for at, words, unit in spellings]
        for pattern, implied in patterns:
            matches = re.compile(pattern).fullmatch
            yield {at: unit or implied for at, words, unit in spellings if matches(words)}


def ulog_topics(paths: Sequence[Path]) -> dict[Path, str]:
    """The topics of the files from ulog2csv, which it calls LOG_TOPIC_INSTANCE.csv."""
    logs = [
        match[1]
        for path in paths
        if (match := re.fullmatch(r"(.*_|)battery_status_\d+", path.stem))
        and Headings({}, topic="battery_status").count(first_row(path)) > 1
    ]
    return {
        path: match[1]
        for log, path in product(sorted(logs), paths)
        if (match := re.fullmatch(rf"{re.escape(log)}(\w+)_\d+", path.stem))
    }


def first_row(path: Path) -> list[str]:
    with open_text(path) as file:
        return re.split(f"[{SEPARATORS}]", file.readline(MB).strip())
