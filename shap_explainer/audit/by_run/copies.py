"""Finds the files that are only the start of another: a copy that stopped, or came too early."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from ..by_file.reading import FileResult

_BLOCK = 2**16
_RESTATED = 256  # among these first bytes are the lengths, which the node overwrites


def partial_copies(files: Sequence[FileResult]) -> dict[Path, Path]:
    """Each one's fuller copy. Only files with a name or a run in common are compared."""
    related: dict[str, list[FileResult]] = defaultdict(list)
    for file in files:
        for key in (file.path.name, *file.run_ids):
            related[key].append(file)
    found: dict[Path, Path] = {}
    for file in files:
        if file.is_damaged and file.sha256:
            others = (other for key in (file.path.name, *file.run_ids) for other in related[key])
            for other in others:
                is_candidate = other is not file and other.sha256 and other.path not in found
                if is_candidate and _is_start_of(file.path, other.path):
                    found[file.path] = other.path
                    break
    return found


def _is_start_of(part: Path, whole: Path) -> bool:
    """Copying tools may fill a file with zeros first. An identical file is no part."""
    with part.open("rb") as own, whole.open("rb") as other:
        own.seek(_RESTATED)
        other.seek(_RESTATED)
        while (block := own.read(_BLOCK)) == (fuller := other.read(_BLOCK)):
            if not block:
                return False
        is_blank = not any(rest.strip(b"\0") for rest in iter(lambda: own.read(_BLOCK), b""))
        return (
            is_blank and fuller.startswith(kept := block.rstrip(b"\0")) and any(fuller[len(kept) :])
        )
