"""Saving the games that a person plays, which nobody can play again."""

import os
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from cardsbot import sims
from cardsbot.base.errors import InputError
from cardsbot.base.files import check_writable
from cardsbot.game import Game
from cardsbot.sims.folder import read_run
from cardsbot.sims.setups import are_alike, read_setups
from cardsbot.viewer.session import Session

PLAYED = "played"
PERSON = "human"
"""What results call a person's seat."""


class Autosave:
    """Saves a person's games in a folder; by default a new one, named for the time."""

    def __init__(self, game: Game, out: Path | None = None) -> None:
        self.folder = out or Path(PLAYED, f"{time.strftime('%Y-%m-%d_%H%M%S')}_{game.task}")
        self._spare: Path | None = None
        nearest = next(filter(os.path.lexists, (self.folder, *self.folder.parents)))
        try:
            check_writable(nearest, self.folder)
            if nearest == self.folder and any(nearest.glob("[!.]*")):
                _check_has_room(self.folder, game)
        except InputError as error:
            raise InputError(f"{error}; give --out a new folder for the games") from None

    def __call__(self, session: Session) -> str:
        """Save a game, and return where."""
        try:
            number = _save(self.folder, session)
        except (InputError, OSError) as error:  # Nobody can play it again, so it must go somewhere.
            self.folder = Path(tempfile.mkdtemp(prefix="cardsbot-played-"))
            number = _save(self.folder, session)
            print(f"cardsbot: {error}", file=sys.stderr)
        self._replace_spare(None)
        with suppress(OSError):  # The terminal may have been closed.
            print(f"Saved as game {number} of {_pair(session)} in {self.folder}", flush=True)
        return f"saved as game {number} in {self.folder}"

    def spare(self, session: Session) -> None:
        """Copy the game so far beside the folder, in case the process ends with no last word.

        The X library ends it so when the window is destroyed or the display is lost.
        """
        folder = self.folder.absolute()
        with suppress(InputError, OSError):  # The game goes on, and the last copy stays.
            folder.parent.mkdir(parents=True, exist_ok=True)
            beside = folder.parent if os.access(folder.parent, os.W_OK) else None
            with ExitStack() as undo:
                copy = Path(tempfile.mkdtemp(prefix=f"{folder.name}_unfinished_", dir=beside))
                undo.callback(shutil.rmtree, copy)
                _save(copy, session)
                undo.pop_all()
            self._replace_spare(copy)

    def _replace_spare(self, copy: Path | None) -> None:
        if self._spare:
            shutil.rmtree(self._spare, ignore_errors=True)
        self._spare = copy


def _pair(session: Session) -> str:
    names = zip(session.story.names, session.match.agents, strict=True)
    return ",".join(PERSON if agent is None else name for name, agent in names)


def _save(folder: Path, session: Session) -> int:
    [number] = sims.save_records(folder, _pair(session), [session.record()])
    return number


def _check_has_room(folder: Path, game: Game) -> None:
    """Refuse a folder now to which a game could not be added once it has been played."""
    try:
        played = read_run(folder).get("seed", 0) is None
    except InputError:
        played = False
    if not played:
        raise InputError(f"{folder}: already holds something other than played games")
    earlier = read_setups(folder)[0].game
    if earlier.talk != game.talk:
        raise InputError(f"{folder}: holds games played with --talk {earlier.talk}")
    if not are_alike([game, earlier]):
        raise InputError(f"{folder}: holds games with other settings")
