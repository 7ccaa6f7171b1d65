"""The command line's grammar."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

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

    demo = command(
        "demo", "ask a real node about a delivery over ROS, drive it in simulation, and audit it"
    )
    command("watch", "print each answer and mission on the network: watch [--ros-args ...]")
    board = command(
        "board", "serve a live page of the robots on the network: board [--ros-args ...]"
    )
    board.add_argument(
        "--listen",
        metavar="ADDRESS",
        help="such as 0.0.0.0, with a token; default: this machine only",
    )
    demo.add_argument(
        "--board", action="store_true", help="show a few simulated robots on the live page"
    )
    for each in (board, demo):
        each.add_argument(
            "--port",
            type=int,
            default=8080,
            help="of the page; default: 8080, and 0 takes a free one",
        )
    node = command("node", "run the ROS 2 node: node --ros-args -p config:=FILE")
    node.add_argument("--config", metavar="FILE", help="the model, whatever the parameters say")
    node.add_argument(
        "--or-example", action="store_true", help="with no model, run the example, in doubt"
    )

    init = command("init", "write a model file from five numbers of the robot's datasheet")
    for option, unit, about in (
        ("--battery-wh", "WH", "the battery's energy, which is its Ah times its volts"),
        ("--mass", "KG", "the robot's, with its battery and without load"),
        ("--idle-watts", "W", "the power that it draws when it stands"),
        ("--max-load", "KG", "the most that it carries"),
        ("--max-speed", "M/S", "the fastest that it drives"),
    ):
        init.add_argument(option, required=True, metavar=unit, help=about)
    for option, unit, about in (
        ("--chemistry", "KIND", "of the pack: nmc for the nickel-based kinds, or lfp"),
        ("--cells", "COUNT", "in series; with them, the node needs no gauge"),
        ("--cut-off-volts", "V", "of the whole pack, at which the robot stops"),
        ("--charger-watts", "W", "the charger's power, for the minutes that charging takes"),
    ):
        init.add_argument(option, default="", metavar=unit, help=f"optional, {about}")
    init.add_argument("--output", required=True, type=Path, metavar="FILE")
    init.add_argument("--force", action="store_true", help="overwrite the output")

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

    fit = command("fit", "write a model file from the robot's logs, or a table of past missions")
    _add_history(fit)
    fit.add_argument("--features", nargs="+", metavar="NAME", help="the columns to predict from")
    fit.add_argument("--config", type=Path, metavar="FILE", help="the earlier model")
    fit.add_argument("--output", required=True, type=Path, metavar="FILE")
    fit.add_argument("--force", action="store_true", help="overwrite the output")

    score = command("score", "say how a model would have done on logs, or on past missions")
    _add_history(score)
    score.add_argument("--config", required=True, type=Path, metavar="FILE", help="the model")
    score.add_argument("--battery", metavar="COLUMN", help="which battery drove each mission")

    if argv[:1] in (["node"], ["watch"], ["board"]):
        own = argv.index("--ros-args") if "--ros-args" in argv else len(argv)
        # What is left may be in ROS's older spelling, such as __ns:=/robot1.
        arguments, rest = parser.parse_known_args(argv[:own])
        if argv[0] == "board" and any(word.startswith("-") for word in rest):
            parser.error(f"unrecognized arguments: {' '.join(rest)}")
        arguments.ros_arguments = rest + argv[own:]
        return arguments
    # argparse takes only one run of positional words, but people put options between them.
    arguments, rest = parser.parse_known_args(argv)
    if rest and ("values" not in arguments or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:
        arguments.values += rest
    if "target" in arguments:
        _sort_history(commands.choices[arguments.command], arguments)
    return arguments


def _add_history(command: ArgumentParser) -> None:
    add = command.add_argument
    add("values", nargs="+", metavar="LOG", help="a bag, a folder of them, or a CSV or .xlsx file")
    add("--target", metavar="COLUMN", help="for a table of missions: their observed minutes")
    repeated: Any = {"action": "append", "default": []}
    add("--assume", metavar="NAME=VALUE", help="what a log lacks, such as load=3.5", **repeated)
    add("--topic", metavar="NAME", help="the topic or pack to take, of several", **repeated)
    add("--column", metavar="NAME=HEADING", help="which column of a table is NAME", **repeated)
    add("--plot", type=Path, metavar="OUT", help="draw a log's measured and predicted charge")
    add("--json", action="store_true", help="print the result as one object")


def _sort_history(command: ArgumentParser, arguments: Namespace) -> None:
    """With --target there is one table of missions, and otherwise there are logs."""
    arguments.inputs = [*map(Path, arguments.values)]
    if not arguments.target:
        if getattr(arguments, "battery", None):
            command.error("--battery is for a table of missions; give --target too")
        return
    if len(arguments.inputs) > 1 or arguments.assume or arguments.topic or arguments.plot:
        command.error("--target takes one table, and none of --assume, --topic and --plot")
    (arguments.missions,) = arguments.inputs
