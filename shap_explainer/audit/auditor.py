"""The steps of an audit: read the files, put each run in order, check the records, and count."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ..bags.reader import find_bag_files
from ..errors import ExplainerError, printable
from ..files.model_file import ModelFile
from ..limits import MB
from .by_file.copies import partial_copies
from .by_file.reading import FileResult, read_file
from .by_run.fleet import check_runs
from .by_run.incidents import find_incidents
from .by_run.ordering import Ordering
from .by_run.runs import Run
from .by_run.unsealed import check_cards, check_requests
from .checks.chunks import check_chunk
from .checks.context import Context
from .checks.models import Models
from .figures.batches import KeptBatches
from .figures.counting import Counting, count_files
from .figures.courses import Courses
from .figures.outcome_log import OutcomeLog
from .findings import FileSummary, Findings
from .index import Index
from .remarks import DAMAGE, NOTE, Remark
from .trust import Trust
from .workers import Map, workers

_BYTES_FOR_A_CORE = 2 * MB  # less is done before a process has started
_READING_SHARE = 0.4  # of the time


@dataclass(frozen=True)
class Shown:
    """What a report and an export show. A copy in another process sees the same."""

    paths: list[Path]  # by the number of each file
    batches: KeptBatches
    outcomes: OutcomeLog
    courses: Courses


@dataclass(frozen=True)
class Audited:
    """A finished audit, while its processes still run."""

    findings: Findings
    shown: Shown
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
    """A report and an export need `is_detailed`. `progress` gets the share that is done."""
    findings = Findings([printable(str(path)) for path in paths])
    findings.trust_file = printable(str(trust.path)) if trust else ""
    found, skipped = find_bag_files(paths)
    for path, reason in skipped.items():
        findings.problem(Remark(DAMAGE, printable(str(path)), reason))
    sizes = {path: path.stat().st_size for path in found}
    with (
        _disk_errors_explained(),
        workers(min(cores, sum(sizes.values()) // _BYTES_FOR_A_CORE)) as share,
    ):
        index = Index.temporary()
        context = Context(index, Models(index.folder / "models", configs), bool(trust), is_detailed)
        read = [*_read(context, sizes, share, lambda done: progress(_READING_SHARE * done))]
        with index.database:
            files = _without_partial_copies(index, read, findings)
            index.sort()
            count_files(index, files.values(), findings)
            unusable = {
                record: at for file in files.values() for record, at in file.unusable.items()
            }
            runs = check_runs(
                index, files, Ordering(index, files, unusable, findings), trust, findings
            )

        counting = Counting(context, files, runs, findings)
        chunks = [chunk for file in files.values() for chunk in file.chunks]
        for done, checked in enumerate(share(partial(check_chunk, context), chunks), 1):
            with index.database:
                counting.add(checked)
            progress(_READING_SHARE + (1 - _READING_SHARE) * done / len(chunks))
        with index.database:
            counting.finish()
            if trust:
                check_requests(index, files, runs, findings)
                check_cards([*files.values()], runs, findings)

        _sum_up_runs(runs, findings)
        findings.incidents = find_incidents(findings, runs, unusable, index)
        _sum_up_robots(findings)
        shown = Shown([*sizes], counting.batches, counting.outcomes, counting.courses)
        yield Audited(findings, shown, share)


@contextmanager
def _disk_errors_explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        text = f"the audit's working files cannot be written ({error})"
        raise ExplainerError(f"{text}; point TMPDIR to a larger disk") from None


def _read(
    context: Context, sizes: dict[Path, int], share: Map, progress: Callable[[float], None]
) -> Iterator[FileResult]:
    done, total = 0, sum(sizes.values()) or 1
    read = partial(read_file, context.index, context.models)

    def with_progress(file: FileResult) -> FileResult:
        return read(file, lambda part: progress((done + part * sizes[file.path]) / total))

    unread = [FileResult(path, number) for number, path in enumerate(sizes)]
    for file in share(with_progress if share is map else read, unread):
        done += sizes[file.path]
        progress(done / total)
        yield file


def _without_partial_copies(
    index: Index, files: list[FileResult], findings: Findings
) -> dict[int, FileResult]:
    findings.file_list = [FileSummary(printable(str(f.path)), f.size, f.sha256) for f in files]
    copies = partial_copies(files)
    for path, whole in copies.items():
        text = f"it is a part of {printable(str(whole))}, which counts in its place"
        findings.note(Remark(NOTE, printable(str(path)), text))
    index.remove(chunk for file in files if file.path in copies for chunk in file.chunks)
    return {file.number: file for file in files if file.path not in copies}


def _sum_up_runs(runs: Mapping[str, Run], findings: Findings) -> None:
    findings.run_list = [run.summary() for run in runs.values()]
    for summary in findings.run_list:
        if summary.robot:
            findings.robot(summary.robot).runs.append(summary)


def _sum_up_robots(findings: Findings) -> None:
    for incident in findings.incidents:
        if incident.cause.robot:
            findings.robot(incident.cause.robot).incidents += 1
    findings.clocks = findings.calendar.clocks(findings.audited_at)
    for clock in findings.clocks.odd:
        findings.note(Remark(NOTE, "clock", clock.text, (), clock.robot, clock.dated.first))
