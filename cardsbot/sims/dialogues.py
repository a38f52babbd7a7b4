"""A folder's games as one HTML page: each dialogue beside its maze, with any prompts and replies.

The page has no script and loads nothing. All that a player wrote is escaped.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np

from cardsbot.agents.llm.calls import read_calls
from cardsbot.base.errors import InputError, whole_number
from cardsbot.base.files import CALLS, FilePath, writing
from cardsbot.game import Game, Record
from cardsbot.game.rules import DEALER, MOVES, PLACE
from cardsbot.sims.folder import DIALOGUES, read_run
from cardsbot.sims.records import StoredGame, load_records
from cardsbot.sims.results import choose_setups
from cardsbot.sims.setups import label_of

GAMES_SHOWN = 50
_REPLY_SHOWN = 300
Call = Mapping[str, Any]

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2430; background: #f1f3f6;
  max-width: 72rem; margin: auto; padding: 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem } h2 { font-size: 1.15rem; margin-top: 2rem } h3 { margin: 0 0 .6rem }
nav a { display: inline-block; min-width: 2rem; margin: 2px; text-align: center; color: inherit;
  background: #d3eee3; border-radius: 4px; text-decoration: none }
nav a.lost { background: #f6d9dc; text-decoration: line-through }
section { background: #fff; border-radius: 8px; margin: 1rem 0; padding: 1rem }
.game { display: flex; flex-wrap: wrap; gap: 1rem; align-items: flex-start }
.maze { flex: 1 1 22rem; max-height: 92vh } ol { flex: 1 1 28rem; list-style: none; margin: 0;
  padding: 0; min-width: 0 }
@media (min-width: 50rem) { .maze { position: sticky; top: 1rem } }
.s0 { --own: #0072b2; --pale: #e1f0fa } .s1 { --own: #b84800; --pale: #fdebd7 }
li { margin: .3rem 0; padding: .2rem .6rem; border-left: 4px solid var(--own) }
li.said { background: var(--pale); border-radius: 0 8px 8px 0 }
small, summary { color: #606b7b } summary { cursor: pointer; font-size: 13px }
b { color: var(--own) } em { color: #be1e2d } bdi, code { white-space: pre-wrap }
code { color: #1c2430 } pre { font-size: 11.5px; white-space: pre-wrap; background: #f1f3f6;
  padding: .5rem }
.wall { fill: #3a4454 } .faint { fill: #969fad } .edge { stroke: #c3cad4; stroke-width: .08 }
.trail { fill: none; stroke: var(--own); stroke-width: .13; stroke-linejoin: round; opacity: .75 }
.start { fill: none; stroke: var(--own); stroke-width: .12 } .spoke { fill: var(--own) }
.card { fill: #fad648; stroke: #1c2430; stroke-width: .04 }
svg text { font-size: .42px; text-anchor: middle; dominant-baseline: central; fill: #1c2430 }
svg .on { fill: #fff; font-size: .4px }
</style>
"""
_KEY = (
    "Rings are the starts, lines the paths, and yellow the cards as they were dealt. A dot is "
    "where a message was said, and numbers are turns. Open a reply to see its prompt."
)


def write_dialogues(
    folder: FilePath, out: FilePath | None = None, games: int = GAMES_SHOWN, **swept: object
) -> Path:
    """Write the page of a folder of results. It calls no model and runs no agent.

    Args:
        folder: One that `simulate` or `play` wrote, with its turns.
        out: The file to write or replace. By default `dialogues.html` in the folder.
        games: How many games of each pairing to show, from the first.
        swept: As for `load_records`.

    Returns:
        The file.

    Raises:
        InputError: The folder has no turns or is damaged, or the file cannot be written.
    """
    path, games = Path(folder), whole_number("the number of games", games, 1)
    run, target = read_run(path), Path(out or Path(folder) / DIALOGUES)
    if not run["played"]:
        raise InputError(f"{path}: has no finished games yet")
    counts = run["counts"].values() if isinstance(run["counts"], dict) else run["counts"]
    numbers = range(min(games, run["played"], max(counts)))
    pairings = defaultdict[str, list[StoredGame]](list)
    for stored in load_records(path, None, numbers, **swept):
        pairings[label_of(stored.pair, stored.swept)].append(stored)
    calls = _calls_by_game(path, games, list(choose_setups(path, swept)[1][0].swept))
    title = escape(str(run.get("title") or f"Dialogues in {path.resolve().name}"))
    shown = f"{sum(map(len, pairings.values())):,} of {run['played']:,} games are shown."
    with writing(target) as file:
        file.write(_encoded(f"{_HEAD}<title>{title}</title><h1>{title}</h1><p>{shown} {_KEY}</p>"))
        for index, (label, its_games) in enumerate(pairings.items()):
            file.writelines(map(_encoded, _pairing(f"p{index}", label, its_games, calls)))
    return target


