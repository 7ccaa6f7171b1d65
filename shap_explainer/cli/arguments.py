"""The command line's grammar."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from .. import __version__


def parse_arguments(argv: list[str]) -> Namespace:
    parser = ArgumentParser(
        prog="shap-explainer",
        description="Exact Shapley explanations of a robot's battery predictions.",
        epilog="Exit status: 0 fine, 1 the audit or a mission failed, 2 unusable input.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, about: str) -> ArgumentParser:
        return commands.add_parser(name, help=about, description=about, allow_abbrev=False)

    command("demo", "ask a real node about a delivery over ROS, follow its advice, and audit both")
    command("watch", "print each answer on the network: watch [--ros-args ...]")
    node = command("node", "run the ROS 2 node: node --ros-args -p config:=FILE")
    node.add_argument("--config", metavar="FILE", help="the model, whatever the parameters say")
    node.add_argument(
        "--or-example", action="store_true", help="with no model, run the example, in doubt"
    )

    check = command("check", "validate a model file and say what it means")
    check.add_argument("file", type=Path, metavar="FILE")

    explain = command("explain", "explain one mission, a route, or a table of missions")
    explain.add_argument("values", nargs="*", metavar="NAME=VALUE")
    explain.add_argument("--config", type=Path, metavar="FILE", help="default: the example model")
    explain.add_argument(
        "--route", type=Path, metavar="LEGS.csv", help="a row for each leg; NAME=VALUE fills gaps"
    )
    explain.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a column of --route that has no bearing on the battery; may be repeated",
    )
    explain.add_argument("--csv", type=Path, metavar="MISSIONS", help="explain every row")
    explain.add_argument(
        "--export", type=Path, metavar="OUT.csv", help="with --csv, write a row for each mission"
    )
    explain.add_argument("--id", metavar="COLUMN", help="the ids in --csv; default: mission_id")
    explain.add_argument("--required", metavar="MINUTES", help="give a verdict on this need")
    explain.add_argument(
        "--distance", metavar="METRES", help="add the time of a distance to the need"
    )
    explain.add_argument("--charge", metavar="SHARE", help="such as 0.8 or 80%%; default: full")
    explain.add_argument("--health", metavar="SHARE", help="such as 0.9 or 90%%; default: new")
    explain.add_argument("--json", action="store_true", help="print one object a line")
    explain.add_argument("--steps", action="store_true", help="show the working")
    explain.add_argument("--plot", type=Path, metavar="OUT", help="draw it to a .png or .svg file")

    audit = command("audit", "recompute every explanation in some bags")
    audit.add_argument("values", nargs="+", metavar="BAG", help="a file, or a folder to search")
    audit.add_argument(
        "--config",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a model file, for bags that lack its card; may be repeated",
    )
    audit.add_argument(
        "--trust", type=Path, metavar="FILE", help="each robot's key, as `key` prints it"
    )
    audit.add_argument(
        "--jobs", type=int, metavar="N", help="processes; default: one for each core"
    )
    audit.add_argument("--json", action="store_true", help="print the result as one object")
    audit.add_argument("--report", type=Path, metavar="OUT.html", help="write a page to read")
    audit.add_argument(
        "--export", type=Path, metavar="OUT.csv", help="write a row for each mission"
    )
    audit.add_argument(
        "--export-legs", type=Path, metavar="OUT.csv", help="write a row for each leg of a route"
    )

    key = command("key", "print this robot's line for a trust file, making its key if need be")
    key.add_argument("--robot", metavar="NAME", help="default: each that has run here, or the host")
    key.add_argument("--state-dir", metavar="FOLDER", help="the node's state_dir, if you set it")

    fit = command("fit", "write a model file from a table of past missions")
    fit.add_argument("missions", type=Path, metavar="MISSIONS.csv")
    fit.add_argument("--target", required=True, metavar="COLUMN", help="the observed minutes")
    fit.add_argument("--features", nargs="+", metavar="NAME")
    fit.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="a model whose features, units and planning to keep",
    )
    fit.add_argument("--output", required=True, type=Path, metavar="FILE")
    fit.add_argument("--force", action="store_true", help="overwrite the output")
    fit.add_argument("--json", action="store_true", help="print the result as one object")

    score = command(
        "score", "replay past missions in order, and say how the verdicts would have done"
    )
    score.add_argument("missions", type=Path, metavar="MISSIONS.csv")
    score.add_argument("--config", required=True, type=Path, metavar="FILE", help="the model")
    score.add_argument("--target", required=True, metavar="COLUMN", help="the observed minutes")
    score.add_argument("--battery", metavar="COLUMN", help="which battery drove each mission")
    score.add_argument("--json", action="store_true", help="print the result as one object")

    if argv[:1] in (["node"], ["watch"]):
        own = argv.index("--ros-args") if "--ros-args" in argv else len(argv)
        # What is left may be in ROS's older spelling, such as __ns:=/robot1.
        arguments, rest = parser.parse_known_args(argv[:own])
        arguments.ros_arguments = rest + argv[own:]
        return arguments
    # argparse takes only one run of positional words, but people put options between them.
    arguments, rest = parser.parse_known_args(argv)
    if rest and ("values" not in arguments or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        arguments.values += rest
    return arguments
