import numpy as np
import pytest

from rig.model_files import NAMES


@pytest.fixture
def fit(cli, tmp_path):
    def run(rows, minutes, *more, names=NAMES, edit=str):
        lines = [",".join(map(repr, row)) for row in np.c_[rows, minutes].tolist()]
        (tmp_path / "past.csv").write_text(edit("\n".join([",".join([*names, "minutes"]), *lines])))
        options = ["--target", "minutes", "--features", *names, "--output", tmp_path / "fit.yaml"]
        return cli("fit", tmp_path / "past.csv", *options, *more)

    return run
