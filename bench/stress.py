"""`make stress`: load and faults on real nodes, over loopback."""

import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import psutil

from rig import disks, faults, shifts
from rig.robots import NODE, Operator, Robot, request, running
from rig.synthetic_bags import records_in
from shap_explainer.audit.auditor import audit
from shap_explainer.board.robot import SILENT_SECONDS
from shap_explainer.formats.decoding import decode
from shap_explainer.formats.definitions import EXPLANATION, REQUEST, VERSION

from .measuring import Line, megabytes, run_groups, shown

RATES = (1000, 2000, 3000, 4000, 8000)
RATE_SECONDS = 10
HELD_RATE, HELD_ON_AN_SD_CARD = 2000, 500


def load(scratch: Path) -> Iterator[Line]:
    taken = faults.answered_whole_and_in_order(scratch / "burst", 1000)
    yield "a burst of 1,000, recorded", f"whole and in order in {shown(taken)}", True
    taken = faults.answered_whole_and_in_order(scratch / "steady", 12_000, per_second=200)
    yield "200 a second for a minute, recorded", f"whole and in order in {shown(taken)}", taken < 61
    for rate in RATES:
        yield _at_rate(scratch / str(rate), rate, HELD_RATE, NODE, "")
    for rate in (HELD_ON_AN_SD_CARD, 2 * HELD_ON_AN_SD_CARD):
        slow, about = faults.with_slow_syncs(0.03), ", with 30 ms added to each sync"
        yield _at_rate(scratch / f"slow_{rate}", rate, HELD_ON_AN_SD_CARD, slow, about)
    lost = faults.loss_is_counted(scratch / "paused", 8000)
    yield "8,000 sent to a paused node", f"{lost:,} lost, and as many counted", True


def _at_rate(folder: Path, rate: int, held: int, command: list[str], about: str) -> Line:
    """The sender listens only afterwards, so that it keeps its pace and leaves the node a core."""
    count = rate * RATE_SECONDS
    with Robot(command=command, record_dir=folder) as robot, Operator(robot.namespace) as operator:
        operator.connect().ask(request())
        operator.node.destroy_subscription(next(iter(operator.node.subscriptions)))
        message, started = request(), time.monotonic()
        for number in range(count):
            time.sleep(max(0, started + number / rate - time.monotonic()))
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(time.time_ns(), 10**9)
            operator.requests.publish(message)
        answered = [-1, -2, -3]
        while len(set(answered[-3:])) > 1:
            operator.listen(1)
            answered.append(int(operator.status("answers")[1]["answered"]) - 1)
        counted = int(operator.status("requests")[1]["lost"])
        robot.stop()
    decoded = (
        decode(data, k, VERSION) for k, data in records_in(folder) if k in (REQUEST, EXPLANATION)
    )
    times = np.array([m.header.stamp.sec + m.header.stamp.nanosec / 1e9 for m in decoded])
    asked, told = times[2::2], times[3::2]
    lost, rejected, wait = count - answered[-1], audit([folder]).rejections, (told - asked).max()
    figures = f"{len(told) / np.ptp(told):,.0f} answered a second, the longest wait {shown(wait)}, "
    figures += f"{rejected:,} rejected, {lost:,} lost, {counted:,} counted"
    is_held = not (lost or rejected) and wait < 1
    return (
        f"{rate:,} a second for {RATE_SECONDS} s{about}",
        figures,
        counted == lost and (is_held or rate > held),
    )


def endurance(scratch: Path) -> Iterator[Line]:
    with running(record_dir=scratch) as (robot, operator):
        process, memory = psutil.Process(robot.process.pid), []
        for _ in range(200):
            operator.answers.clear()
            faults.send(operator, 500)
            operator.wait(lambda: len(operator.answers) == 500)
            memory.append(process.memory_info().rss)
        early, late = memory[19], memory[-1]
        figures = f"{megabytes(early)}, then {megabytes(late)}: {late / early - 1:+.1%}, within 5%"
        yield "memory after 10,000 and 100,000 requests", figures, abs(late / early - 1) <= 0.05
        process.cpu_percent()
        operator.listen(30)
        used = process.cpu_percent()
        yield "idle for 30 s", f"{used:.1f}% of a core, under 1%", used < 1


def kills(scratch: Path) -> Iterator[Line]:
    heard = faults.kills_lose_nothing(scratch, 200)
    yield "200 SIGKILLs under load", f"all {heard:,} answers that were heard are in the bags", True


def following(scratch: Path) -> Iterator[Line]:
    for fault, rounds, what, mount in (
        ("kills", 12, "SIGKILLs", nullcontext),
        ("freezes", 4, "frozen disks", disks.freezable),
        ("fills", 4, "full disks", lambda folder: disks.small(folder / "disk", 16)),
    ):
        (folder := scratch / fault).mkdir()
        what = f"{rounds} {what} among followed routes"
        try:
            with mount(folder) as disk:
                seen = shifts.nothing_is_lost_or_learnt_twice(fault, folder, disk, rounds)
        except disks.CannotMountError as error:
            yield what, f"not run, since {error}", None
            continue
        kept = "{Explanation} answers, {Progress} progress records and {Debrief} debriefs"
        figures = f"{seen['missions']} missions, {seen['learnt']} learnt from, none twice, "
        figures += f"{seen['debriefed again']} debriefed again; the bags have all "
        figures += f"{kept.format_map(Counter(seen['recorded']))} that were heard as recorded"
        yield what, figures, True
        pause, wait = seen["longest pause"], seen["longest wait"]
        figures = f"progress paused for {shown(pause)}, and an answer took {shown(wait)}"
        yield "  at the most", figures, max(pause, wait) < SILENT_SECONDS


def others(scratch: Path) -> Iterator[Line]:
    folders = [scratch / str(number) for number in range(5)]
    for folder in folders:
        folder.mkdir()
    answers = faults.swaps_never_mix_models(folders.pop(), 200)
    yield "200 model swaps under load", f"{answers:,} answers agree with their model_id", True
    for what, number in (("stalls", signal.SIGSTOP), ("dies", signal.SIGKILL)):
        slowest = faults.a_stuck_subscriber_stalls_nothing(folders.pop(), 10_000, number)
        yield (
            f"a subscriber {what}",
            f"the slowest of 10,000 answers took {shown(slowest)}",
            slowest < 1,
        )
    faults.the_clock_jumps_back(folders.pop())
    yield "the clock jumps back to 1970", "the audit passes", True
    answers = faults.a_fleet_is_covered_by_one_audit(folders.pop(), 10, 500)
    yield "ten robots in one folder", f"one audit verifies {answers:,} answers", True


GROUPS = {each.__name__: each for each in (load, endurance, kills, following, others)}
sys.exit(run_groups(GROUPS, sys.argv[1:]))
