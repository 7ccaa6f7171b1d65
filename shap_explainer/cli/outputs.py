"""The files that commands write."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from ..errors import InputError


def check_output(
    path: Path | None, option: str, suffixes: tuple[str, ...], inputs: Sequence[Path] = ()
) -> None:
    """Call this before the long work. Checking the suffix keeps a typo from overwriting a bag."""
    if not path:
        return
    if path.resolve().suffix.lower() not in suffixes:
        raise InputError(f"{option} would write to {path}; give a name that ends in {suffixes[0]}")
    if not path.parent.is_dir():
        raise InputError(f"{option}: there is no folder {path.parent}; create it first")
    if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
        raise InputError(f"{option} would write over {path}, which is an input; give another name")


@contextmanager
def replacing(path: Path, encoding: str) -> Iterator[IO[str]]:
    """Write to a temporary file and rename it, so that any failure leaves the old file whole."""
    with TemporaryDirectory(dir=path.resolve().parent, prefix=".") as scratch:
        draft = Path(scratch, path.name)
        with draft.open("w", encoding=encoding, newline="") as file:
            yield file
        draft.replace(path.resolve())
