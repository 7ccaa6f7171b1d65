"""An audit's findings for the terminal."""

from ..errors import printable
from .findings import Findings, Remark, plural

_SHOWN = 20


def describe(findings: Findings) -> str:
    lines = [findings.headline, findings.scope]
    if not findings.explanations:
        topics = [
            f"  {printable(name)} ({printable(kind)}): {plural(count, 'message')}"
            for (name, kind), count in sorted(findings.topics.items())
        ]
        lines[1:] = [f"Read {plural(findings.files, 'file')}. Topics:", *(topics or ["  none"])]
    lines += _listed("Problems", findings.problems) + _listed(
        "Notes, which are no failure", findings.notes
    )
    return "\n".join(lines)


def _listed(title: str, remarks: list[Remark]) -> list[str]:
    lines = [f"  {r.kind}: {r.where}: {printable(r.text)}" for r in remarks[:_SHOWN]]
    if len(remarks) > _SHOWN:
        lines.append("  and more, which --json and --report list")
    return ["", f"{title}:", *lines] if lines else []
