from rig.model_files import write_model
from shap_explainer import Explainer


def test_a_model_file_that_leaves_out_its_defaults_keeps_its_ids(tmp_path):
    """Ranges and the method are derived by today's code, and `audit --config` needs the old ids."""
    rows = [[number % 2, number * 1.5] for number in range(20)]
    config = write_model(tmp_path, {"formula": "x0 + x1"}, rows)
    config.write_text(config.read_text().replace('"method": "marginal", ', ""))
    spec = Explainer.from_yaml(config).spec
    assert spec.model_id == "a39b38b442bd6519"
