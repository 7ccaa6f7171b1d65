"""Finds bag files and reads each alone, changing nothing.

metadata.yaml is never opened: it is often stale or absent, and it could name any other file.
"""

import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from .. import limits
from ..errors import InputError
from ..formats.definitions import TYPES
from . import mcap_reader, sqlite_reader
from .compression import ZSTD_MAGIC, expand, expanded
from .records import Contents, Damage, Record, Wanted

SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")


def find_bag_files(
    paths: Iterable[Path], suffixes: tuple[str, ...] = SUFFIXES
) -> tuple[list[Path], dict[Path, str]]:
    """The files to read, and those that will not be, each with the reason."""
    files: dict[Path, Path] = {}
    skipped: dict[Path, str] = {}

    def unlistable(error: OSError) -> None:
        skipped[Path(error.filename)] = f"the folder cannot be listed ({error.strerror})"

    for path in paths:
        if path.is_file():
            if not is_bag(path, suffixes):
                raise InputError(f"{path} is no bag; name an .mcap or .db3 file, or its folder")
            files.setdefault(path.resolve(), path)
        elif not path.is_dir():
            raise InputError(f"{path}: there is no such file or folder; check the path")
        for folder, folders, names in os.walk(path, onerror=unlistable) if path.is_dir() else ():
            folders.sort()
            # By length first, so that file 10 of a run comes after file 9.
            for name in [*folders, *sorted(names, key=lambda name: (len(name), name))]:
                found = Path(folder, name)
                has_suffix = name.lower().endswith(suffixes)
                if found.is_symlink() and (has_suffix or name in folders):
                    skipped[found] = "it is a link, which is not followed; name it to have it read"
                elif has_suffix and found.is_file():
                    files.setdefault(found.resolve(), found)
    unread = {path: why for path, why in skipped.items() if not _is_covered(path, files)}
    return list(files.values()), unread


def is_bag(path: Path, suffixes: tuple[str, ...]) -> bool:
    return path.name.lower().endswith(suffixes) or bool(path.is_file() and _format(path))


def _is_covered(path: Path, files: dict[Path, Path]) -> bool:
    """Whether a link leads to something that is being read anyway."""
    target = Path(os.path.realpath(path))
    return path.is_symlink() and any(file.is_relative_to(target) for file in files)


def read_bag_file(path: Path, is_wanted: Wanted | None = None) -> Contents:
    """With `is_wanted`, the messages of other topics are skipped without being copied."""
    try:
        with ExitStack() as stack:
            # The temporary folder is made on first use, as most files need none.
            folder = cache(
                lambda: stack.enter_context(TemporaryDirectory(prefix="shap_explainer_"))
            )
            for item in _read(path, lambda: Path(folder(), "bag"), is_wanted):
                # rosbag2 can compress each message. An uncompressed one starts with a zero byte.
                if (
                    isinstance(item, Record)
                    and item.data[:4] == ZSTD_MAGIC
                    and (is_wanted or item.type in TYPES)
                ):
                    with suppress(InputError):  # it is then reported as one that does not decode
                        item.data = expanded(item.data, "zstd", limits.BAG_RECORD_BYTES)
                yield item
    except (OSError, InputError) as error:
        yield Damage(f"it cannot be read: {error}")


def _read(path: Path, working_copy: Callable[[], Path], is_wanted: Wanted | None) -> Contents:
    original = path
    if _format(path) == "zstd":
        copy = working_copy()
        limit = min(
            _scratch_room(copy), 100 * limits.MB + limits.BAG_EXPANSION * path.stat().st_size
        )
        with path.open("rb") as source, copy.open("wb") as target:
            try:
                target.writelines(expand(source, "zstd", limit))
            except InputError as error:
                yield Damage(str(error))
        path = copy
    if _format(path) != "sqlite":
        with path.open("rb", buffering=2**17) as file:
            if not mcap_reader.MAGIC.startswith(file.read(8).rstrip(b"\0")):
                yield Damage("it does not start as an MCAP or SQLite file does")
            yield from mcap_reader.McapReader(file, is_wanted)
        return
    log = Path(f"{path.resolve()}-wal")
    if log.is_symlink():
        yield Damage("its write-ahead log is a link, which is not followed")
    elif log.is_file() and log.stat().st_size:
        copy = working_copy()
        if path.stat().st_size + 2 * log.stat().st_size > _scratch_room(copy):
            raise InputError("there is no room for a working copy; point TMPDIR to a larger disk")
        shutil.copyfile(log, f"{copy}-wal")
        path = shutil.copyfile(path, copy)
    yield from sqlite_reader.read_sqlite(path, is_copy=path != original, is_wanted=is_wanted)


def _format(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(16)
    magics = {"mcap": mcap_reader.MAGIC, "sqlite": sqlite_reader.MAGIC, "zstd": ZSTD_MAGIC}
    return next((name for name, magic in magics.items() if start.startswith(magic)), None)


def _scratch_room(copy: Path) -> int:
    return shutil.disk_usage(copy.parent).free // 2
