"""The files that commands write."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING

from ..errors import InputError, located

if TYPE_CHECKING:
    from ..explainer import Explainer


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
    if _is_among(path, inputs):
        raise InputError(f"{option} would write over {path}, which is an input; give another name")


@contextmanager
def replacing(path: Path, encoding: str) -> Iterator[IO[str]]:
    """Write to a temporary file and rename it, so that any failure leaves the old file whole."""
    with TemporaryDirectory(dir=path.resolve().parent, prefix=".") as scratch:
        draft = Path(scratch, path.name)
        with draft.open("w", encoding=encoding, newline="") as file:
            yield file
        draft.replace(path.resolve())


def trial_load(files: dict[Path, str], output: Path) -> "Explainer":
    from ..explainer import Explainer

    with TemporaryDirectory() as scratch, located("the new model would not load"):
        for path, text in files.items():
            Path(scratch, path.name).write_text(text, encoding="utf-8")
        return Explainer.from_yaml(Path(scratch, output.name))


def check_new(paths: Iterable[Path], inputs: Sequence[Path], force: bool) -> None:
    for path in paths:
        if _is_among(path, inputs):
            raise InputError(f"{path} is an input; choose another --output")
        if path.exists() and not force:
            raise InputError(f"{path} exists; choose another --output, or pass --force")
        if not path.parent.is_dir():
            raise InputError(f"there is no folder {path.parent}; create it first")


def write_models(files: dict[Path, str], inputs: Sequence[Path], force: bool) -> None:
    check_new(files, inputs, force)
    for path, text in files.items():
        with replacing(path, "utf-8") as file:
            file.write(text)


def _is_among(path: Path, inputs: Sequence[Path]) -> bool:
    return path.exists() and any(each.exists() and path.samefile(each) for each in inputs)
