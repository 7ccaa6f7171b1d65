"""With a trust file: accounts for the requests and cards that no seal covers. They name no run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...errors import plural, printable, quoted
from ...formats.definitions import REQUEST
from ..by_file.reading import FileResult, is_the_nodes
from ..by_file.seals import IN_SEAL, NO_SEAL
from ..findings import Findings
from ..index import Index
from ..remarks import ANSWER, NOTE, SEAL_PROBLEM, SEALED, Remark, Spot, Trace
from .runs import Run

_UNSEALED_REQUESTS = """
    kind = ? AND NOT is_sealed(file, position) AND digest NOT IN (
        SELECT digest FROM records WHERE kind = ? AND is_sealed(file, position)
    ) AND (file, position + 1) NOT IN (SELECT file, position FROM unsealed_answers)
    ORDER BY file, position
"""
_UNSEALED_ANSWERS = """
    CREATE TEMPORARY TABLE unsealed_answers AS SELECT file, position FROM records
    WHERE (run_id, series, number) IN (
        SELECT run_id, series, number FROM records WHERE series = ? AND seal != ?
    )
"""


def check_requests(
    index: Index, files: Mapping[int, FileResult], runs: Mapping[str, Run], findings: Findings
) -> None:
    """One is sealed, is a copy of one that is, or shares the fate of its own unsealed answer."""
    database = index.database
    database.create_function("is_sealed", 2, lambda file, at: files[file].coverage[at] == IN_SEAL)
    database.execute(_UNSEALED_ANSWERS, (ANSWER, SEALED))
    # A tool that splits a bag can put an answer at the start of the file after its request.
    is_split = database.execute("SELECT 1 FROM unsealed_answers WHERE position = 0").fetchall()
    strays: dict[tuple[str, Path], list[Spot]] = defaultdict(list)
    for request in index.where(_UNSEALED_REQUESTS, REQUEST, REQUEST):
        file = files[request.file]
        is_torn = file.is_damaged and any(runs[run_id].is_open for run_id in file.run_ids)
        if request.position + 1 < len(file.coverage) or not (is_split or is_torn):
            kind = SEAL_PROBLEM if is_the_nodes(request.topic) or file.chain_parts else NOTE
            strays[kind, file.path].append(Spot(str(file.path), request.position + 1))
    for (kind, path), spots in strays.items():
        text = f"no seal covers {plural(len(spots), 'request')} in it"
        _report(findings, kind, path, text, Trace(spots=(*spots,)))


def check_cards(files: Sequence[FileResult], runs: Mapping[str, Run], findings: Findings) -> None:
    """A sealed answer's model_id vouches for all of a card but its name, which only a seal does."""
    findings.models = {key: each for key, each in findings.models.items() if each["explanations"]}
    sealed = dict.fromkeys(
        (card.model_id, card.name)
        for file in files
        for card in file.cards
        if file.coverage[card.position] == IN_SEAL
        and all(runs[run_id].is_trusted for run_id in file.chain_parts)
    )
    names = dict(reversed(sealed))  # the first of each
    for file in files:
        for card in file.cards:
            coverage = file.coverage[card.position]
            if coverage == IN_SEAL or (card.model_id, card.name) in sealed:
                continue
            # The node publishes a card at once, and records it with the model's first answer.
            is_unused = coverage == NO_SEAL and card.model_id not in findings.models
            text = f"no seal covers its card of model {quoted(card.model_id)}"
            trace = Trace(spots=(Spot(str(file.path), card.position),))
            _report(findings, NOTE if is_unused else SEAL_PROBLEM, file.path, text, trace)
            names.setdefault(card.model_id, card.model_id)
    for model_id, model in findings.models.items():
        model["name"] = names.get(model_id, model["name"])


def _report(findings: Findings, kind: str, path: Path, text: str, trace: Trace) -> None:
    add = findings.note if kind == NOTE else findings.problem
    add(Remark(kind, printable(str(path)), text, trace=trace))
