"""Walks the bags, and has each explanation recomputed once."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

from .. import limits
from ..answers.causes import Status
from ..bags.reader import find_bag_files, read_bag_file
from ..bags.records import Damage, Record
from ..errors import InputError, printable, quoted
from ..explainer import Explainer
from ..files.model_file import ModelFile
from ..formats.decoding import decode_explanation
from ..formats.definitions import CARD, EXPLANATION, REQUEST, WEAR
from ..formats.versions import FORMATS, NewerFormatError
from .compare import describe, differences
from .findings import (
    DAMAGE,
    MISMATCHED,
    MISSING,
    NEWER,
    UNVERIFIABLE,
    VERIFIED,
    Findings,
    Mission,
    Remark,
)
from .ledger import Ledger, Sighting, fingerprint
from .models import Key, Models
from .robots import RobotWear
from .wear import WearLedger

_BATCH_BYTES = 400_000


def audit(
    paths: Sequence[Path],
    configs: Sequence[ModelFile] = (),
    listeners: Sequence[Callable[[Mission], None]] = (),
    progress: Callable[[float], None] = lambda _: None,
    wear_listeners: Sequence[Callable[[Any], None]] = (),
) -> Findings:
    """`listeners` get each mission once it is judged, and `progress` the share of bytes read.

    `wear_listeners` get each sound Wear message, after all the missions.
    """
    files, skipped = find_bag_files(paths)
    findings = Findings(files=len(files))
    for path, reason in skipped.items():
        findings.problem(Remark(DAMAGE, printable(str(path)), reason))
    sizes = [path.stat().st_size for path in files]
    done, total = 0, sum(sizes) or 1
    with TemporaryDirectory(prefix="shap_explainer_") as scratch, TemporaryFile() as spool:
        wear = WearLedger(spool, findings)
        auditor = _Auditor(findings, Models(Path(scratch), configs), wear, listeners)
        for path, size in zip(files, sizes):
            for share in auditor.read(path):
                progress((done + share * size) / total)
            done += size
        auditor.finish()
        for record in wear.sound_records():
            robot = printable(record.robot, 200)
            findings.robots.setdefault(robot, RobotWear(robot)).add(record)
            for listener in wear_listeners:
                listener(record)
    return findings


class _Auditor:
    def __init__(
        self,
        findings: Findings,
        models: Models,
        wear: WearLedger,
        listeners: Sequence[Callable[[Mission], None]],
    ) -> None:
        self._findings, self._models, self._listeners = findings, models, listeners
        self._ledger, self._wear = Ledger(), wear
        self._batch: list[Mission] = []
        self._batch_bytes = 0
        # Explanations that a later file may bring the card for, or a sound copy of, by position.
        self._postponed: dict[Path, array[int]] = defaultdict(lambda: array("Q"))
        self._postponed_count = 0

    def read(self, path: Path) -> Iterator[float]:
        """Audit one file, and yield now and then how far that has come."""
        for position, (item, request) in enumerate(_with_requests(path)):
            if isinstance(item, Damage):
                self._damage(path, item)
                continue
            topics = self._findings.topics
            if len(topics) < limits.BAG_TOPICS or (item.topic, item.type) in topics:
                topics[item.topic, item.type] += 1
            if item.type == CARD:
                self._keep(path, "a model card", self._models.add_card, item)
            elif item.type == WEAR and not item.is_suspect:
                self._keep(path, "a wear message", self._wear.add, item)
            elif item.type == EXPLANATION and (mission := self._decoded(path, item, request)):
                is_ready = mission.model in self._models and self._wear.has_state_of(
                    mission.message
                )
                if mission.is_suspect or not is_ready:
                    self._postpone(path, position)
                else:
                    self._enter(mission, len(item.data))
            if position % 256 == 0:
                yield item.progress

    def finish(self) -> None:
        for path, positions in self._postponed.items():
            wanted = iter(positions)
            next_wanted = next(wanted)
            for position, (item, request) in enumerate(_with_requests(path)):
                if position == next_wanted and isinstance(item, Record):
                    next_wanted = next(wanted, -1)
                    if mission := self._decoded(path, item, request):
                        self._enter(mission, len(item.data))
        self._judge_batch()
        for run, numbers in self._ledger.runs():
            self._check_run(f"run {run}", numbers)

    def _damage(self, path: Path, damage: Damage) -> None:
        if damage.is_harmless:
            self._findings.note(printable(str(path)), damage.text)
        else:
            self._findings.problem(Remark(DAMAGE, printable(str(path)), printable(damage.text)))

    def _keep(self, path: Path, what: str, add: Callable[[bytes], None], record: Record) -> None:
        try:
            add(record.data)
        except NewerFormatError as error:
            # Its answers are what is counted.
            self._findings.problem(Remark(NEWER, printable(str(path)), f"{what}: {error}"), 0)
        except InputError as error:
            self._damage(path, Damage(f"{what} is unsound: {error}"))

    def _decoded(self, path: Path, record: Record, request: bytes | None) -> Mission | None:
        try:
            version, message = decode_explanation(record.data)
        except InputError as error:
            if self._ledger.is_new_stray(hash(record.data)):
                self._findings.explanations += 1
                text = f"a message on {printable(record.topic)}: {error}"
                self._findings.problem(Remark(UNVERIFIABLE, printable(str(path)), text))
            return None
        return Mission(path, record.topic, version, message, request, record.is_suspect)

    def _postpone(self, path: Path, position: int) -> None:
        self._postponed[path].append(position)
        self._postponed_count += 1
        things = "explanations without a card"
        limits.enforce(self._postponed_count, limits.AUDIT_EXPLANATIONS, things, "audit fewer bags")

    def _enter(self, mission: Mission, size: int) -> None:
        message = mission.message
        sighting = self._ledger.enter(message.run_id, message.sequence, fingerprint(message))
        mission.is_contradicted = sighting is Sighting.CONTRADICTION
        if sighting is Sighting.DUPLICATE or (mission.is_contradicted and mission.is_suspect):
            self._findings.duplicates += 1
            return
        self._batch.append(mission)
        self._batch_bytes += size + len(mission.request or b"")
        if self._batch_bytes >= _BATCH_BYTES:
            self._judge_batch()

    def _judge_batch(self) -> None:
        by_model: dict[Key, list[Mission]] = defaultdict(list)
        for mission in self._batch:
            try:
                mission.wear = self._wear.state_of(mission.message)
            except InputError as error:
                self._fail(mission, UNVERIFIABLE, str(error))
            else:
                by_model[mission.model].append(mission)
        self._findings.explanations += len(self._batch)
        for (version, model_id), missions in by_model.items():
            try:
                explainer = self._models.explainer((version, model_id))
                judged = list(differences(FORMATS[version], explainer, missions))
            except InputError as error:
                for mission in missions:
                    is_newer = isinstance(error, NewerFormatError) and not mission.is_suspect
                    self._fail(mission, NEWER if is_newer else UNVERIFIABLE, str(error))
                continue
            self._count_model(model_id, explainer, len(missions))
            for mission, found in zip(missions, judged):
                if mission.is_contradicted:
                    found.append(("sequence", "shared with another record", "unique in its run"))
                if found:
                    fields = [field for field, _, _ in found[:20]]
                    cause = FORMATS[version].known_fault(explainer, fields)
                    detail = f"{cause}: {describe(found)}" if cause else describe(found)
                    self._fail(mission, MISMATCHED, detail, fields)
                elif mission.is_suspect:
                    self._fail(mission, UNVERIFIABLE, "its checksum fails")
                else:
                    self._findings.counts[VERIFIED] += 1
                    self._findings.rejections += mission.message.status == Status.REJECTED
        for listener in self._listeners:
            for mission in self._batch:
                listener(mission)
        self._batch, self._batch_bytes = [], 0

    def _fail(
        self, mission: Mission, outcome: str, detail: str, fields: Sequence[str] = ()
    ) -> None:
        mission.outcome, mission.detail = outcome, detail
        message = mission.message
        where = (
            f"mission {quoted(message.mission_id)} (run {printable(message.run_id, 64)}, "
            f"sequence {message.sequence}, {printable(str(mission.file))})"
        )
        self._findings.problem(
            Remark(outcome, where, detail, tuple(printable(f, 250) for f in fields))
        )

    def _count_model(self, model_id: str, explainer: Explainer, missions: int) -> None:
        spec = explainer.spec
        about = {"name": spec.name, "method": spec.method, "model": explainer.model.description}
        about_more = {"background_rows": len(spec.background), "explanations": 0}
        self._findings.models.setdefault(model_id, about | about_more)["explanations"] += missions

    def _check_run(self, where: str, numbers: Iterator[int]) -> None:
        self._findings.runs += 1
        first = next(numbers)
        if first > 1:
            self._findings.note(where, f"it starts at sequence {first}; earlier ones are not here")
        for before, after in pairwise(chain([first], numbers)):
            if lost := after - before - 1:
                span = f"sequence {before + 1}" + (f" to {after - 1}" if lost > 1 else "")
                self._findings.problem(Remark(MISSING, where, f"{span} is in no bag"), lost)


def _with_requests(path: Path) -> Iterator[tuple[Record | Damage, bytes | None]]:
    """Each item of a file, with the request that the node wrote in the same breath, if any."""
    asked: dict[tuple[int, int], bytes] = {}
    for item in read_bag_file(path):
        if isinstance(item, Damage):
            yield item, None
            continue
        key = (item.time, item.sequence)
        yield item, asked.get(key)
        asked = {key: item.data} if item.type == REQUEST and item.sequence else {}
