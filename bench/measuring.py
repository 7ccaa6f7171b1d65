"""Timing side by side, and the lines that report it."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

Line = tuple[str, str, bool | None]  # what was measured, the figures, and whether it met its target
Group = Callable[[Path], Iterator[Line]]


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def race(
    contenders: Mapping[str, Callable[[int], object]], rounds: int = 30, calls: int = 15
) -> dict[str, float]:
    """Each one's median seconds a call. They take turns, so that a noisy spell hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for turn in range(rounds + 1):  # the first round warms up
        for name, work in contenders.items():
            for call in range(turn * calls, (turn + 1) * calls):
                started = time.perf_counter()
                work(call)
                times[name].append(time.perf_counter() - started)
    return {name: statistics.median(taken[calls:]) for name, taken in times.items()}


def shown(duration: float) -> str:
    scale, unit = (1e6, "µs") if duration < 1e-3 else (1e3, "ms") if duration < 1 else (1, "s")
    return f"{duration * scale:.3g} {unit}"


def faster(what: str, times: Mapping[str, float], target: float) -> Line:
    """Compare "ours" with the fastest of the others."""
    peer = min((name for name in times if name != "ours"), key=times.__getitem__)
    ratio = times[peer] / times["ours"]
    figures = f"{shown(times['ours'])} vs {peer} {shown(times[peer])}: {ratio:.1f}x faster"
    return what, f"{figures}, target {target:g}x", ratio >= target


def within(
    what: str, ours: float, peer: float, target: float | None, show: Callable[[float], str] = shown
) -> Line:
    figures = f"{show(ours)} vs {show(peer)}: {ours / peer:.2f}x"
    if target is None:
        return what, figures, None
    return what, f"{figures}, at most {target:g}x", ours / peer <= target


def megabytes(size: float) -> str:
    return f"{size / 1e6:.1f} MB"


def command_cost(*arguments: object) -> tuple[float, float]:
    """Seconds and peak bytes of one `shap-explainer` command's largest process. It must succeed."""
    code = (
        "import resource, sys; from shap_explainer.cli import main; status = main();"
        "own = int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]);"
        "others = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss;"
        "print(max(own, others), file=sys.stderr);"
        "sys.exit(status)"
    )
    command = [sys.executable, "-c", code, *map(str, arguments)]
    started = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return time.perf_counter() - started, int(done.stderr.split()[-1]) * 1024


def run_groups(groups: Mapping[str, Group], only: list[str]) -> int:
    misses = 0
    for name in only or groups:
        print(f"\n{name}", flush=True)
        with tempfile.TemporaryDirectory(prefix="shap_explainer_bench_") as scratch:
            for what, figures, is_met in groups[name](Path(scratch)):
                mark = "    " if is_met is None else "ok  " if is_met else "MISS"
                print(f"  {mark} {what}: {figures}", flush=True)
                misses += is_met is not None and not is_met
    print(f"\nTargets missed: {misses}.")
    return 1 if misses else 0
