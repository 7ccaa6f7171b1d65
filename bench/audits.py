"""An audit beside merely decoding the same explanations with `mcap` and `rosbags`."""

import shutil
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from mcap.records import Channel, Message
from mcap.stream_reader import StreamReader
from playwright.sync_api import sync_playwright

from rig.desk import Desk
from rig.fleets import write_run
from rig.model_files import HIGH, LOW, NAMES
from rig.synthetic_bags import exchanges
from shap_explainer import Explainer
from shap_explainer.audit.auditor import audit
from shap_explainer.formats.decoding import typestore
from shap_explainer.formats.definitions import EXPLANATION, VERSION
from shap_explainer.shipped import EXAMPLE_MODEL

from .measuring import Line, command_cost, megabytes, race, shown, within

RUNS, IN_A_RUN = 100, 10_000


def measure(scratch: Path) -> Iterator[Line]:
    example = Explainer.from_yaml(EXAMPLE_MODEL)
    with ProcessPoolExecutor() as pool:
        runs = [*pool.map(partial(_write, scratch / "busy", IN_A_RUN, 200), range(RUNS))]
        calm = [*pool.map(partial(_write, scratch / "calm", 5000, 1), range(10))]
        brief = [*pool.map(partial(_write, scratch / "brief", 50, 1), range(600))]
    yield _on_one_core("a seal for each 200 answers", [[run] for run in runs])
    yield _on_one_core("a seal for each answer", [[run] for run in calm])
    yield _on_one_core("runs of 50 answers", [brief[n::6] for n in range(6)])
    yield _on_one_core("an outcome for each answer", [[_driven(scratch / "driven", example)]])

    outputs = ["--report", scratch / "audit.html", "--export", scratch / "audit.csv"]
    times = race(
        {
            "audit": lambda _: command_cost("audit", *runs[:10]),
            "outputs": lambda _: command_cost("audit", *runs[:10], *outputs),
            "decode": lambda _: _decode_all(runs[:10]),
        },
        rounds=3,
        calls=1,
    )
    yield within(
        "the command on all cores, 100,000, beside decoding", times["audit"], times["decode"], 1
    )
    yield within("with --report and --export", times["outputs"], times["audit"], 1.5)
    opening = _seconds_to_open(scratch / "audit.html")
    yield "the report of 100,000 opens in Chromium", f"{shown(opening)}, under 2 s", opening < 2
    for what, options in (("memory", []), ("memory with both outputs", outputs)):
        (_, small), (taken, large) = (
            command_cost("audit", *runs[:n], *options) for n in (10, RUNS)
        )
        yield within(
            f"{what} at 1,000,000 ({shown(taken)}), beside 100,000", large, small, 1.2, megabytes
        )


def _write(folder: Path, count: int, seal_every: int, number: int) -> Path:
    example = Explainer.from_yaml(EXAMPLE_MODEL)
    pairs, robot = exchanges(example, min(count, 1000)), f"robot{number % 12 + 1}"
    return write_run(folder, example, robot, f"{number:016x}", count, pairs, seal_every)


def _driven(folder: Path, example: Explainer) -> Path:
    robot, random = Desk(example, folder, file_bytes=8 * 10**6), np.random.default_rng(0)
    for row in random.uniform(LOW, HIGH, (5000, 4)).tolist():
        robot.drive(random.normal(0.9, 0.03), **dict(zip(NAMES, row)))
    robot.responder.close()
    return folder


def _on_one_core(what: str, portions: Sequence[Sequence[Path]]) -> Line:
    """A portion at a time and in turns, since a machine's speed drifts within seconds."""

    def run_audit(number: int) -> None:
        assert audit(portions[number % len(portions)]).passed

    contenders = {"audit": run_audit, "decode": lambda n: _decode_all(portions[n % len(portions)])}
    times, count = race(contenders, rounds=15, calls=1), audit(portions[0]).explanations
    what = f"an answer on one core, {what}, beside decoding it"
    return within(what, times["audit"] / count, times["decode"] / count, 2)


def _seconds_to_open(report: Path) -> float:
    with sync_playwright() as driver:
        options = {
            "executable_path": shutil.which("chromium"),
            "args": ["--disable-background-networking"],
        }
        page = driver.chromium.launch(**options).new_page(offline=True)
        started = time.perf_counter()
        page.goto(report.as_uri())
        page.wait_for_selector("#list details")
        return time.perf_counter() - started


def _decode_all(folders: Sequence[Path]) -> None:
    for folder in folders:
        for path in folder.rglob("*.mcap"):
            _decode(path)


def _decode(path: Path) -> None:
    """Only the explanations are decoded, though the audit decodes their requests and seals too."""
    with path.open("rb") as file:
        wanted = None
        for record in StreamReader(file).records:
            if isinstance(record, Message) and record.channel_id == wanted:
                typestore(VERSION).deserialize_cdr(record.data, EXPLANATION)
            elif isinstance(record, Channel) and record.topic.endswith("explanation"):
                wanted = record.id
