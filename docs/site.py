"""MkDocs hooks: the first page and the reference are generated, and examples are linked in.

A page points to the reference by `help("cardsbot.game.Game")` or `cardsbot solve --help`, which a
reader of the plain file can run. The site makes each a link, and the reference has all so named.
"""

import importlib
import inspect
import pydoc
import re
from pathlib import Path

import typer.main
from mkdocs.structure.files import File

from cardsbot.cli import app

ROOT = Path(__file__).parents[1]
PACKAGES = (
    "game",
    "tasks",
    "agents",
    "agents.llm",
    "sims",
    "envs",
    "language",
    "solvers",
    "rsa",
    "rsa.learned.tuna",
    "rsa.learned.colors",
    "corpus",
    "study",
    "plots",
    "viewer",
    "notebook",
    "base",
)
OUTSIDE = (
    "envs/*.*",
    "sims/*.*",
    "solvers/*.*",
    "corpus/README.md",
    "CHANGELOG.md",
    "CITATION.cff",
    "LICENSE",
)
PYTHON_HELP = re.compile(r'`help\("(cardsbot[\w.]+)"\)`')
COMMAND_HELP = re.compile(r"`(cardsbot[a-z -]*) --help`")


def help_texts(command, parent=None, name="cardsbot"):
    """Yield a section for a command, and for each command under it."""
    context = command.make_context(name, [], parent, resilient_parsing=True)
    context.terminal_width = 96
    yield f"## `{context.command_path}`\n\n```text\n{command.get_help(context)}\n```\n"
    for word, below in getattr(command, "commands", {}).items():
        yield from help_texts(below, context, word)


def locate(name):
    """Return the package whose page documents a dotted name, and the path of its definition."""
    found = pydoc.locate(name)
    if found is None:
        raise LookupError(f"the manual names {name}, which does not exist")
    path = found.__name__ if inspect.ismodule(found) else f"{found.__module__}.{found.__name__}"
    homes = [each for each in PACKAGES if f"{path}.".startswith(f"cardsbot.{each}.")]
    return max(homes, key=len, default=None), path


def reference(name, mentioned):
    """Yield a package's page: its public classes and functions, then what else the manual names."""
    package = importlib.import_module(f"cardsbot.{name}")
    yield f"::: {package.__name__}\n    options: {{members: false, heading_level: 1}}\n"
    shown = {package.__name__}
    for public in sorted(getattr(package, "__all__", ()), key=str.lower):
        if callable(getattr(package, public)):
            home, path = locate(f"{package.__name__}.{public}")
            if home == name:
                shown.add(path)
                yield f"::: {path}\n    options: {{heading: {public}, toc_label: {public}}}\n"
    for path in sorted({path for home, path in mentioned if home == name} - shown):
        label = path.removeprefix(f"{package.__name__}.")
        yield f"::: {path}\n    options: {{toc_label: {label}}}\n"


def on_files(files, config):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    manual = readme + "".join(page.content_string for page in files.documentation_pages())
    mentioned = [locate(name) for name in PYTHON_HELP.findall(manual)]
    pages = {f"reference/{name}.md": "\n".join(reference(name, mentioned)) for name in PACKAGES}
    pages["reference/commands.md"] = "\n".join(
        ["# Commands\n", *help_texts(typer.main.get_command(app))]
    )
    readme = re.sub(r"\]\((?!https?:|docs/|#)", "](source/", readme)
    pages["index.md"] = readme.replace("](docs/", "](")
    for name, text in pages.items():
        files.append(File.generated(config, name, content=text))
    for path in (each for pattern in OUTSIDE for each in ROOT.glob(pattern)):
        name = f"source/{path.relative_to(ROOT).as_posix()}"
        files.append(File.generated(config, name, abs_src_path=str(path)))
    return files


def on_page_markdown(markdown, page, **_):
    """Link to the reference, and point links that leave `docs/` at the copies in `source/`."""
    if page.file.src_uri.startswith("source/"):
        return re.sub(r"\]\(((?:\.\./)*)docs/", r"](../\1", markdown)
    top = "../" * page.file.src_uri.count("/")

    def python_link(match):
        package, path = locate(match[1])
        return f"[{match[0]}]({top}reference/{package}.md#{path})"

    def command_link(match):
        return f"[{match[0]}]({top}reference/commands.md#{match[1].replace(' ', '-')})"

    markdown = markdown.replace(f"]({top}../README.md", f"]({top}index.md")
    markdown = markdown.replace(f"]({top}../", f"]({top}source/")
    return COMMAND_HELP.sub(command_link, PYTHON_HELP.sub(python_link, markdown))
