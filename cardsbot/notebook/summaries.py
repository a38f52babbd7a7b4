"""Objects as a picture or a short table. The HTML has no script, and every string is escaped."""

import base64
from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from cardsbot import plots
from cardsbot.game import Board, Game, Insight
from cardsbot.game.insight import BELIEFS

if TYPE_CHECKING:
    from cardsbot.agents import LiteralFilter
    from cardsbot.solvers import Policy

_MOST_ROWS, _MOST_LISTED = 12, 6
_LEFT = ' style="text-align: left; padding: 0.2em 0.6em"'


def board_html(board: Board) -> str:
    """Return a picture of a maze, with its rows and columns numbered."""
    rows, columns = board.shape
    return _picture(plots.board(board), f"A maze of {rows} rows and {columns} columns")


def game_html(game: Game) -> str:
    """Return a picture of a game's places, beside a table of its settings."""
    figure = plots.regions(game) if game.has_regions else plots.board(game.board)
    channel = [f"{name} = {value}" for name, value in game.channel._asdict().items() if value]
    facts = {
        "Task": f"{game.task}: {game.goal}",
        "Places": f"{game.n_places:,} {'regions' if game.has_regions else 'squares'}",
        "Meanings": _listed(game.messages, most=_MOST_ROWS),
        "Talk": ", ".join([game.talk, *channel]),
        "Actions": f"{game.n_actions:,}, of which {len(game.message_table):,} are messages",
        "Observations": ", ".join([*game.fields, *(["text"] if game.talk == "open" else [])]),
        "Limit": f"{game.max_moves:,} moves",
    }
    return _side_by_side(_picture(figure, repr(game)), _table([], facts.items()))


def filter_html(tracker: "LiteralFilter") -> str:
    """Return a `LiteralFilter`'s belief as a heat map."""
    return _picture(plots.belief(tracker.belief, tracker.game), "Where the card is believed to be")


def insight_html(insight: Insight) -> str:
    """Return an insight's likeliest places and best actions. `plots.belief` draws it on a board."""
    rows = [("Note", insight.note)] if insight.note else []
    for field, caption in BELIEFS.items():
        if (given := getattr(insight, field)) is not None:
            chances = np.asarray(given, float).ravel()
            chances = chances / (chances.sum() or 1)
            likely = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances)]
            rows.append((caption, _listed([f"{p} ({chances[p]:.1%})" for p in likely])))
    given = () if insight.values is None else insight.values
    values = list(given.items() if hasattr(given, "items") else enumerate(given))
    if values:
        values.sort(key=lambda pair: -pair[1])
        best = _listed([f"{action} ({value:.4g})" for action, value in values])
        rows.append((f"Best actions ({insight.unit})", best))
    return _table([], rows or [("Insight", "empty")])


def policy_html(policy: "Policy") -> str:
    """Return a policy's first alpha vectors. `Policy.to_frame` has them all, with their names."""
    rows: list[list[object]] = []
    for group in policy.groups[:_MOST_ROWS]:
        states = group.states % policy.n_states
        step = f", step {group.states[0] // policy.n_states}" if policy.horizon else ""
        for vector, action in zip(group.vectors[:_MOST_ROWS], group.actions, strict=False):
            shown = [f"{s}: {v:.4g}" for s, v in zip(states[:_MOST_LISTED], vector, strict=False)]
            rows.append([f"{len(rows)}{step}", action, _listed(shown, len(states))])
    more = [["...", "", ""]] if policy.n_vectors > _MOST_ROWS else []
    table = _table(["Vector", "Action", "Value in each state"], rows[:_MOST_ROWS] + more)
    return f"<div><code>{escape(repr(policy))}</code></div>{table}"


def _listed(words: Sequence[str], total: int | None = None, most: int = _MOST_LISTED) -> str:
    """The first few of some words, and a count of the rest of a total."""
    rest = (len(words) if total is None else total) - most
    return ", ".join(words[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cells(tag: str, texts: Iterable[object]) -> str:
        return "".join(f"<{tag}{_LEFT}>{escape(str(text))}</{tag}>" for text in texts)

    head = f"<thead><tr>{cells('th', headings)}</tr></thead>" if headings else ""
    body = "".join(f"<tr>{cells('th', row[:1])}{cells('td', row[1:])}</tr>" for row in rows)
    # Jupyter would otherwise set any text between two dollar signs as mathematics.
    return f'<table class="tex2jax_ignore mathjax_ignore">{head}<tbody>{body}</tbody></table>'


def _picture(figure: Any, description: str) -> str:
    png, size = figure._repr_png_()
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return f'<img src="{source}" width="{size["width"]}" alt="{escape(description)}">'


def _side_by_side(picture: str, table: str) -> str:
    return (
        '<div style="display: flex; flex-wrap: wrap; gap: 1em; align-items: center">'
        f'{picture}<div style="flex: 1 1 18em; max-width: 36em">{table}</div></div>'
    )
