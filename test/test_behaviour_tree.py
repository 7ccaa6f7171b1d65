"""The structure of the tree for Nav2. Nothing here ticks it: docs/nav2.md says what was run."""

import math
import re
import runpy
from fnmatch import fnmatch
from xml.etree import ElementTree

import pytest

from rig.model_files import ROOT

FILE = ROOT / "config/navigate_and_get_home.xml"
XML = ElementTree.parse(FILE).getroot()
TREES = {tree.get("ID"): tree for tree in XML}
MAIN = TREES[XML.get("main_tree_to_execute")]

# The ports that the tree may use, from BehaviorTree.CPP 4.6.2 and Nav2 1.3.13.
STOCK_PORTS = {
    "ArePosesNear": "ref_pose target_pose tolerance",
    "BackUp": "backup_dist backup_speed error_code_id",
    "ClearEntireCostmap": "service_name",
    "ComputePathToPose": "goal path planner_id error_code_id",
    "ControllerSelector": "selected_controller default_controller topic_name",
    "Fallback": "",
    "FollowPath": "path controller_id error_code_id",
    "ForceFailure": "",
    "ForceSuccess": "",
    "GetCurrentPose": "current_pose",
    "GlobalUpdatedGoal": "",
    "IfThenElse": "",
    "Inverter": "",
    "IsBatteryLow": "battery_topic min_battery is_voltage",
    "PipelineSequence": "",
    "PlannerSelector": "selected_planner default_planner topic_name",
    "RateController": "hz",
    "ReactiveSequence": "",
    "RecoveryNode": "number_of_retries",
    "Repeat": "num_cycles",
    "RoundRobin": "",
    "Script": "code",
    "ScriptCondition": "code",
    "Sequence": "",
    "Sleep": "msec",
    "Spin": "spin_dist error_code_id",
    "SubTree": "ID target _autoremap",
    "Wait": "wait_duration",
    "WouldAControllerRecoveryHelp": "error_code",
    "WouldAPlannerRecoveryHelp": "error_code",
}


def named(name):
    (node,) = XML.findall(f".//*[@name='{name}']")
    return node


def parent(node):
    (found,) = (each for each in XML.iter() if node in each)
    return found


def tags_under(node):
    """Also those of the subtrees that it calls."""
    called = (tags_under(TREES[each.get("ID")]) for each in node.iter("SubTree"))
    return {each.tag for each in node.iter()}.union(*called)


def test_it_has_only_stock_nodes_and_ports():
    assert XML.get("BTCPP_format") == "4"
    for node in XML.findall("BehaviorTree//*"):
        ports = node.attrib.keys() - {"name", "_onSuccess", "_onFailure"}
        assert ports <= {*STOCK_PORTS[node.tag].split()}, node.tag
    assert {len(node) for node in XML.iter("RecoveryNode")} == {2}


def test_each_subtree_sees_the_blackboard():
    """Nav2's nodes read `node` from it when they are built."""
    calls = {(node.get("ID"), node.get("_autoremap")) for node in XML.iter("SubTree")}
    assert calls == {(name, "true") for name in TREES.keys() - {MAIN.get("ID")}}


@pytest.mark.parametrize(
    "topic", sorted({node.get("battery_topic") for node in XML.iter("IsBatteryLow")})
)
def test_the_topics_are_the_nodes_in_any_namespace(topic):
    node, name = topic.split("/")
    assert f'name="{node}"' in (ROOT / "launch/explainer.launch.py").read_text("utf-8")
    sources = (path.read_text("utf-8") for path in (ROOT / "shap_explainer/ros").glob("*.py"))
    assert any(f'"~/{name}"' in source for source in sources)


def test_each_flag_follows_its_topic_at_every_tick():
    nodes = MAIN.findall("Sequence/ReactiveSequence/ForceSuccess/IsBatteryLow")
    assert nodes == [*XML.iter("IsBatteryLow")]
    assert {node.get("is_voltage") for node in nodes} == {"false"}
    keys = ("battery_topic", "min_battery", "_onSuccess", "_onFailure")
    at_end, at_home = "shap_explainer/battery_at_end", "shap_explainer/battery_at_home"
    assert [tuple(map(node.get, keys)) for node in nodes] == [
        (at_end, "2.0", "is_heard := true", "is_heard := false"),
        (at_end, "0.0", "is_enough := false", "is_enough := true"),
        (at_home, "0.0", "must_turn_back := true", "must_turn_back := false"),
    ]


def test_the_verdict_counts_once_after_a_plan_and_before_any_move():
    gate = named("MaySetOff")
    assert gate.get("code") == "is_heard && is_enough"
    assert [node for node in XML.iter() if "is_enough" in node.get("code", "")] == [gate]
    steps = parent(gate)
    assert steps.tag == "Sequence"
    before = set().union(*map(tags_under, steps[: [*steps].index(gate)]))
    assert {"ComputePathToPose", "Sleep"} <= before
    assert not {"FollowPath", "Spin", "BackUp"} & before


def test_the_way_home_is_checked_all_the_way():
    check, drive = guard = parent(named("MayGoOn"))
    assert (guard.tag, check.get("code")) == ("ReactiveSequence", "!must_turn_back")
    assert (drive.get("ID"), drive.get("target")) == ("Drive", "{goal}")
    assert float(TREES["Drive"].find(".//RateController").get("hz")) == 1


def test_going_home_ends_in_failure():
    home = named("GoHome")
    assert (parent(home).tag, home.tag) == ("Fallback", "ForceFailure")
    assert home.find(".//ScriptCondition").get("code") == "is_refused || must_turn_back"
    assert home.find(".//SubTree[@ID='Drive']").get("target") == "{dock}"


def test_no_battery_check_stands_before_a_goal_at_the_dock():
    check, drive, _ = choice = parent(named("IsGoalTheDock"))
    assert choice.tag == "IfThenElse"
    assert {check.get("ref_pose"), check.get("target_pose")} == {"{goal}", "{dock}"}
    assert "FollowPath" in tags_under(drive)
    assert "ScriptCondition" not in tags_under(drive)


def test_the_dock_is_a_pose_as_nav2_reads_them():
    pose = re.fullmatch("dock := '(.*)'", named("SetDock").get("code"))[1]
    stamp, frame, *numbers = pose.split(";")
    assert (stamp, frame, len(numbers)) == ("0", "map", 7)
    assert math.hypot(*map(float, numbers[3:])) == pytest.approx(1)


def test_pip_installs_it(monkeypatch):
    declared = {}
    monkeypatch.setattr("setuptools.setup", declared.update)
    runpy.run_path(str(ROOT / "setup.py"))
    assert any(fnmatch(FILE.name, pattern) for pattern in declared["package_data"][""])
