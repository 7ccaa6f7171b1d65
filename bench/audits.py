"""An audit beside merely decoding the same explanations with `mcap` and `rosbags`."""

from collections.abc import Iterator
from pathlib import Path

from mcap.records import Channel, Message
from mcap.stream_reader import StreamReader

from rig.synthetic_bags import card, exchange, write_like_the_node
from shap_explainer import Explainer
from shap_explainer.audit.auditor import audit
from shap_explainer.formats.decoding import typestore
from shap_explainer.formats.definitions import EXPLANATION
from shap_explainer.formats.v2.fields import VERSION
from shap_explainer.shipped import EXAMPLE_MODEL

from .measuring import Line, command_cost, megabytes, race, shown, within

IN_A_FILE = 10_000


def measure(scratch: Path) -> Iterator[Line]:
    example = Explainer.from_yaml(EXAMPLE_MODEL)
    files = [scratch / f"bag_{number}.mcap" for number in range(100)]
    for number, path in enumerate(files):
        sequences = range(number * IN_A_FILE + 1, (number + 1) * IN_A_FILE + 1)
        write_like_the_node(path, card(example), (exchange(example, n) for n in sequences))

    def run_audit(number: int) -> None:
        assert audit([files[number]]).passed

    # A file at a time and in turns, since a machine's speed drifts within seconds.
    times = race({"audit": run_audit, "decode": lambda n: _decode(files[n])}, rounds=10, calls=1)
    what = "100,000 explanations, beside decoding them"
    yield within(what, 10 * times["audit"], 10 * times["decode"], 2)
    tenth, _ = command_cost("audit", *files[:10])
    whole, peak = command_cost("audit", *files)
    yield within("1,000,000, beside ten times 100,000", whole, 10 * tenth, 1.2)
    yield "memory at 1,000,000", f"{megabytes(peak)}, at most 500 MB", peak < 500e6
    outputs = ["--report", scratch / "audit.html", "--export", scratch / "audit.csv"]
    whole, peak = command_cost("audit", *files[:30], *outputs)
    yield (
        "300,000 with a full report and an export",
        f"{megabytes(peak)} in {shown(whole)}",
        peak < 500e6,
    )


def _decode(path: Path) -> None:
    """Only the explanations are decoded, though the audit decodes their requests too."""
    with path.open("rb") as file:
        wanted = None
        for record in StreamReader(file).records:
            if isinstance(record, Message) and record.channel_id == wanted:
                typestore(VERSION).deserialize_cdr(record.data, EXPLANATION)
            elif isinstance(record, Channel) and record.topic.endswith("explanation"):
                wanted = record.id
