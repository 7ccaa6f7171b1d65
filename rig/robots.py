"""Real node processes, and a client that talks to them over DDS."""

import os
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point
from rcl_interfaces.srv import GetParameters, SetParameters, SetParametersAtomically
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions

from rig.model_files import MISSION_9
from shap_explainer import msg, srv
from shap_explainer.shipped import EXAMPLE_MODEL

NODE = [sys.executable, "-m", "shap_explainer", "node"]
EVERYTHING = QoSProfile(history=HistoryPolicy.KEEP_ALL, durability=DurabilityPolicy.TRANSIENT_LOCAL)
PATIENCE = 60


def new_namespace():
    return f"/robot_{uuid.uuid4().hex[:8]}"


def request(mission_id="9", required_minutes=0.0, distance_m=0.0, charge=-1.0, **changes):
    mission = MISSION_9 | changes
    return msg.MissionFeatures(
        mission_id=str(mission_id),
        names=list(mission),
        values=[float(value) for value in mission.values()],
        required_minutes=float(required_minutes),
        distance_m=float(distance_m),
        charge=float(charge),
    )


def route_request(mission, legs, mission_id="route", charge=-1.0):
    """`mission` and `legs` are as `Explainer.explain` takes them."""
    return msg.MissionFeatures(
        mission_id=mission_id,
        names=list(mission),
        values=[float(value) for value in mission.values()],
        charge=float(charge),
        legs=[_leg(**leg) for leg in legs],
    )


def _leg(name="", distance_m=0, required_minutes=0, wait_minutes=0, points=(), **features):
    return msg.Leg(
        name=name,
        names=list(features),
        values=[float(value) for value in features.values()],
        distance_m=float(distance_m),
        required_minutes=float(required_minutes),
        wait_minutes=float(wait_minutes),
        points=[Point(x=float(x), y=float(y), z=float(z)) for x, y, z in points],
    )


def values_of(status):
    return {item.key: item.value for item in status.values}


class Process:
    """A process, which ends with the `with` block, or with us if we die first."""

    def __init__(self, command, environment=None, log_dir=None, ending=signal.SIGTERM, **options):
        """Give SIGINT as the `ending` of a program that then ends its own children."""
        self._log = tempfile.NamedTemporaryFile("a+", dir=log_dir)  # noqa: SIM115 (see __exit__)
        self._ending = ending
        streams = {"stdin": subprocess.DEVNULL, "stdout": self._log, "stderr": self._log}
        self.process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "INT" if ending == signal.SIGINT else "KILL", *command],
            env=environment,
            start_new_session=True,
            **streams | options,
        )
        # Until setpriv has handed over to the command, the process could still outlive us.
        with suppress(FileNotFoundError, ProcessLookupError):  # it has already ended
            while Path(f"/proc/{self.process.pid}/exe").readlink().name == "setpriv":
                time.sleep(0.001)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.stop(self._ending)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait(PATIENCE)
            self._log.close()

    @property
    def log(self):
        return Path(self._log.name).read_text("utf-8")

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        self.process.send_signal(signal.SIGCONT)  # in case it is paused
        return self.process.wait(PATIENCE)

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)


class Robot(Process):
    """The node: by default with the example model, a full battery and no recording."""

    def __init__(
        self, namespace=None, command=NODE, environment=None, remap=None, log_dir=None, **parameters
    ):
        self.namespace = namespace or new_namespace()
        arguments = ["--ros-args", "-r", f"__ns:={self.namespace}"]
        arguments += [part for rule in (remap or "").split() for part in ("-r", rule)]
        defaults = {"config": EXAMPLE_MODEL, "record_dir": "", "assume_full_battery": True}
        for name, value in (defaults | parameters).items():
            if value is not None:
                text = value if isinstance(value, int | float | list) else f"'{value}'"
                arguments += ["-p", f"{name}:={text}"]
        super().__init__([*command, *arguments], environment, log_dir)


