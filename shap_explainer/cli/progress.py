"""The progress bar: on standard error, only on a terminal, and only once work proves long."""

from typing import Any


def progress_bar(total: int, unit: str) -> Any:
    from tqdm import tqdm

    return tqdm(total=total, unit=unit, unit_scale=True, delay=0.5, leave=False, disable=None)
