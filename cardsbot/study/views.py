"""Games as JSON for the pages. A player's view is made from its own `PlayerView` and chat alone."""

from collections.abc import Iterable
from typing import Any

from cardsbot.game import Game
from cardsbot.render import palette
from cardsbot.render.scene import Line, Mind, Piles, cells
from cardsbot.render.story import PlayerView, Story
from cardsbot.study.live_game import LiveGame

Json = dict[str, Any]
_MOST_PHRASES = 60
"""Fixed talk with no more messages than this offers them in a menu."""
_SHOWN = ("square", "note", "piles", "walls", "hand", "sight", "searched", "wanted", "partner_note")
"""The fields of a `PlayerView` that a page draws."""


def rules_of(game: Game) -> Json:
    """Return what a newcomer is told of a task."""
    rules = game.definition.load("controls")(game).rules
    if cells(game.public.board, "b"):
        rules = (*rules, "A hatched square is a wall too: you cannot walk through it.")
    return {"title": game.title, "goal": game.goal, "rules": rules, "hand_size": game.hand_size}


def board_of(game: Game) -> Json:
    """Return the part of a game that is the same throughout, without any walls that are secret."""
    game = game.public
    messages = range(1 + game.n_moves, game.n_actions)
    listed = game.talk != "open" and len(messages) <= _MOST_PHRASES
    return rules_of(game) | {
        "rows": game.board.rows,
        "squares": game.board.squares.tolist(),
        "regions": game.place_of_square.tolist() if game.has_regions else None,
        "fixed_talk": game.talk != "open",
        "phrases": [game.sentence(action) for action in messages] if listed else [],
    }


class PlayerFeed:
    """Tells one page what has changed in its player's view.

    It has no count of the game's turns, which would tell a player when its partner moves.
    """

    def __init__(self, live: LiveGame, seat: int) -> None:
        self._live, self._seat = live, seat
        self._view: PlayerView | None = None
        self._steps = self._lines = 0
        self._sent: Json = {}

    def changes(self) -> Json:
        """Return the fields that differ from those returned before, and any new steps and lines."""
        live, seat, before = self._live, self._seat, self._view
        view = self._view = live.view(seat)
        changed: Json = {}
        derived: Json = {"turns_left": live.turns_left(seat)}
        if view != before:
            for name in _SHOWN:
                if before is None or getattr(view, name) != getattr(before, name):
                    changed[name] = _plain(getattr(view, name))
            derived["choices"] = live.controls.choices(view)
            derived["advice"] = live.controls.advice(view)
            derived["signs"] = list(live.controls.signs(view).items())
        changed |= {key: value for key, value in derived.items() if self._sent.get(key) != value}
        self._sent |= derived
        trail, lines = live.story.trail(seat), live.story.lines[seat]
        if len(trail) > self._steps:
            changed["steps"], self._steps = trail[self._steps :], len(trail)
        if len(lines) > self._lines:
            changed["lines"], self._lines = _lines(lines[self._lines :], seat), len(lines)
        return changed


def spectator_view(story: Story) -> Json:
    """Return all of a game as it stands, with what its agents are thinking."""
    scene = story.scene(story.turns)
    players = [
        {
            "name": player.name,
            "steps": player.trail,
            "note": player.note,
            "hand": player.hand,
            "sight": _plain(player.sight),
            "searched": _plain(player.searched),
            "mind": _mind(player.mind),
        }
        for player in scene.players
    ]
    return {
        "turn": scene.turn,
        "outcome": scene.outcome,
        "players": players,
        "piles": _plain(scene.piles),
        "walls": _plain(scene.walls),
        "wanted": _plain(scene.wanted),
        "lines": _lines(scene.lines, 0),
    }


def _mind(mind: Mind) -> Json:
    maps = [
        (heat.caption, heat.seat, palette.levels(heat.chances, len(heat.chances)).round().tolist())
        for heat in mind.maps
    ]
    return {"maps": maps, "options": mind.options, "unit": mind.unit, "note": mind.note}


def _lines(lines: Iterable[Line], own: int) -> list[tuple[int, str, str]]:
    """Each line's speaker (0 for the seat `own`), text and gloss."""
    return [(int(line.seat != own), line.text, line.gloss) for line in lines]


def _plain(value: Piles | frozenset[Any] | tuple[Any, ...] | str) -> Any:
    if isinstance(value, frozenset):
        return sorted(value)
    return value if isinstance(value, tuple | str) else list(value.items())
