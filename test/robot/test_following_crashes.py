"""What a restart makes of a mission whose end was saved in part, or not at all."""

from itertools import count

import pytest

from rig.followed_runs import LEGS, MILD, ROBOT, WEAK, deliver, samples
from rig.following import Rover
from rig.synthetic_bags import records_in
from shap_explainer import Explainer
from shap_explainer.audit.auditor import audit
from shap_explainer.codes import Ending, OutcomeStatus
from shap_explainer.formats.decoding import decode
from shap_explainer.formats.definitions import DEBRIEF, VERSION
from shap_explainer.robot.diagnostics import Level
from shap_explainer.robot.state import StateFolder


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Explainer.from_yaml(ROBOT.write_model(tmp_path_factory.mktemp("model"), 3))


def started(model, folder, **options):
    return Rover(model, folder / "bags", look_seconds=20.0, state_dir=folder / "state", **options)


def restarted(rover, folder, charge):
    rover.kill()
    return started(rover.explainer, folder, charge=charge, stamp=rover.stamp + 20, x=rover.x)


def dies_after(rover, writes):
    """Gives the list of the disk's work that came too late."""
    disk, done, undone = rover.responder.disk, count(1), []
    later = disk.later
    disk.later = lambda work: later(work if next(done) <= writes else lambda: undone.append(work))
    return undone


def test_a_stranding_is_learnt_once_and_debriefed_wherever_the_node_dies(model, tmp_path, cli):
    drive = samples(WEAK, 0.8)
    nearly_empty = (drive.gauge > 0.02).sum()
    for writes in count():
        rover = started(model, folder := tmp_path / str(writes), charge=0.8)
        rover.plan(MILD, LEGS)
        rover.play(drive, slice(nearly_empty))
        rover.stand(32)
        rover.settle()
        undone = dies_after(rover, writes)
        rover.stand(1, charge=0.0)
        assert rover.debriefs
        again = restarted(rover, folder, charge=0.9)
        again.stand(30)
        late = again.tell("job", 20, 0.8)
        again.responder.close()
        assert (late.lesson, late.outcomes) == (OutcomeStatus.FOLLOWED, 1) and late.health < 0.7
        kept = [decode(data, k, VERSION) for k, data in records_in(folder / "bags") if k == DEBRIEF]
        assert {each.ending for each in kept} == {Ending.STRANDED}
        findings = audit([folder / "bags"])
        assert findings.passed and findings.followed.stranded == 1, findings.problems
        assert cli("audit", folder / "bags", "--report", folder / "report.html")[0] == 0
        if not undone:
            break
    assert writes > 2 and len(kept) == 1


@pytest.fixture
def no_room(monkeypatch):
    """The names of the files that cannot be saved."""
    names, replace = set(), StateFolder.replace

    def failing(folder, kind, data):
        if kind.name in names:
            raise OSError("the disk is full")
        replace(folder, kind, data)

    monkeypatch.setattr(StateFolder, "replace", failing)
    return names


def ended_with_no_room(model, folder, no_room):
    rover, drive = started(model, folder, charge=0.9), samples(ROBOT, 0.9)
    rover.plan(MILD, LEGS)
    rover.play(drive, slice(-10))
    rover.settle()
    no_room.add("following.json")
    rover.play(drive, slice(-10, None))
    rover.stand(70)
    rover.settle()
    assert rover.outcomes[-1].outcomes == 1
    return rover


def test_the_end_of_a_mission_is_saved_once_there_is_room_again(model, tmp_path, no_room):
    rover = ended_with_no_room(model, tmp_path, no_room)
    no_room.clear()
    rover.stand(2)
    again = restarted(rover, tmp_path, 1.0)  # enough to get home, so that is no cause to warn
    again.stand(90)
    assert not (again.progress or again.debriefs or again.outcomes)
    assert again.report("mission").level is Level.OK
    again.kill()


def test_a_mission_that_could_not_be_saved_is_not_taken_for_the_one_before(
    model, tmp_path, no_room
):
    rover = ended_with_no_room(model, tmp_path, no_room)
    rover.plan(MILD, LEGS * 3, "too long")
    rover.play(samples(ROBOT, rover.charge), slice(10))
    again = restarted(rover, tmp_path, rover.charge)
    again.stand(90)
    assert not (again.progress or again.outcomes or any(again.batteries_at_end))
    assert "ask again" in again.report("mission").message
    no_room.clear()
    deliver(again, "next")
    assert again.outcomes[-1].outcomes == 2 and again.batteries_at_end[-1] > 0
    again.kill()
