"""Taking bags off a full disk frees it, and still loses nothing that came after a copy."""

import errno
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from shap_explainer.audit.auditor import audit

RESERVE, ROOM = 10**6, 550_000  # over ten times a file that holds only the schemas and a card


class SmallDisk:
    """A folder's room, which a deleted file takes up for as long as it is open."""

    def __init__(self, folder):
        self.folder = folder

    @property
    def used(self):
        paths = list(self.folder.glob("*/*.mcap"))
        for link in Path("/proc/self/fd").iterdir():
            with suppress(FileNotFoundError):
                if str(link.readlink()).startswith(f"{self.folder}/"):
                    paths.append(link)
        sizes = {}
        for path in paths:
            with suppress(FileNotFoundError):
                found = path.stat()
                sizes[found.st_ino] = found.st_size
        return sum(sizes.values())

    def statvfs(self, _):
        free = RESERVE + ROOM - self.used
        return os.statvfs_result((1, 1, RESERVE + ROOM, free, free, 0, 0, 0, 0, 255))

    def clear(self):
        for run in self.folder.iterdir():
            shutil.rmtree(run)


@pytest.fixture
def disk(tmp_path, monkeypatch):
    small = SmallDisk(tmp_path)
    for name in ("statvfs", "fstatvfs"):
        monkeypatch.setattr(os, name, small.statvfs)
    return small


@pytest.fixture(params=[10**6, 20_000], ids=["one file", "many files"])
def robot(desk, disk, request):
    return desk(reserve=RESERVE, file_bytes=request.param)


@pytest.fixture
def depot(tmp_path_factory):
    return tmp_path_factory.mktemp("depot")


def fill(robot):
    """Gives how many answers were recorded."""
    return next(count for count in range(1000) if not robot.ask().recorded)


def test_deleting_all_bags_frees_the_disk_and_recording_resumes(robot, disk):
    for _ in range(2):
        assert fill(robot) > 20
        disk.clear()
        robot.settle()
        assert disk.used < ROOM / 10


@pytest.mark.skipif(not shutil.which("rsync"), reason="rsync is not on the PATH")
def test_one_rsync_frees_the_disk_and_takes_every_recorded_answer(robot, disk, depot):
    recorded = 0
    for _ in range(2):
        recorded += fill(robot)
        subprocess.run(
            ["rsync", "-a", "--remove-source-files", f"{disk.folder}/", depot], check=True
        )
        robot.settle()
        assert disk.used < ROOM / 10 and audit([depot]).seals == {"sealed": recorded}


def test_what_filled_the_disk_between_a_copy_and_the_deletion_is_saved_again(robot, disk, depot):
    assert all(robot.ask().recorded for _ in range(40))
    shutil.copytree(disk.folder, depot, dirs_exist_ok=True)
    recorded = 40 + fill(robot)
    disk.clear()
    robot.settle()
    assert audit([disk.folder, depot]).seals == {"sealed": recorded}
    disk.clear()
    robot.settle()
    assert disk.used < ROOM / 4 and robot.ask().recorded  # two files' definitions may be left


def test_a_run_that_stops_on_a_full_disk_is_closed(robot, disk):
    fill(robot)
    robot.responder.close()
    findings = audit([disk.folder])
    assert findings.is_whole and findings.counts["missing"] == 1


def test_a_deleted_file_gives_up_its_own_room_to_be_saved_again(desk, disk, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    robot = desk()
    assert robot.ask().recorded
    robot.settle()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        disk.clear()
        robot.settle()
        assert disk.used == 0
    robot.settle()
    assert audit([disk.folder]).seals == {"sealed": 1}
