"""Sealed runs of synthetic missions, written by the node's own code but far quicker than a node."""

from itertools import cycle, islice

from rig.synthetic_bags import START, card, encode, exchanges, message_of, topics
from shap_explainer.bags.series import BagSeries, Recording
from shap_explainer.formats.definitions import CARD
from shap_explainer.robot.signer import Signer
from shap_explainer.robot.state import StateFolder


class _Link:
    seconds = START

    def now(self):
        return self.seconds, 0

    def encode(self, kind, fields):
        return encode(message_of(kind, fields))[1]


def write_run(
    folder, explainer, robot, run_id, count, pairs=None, seal_every=200, state_dir=None, start=START
):
    """`pairs` of a request and its answer are used in turn, one each ten minutes."""
    link, standing = _Link(), {CARD: encode(card(explainer))[1]}
    link.seconds = start
    state = StateFolder(state_dir, robot) if state_dir else None
    signer = Signer(link, robot, run_id, state)
    recording = Recording(folder, f"/{robot}/shap_explainer", 8 * 10**6, 0)
    series = BagSeries(recording, run_id, topics(f"/{robot}"))
    chain = series.chain = signer.start()
    pairs = pairs or exchanges(explainer, min(count, 1000))
    for sequence, (request, answer) in enumerate(islice(cycle(pairs), count), 1):
        answer.robot, answer.run_id, answer.sequence = robot, run_id, sequence
        answer.mission_id = request.mission_id = f"{robot}-{sequence}"
        answer.header.stamp.sec = link.seconds = start + 600 * sequence
        series.write(standing, [encode(request), encode(answer)], sync=False)
        chain.answered(sequence)
        if sequence % seal_every == 0:
            series.checkpoint()
    series.close(standing)
    signer.note(chain.progress, sync=False)
    if state:
        state.release()
    return series.folder
