"""The progress bar: on standard error, only on a terminal, and only once work proves long."""

import time
from collections.abc import Iterator
from typing import Any


def progress_bar(total: int, unit: str) -> Any:
    from tqdm import tqdm

    return tqdm(total=total, unit=unit, unit_scale=True, delay=0.5, leave=False, disable=None)


class Pace:
    """Sizes batches to take a fraction of a second each, so that the bar moves for any model."""

    def __init__(self) -> None:
        self._size = 1

    def batches(self, count: int) -> Iterator[slice]:
        start = 0
        while start < count:
            stop, began = min(start + self._size, count), time.monotonic()
            yield slice(start, stop)
            if time.monotonic() - began < 0.1:
                self._size = max(self._size, 4 * (stop - start))
            start = stop
