"""Remembers each category's code, since senders know a category by its place in the list."""

from contextlib import suppress

from ...errors import InputError, printable, quoted
from ...spec.model import ModelSpec
from ..disk import Disk
from ..state import StateFile, StateFolder

_FILE = StateFile("categories.json")


class CategoryCodes:
    def __init__(self, disk: Disk, folder: StateFolder | None) -> None:
        self._disk, self._folder = disk, folder
        saved = folder.read(_FILE).data if folder else []
        self._words: dict[str, list[str]] = saved[0] if saved else {}

    def check(self, spec: ModelSpec) -> None:
        """Refuse a model that gives a known word another code."""
        for feature in spec.categorical.values():
            known = self._words.get(feature.name, [])
            for code, word in enumerate(known):
                if (now := feature.code_of_word(word)) not in (None, code):
                    forget = f"delete {self._folder.path / _FILE.name} and " if self._folder else ""
                    raise InputError(
                        f"{feature.name}: {quoted(word)} has the code {now:g} in this model, but "
                        f"senders know it as {code}; start the list with "
                        f"[{printable(', '.join(known), 500)}], or if the senders have changed "
                        f"too, {forget}restart the node"
                    )

    def remember(self, spec: ModelSpec) -> None:
        words = dict(self._words)
        for feature in spec.categorical.values():
            listed = [*feature.categories]
            words[feature.name] = listed + words.get(feature.name, [])[len(listed) :]
        if words != self._words:
            self._words = words
            self._disk.later(self._save)

    def _save(self) -> None:
        with suppress(OSError):  # the other files' diagnostics tell of a failing folder
            if self._folder:
                self._folder.replace(_FILE, [self._words])
