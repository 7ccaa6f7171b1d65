"""The examples in the manual, as it stands and as it was released."""

import re
import subprocess

import pytest

from rig.model_files import ROOT

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md"))]
RELEASES = {"0.1.0": "03317b8", "0.2.0": "8bdb701", "0.3.0": "f0e0d35"}


def blocks(page, language, release=None):
    text = _released(page, release) if release else (ROOT / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def pages(release=None):
    if not release:
        return PAGES
    names = _git(release, "ls-tree", "--name-only", RELEASES[release], "README.md", "docs/")
    return [name for name in names.split() if name.endswith(".md")]


def _released(page, release):
    return _git(release, "show", f"{RELEASES[release]}:{page}")


def _git(release, *arguments):
    command = ["git", *arguments]
    shown = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    if shown.returncode:
        pytest.skip(f"the history of this copy lacks release {release}")
    return shown.stdout