def _encoded(html: str) -> bytes:
    return html.encode("utf-8", "replace") + b"\n"


def _key(pair: object, number: object, swept: Sequence[object]) -> str:
    return json.dumps([pair, number, *swept])


def _calls_by_game(folder: Path, games: int, swept: Sequence[str]) -> dict[str, list[Call]]:
    """Of calls for one turn, the latest counts: an earlier one is of a game that was given up."""
    latest = defaultdict[str, dict[tuple[int, int], list[Call]]](dict)
    for call in read_calls(folder / CALLS) if (folder / CALLS).exists() else ():
        if not _is_whole(call):
            raise InputError(f"{folder / CALLS}: the call {call['id']} is not as cardsbot wrote it")
        if call["game"] < games and not call["unheard"]:
            turns = latest[_key(call["pair"], call["game"], [call.get(name) for name in swept])]
            when = call["turn"], call["seat"]
            turns[when] = [*turns.get(when, [])[: call["attempt"]], call]
    return {key: [c for each in turns.values() for c in each] for key, turns in latest.items()}


def _is_whole(call: Call) -> bool:
    match call:
        case {
            "pair": str(), "game": int(), "turn": int(), "seat": int(), "attempt": int(),
            "unheard": _, "problem": str() | None, "messages": list(messages),
        }:  # fmt: skip
            return all(isinstance(m, dict) and m.keys() >= {"role", "content"} for m in messages)
    return False


def _pairing(
    anchor: str, label: str, games: Sequence[StoredGame], calls: Mapping[str, list[Call]]
) -> Iterator[str]:
    yield f"<h2>{escape(label)}</h2><nav>"
    for _, number, record, _ in games:
        kind = "" if record.won else ' class="lost"'
        yield f'<a href="#{anchor}-{number}"{kind} title="{_ending(record)}">{number}</a>'
    yield f'</nav><svg width="0" height="0"><defs><g id="{anchor}">'
    yield from _walls(games[0].record.game)
    yield "</g></defs></svg>"
    for pair, number, record, swept in games:
        yield f'<section id="{anchor}-{number}"><h3>Game {number}: {_ending(record)}</h3>'
        yield '<div class="game">'
        yield from _maze(record, anchor)
        yield "<ol>"
        yield from _dialogue(record, calls.get(_key(pair, number, [*swept.values()]), []))
        yield "</ol></div></section>"


def _ending(record: Record) -> str:
    ending = "won" if record.won else "lost" if record.over else "unfinished"
    return f"{ending} after {record.outcome[MOVES]} moves"


def _walls(game: Game) -> Iterator[str]:
    board = game.dealers_board()
    for kind, letter in (("wall", "-"), ("faint", "b")):
        cells = np.argwhere([[cell == letter for cell in row] for row in board.rows])
        outline = "".join(f"M{column - 0.5} {row - 0.5}h1v1h-1z" for row, column in cells)
        yield f'<path class="{kind}" d="{outline}"/>'
    if game.has_regions:
        regions, edges = game.place_of_square, []
        for (row, column), own, (_, down, _, right) in zip(
            game.board.squares, regions, game.board.steps, strict=True
        ):
            edges += [f"M{column - 0.5} {row + 0.5}h1"] if regions[down] != own else []
            edges += [f"M{column + 0.5} {row - 0.5}v1"] if regions[right] != own else []
        yield f'<path class="edge" d="{"".join(edges)}"/>'
    style = 'style="font-size:.45px;fill:#606b7b;text-anchor:middle;dominant-baseline:central"'
    yield from (f'<text {style} x="-1" y="{row}">{row}</text>' for row in range(board.shape[0]))
    yield from (f'<text {style} x="{x}" y="-1">{x}</text>' for x in range(board.shape[1]))


