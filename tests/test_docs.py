"""The docs' examples run: Python blocks, and the `cardsbot` commands of `console` blocks."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, cli, tmp_path):
    text, names = page.read_text(encoding="utf-8"), {}
    for folder in ("envs", "solvers", "sims"):
        if (ROOT / folder).exists():
            shutil.copytree(ROOT / folder, tmp_path / folder)
    for language, block in re.findall(r"^```(python|console)\n(.*?)^```", text, re.M | re.S):
        if language == "python":
            exec(compile(block, page.name, "exec"), names)
        for command in re.findall(r"^\$ (?:uv run )?cardsbot (.*)", block, re.M):
            status, _, error = cli(*shlex.split(command, comments=True))
            assert status == 0, error
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists(), link
