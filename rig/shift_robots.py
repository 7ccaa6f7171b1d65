"""The robots of a random shift: the node's logic on a desk, and a real node over DDS."""

import math
import signal
from contextlib import ExitStack
from types import SimpleNamespace

from rig.following import Rover, odometry
from rig.random_shifts import STEP_SECONDS
from shap_explainer.answers.legs import legs_of
from shap_explainer.formats.decoding import decode
from shap_explainer.formats.definitions import DEBRIEF, PROGRESS, VERSION
from shap_explainer.robot.link import Request

_CHARGING, _DISCHARGING = 1, 2
_STEPS_A_LOOK = 4


def filled_odometry(message, speed, place, heading):
    pose = message.pose.pose
    pose.position.x, pose.position.y, message.twist.twist.linear.x = place.real, place.imag, speed
    pose.orientation.z, pose.orientation.w = math.sin(heading / 2), math.cos(heading / 2)
    message.header.frame_id = "map"
    return message


class QuickRover(Rover):
    """It encodes nothing, unless that is for the record."""

    def __init__(self, *arguments, **options):
        self.messages = {PROGRESS: [], DEBRIEF: []}
        super().__init__(*arguments, **options)

    def stand(self, seconds, charge=None):
        """The shift gives all of its odometry."""

    def publish(self, kind, message):
        if kind in self.messages:
            is_encoded = isinstance(message, bytes)
            own = decode(message, kind, VERSION) if is_encoded else SimpleNamespace(**message)
            self.messages[kind].append(own)


class DeskRobot(ExitStack):
    def __init__(self, explainer, folder, charge, is_recording=False):
        super().__init__()
        self._explainer, self._bags = explainer, folder / "bags" if is_recording else None
        self._state_dir, self._stamp, self._steps = folder / "state", 1000.0, 0
        self._earlier_debriefs = []
        self._start(charge)
        self.callback(lambda: self._rover.responder.close())

    @property
    def debriefs(self):
        return self._earlier_debriefs + self._rover.messages[DEBRIEF]

    @property
    def running(self):
        return self._rover.messages[PROGRESS][-1].mission_id

    def sense(
        self,
        speed,
        place,
        charge,
        serial,
        heading=0.0,
        is_heard=True,
        is_charging=False,
        must_look=False,
    ):
        rover, status = self._rover, _CHARGING if is_charging else _DISCHARGING
        rover.seconds, self._stamp = rover.seconds + STEP_SECONDS, self._stamp + STEP_SECONDS
        rover.charge, self._steps = charge, self._steps + 1
        rover.battery_fields = {"serial_number": serial, "power_supply_status": status}
        if is_heard:
            message = filled_odometry(odometry(self._stamp, speed), speed, place, heading)
            rover.motion.append(("odometry", message, rover.seconds))
        if must_look or not self._steps % _STEPS_A_LOOK:
            rover.look()

    def ask(self, mission_id, mission, legs, is_last_word=False):
        """Gives the verdict. With `is_last_word` the node is killed straight after it."""
        own, values = legs_of(self._explainer.info, legs), [*map(float, mission.values())]
        request = Request((0, 0, "map"), mission_id, [*mission], values, legs=own)
        verdict = self._rover.responder.answer(request)["verdict"]
        if is_last_word:
            self.restart(is_killed=True)
        return verdict

    def end(self, mission_id):
        return self._rover.end(mission_id)

    def restart(self, is_killed):
        rover = self._rover
        rover.kill() if is_killed else rover.responder.close()
        self._earlier_debriefs = self.debriefs
        self._start(rover.charge)

    def spare(self):
        self._rover.seconds += 1
        self._rover.look()
        return self._rover.batteries_at_end[-1]

    def _start(self, charge):
        self._rover = QuickRover(self._explainer, self._bags, charge, state_dir=self._state_dir)


class RealRobot(ExitStack):
    def __init__(self, config, folder, charge):
        from rig.driving import Driver
        from rig.robots import Robot

        super().__init__()
        options = {"config": config, "state_dir": folder / "state", "record_dir": folder / "bags"}
        self._launch = lambda namespace: Robot(namespace, assume_full_battery=False, **options)
        self._node, self._stamp = self.enter_context(self._launch(None)), 1000.0
        self._driver = self.enter_context(Driver(self._node.namespace, None))
        del self._driver.drivers.publishers["imu"]
        self._await_node()

    @property
    def debriefs(self):
        return self._driver.debriefs

    @property
    def running(self):
        return self._driver.progress[-1].mission_id

    def sense(
        self,
        speed,
        place,
        charge,
        serial,
        heading=0.0,
        is_heard=True,
        is_charging=False,
        must_look=False,
    ):
        from nav_msgs.msg import Odometry
        from sensor_msgs.msg import BatteryState

        self._stamp += STEP_SECONDS
        status = _CHARGING if is_charging else _DISCHARGING
        battery = BatteryState(
            percentage=charge, voltage=24.0, serial_number=serial, power_supply_status=status
        )
        messages = {"battery_state": battery}
        if is_heard:
            messages["odom"] = filled_odometry(Odometry(), speed, place, heading)
        for topic, message in messages.items():
            message.header.stamp.sec = int(self._stamp)
            self._driver.drivers.publishers[topic].publish(message)
        self._driver.listen(0.02 if must_look else 0.005)

    def ask(self, mission_id, mission, legs, is_last_word=False):
        from rig.robots import route_request

        request = route_request(mission, legs, mission_id)
        request.header.frame_id = "map"
        answer = self._driver.decide(request)
        if is_last_word:
            assert answer.recorded
            self.restart(is_killed=True)
        return answer.verdict

    def end(self, mission_id):
        return self._driver.end_mission(mission_id).success

    def restart(self, is_killed):
        self._node.stop(signal.SIGKILL if is_killed else signal.SIGTERM)
        self._driver.cards.clear()
        self._node = self.enter_context(self._launch(self._node.namespace))
        self._await_node()

    def spare(self):
        """The second from now, as the first may have been on its way."""
        driver = self._driver
        driver.listen(0.1)
        driver.at_end.clear()
        driver.wait(lambda: len(driver.at_end) > 1)
        driver.listen(0.05)
        return driver.at_end[-1].percentage

    def _await_node(self):
        self._driver.connect().wait(lambda: self._driver.drivers.are_heard)
        self.spare()