def _maze(record: Record, walls: str) -> Iterator[str]:
    game, (height, width) = record.game, record.game.board.shape
    box = f"-1.5 -1.5 {width + 1} {height + 1}"
    yield f'<svg class="maze" viewBox="{box}" role="img" aria-label="The maze and the two paths">'
    yield f'<use href="#{walls}"/>'
    # The two seats are drawn a little apart, so that neither path hides the other.
    spots = [game.coordinates[record.states[:, s, PLACE], ::-1] + 0.3 * s - 0.15 for s in (0, 1)]
    for seat, path in enumerate(spots):
        moved = path[np.append(True, np.diff(path, axis=0).any(axis=1))]
        points = " ".join(f"{x:g},{y:g}" for x, y in moved)
        yield f'<polyline class="trail s{seat}" points="{points}"/>'
    piles = defaultdict[int, list[str]](list)
    for name, place in zip(game.deck, game.card_places(record.states[0, DEALER]), strict=True):
        if place >= 0:
            piles[place].append(escape(name))
    for place, names in piles.items():
        (y, x), label = game.coordinates[place], names[0] + ("+" if len(names) > 1 else "")
        yield f"<g><title>{' '.join(names)}</title>"
        yield f'<rect class="card" x="{x - 0.46:g}" y="{y - 0.46:g}" width=".92" height=".92"/>'
        yield f'<text x="{x}" y="{y}">{label}</text></g>'
    first_said: dict[tuple[Any, ...], int] = {}
    for turn, seat, _ in record.chat:
        first_said.setdefault((seat, *spots[seat][turn].tolist()), turn)
    for (seat, x, y), turn in first_said.items():
        if record.states[turn, seat, PLACE] in piles:  # Beside the card, and not over it.
            x, y = x + 0.8 * seat - 0.4, y + 0.8 * seat - 0.4
        yield f'<circle class="spoke s{seat}" cx="{x:g}" cy="{y:g}" r=".43"/>'
        yield f'<text class="on" x="{x:g}" y="{y:g}">{turn}</text>'
    for seat, ((x, y), *_) in enumerate(spots):
        yield f'<circle class="start s{seat}" cx="{x:g}" cy="{y:g}" r=".6"/>'
    yield "</svg>"


def _dialogue(record: Record, calls: Sequence[Call]) -> Iterator[str]:
    lines = [(call["turn"], call["seat"], "", _call(call)) for call in calls]
    for turn, seat, text in record.chat:
        said = f"<small>{turn} ·</small> <b>Player {seat}</b> <bdi>{escape(text)}</bdi>"
        lines.append((turn, seat, " said", said))
    for _, seat, kind, html in sorted(lines, key=lambda line: line[:3]):
        yield f'<li class="s{seat}{kind}">{html}</li>'
    if not lines:
        yield "<li>Nothing was said.</li>"


def _call(call: Call) -> str:
    reply = call["reply"].strip()
    brief = reply if len(reply) <= _REPLY_SHOWN else f"... {reply[-_REPLY_SHOWN:]}"
    problem = f" <em>Not read: {escape(call['problem'])}.</em>" if call["problem"] else ""
    messages = [*call["messages"], {"role": "reply", "content": call["reply"]}]
    whole = "\n\n".join(f"[{each['role']}]\n{each['content']}" for each in messages)
    summary = f"{call['turn']:d} · Player {call['seat']:d} replied <code>{escape(brief)}</code>"
    return f"<details><summary>{summary}{problem}</summary><pre>{escape(whole)}</pre></details>"
