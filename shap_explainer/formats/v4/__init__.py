"""Format 4, which this release writes."""

from ..format import Format

FORMAT = Format(4)
