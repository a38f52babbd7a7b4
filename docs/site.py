"""MkDocs hooks: the first page and the reference are generated, and examples are linked in."""

import importlib
import re
from pathlib import Path

import typer.main
from mkdocs.structure.files import File

from cardsbot.cli import app

ROOT = Path(__file__).parents[1]
PACKAGES = (
    "game",
    "agents",
    "sims",
    "envs",
    "language",
    "solvers",
    "rsa",
    "rsa.learned.tuna",
    "rsa.learned.colors",
    "corpus",
    "plots",
    "viewer",
    "notebook",
)
MODULES = ("cardsbot.rsa.core", "cardsbot.agents.params", "cardsbot.agents.six.params")
OUTSIDE = (
    "envs/*.*",
    "sims/*.*",
    "solvers/*.*",
    "corpus/README.md",
    "CHANGELOG.md",
    "CITATION.cff",
    "LICENSE",
)


def help_texts(command, parent=None, name="cardsbot"):
    """Yield a section for a command, and for each command under it."""
    context = command.make_context(name, [], parent, resilient_parsing=True)
    context.terminal_width = 96
    yield f"## `{context.command_path}`\n\n```text\n{command.get_help(context)}\n```\n"
    for word, below in getattr(command, "commands", {}).items():
        yield from help_texts(below, context, word)


def reference(name):
    """Yield a package's page: its docstring, and a section for each public class and function."""
    package = importlib.import_module(f"cardsbot.{name}")
    yield f"# `{package.__name__}`\n\n{package.__doc__.splitlines()[0]}\n"
    for public in sorted(package.__all__, key=str.lower):
        found = getattr(package, public)
        if getattr(found, "__module__", "").startswith(package.__name__) and callable(found):
            options = f"options: {{heading: {public}, toc_label: {public}}}"
            yield f"::: {found.__module__}.{found.__name__}\n    {options}\n"


def on_files(files, config):
    pages = {f"reference/{name}.md": "\n".join(reference(name)) for name in PACKAGES}
    pages["reference/commands.md"] = "\n".join(
        ["# Commands\n", *help_texts(typer.main.get_command(app))]
    )
    pages["reference/modules.md"] = "\n".join(["# Modules\n", *(f"::: {m}" for m in MODULES)])
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    readme = re.sub(r"\]\((?!https?:|docs/|#)", "](source/", readme)
    pages["index.md"] = readme.replace("](docs/", "](")
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))
    for path in (each for pattern in OUTSIDE for each in ROOT.glob(pattern)):
        name = f"source/{path.relative_to(ROOT).as_posix()}"
        files.append(File.generated(config, name, abs_src_path=str(path)))
    return files


def on_page_markdown(markdown, page, **_):
    """Point links that leave `docs/` at the copies in `source/`, and those that enter it back."""
    depth = page.file.src_uri.count("/")
    if page.file.src_uri.startswith("source/"):
        return re.sub(r"\]\(((?:\.\./)*)docs/", r"](../\1", markdown)
    return markdown.replace(f"]({'../' * (depth + 1)}", f"]({'../' * depth}source/")