class Operator:
    """A mission planner that keeps all that it hears from one robot."""

    def __init__(self, namespace, topic="mission_features", qos=None, kind=msg.MissionFeatures):
        if not rclpy.ok():
            rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
        self.namespace = namespace
        self.node = rclpy.create_node(
            "operator", namespace=namespace, start_parameter_services=False
        )
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.answers, self.cards, self.diagnostics = [], [], []
        listen = self.node.create_subscription
        listen(msg.Explanation, "shap_explainer/explanation", self.answers.append, EVERYTHING)
        listen(msg.ModelCard, "shap_explainer/model_card", self.cards.append, EVERYTHING)
        self.wear = []
        listen(msg.Wear, "shap_explainer/wear", self.wear.append, EVERYTHING)
        self.outcomes = self.node.create_publisher(msg.MissionOutcome, "mission_outcomes", 100)
        listen(DiagnosticArray, "/diagnostics", self._on_diagnostics, 100)
        self.requests = self.node.create_publisher(kind, topic, qos or 5000)
        self._clients, self._publishers = {}, {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.executor.shutdown()
        self.node.destroy_node()

    def wait(self, condition, seconds=PATIENCE):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "the node did not do it in time"
            self.executor.spin_once(timeout_sec=0.05)
        return result

    def listen(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.executor.spin_once(timeout_sec=left)

    def drain(self):
        """Take the answers that DDS has already received."""
        heard = None
        while heard != len(self.answers):
            heard = len(self.answers)
            self.listen(0.05)

    def wait_for_delivery(self):
        """Until the node's DDS has every request that was sent."""
        self.wait(lambda: self.requests.wait_for_all_acked(Duration(seconds=0.01)))

    def connect(self):
        self.wait(lambda: self.cards and self.requests.get_subscription_count())
        return self

    def ask(self, message, seconds=PATIENCE):
        heard = len(self.answers)
        self.requests.publish(message)
        return self.wait(lambda: self.answers[heard:], seconds)[0]

    def decide(self, message):
        return self._call(srv.Explain, "decide", features=message).explanation

    def report(self, mission_id, minutes, charge_used):
        """Send an outcome, and give the Wear message that comes of it."""
        self.wait(self.outcomes.get_subscription_count)
        outcome = msg.MissionOutcome(
            mission_id=mission_id, minutes=float(minutes), charge_used=float(charge_used)
        )
        heard = len(self.wear)
        self.outcomes.publish(outcome)
        return self.wait(lambda: [w for w in self.wear[heard:] if w.event == w.EVENT_OUTCOME])[0]

    def end_mission(self, mission_id="", is_finished=False):
        fields = {"mission_id": mission_id, "is_finished": is_finished}
        return self._call(srv.EndMission, "end_mission", **fields)

    def reset_wear(self):
        return self._call(srv.ResetWear, "reset_wear")

    def reset_battery(self):
        self._call(srv.ResetBattery, "reset_battery")

    def tell(self, topic, message, qos=1, until=None):
        """Repeat a reading as a driver does, until the node has it.

        Diagnostics show that for a BatteryState. For another sensor, `until` must say so.
        """
        if topic not in self._publishers:
            self._publishers[topic] = self.node.create_publisher(type(message), topic, qos)
        self.diagnostics.clear()

        def is_in_diagnostics():
            shown = [values_of(status).get("percentage") for status in self.diagnostics]
            return f"{message.percentage:g}" in shown

        def is_heard():
            self._publishers[topic].publish(message)
            return (until or is_in_diagnostics)()

        self.wait(is_heard)

    def what_if(self, message):
        return self._call(srv.Explain, "explain", features=message).explanation

    def set_config(self, path):
        return self.set_parameters(("config", str(path)))[0]

    def set_parameters(self, *pairs, atomically=False):
        """The result for each."""
        asked = [Parameter(name, value=value).to_parameter_msg() for name, value in pairs]
        if not atomically:
            return self._call(SetParameters, "set_parameters", parameters=asked).results
        service = "set_parameters_atomically"
        return [self._call(SetParametersAtomically, service, parameters=asked).result] * len(asked)

    def parameter(self, name):
        return self._call(GetParameters, "get_parameters", names=[name]).values[0]

    def status(self, part, condition=lambda status: True):
        """The first new diagnostic status of `part` that meets `condition`, with its values."""
        self.diagnostics.clear()

        def matches():
            return [s for s in self.diagnostics if s.name.endswith(f": {part}") and condition(s)]

        status = self.wait(matches)[0]
        return status, values_of(status)

    def _call(self, kind, name, **fields):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, f"shap_explainer/{name}")
        self.wait(self._clients[name].service_is_ready)
        future = self._clients[name].call_async(kind.Request(**fields))
        self.wait(future.done)
        return future.result()

    def _on_diagnostics(self, array):
        ours = f"{self.namespace.strip('/')}/shap_explainer: ".lstrip("/")
        self.diagnostics += [status for status in array.status if status.name.startswith(ours)]


@contextmanager
def running(**parameters):
    with ExitStack() as stack:
        robot = stack.enter_context(Robot(**parameters))
        yield robot, stack.enter_context(Operator(robot.namespace)).connect()
