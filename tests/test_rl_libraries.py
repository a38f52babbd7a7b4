"""The recipes of docs/rl-libraries.md. Each runs only where its library is installed."""

import importlib.util
import re
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[1] / "docs" / "rl-libraries.md").read_text(encoding="utf-8")
RECIPES = dict(re.findall(r"^## ([^\n]*)\n(?:(?!^## ).)*?^```python\n(.*?)^```", PAGE, re.M | re.S))
# A Ray cluster queries cloud metadata addresses as it starts. With no remote runners, only
# `ray.put` would start one.
PRELUDES = {"RLlib": "import ray\nray.init, ray.put = None, lambda value: value\n"}


@pytest.mark.parametrize("library", RECIPES)
def test_the_recipe_trains(library, tmp_path):
    for package in re.findall(r"^(?:from|import) (\w+)", RECIPES[library], re.M):
        if not importlib.util.find_spec(package):
            pytest.skip(f"needs {package}")
    (tmp_path / "recipe.py").write_text(
        PRELUDES.get(library, "") + RECIPES[library], encoding="utf-8"
    )
    subprocess.run([sys.executable, "recipe.py"], cwd=tmp_path, check=True)
