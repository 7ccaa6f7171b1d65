"""`make bench`, or `make bench ONLY="trees node"` for some groups."""

import gc
import sys
import warnings

from . import (
    audits,
    battery,
    board,
    fitting,
    following,
    following_node,
    formulas,
    growth,
    homing,
    interfaces,
    logs,
    nav2_node,
    networks,
    node,
    plans,
    routes,
    trees,
    wear,
)
from .measuring import run_groups

warnings.simplefilter("ignore")  # the peers' own
gc.freeze()  # or whoever triggers a collection pays for walking all the peers' modules
GROUPS = {
    "formula": formulas.measure,
    "node": node.measure,
    "planning": node.measure_planning,
    "load": following_node.measure_load,
    "routes": routes.measure,
    "battery": battery.measure,
    "wear": wear.measure,
    "following": following.measure,
    "homing": homing.measure,
    "nav2": nav2_node.measure,
    "board": board.measure,
    "audit": audits.measure,
    "trees": trees.measure,
    "batches": trees.measure_batches,
    "onnx": networks.measure,
    "commands": interfaces.measure_commands,
    "kinds": interfaces.measure_kinds,
    "fit": fitting.measure,
    "logs": logs.measure,
    "plans": plans.measure,
    "growth": growth.measure,
}
sys.exit(run_groups(GROUPS, sys.argv[1:]))
