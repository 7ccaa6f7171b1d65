"""The audit as one HTML file that needs no network."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from .. import __version__
from ..answers.wording import minutes
from ..audit.auditor import Audited
from ..audit.clocks import UNSET_CLOCKS
from ..audit.figures.batches import BATTERY_STEPS
from ..audit.remarks import OUTCOMES, SEAL_STATES
from ..audit.times import in_natural_order, moment
from ..codes import Status, Verdict
from ..errors import plural
from ..views import waterfall
from ..views.spreadsheet import label
from .charts import Charts, wear_chart
from .mission_list import MISSION_OUTCOMES, packed_batches
from .robots import incident_line, missed_needs, named, robot_rows

_PAGE_FOLDERS = [Path(module).parent / "page" for module in (__file__, waterfall.__file__)]


def write_report(path: Path, audited: Audited) -> None:
    findings = audited.findings
    charts = Charts(findings.period or (0, 0))
    for batch in audited.shown.batches:
        charts.add(batch)
    environment = Environment(
        loader=FileSystemLoader(_PAGE_FOLDERS, followlinks=True),
        autoescape=True,
        undefined=StrictUndefined,
    )
    environment.filters |= {
        "count": "{:,}".format,
        "moment": moment,
        "minutes": minutes,
        "plural": plural,
        "named": named,
        "sort_names": in_natural_order,
    }
    words = {
        "status": [label(Status, code) for code in range(256)],
        "verdict": [label(Verdict, code).upper() for code in range(256)],
        "result": OUTCOMES,
        "outcome": MISSION_OUTCOMES,
        "seal": SEAL_STATES,
        "battery": BATTERY_STEPS,
    }
    page = environment.get_template("report.html").generate(
        findings=findings,
        robots=robot_rows(findings),
        incident_line=incident_line(findings),
        missed_needs=missed_needs,
        unset_clocks=UNSET_CLOCKS,
        charts=charts,
        wear_chart=wear_chart,
        verdicts=sorted(Verdict, key=lambda verdict: verdict is Verdict.UNKNOWN),
        words=words,
        batches=packed_batches(audited),
        colours=waterfall,
        version=__version__,
    )
    with path.open("w", encoding="utf-8") as file:
        file.writelines(page)
