"""The docs' examples run: Python blocks, and the `cardsbot` commands of `console` blocks.

A block that follows the words "as `NAME`:" is first saved under that name, as a reader would.
"""

import ast
import pydoc
import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
NEEDS_OTHER_LIBRARIES = "rl-libraries.md"  # test_rl_libraries.py runs its code, where it can.
BLOCK = re.compile(r"(?:\bas\s`([\w.]+)`:\n\n)?^```(\w+)\n(.*?)^```", re.M | re.S)


def run_cell(block, filename, names):
    """Run a block as a notebook does, which displays the value of a last expression."""
    cell = ast.parse(block, filename)
    last = cell.body.pop() if cell.body and isinstance(cell.body[-1], ast.Expr) else None
    exec(compile(cell, filename, "exec"), names)
    if last:
        value = eval(compile(ast.Expression(last.value), filename, "eval"), names)
        if hasattr(value, "_repr_html_"):
            value._repr_html_()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, cli, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    text, names = page.read_text(encoding="utf-8"), {}
    for folder in ("envs", "solvers", "sims"):
        if (ROOT / folder).exists():
            shutil.copytree(ROOT / folder, tmp_path / folder)
    for filename, language, block in BLOCK.findall(text):
        if filename:
            (tmp_path / filename).write_text(block, encoding="utf-8")
        if language == "python" and page.name != NEEDS_OTHER_LIBRARIES:
            run_cell(block, page.name, names)
        for command in re.findall(r"^\$ (?:uv run )?cardsbot (.*)", block, re.M):
            status, _, error = cli(*shlex.split(command, comments=True))
            assert status == 0, error
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    for name in re.findall(r'help\("([\w.]+)"\)', text):
        found = pydoc.locate(name)
        assert found is not None and found.__doc__, name
