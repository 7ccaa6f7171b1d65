"""Reads the files that people write: model files and tables of missions."""

from pathlib import Path

from ..errors import InputError
from ..limits import MB


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{path}: cannot be read ({cause}); check the path") from None
    if len(data) > limit:
        raise InputError(
            f"{path}: it is larger than the limit of {limit // MB} MB; make it smaller"
        )
    return data


def read_text(path: Path, limit: int) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text; save it as UTF-8") from None
