"""Says which memory the node keeps for good, and returns what only the loading of a model needs.

Left alone, glibc keeps that for reuse, and it can be several times the size of the loaded model.
"""

import ctypes
import gc
import platform
from collections.abc import Iterator
from contextlib import contextmanager

from ..limits import MB

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h
_LARGE_BYTES = 4 * MB  # more than an answer's arrays, which are quicker to reuse
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


@contextmanager
def never_collected() -> Iterator[None]:
    """Wrap imports in this. Modules live as long as the node, so no collection need walk them."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()


def keep_no_large_blocks() -> None:
    """Return large blocks as they are freed, such as a card's copies on its way to a bag."""
    if _GLIBC:
        _GLIBC.mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        _GLIBC.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGE_BYTES)


def give_back_unused() -> None:
    gc.collect()
    if _GLIBC:
        _GLIBC.malloc_trim(0)
