"""`make fuzz`: damaged files, given to the commands that read them.

Each must give a result or a message, with no warning, within the caps. A file that does not is
kept in build/fuzz.
"""

import json
import os
import resource
import shutil
import signal
import sys
import time
import traceback
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from itertools import count
from pathlib import Path
from random import Random
from typing import NoReturn

from rig import followed_runs, log_bags
from rig.following import Rover
from rig.model_files import BACKGROUND, MISSION_9_WORDS, NAMES, ROOT, write_model
from rig.mutating import damaged_bytes, damaged_text
from rig.synthetic_bags import write_stock_mcap
from shap_explainer import Explainer
from shap_explainer.cli import UNUSABLE, main
from shap_explainer.shipped import EXAMPLE_MODEL

from .measuring import Line, run_groups

SECONDS, FIRST_SEED = float(os.environ.get("FUZZ_SECONDS", 120)), int(os.environ.get("SEED", 0))
SECONDS_A_FILE, MOST_BYTES = 5, 4 * 10**9
KEPT, FAULTS = ROOT / "build/fuzz", ROOT / "test/data/faults"
FORMULAS = [
    "160 - 3*load - 20*speed - 0.08*(temperature - 20)**2 - 1.5*slope - 0.25*load*slope",
    "max(5, 90 / (1 + load * speed)) * exp(-0.01 * abs(temperature)) + sqrt(slope + 1) ** 3",
    "(99 if 0 < load <= 5 and not speed > 1 else 60) - min(slope, 2) * log(2 + load) / speed",
]
OF_FORMULAS = [
    *["(", ")", ",", "+", "-", "*", "/", "**", "^", "%", "<", "==", ".", "'", "[", "e", "pi"],
    " if ",
    " else ",
    " or ",
    "\n",
]
OF_FORMULAS += ["(load + speed + slope)", "*(load - 1)", "**64", "**-1", "exp(", "max(", "\0"]
OF_LOGS = [
    *[
        ",",
        ";",
        "\t",
        '"',
        ":",
        "%",
        "NaN",
        "null",
        "time",
        "speed",
        "charge",
        "current",
        "voltage",
        "(ms)",
        "(km/h)",
    ]
]
OF_LOGS += ["\n", "\r", "\0", "\ufeff", "12:00:00", "2024-01-31 23:59:60", "9 days "]
Case = Callable[[Random], list[object]]  # writes a damaged file, and gives the command for it


class TooSlowError(BaseException):
    """No `except Exception` in a parser catches it."""


def _too_slow(*_: object) -> NoReturn:
    raise TooSlowError


def fuzz(scratch: Path, case: Case) -> Iterator[Line]:
    ends, tally, findings = time.process_time() + SECONDS, Counter[bool](), dict[str, Path]()
    for seed in count(FIRST_SEED):
        if time.process_time() > ends:
            break
        command = [*map(str, case(Random(seed)))]
        signal.setitimer(signal.ITIMER_PROF, SECONDS_A_FILE)
        try:
            with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
                tally[main(command) == UNUSABLE] += 1
        except (Exception, TooSlowError) as error:
            frames = traceback.extract_tb(error.__traceback__)
            last = [each for each in frames if f"{ROOT}/shap_explainer" in each.filename][-1]
            kind = f"{type(error).__name__} in {Path(last.filename).name}:{last.lineno}"
            if kind not in findings:
                findings[kind] = Path(shutil.copytree(scratch, KEPT / f"{scratch.name}_{seed}"))
                yield kind, f"{str(error)[:80]}, by {command[0]} in {findings[kind]}", False
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    figures = f"{tally[False]:,} gave a result, and {tally[True]:,} a message"
    yield f"{seed - FIRST_SEED:,} files in {SECONDS:g} s", figures, None


def formula(scratch: Path) -> Iterator[Line]:
    def case(random: Random) -> list[object]:
        text = damaged_text(random, random.choice(FORMULAS).encode(), OF_FORMULAS)
        model, method = (
            {"formula": text.decode(errors="replace")},
            random.choice(["mean", "marginal"]),
        )
        config = write_model(scratch, model, BACKGROUND[:3], NAMES, method)
        return ["explain", "--config", config, *MISSION_9_WORDS, "--required", 60]

    return fuzz(scratch, case)


