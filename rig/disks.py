"""Small disks of our own, to fill and to freeze. Mounting them needs root."""

import subprocess
from contextlib import contextmanager, suppress

from rig.robots import PATIENCE


class CannotMountError(Exception):
    pass


def _succeeds(*command):
    return subprocess.run(command, timeout=PATIENCE).returncode == 0


@contextmanager
def _mounted(folder, *options):
    folder.mkdir(exist_ok=True)
    if not _succeeds("mount", *options, folder):
        raise CannotMountError("mounting a disk needs root")
    try:
        yield folder
    finally:
        assert _succeeds("umount", folder)


def small(folder, megabytes):
    return _mounted(folder, "-t", "tmpfs", "-o", f"size={megabytes}m", "none")


def freezable(folder):
    with (image := folder / "image").open("wb") as file:
        file.truncate(32 * 2**20)
    if not _succeeds("sh", "-c", 'mkfs.ext4 -q "$0"', image):
        raise CannotMountError("making a disk needs mkfs.ext4")
    return _mounted(folder / "disk", "-o", "loop", image)


@contextmanager
def frozen(disk):
    assert _succeeds("fsfreeze", "--freeze", disk)
    try:
        yield
    finally:
        assert _succeeds("fsfreeze", "--unfreeze", disk)


@contextmanager
def full(disk):
    assert disk.is_mount()
    with (other := disk / "other").open("wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(4096))
    try:
        yield
    finally:
        other.unlink()
