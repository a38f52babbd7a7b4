"""The templates of the prompts: ours, or those of a user's folder."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from string import Template

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath, read_text

FOLDER = Path(__file__).parent / "templates"
_OF_THE_GAME = ("seat", "limit", "rules", "talk", "actions", "places", "wait")
_OF_THE_TURN = ("turn", "map", "searched", "chat", "position", "status")
FIELDS = {
    "system": (*_OF_THE_GAME, "commands"),
    "commands": _OF_THE_GAME,
    "single_steps": _OF_THE_GAME,
    "turn": (*_OF_THE_GAME, "commands", *_OF_THE_TURN),
    "retry": (*_OF_THE_GAME, "commands", "reason"),
}
"""Each template's name, and the placeholders that it may use."""
_MAX_CHARACTERS = 100_000


class Prompts:
    """A set of templates, in which `$name` is a placeholder and `$$` a dollar sign.

    Every file may use `$seat`, `$limit`, `$rules`, `$talk`, `$actions`, `$places` and `$wait`.

    - `commands.txt`, `single_steps.txt`: the list of commands in each mode, which is `$commands` in
      the other files.
    - `system.txt`: the system message. If it is empty, none is sent.
    - `turn.txt`: the view, with `$turn`, `$map`, `$searched`, `$chat`, `$position` and `$status`.
      The chat is the latest 16 messages or 900 bytes, each cut to 400, with the partner's words in
      a JSON string that is marked as the partner's.
    - `retry.txt`: the answer to an unreadable reply, with its `$reason`.

    Args:
        folder: A folder with any of the files of `FIELDS`, such as `system.txt`. The built-in
            templates stand in for those that it lacks.

    Attributes:
        hash: The first 16 digits of the SHA-256 of all the templates.

    Raises:
        InputError: The folder has no template, or a text file that is none, or a placeholder is
            unknown.
    """

    def __init__(self, folder: FilePath | None = None) -> None:
        paths = {name: FOLDER / f"{name}.txt" for name in FIELDS}
        if folder is not None:
            paths |= _templates_in(Path(str(folder)))
        self._templates = {name: _read(path, FIELDS[name]) for name, path in paths.items()}
        texts = "\0".join(each.template for each in self._templates.values())
        self.hash = hashlib.sha256(texts.encode()).hexdigest()[:16]

    def fill(self, name: str, values: Mapping[str, object]) -> str:
        """Return a template with its placeholders replaced. No value is searched for more."""
        text = self._templates[name].substitute(values)
        return text.encode(errors="replace").decode()  # A reply's lone surrogate could not be sent.


def _templates_in(folder: Path) -> dict[str, Path]:
    names = ", ".join(f"{name}.txt" for name in FIELDS)
    found = {
        path.stem.lower(): path
        for path in (sorted(folder.iterdir()) if folder.is_dir() else ())
        if path.suffix.lower() == ".txt" and not path.name.startswith(".")
    }
    if not found:
        raise InputError(f"{folder}: is not a folder of prompts; it needs one or more of {names}")
    if strays := found.keys() - FIELDS.keys():
        raise InputError(f"{found[min(strays)]}: is not a prompt's name; choose from {names}")
    return found


def _read(path: Path, fields: tuple[str, ...]) -> Template:
    text = read_text(path, _MAX_CHARACTERS)
    if not text.strip() and path.stem.lower() in ("turn", "retry"):
        raise InputError(f"{path}: is empty; delete it to use the built-in template")
    for found in Template.pattern.finditer(text):
        if not found["escaped"] and (found["named"] or found["braced"]) not in fields:
            line = 1 + text.count("\n", 0, found.start())
            raise InputError(
                f"{path}, line {line}: unknown placeholder {found[0]}; write $$ for a dollar "
                f"sign, or choose from {', '.join(f'${name}' for name in fields)}"
            )
    return Template(text.strip())
