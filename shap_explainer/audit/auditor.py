"""Has each file examined by itself, and then settles all that takes several."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from ..bags.reader import find_bag_files
from ..errors import ExplainerError, printable
from ..files.model_file import ModelFile
from ..limits import MB
from .copies import partial_copies
from .examiner import Examined, Setting, examine
from .findings import DAMAGE, NOTE, FileSummary, Findings, Remark
from .fleet import check_runs
from .ledger import Filed
from .missions import judged
from .models import Models
from .tally import count_answers, count_files
from .trust import Trust
from .wear import WearCheck
from .wear_store import WearStore
from .workers import Map, workers

_BYTES_FOR_A_CORE = 2 * MB  # less is done before a process has started


@dataclass(frozen=True)
class Audited:
    """A finished audit, while its answers can still be read."""

    findings: Findings
    sheets: list[Filed]  # in the order of the files
    wear_store: Path
    map: Map


def audit(
    paths: Sequence[Path], configs: Sequence[ModelFile] = (), trust: Trust | None = None
) -> Findings:
    with auditing(paths, configs, trust) as audited:
        return audited.findings


@contextmanager
def auditing(
    paths: Sequence[Path],
    configs: Sequence[ModelFile] = (),
    trust: Trust | None = None,
    *,
    is_detailed: bool = False,
    cores: int = 1,
    progress: Callable[[float], None] = lambda _: None,
) -> Iterator[Audited]:
    """A report and an export need `is_detailed`. `progress` gets the share of bytes read."""
    findings = Findings([printable(str(path)) for path in paths], is_detailed=is_detailed)
    findings.trust_file = printable(str(trust.path)) if trust else ""
    found, skipped = find_bag_files(paths)
    for path, reason in skipped.items():
        findings.problem(Remark(DAMAGE, printable(str(path)), reason))
    sizes = {path: path.stat().st_size for path in found}
    cores = min(cores, len(found), sum(sizes.values()) // _BYTES_FOR_A_CORE)
    with _told_when_full(), ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="shap_explainer_")))
        setting = Setting(scratch, Models(scratch / "models", configs), is_detailed)
        share = stack.enter_context(workers(cores))
        files = [*_examine_all(setting, sizes, share, progress)]
        wear = stack.enter_context(closing(WearStore(scratch / "wear.db")))
        _examine_again(files, setting, wear, share)
        sheets = _settle(files, wear, trust, findings)
        wear.database.commit()
        yield Audited(findings, sheets, wear.path, share)


@contextmanager
def _told_when_full() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        text = f"the audit's working files cannot be written ({error})"
        raise ExplainerError(f"{text}; point TMPDIR to a larger disk") from None


def _examine_all(
    setting: Setting, sizes: dict[Path, int], share: Map, progress: Callable[[float], None]
) -> Iterator[Examined]:
    done, total = 0, sum(sizes.values()) or 1

    def with_progress(path: Path) -> Examined:
        return examine(setting, path, lambda part: progress((done + part * sizes[path]) / total))

    for file in share(with_progress if share is map else partial(examine, setting), sizes):
        done += sizes[file.path]
        progress(done / total)
        yield file


def _examine_again(files: list[Examined], setting: Setting, wear: WearStore, share: Map) -> None:
    """Those whose answers need a card or a wear message that another file may hold."""
    for index, file in enumerate(files):
        for stored in file.wear:
            wear.add(stored.load(), index)
    wear.database.commit()
    again = [index for index, file in enumerate(files) if file.needs_others]
    work = partial(examine, replace(setting, wear_store=wear.path))
    for index, file in zip(again, share(work, [files[index].path for index in again])):
        files[index] = file


def _settle(
    files: list[Examined], wear: WearStore, trust: Trust | None, findings: Findings
) -> list[Filed]:
    findings.file_list = [FileSummary(printable(str(f.path)), f.size, f.sha256) for f in files]
    copies = partial_copies(files)
    for path, whole in copies.items():
        text = f"it is a part of {printable(str(whole))}, which counts in its place"
        findings.note(Remark(NOTE, printable(str(path)), text))
    counted = [file for file in files if file.path not in copies]
    count_files(counted, findings)
    runs = check_runs(counted, wear, trust, findings)
    sheets = [filed for file in counted for filed in file.sheets]
    for filed in sheets:
        count_answers(judged(filed), findings)
    WearCheck(wear, runs, findings).check([None if f.path in copies else f.marks for f in files])
    findings.run_list = [run.summary() for run in runs.values()]
    for summary in findings.run_list:
        if summary.robot:
            findings.robot(summary.robot).runs.append(summary)
    return sheets
