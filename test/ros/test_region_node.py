import json

from rig.model_files import TERRAIN, write_terrain_model
from rig.robots import request, running
from shap_explainer import Cause


def test_a_region_goes_from_the_model_file_to_the_card_and_the_audit(cli, tmp_path):
    config = write_terrain_model(tmp_path)
    limit = {"when": {"terrain": "gravel"}, "weights": {"load": 1, "speed": 2}, "max": 8}
    config.write_text(json.dumps(json.loads(config.read_bytes()) | {"region": [limit]}))
    with running(config=config, record_dir=tmp_path / "bags") as (_, operator):
        road, gravel = (
            operator.ask(request(word, 10, load=8, speed=1.5, terrain=TERRAIN.index(word)))
            for word in ("road", "gravel")
        )
    assert Cause.OUTSIDE_REGION in gravel.causes and Cause.OUTSIDE_REGION not in road.causes
    assert "load + 2*speed <= 8 when terrain is gravel" in gravel.reason
    assert cli("audit", tmp_path / "bags")[0] == 0
