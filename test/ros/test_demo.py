import pytest

from shap_explainer import ExplainerError
from shap_explainer.ros.demo import demo_robot


@pytest.mark.parametrize(
    ("middleware", "cause"),
    [
        ("rmw_zenoh_cpp", "Zenoh, which needs a router .*rmw_zenohd"),
        ("rmw_fastrtps_cpp", "check that UDP"),
    ],
)
def test_a_demo_with_no_answer_names_what_its_middleware_needs(
    tmp_path, monkeypatch, middleware, cause
):
    with demo_robot(tmp_path / "absent.yaml", tmp_path, delivery=None) as robot:
        # Set only now, since the wheels have no Zenoh to load. The node ends for want of a model.
        monkeypatch.setenv("RMW_IMPLEMENTATION", middleware)
        with pytest.raises(ExplainerError, match=f"the node gave no answer; .*{cause}"):
            robot.dock()
