"""The environments' render modes."""

from typing import TYPE_CHECKING, Any

import numpy as np

from cardsbot.base.errors import one_of
from cardsbot.game import Episode
from cardsbot.game.rules import DEALER, PLACE

if TYPE_CHECKING:
    from cardsbot.render import Renderer

METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 8}


class RenderTarget:
    """Shows an episode in one of the render modes, or, if `mode` is None, not at all."""

    def __init__(self, mode: str | None) -> None:
        self.mode = mode and one_of("render mode", mode, METADATA["render_modes"])
        self._renderer: Renderer | None = None

    def show(self, episode: Episode) -> Any:
        """Return what Gymnasium's `render` returns in this mode."""
        if self.mode in (None, "ansi"):
            return self.mode and as_text(episode)
        if self._renderer is None:
            from cardsbot.render import Renderer

            self._renderer = Renderer(self.mode, fps=METADATA["render_fps"])
        return self._renderer.render(episode.record())

    def close(self) -> None:
        """Close any window."""
        if self._renderer:
            self._renderer.close()


def as_text(episode: Episode) -> str:
    """The maze with `0` and `1` for the players (`2` for both) and `*` for cards, and the turn."""
    game, state, turns = episode.game, episode.state, len(episode.actions)
    cells = np.array([list(row.replace("-", "#")) for row in game.dealers_board().rows])
    cards, places = game.card_places(state[DEALER]), state[:2, PLACE].tolist()
    cells[tuple(game.coordinates[cards[cards >= 0]].T)] = "*"
    for seat, place in enumerate(places):
        cells[tuple(game.coordinates[place])] = "2" if places[0] == places[1] else str(seat)
    ending = ": won" if episode.won else ": lost" if episode.over else ""
    lines = [*map("".join, cells), f"turn {turns}{ending}"]
    for seat, place in enumerate(places):
        line = f"player_{seat} at {place}{' on a card' if place in cards else ''}"
        if (turns - 1, seat) in episode.texts:
            line += f": {episode.texts[turns - 1, seat]!r}"
        elif turns:
            line += f": {game.action_name(episode.actions[-1][seat])}"
        lines.append(line)
    return "\n".join(lines) + "\n"
