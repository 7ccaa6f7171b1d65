"""A synthetic depot: robots that are told their outcomes over some days, and seal what they say."""

import numpy as np

from rig.desk import Desk
from rig.synthetic_bags import START, encode, records_in, write_stock_mcap
from shap_explainer.formats.decoding import decode_record, decode_request
from shap_explainer.formats.definitions import REQUEST

MISSION_SECONDS = 1800


class DepotRobot(Desk):
    """Its clock reads `clock`, and moves only as it works."""

    def __init__(self, explainer, folder, name, clock=START, **options):
        self.name, self.clock, self.missions = name, clock, 0
        self._random = np.random.default_rng([*name.encode()])
        super().__init__(explainer, folder, name=name, **options)

    def now(self):
        return self.clock, 0

    def work(self, missions, levels=(1.0, 1.0), close_calls=(), seal_every=10):
        """The battery's level runs from the first to the second.

        Each of the `close_calls` needs nearly all its safe minutes, and gets a fifth less.
        """
        for level in np.linspace(*levels, missions).tolist():
            self.missions += 1
            self.clock += MISSION_SECONDS // 3
            mission = {"load": self._random.uniform(1, 6), "charge": 0.8}
            mission["mission_id"] = f"{self.name}-{self.missions}"
            need, level = 20.0, level * self._random.normal(1, 0.03)
            if self.missions in close_calls:
                safe = self.responder.what_if(self.request(need, **mission))["safe_minutes"]
                need, level = 0.95 * safe, 0.8 * level
            answer = self.ask(need, **mission)
            self.clock += 2 * MISSION_SECONDS // 3
            self.tell(answer.mission_id, level * answer.predicted_minutes * 0.4, 0.4)
            if self.missions % seal_every == 0:
                self.settle()
        return self

    def finish(self):
        """Gives its files in order."""
        self.responder.close()
        files = self.responder.recorder.folder.iterdir()
        return sorted(files, key=lambda file: (len(file.name), file.name))


def place_of(records, kind, **fields):
    """Of the first record of this type with these values."""
    return next(
        place
        for place, (own, data) in enumerate(records)
        if own == kind and fields.items() <= vars(_decoded(kind, data)).items()
    )


def _decoded(kind, data):
    return decode_request(data) if kind == REQUEST else decode_record(data, kind)


def edit(records, kind, which, **changes):
    message = _decoded(*records[place := place_of(records, kind, **which)])
    vars(message).update(changes)
    records[place] = encode(message)


def remove(records, kind, which):
    del records[place_of(records, kind, **which)]


def rewrite(files, change):
    """Replaces the files with one, whose records `change` has had its way with."""
    change(records := records_in(*files))
    for file in files:
        file.unlink()
    return write_stock_mcap(files[0].with_name("rewritten.mcap"), records)