def _models(
    scratch: Path,
    kind: str,
    inputs: Mapping[Path, list[str]],
    damaged: Callable[[Random, bytes], bytes],
) -> Iterator[Line]:
    def case(random: Random) -> list[object]:
        sound, names = random.choice([*inputs.items()])
        (file := scratch / f"model{sound.suffix}").write_bytes(damaged(random, sound.read_bytes()))
        rows, model = [[1] * len(names), [2] * len(names)], {kind: file.name, "inputs": names}
        config = write_model(scratch, model, rows, names, random.choice(["mean", "marginal"]))
        if "gear" in names:
            features = {name: {} for name in names} | {"gear": {"categories": [1, 2, 3]}}
            config.write_text(json.dumps(json.loads(config.read_text()) | {"features": features}))
        return ["explain", "--config", config, *(f"{name}=2" for name in names), "--required", 60]

    return fuzz(scratch, case)


def ubjson(scratch: Path) -> Iterator[Line]:
    inputs = {FAULTS / "xgb-ubjson/model.ubj": NAMES[:2]}
    inputs[FAULTS / "xgb34/uint16.ubj"] = [*NAMES[:2], "gear"]
    return _models(scratch, "xgboost", inputs, damaged_bytes)


def lightgbm(scratch: Path) -> Iterator[Line]:
    inputs = {ROOT / "test/fixtures/format_1/lightgbm.txt": NAMES}
    inputs[FAULTS / "lightgbm-integer-categories/m.txt"] = [*NAMES[:2], "gear"]
    return _models(scratch, "lightgbm", inputs, partial(damaged_text, words=["=", "\n", "Tree="]))


def _bags(scratch: Path, bags: list[Path], command: list[object]) -> Iterator[Line]:
    sound = [(path.suffix, path.read_bytes()) for path in bags]

    def case(random: Random) -> list[object]:
        suffix, data = random.choice(sound)
        (bag := scratch / f"damaged{suffix}").write_bytes(damaged_bytes(random, data))
        return [command[0], bag, *command[1:]]

    return fuzz(scratch, case)


def mcap(scratch: Path) -> Iterator[Line]:
    """A stock recorder's file may have no checksums, so its damage reaches the messages."""
    model = Explainer.from_yaml(followed_runs.ROBOT.write_model(scratch, 3))
    rover = Rover(model, scratch / "own", 0.9, 20.0)
    followed_runs.deliver(rover, "job", followed_runs.WEAK, 0.8)
    rover.responder.close()
    messages = [each for each in rover.published if getattr(each, "number", 1)]
    stock = write_stock_mcap(
        scratch / "stock.mcap", messages, use_chunking=False, enable_crcs=False
    )
    bags = [
        *scratch.glob("own/*/*.mcap"),
        stock,
        stock,
        write_stock_mcap(scratch / "z.mcap", messages),
    ]
    return _bags(scratch, bags, ["audit", "--report", scratch / "report.html"])


def log_bag(scratch: Path) -> Iterator[Line]:
    samples = followed_runs.ROBOT.drive(followed_runs.ROUTE, charge=0.9, step_seconds=20.0)
    plan = log_bags.request(
        0, [{"distance_m": 1800, "speed": 1.2, "load": 8}], **followed_runs.MILD
    )
    options = {"current": True, "imu": True, "temperature": True, "extra": [plan]}
    bags = [log_bags.write_log_bag(scratch / n, samples, **options) for n in ("a.mcap", "a.db3")]
    config = followed_runs.ROBOT.write_model(scratch, 3)
    return _bags(scratch, bags, ["score", "--config", config])


def log_csv(scratch: Path) -> Iterator[Line]:
    sound = b"".join(EXAMPLE_MODEL.with_name("delivery_log.csv").open("rb").readlines()[:500])
    config = followed_runs.ROBOT.write_model(scratch, 3)

    def case(random: Random) -> list[object]:
        (log := scratch / "log.csv").write_bytes(damaged_text(random, sound, OF_LOGS))
        fit = ["fit", "--output", scratch / "fitted.yaml", "--force"]
        return [*(fit if random.random() < 0.2 else ["score"]), log, "--config", config]

    return fuzz(scratch, case)


resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
signal.signal(signal.SIGPROF, _too_slow)
warnings.simplefilter("error", RuntimeWarning)
warnings.simplefilter("error", SyntaxWarning)
GROUPS = {each.__name__: each for each in (formula, ubjson, lightgbm, mcap, log_bag, log_csv)}
sys.exit(run_groups(GROUPS, sys.argv[1:]))
