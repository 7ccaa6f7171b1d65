"""Puts a run's messages in its bags, and says in diagnostics how that goes."""

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .. import limits
from ..bags.series import BagSeries
from ..bags.writer import Message
from ..errors import NotInstalledError
from .diagnostics import Board, Level, Report
from .disk import STALLED, Disk


@dataclass(frozen=True)
class Recording:
    folder: Path
    node_name: str
    file_bytes: int
    reserve_bytes: int

    def series(self, run_id: str, topics: Mapping[str, str]) -> BagSeries:
        """The run's id keeps its folder's name unique when the clock is wrong."""
        node = self.node_name.strip("/").replace("/", "_")[-100:]
        run = f"{node}_{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}_{run_id}"
        return BagSeries(self.folder / run, topics, self.file_bytes, self.reserve_bytes)


class Recorder:
    """Each attribute is changed by one party only, so none needs a lock."""

    def __init__(self, board: Board, disk: Disk, series: BagSeries) -> None:
        self.folder = series.folder
        self._disk, self._series = disk, series
        # Whoever is answering
        self._standing: dict[str, bytes] = {}
        self._bytes_handed = self._recorded = self._unrecorded = 0
        # The writing thread
        self._bytes_done = 0
        self._fault = ""
        self._is_synced = True
        self._has_tried = threading.Event()
        # The reporting thread
        self._unrecorded_when_reported = 0
        board.register("recording", self._report)

    def stand(self, kind: str, data: bytes) -> None:
        """Have this message before the next that is recorded, and at the start of each file."""
        self._standing = self._standing | {kind: data}

    def record(self, messages: Sequence[Message] = (), sequence: int = 0) -> bool:
        """Whether they are on the disk. If it stalls, they wait as far as memory allows."""
        is_stalled, is_recorded = self._disk.is_stalled, False
        size = sum(len(data) for _, data in messages or self._standing.items())
        if not is_stalled or self._bytes_handed - self._bytes_done < limits.UNWRITTEN_BYTES:
            self._bytes_handed += size
            # No one waits for a backlog, so all of it can share one sync.
            write = partial(self._write, self._standing, messages, sequence, size, not is_stalled)
            is_recorded = self._disk.now(write) and not is_stalled
        if sequence:
            self._recorded += is_recorded
            self._unrecorded += not is_recorded
        return is_recorded

    def tend(self) -> None:
        """Open the first file, sync a backlog or retry a failed disk, also while idle."""
        if self._fault or not self._is_synced or not self._has_tried.is_set():
            self._disk.later(lambda: self._write(self._standing, (), 0, 0, True))

    def close(self) -> None:
        self._disk.later(self._series.close)

    def _write(
        self,
        standing: Mapping[str, bytes],
        messages: Sequence[Message],
        sequence: int,
        size: int,
        sync: bool,
    ) -> bool:
        try:
            self._series.write(standing, messages, sequence, sync)
        except (OSError, NotInstalledError) as error:
            self._fault = str(error) or repr(error)
        else:
            self._fault, self._is_synced = "", sync
        self._bytes_done += size
        self._has_tried.set()
        return not self._fault

    def _report(self) -> Report:
        is_stalled = self._disk.is_stalled or not self._has_tried.wait(0.5)
        fault, unrecorded = STALLED if is_stalled else self._fault, self._unrecorded
        if unrecorded > self._unrecorded_when_reported:
            fault, self._unrecorded_when_reported = (
                fault or "a write failed or was late",
                unrecorded,
            )
        values = {"folder": self.folder, "recorded": self._recorded, "not recorded": unrecorded}
        if fault:
            return Report(Level.ERROR, f"not recording: {fault}", values)
        return Report(Level.OK, "recording", values)
