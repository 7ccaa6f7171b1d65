"""Input past a limit is refused under a cap on memory and processor time."""

import pytest
from capped import run_capped

from rig.model_files import numbered

HEAD = "features: [x]\nbackground: {rows: [{x: 1}]}\n"
NAMES = numbered(200)
WIDE = f"features: {NAMES}\nbackground: {{rows: [{dict.fromkeys(NAMES, 1)}]}}\n"
SUM = f"({'+'.join(NAMES)})"
LAUGHS = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(40))
MERGES = f"a: &a {dict.fromkeys(numbered(5000), 1)}\nb: [{'{<<: *a},' * 5000}]"
CASES = {
    "file size": ("#" * 4_000_001, "limit of 4 MB"),
    "yaml nesting": ("a: " + "[" * 100 + "]" * 100, "levels of nesting, and the limit is 20"),
    "endless nesting": ("a: " + "[" * 1_000_000, "nesting"),
    "yaml values": ("[" + "1," * 600_000 + "]", "limit is 500,000"),
    "aliases": ("a: &a 1\nb: [" + "*a," * 10_001 + "]", "aliases"),
    "nested aliases": (
        "a0: &a0 1\n" + LAUGHS + HEAD + "model: {formula: x}",
        "a0: this key is unknown",
    ),
    "merges": (MERGES, "limit is 500,000"),
    "formula length": (HEAD + "model:\n  formula: " + "x+" * 50_000 + "x", "limit is 100,000"),
    "brackets": (HEAD + "model:\n  formula: " + "(" * 50_000, "limit is 100;"),
    "signs": (HEAD + "model:\n  formula: 1" + "-" * 50_000 + "x", "limit is 100;"),
    "long product": (HEAD + "model:\n  formula: " + "x*" * 40_000 + "x", "limit is 100;"),
    "arguments": (HEAD + "model:\n  formula: min(" + "-x," * 30_000 + "x)", "limit is 100;"),
    "comparisons": (HEAD + "model:\n  formula: x" + "<-x" * 30_000, "limit is 4;"),
    "expansion": (WIDE + "model:\n  formula: " + "*".join([SUM] * 9), "multiplied out"),
    "features": (HEAD.replace("[x]", str(numbered(201))) + "model: {formula: 1}", "limit is 200"),
    "endless file": (
        "features: [x]\nmodel: {formula: x}\nbackground: {csv: /dev/zero}",
        "limit of 200 MB",
    ),
    "background rows": (
        "features: [x]\nmodel: {formula: x}\nbackground: {csv: rows.csv}",
        "limit is 200,000",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_past_a_limit_the_refusal_is_quick_and_clear(tmp_path, case):
    text, message = CASES[case]
    (tmp_path / "model.yaml").write_text(text)
    (tmp_path / "rows.csv").write_text("x\n" + "1\n" * 200_001)
    done = run_capped("check", tmp_path / "model.yaml")
    assert done.returncode == 2 and message in done.stderr
    assert len(done.stderr.splitlines()) == 1
