"""What a release recorded keeps its meaning. `make mutations` shows that these would notice."""

import pytest

from rig import golden


@pytest.mark.parametrize("bag", sorted(golden.BAGS.glob("*.mcap")), ids=lambda bag: bag.stem)
def test_records_get_the_results_that_their_release_gave_them(bag):
    if bag.stem.startswith(("format_1", "format_2_faults")):
        pytest.importorskip("onnxruntime")
    assert golden.results(bag) == golden.expected(bag)


def test_no_estimate_of_the_unreleased_format_may_narrow_the_margin(tmp_path):
    bag = golden.write_unreleased(tmp_path)
    assert golden.results(bag) == golden.expected(bag)
