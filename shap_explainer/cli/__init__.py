"""The `shap-explainer` command. Each subcommand's module is imported only when it runs."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from ..errors import ExplainerError, printable
from .arguments import parse_arguments

FINE, FAILED, UNUSABLE = 0, 1, 2


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse_arguments(list(sys.argv[1:] if argv is None else argv))
    if isinstance(sys.stdout, TextIOWrapper):  # a unit such as °C must not crash an ASCII terminal
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status: int = import_module(f".{arguments.command}", __name__).run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would complain again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ExplainerError, OSError) as error:
        print(f"shap-explainer: {printable(str(error))}", file=sys.stderr)
        return UNUSABLE
    except KeyboardInterrupt:
        return 130
    return status
