"""Checks each file by itself, and then all that takes several files."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from ..bags.reader import find_bag_files
from ..errors import ExplainerError, printable
from ..files.model_file import ModelFile
from ..limits import MB
from .batches import StoredBatch
from .by_file.models import Models
from .by_file.reading import FileResult, Workspace, check_file, check_file_again
from .by_file.seals import IN_SEAL
from .by_run.copies import partial_copies
from .by_run.counting import count_answers, count_files
from .by_run.fleet import check_runs
from .by_run.followed import FollowedCheck
from .by_run.incidents import find_incidents
from .by_run.results import with_results
from .by_run.seals import Seals, joined_seals
from .by_run.unsealed import check_cards, check_requests
from .by_run.wear import WearCheck
from .findings import DAMAGE, NOTE, FileSummary, Findings
from .followed_store import FollowedStore
from .remarks import Remark
from .trust import Trust
from .wear_store import WearStore
from .workers import Map, workers

_BYTES_FOR_A_CORE = 2 * MB  # less is done before a process has started


@dataclass(frozen=True)
class Audited:
    """A finished audit, while its answers can still be read."""

    findings: Findings
    batches: list[StoredBatch]  # in the order of the files
    wear_store: Path
    followed_store: Path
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
    with _disk_errors_explained(), ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(prefix="shap_explainer_")))
        models = Models(scratch / "models", configs)
        workspace = Workspace(scratch, models, is_detailed, needs_seals=bool(trust))
        share = stack.enter_context(workers(cores))
        files = [*_check_files(workspace, sizes, share, progress)]
        wear = stack.enter_context(closing(WearStore(scratch / "wear.db")))
        followed = stack.enter_context(closing(FollowedStore(scratch / "followed.db")))
        counted = _without_partial_copies(files, findings)
        seals = joined_seals(counted, trust)
        _check_again(counted, workspace, wear, seals, share)
        batches = _check_across_files(counted, wear, followed, seals, trust, findings)
        wear.database.commit()
        followed.database.commit()
        yield Audited(findings, batches, wear.path, followed.path, share)


@contextmanager
def _disk_errors_explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        text = f"the audit's working files cannot be written ({error})"
        raise ExplainerError(f"{text}; point TMPDIR to a larger disk") from None


def _check_files(
    workspace: Workspace, sizes: dict[Path, int], share: Map, progress: Callable[[float], None]
) -> Iterator[FileResult]:
    done, total = 0, sum(sizes.values()) or 1

    def with_progress(path: Path) -> FileResult:
        return check_file(
            workspace, path, lambda part: progress((done + part * sizes[path]) / total)
        )

    for file in share(with_progress if share is map else partial(check_file, workspace), sizes):
        done += sizes[file.path]
        progress(done / total)
        yield file


def _without_partial_copies(files: list[FileResult], findings: Findings) -> list[FileResult]:
    findings.file_list = [FileSummary(printable(str(f.path)), f.size, f.sha256) for f in files]
    copies = partial_copies(files)
    for path, whole in copies.items():
        text = f"it is a part of {printable(str(whole))}, which counts in its place"
        findings.note(Remark(NOTE, printable(str(path)), text))
    return [file for file in files if file.path not in copies]


def _check_again(
    files: list[FileResult],
    workspace: Workspace,
    wear: WearStore,
    seals: Mapping[str, Seals],
    share: Map,
) -> None:
    """Those whose records need a card or a wear message that another file may hold.

    With a trust file, also those in which a sealed answer may have met an unsealed record.
    """

    def is_trusted(run_id: str, file: int, position: int) -> bool:
        return seals[run_id].is_trusted and files[file].coverage[position] == IN_SEAL

    for index, file in enumerate(files):
        for stored in file.wear:
            wear.add(stored.load(), index)
    misled = wear.trust(is_trusted) if workspace.needs_seals else set()
    wear.database.commit()
    again = [
        file
        for index, file in enumerate(files)
        if file.needs_others or index in misled or file.answers_after_unsealed()
    ]
    work = partial(check_file_again, replace(workspace, wear_store=wear.path))
    for file, anew in zip(again, share(work, again)):
        file.batches, file.models, file.followed = anew.batches, anew.models, anew.followed


def _check_across_files(
    files: list[FileResult],
    wear: WearStore,
    followed: FollowedStore,
    seals: Mapping[str, Seals],
    trust: Trust | None,
    findings: Findings,
) -> list[StoredBatch]:
    count_files(files, findings)
    runs = check_runs(files, wear, seals, trust, findings)
    batches = [kept for file in files for kept in file.batches]
    for kept in batches:
        count_answers(with_results(kept), findings)
    WearCheck(wear, files, runs, findings).check()
    for file in files:
        for stored in file.followed:
            followed.add(stored.load(), file.coverage)
    unusable = {record: spot for file in files for record, spot in file.unusable.items()}
    FollowedCheck(followed, wear, runs, findings, unusable).check()
    if trust:
        check_requests(files, runs, findings)
        check_cards(files, runs, findings)
    findings.run_list = [run.summary() for run in runs.values()]
    for summary in findings.run_list:
        if summary.robot:
            findings.robot(summary.robot).runs.append(summary)
    findings.incidents = find_incidents(findings, runs, unusable, wear)
    for incident in findings.incidents:
        if incident.cause.robot:
            findings.robot(incident.cause.robot).incidents += 1
    findings.clocks = findings.calendar.clocks(findings.audited_at)
    for clock in findings.clocks.odd:
        findings.note(Remark(NOTE, "clock", clock.text, (), clock.robot, clock.dated.first))
    return batches
