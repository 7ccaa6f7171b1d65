"""Chooses which of the bags' topics to take."""

import re
from collections.abc import Collection, Iterable

from ..errors import InputError, printable, quoted
from ..formats.definitions import TYPES
from .bag_parts import BATTERY, FORECASTS, IMU, ODOMETRY, TEMPERATURE, BagParts
from .headings import BEARING, NOT_THE_AIR

ROLES = {BATTERY: "battery", ODOMETRY: "odometry", IMU: "IMU", TEMPERATURE: "temperature"}


def choose_topics(
    bags: BagParts, chosen: Collection[str], notes: list[str]
) -> dict[str, list[str]]:
    """The topics to read, by type. A type has several only if chosen, and in separate bags."""
    _check_names(bags, chosen)
    taken, problems = {}, []
    for kind, role in ROLES.items():
        faults = _faults(bags, kind, chosen)
        named = [topic for topic in faults if _is_chosen(topic, chosen)]
        taken[kind] = usable = [topic for topic in named or faults if not faults[topic]]
        unusable = [
            f"{printable(t)} is not used, as {faults[t]}" for t in named or faults if faults[t]
        ]
        in_one_bag = max(sum((t, kind) in each.topics for t in usable) for each in bags.all)
        if in_one_bag > 1 or (len(usable) > 1 and not named):
            problems.append(
                f"there are several {role} topics ({_listed(usable)}); choose one with --topic NAME"
            )
        elif unusable and (named or (not usable and kind in (BATTERY, ODOMETRY))):
            problems += [f"{text}; record or choose another {role} topic" for text in unusable]
        elif not usable and kind in (BATTERY, ODOMETRY):
            problems.append(f"there is no {role}; record a topic of type {kind}")
        elif not usable:
            notes += [f"{text}." for text in unusable]
    problems += _pack_problems(bags, taken[BATTERY])
    if not (taken[BATTERY] and taken[ODOMETRY]):
        problems += [_contents(bags), *(note.rstrip(".") for note in bags.notes[:3])]
    if problems:
        raise InputError("; and ".join(problems))
    return taken


def choose_requests(
    bags: BagParts, chosen: Collection[str], own: Iterable[str], notes: list[str]
) -> list[str]:
    """The request topics in the namespace of the `own` topics. Others may be another robot's."""
    topics = sorted({topic for each in bags.all for topic in each.plans})
    if named := [topic for topic in topics if _is_chosen(topic, chosen)]:
        return named
    spaces = {topic: namespace_of(topic) for topic in topics}
    fitting = [space for topic in own for space in spaces.values() if topic.startswith(space)]
    nearest = max(fitting, key=len, default=None)
    if others := [topic for topic in topics if spaces[topic] != nearest]:
        notes.append(
            f"The requests on {_listed(others)} may be another robot's; --topic NAME takes them."
        )
    return [topic for topic in topics if spaces[topic] == nearest]


def overlooked(bags: BagParts, taken: Collection[str]) -> list[str]:
    """A note on the other topics that may bear on the battery, but for the node's own."""
    topics = [
        f"{topic} ({kind})"
        for topic, kind in sorted(bags.listed)
        if topic not in taken
        and BEARING.search(f"{topic} {kind}")
        and not (kind in TYPES or topic.endswith(FORECASTS))
    ]
    return [f"Topics that were not used: {printable(', '.join(topics))}."] if topics else []


def namespace_of(topic: str) -> str:
    """The robot's, for a topic of requests or debriefs."""
    return re.sub(r"[^/]+/(request|debrief)$|[^/]+$", "", topic)


def _faults(bags: BagParts, kind: str, chosen: Collection[str]) -> dict[str, str]:
    """For each topic of a type, why no bag can use it, or nothing."""
    faults: dict[str, str] = {}
    for part in bags.all:
        for (topic, its_kind), values in part.topics.items():
            if its_kind == kind and faults.get(topic) != "":
                faults[topic] = values.why_unusable
    for topic in faults if kind == TEMPERATURE else ():
        if NOT_THE_AIR.search(topic) and not _is_chosen(topic, chosen):
            faults[topic] = "its name is not that of the air's temperature; --topic NAME takes it"
    return dict(sorted(faults.items()))


def _pack_problems(bags: BagParts, topics: list[str]) -> list[str]:
    problems = []
    for topic in topics:
        found = [each.topics.get((topic, BATTERY)) for each in bags.all]
        if packs := sorted({pack for each in found if each for pack in each.rival_packs}):
            shared = set(packs[0]).intersection(*packs)
            labels = [
                " or ".join(quoted(n) for n in pack if n and n not in shared) for pack in packs
            ]
            problems.append(
                f"there are several packs on {printable(topic)} "
                f"({_listed(label or 'one with no name' for label in labels)}); "
                "choose one with --topic NAME"
            )
    return problems


def _check_names(bags: BagParts, chosen: Collection[str]) -> None:
    read = {topic for each in bags.all for topic, _ in each.topics}
    read |= {topic for each in bags.all for topic in each.plans}
    batteries = [v for each in bags.all for (_, kind), v in each.topics.items() if kind == BATTERY]
    packs = {name for battery in batteries for names in battery.packs for name in names if name}
    for name in chosen:
        if name not in packs and not any(_is_chosen(topic, [name]) for topic in read):
            choices = _listed([*sorted(read), *map(quoted, sorted(packs))])
            fix = f"choose among {choices}" if choices else _contents(bags)
            raise InputError(f"--topic {quoted(name)} is no topic or pack that can be used; {fix}")


def _is_chosen(topic: str, chosen: Collection[str]) -> bool:
    return any(name.lstrip("/") == topic.lstrip("/") for name in chosen)


def _contents(bags: BagParts) -> str:
    topics = _listed(f"{topic} ({kind})" for topic, kind in sorted(bags.listed))
    return f"the bags have {topics or 'no topics'}"


def _listed(names: Iterable[str]) -> str:
    return printable(", ".join(names), 2000)
