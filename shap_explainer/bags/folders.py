"""Folders and files whose names survive a power cut."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedRandom
from pathlib import Path


@contextmanager
def new_file(path: Path) -> Iterator[BufferedRandom]:
    """A file that gets its name once the block has filled it, and then stays open.

    So an empty bag always means that someone emptied it, and a failing disk gathers no empty files.
    """
    make_folder(path.parent)
    if path.exists():
        raise FileExistsError(f"{path} exists already")
    draft = path.with_name(f".{path.name}.new")
    file = draft.open("w+b")
    try:
        yield file
        file.flush()
        os.fsync(file.fileno())
        draft.rename(path)
        sync_folder(path.parent)
    except OSError:
        with suppress(OSError):
            file.close()
        draft.unlink(missing_ok=True)
        raise


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        sync_folder(folder.parent)


def sync_folder(folder: Path) -> None:
    """A new name survives a power cut only once its folder is synced."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
