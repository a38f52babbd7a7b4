"""The parser on chat and real phrases, the classifier, the closed loop, and the reader's speed.

Run `python benchmarks/corpus.py FOLDER [--only PART] [--games N]`; for `speed`, on a quiet machine.
The folder holds `chat/lines.csv`, `spatial_phrases/onecommon_phrases.csv` and
`tuna/locative_descriptions.csv`.
"""

import argparse
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import jobs
import numpy as np
import pandas as pd
from common import Targets, cardsbot

from cardsbot import corpus, language, simulate
from cardsbot.corpus.classifier import score
from cardsbot.corpus.english import describe
from cardsbot.corpus.transcript import AGENTS, CHAT, ENVIRONMENT, MOVE, START
from cardsbot.corpus.transcript_file import Row, environment
from cardsbot.game import load_board, load_meanings
from cardsbot.language.formulas import SIDES, make_formula
from cardsbot.tasks.six.cards import CARDS

BOARD = load_board()
KEYWORDS = {
    **dict.fromkeys(("top", "upper", "north", "highest"), "top"),
    **dict.fromkeys(("bottom", "lower", "south", "lowest"), "bottom"),
    **dict.fromkeys(("left", "west"), "left"),
    **dict.fromkeys(("right", "east"), "right"),
    **dict.fromkeys(("middle", "center", "centre"), "middle"),
}


def judged(words: list[list[str]], true: pd.DataFrame) -> pd.DataFrame:
    """Whether each phrase is read, and whether all its sides, and all its words, are true."""

    def agrees(said: list[str], row: pd.Series) -> float:
        return float(row[said].all()) if said else np.nan

    rows = [
        (bool(said), agrees([word for word in said if word in SIDES], row), agrees(said, row))
        for said, (_, row) in zip(words, true.iterrows(), strict=True)
    ]
    return pd.DataFrame(rows, true.index, ["read", "sides", "words"])


def parsed(texts: pd.Series) -> list[list[str]]:
    return [(corpus.parse(text).meaning or "").split() for text in texts]


def show(name: str, found: pd.DataFrame, held: pd.Series) -> None:
    for part, rows in {"held out": found[held[found.index]], "all": found}.items():
        shares = ", ".join(f"{column} {share:.3f}" for column, share in rows.mean().items())
        print(f"{name}, {part} ({len(rows)}): {shares}")


def is_held_out(groups: pd.Series) -> pd.Series:
    """The half of the dialogues, or of the speakers, that the grammar was first tested on."""
    return groups.map(lambda name: zlib.crc32(name.encode()) % 2 == 1)


def parser(targets: Targets, folder: Path, _: int) -> None:
    dots = pd.read_csv(folder / "spatial_phrases" / "onecommon_phrases.csv")
    dots = dots[(dots.relational_cue == 0) & ((dots.frame_cue == 1) | (dots.turn == 0))]
    x, y, held = dots.x, dots.y, is_held_out(dots.chat_id)
    true = pd.DataFrame({"top": y < 0, "bottom": y > 0, "left": x < 0, "right": x > 0})
    true["middle"] = np.hypot(x, y) < 0.5
    found = judged(parsed(dots.text), true)
    bare = [[KEYWORDS[word] for word in re.findall("|".join(KEYWORDS), x)] for x in dots.text]
    show("OneCommon", found, held)
    show("  with a frame word", found[dots.frame_cue == 1], held)
    show("  first turns", found[dots.turn == 0], held)
    show("  by bare keywords", judged(bare, true), held)
    for part, rows in {"held out": found[held], "all": found}.items():
        targets.at_least(f"OneCommon, {part}: read", rows.read.mean(), 0.9)
        targets.at_least(f"OneCommon, {part}: sides agree", rows.sides.mean(), 0.95)

    tuna = pd.read_csv(folder / "tuna" / "locative_descriptions.csv", na_values="unknown")
    tuna = tuna.dropna(subset="target_row")
    row, col, held = tuna.target_row, tuna.target_col, is_held_out(speakers(tuna))
    true = {"top": row == 1, "bottom": row == 3, "left": col < 3, "right": col > 3}
    true["middle"] = (row == 2) | (col == 3)
    show("TUNA", judged(parsed(tuna.description), pd.DataFrame(true)), held)


def chat(targets: Targets, folder: Path, _: int) -> None:
    """A line is read rightly if a message has its act, and a centre on the side that it names."""
    lines = pd.read_csv(folder / "chat" / "lines.csv", keep_default_na=False)
    places = language.Places(BOARD, load_meanings("acl2013", BOARD))

    def is_at(description: int, place: str) -> bool:
        row, col = places.centre(description)
        true = {"top": row < 8, "bottom": row > 8, "left": col < 11, "right": col > 11}
        true |= {"middle": abs(row - 8) < 3 and abs(col - 11) < 4, f"{row:g},{col:g}": True}
        return all(true.get(word) for word in place.split())

    language.parse("warming up", places)
    began = perf_counter()
    said = [language.parse(text, places) for text in lines.text]
    each = (perf_counter() - began) / len(lines)
    placed = np.array([any(u.place is not None for u in some) for some in said])
    right = np.array(
        [
            any(u.act == line.act and is_at(u.place or 0, line.place) for u in some)
            for line, some in zip(lines.itertuples(), said, strict=True)
        ]
    )
    right |= (lines.act == "").to_numpy() & ~placed
    targets.at_least(
        "Chat: ordinary lines read rightly", right[lines.kind == "ordinary"].mean(), 0.92
    )
    targets.at_most("Chat: lines misread", (placed & ~right).mean(), 0.01)
    targets.at_most("Chat: a line not seen before, ms", 1e3 * each, 1)


def speakers(tuna: pd.DataFrame) -> pd.Series:
    return tuna.trial_id.str.partition("t")[0]


def classifier(_: Targets, folder: Path, __: int) -> None:
    """The tags are the rows and columns that TUNA's annotators took each phrase to express."""
    tuna = pd.read_csv(folder / "tuna" / "locative_descriptions.csv", dtype=str).fillna("")
    tuna = tuna[(tuna.annotated_row != "unknown") & (tuna.annotated_col != "unknown")]
    rows = {"1": "top", "2": "middle", "3": "bottom"}
    cols = {"1": "left", "2": "left", "3": "middle", "4": "right", "5": "right"}
    phrases = []
    for each, speaker in zip(tuna.itertuples(), speakers(tuna), strict=True):
        tags = [rows.get(n, "") for n in each.annotated_row.split("|")]
        tags += [cols.get(n, "") for n in each.annotated_col.split("|")]
        phrases += [
            corpus.Phrase(each.description, make_formula("", tags), None, None, speaker, "")
        ]
    ruled = [
        (p.formula, make_formula("", {*SIDES, "middle"} & {*describe(p.text).order}))
        for p in phrases
    ]
    for name, scores in {
        "classifier": corpus.cross_validate(phrases),
        "rules": score(ruled),
    }.items():
        print(f"TUNA ({len(phrases)}), {name}: exact {scores.exact:.3f}, F1 {scores.f1:.3f}")


def at(square: int) -> str:
    return "{},{}".format(*BOARD.squares[square])


def loop(targets: Targets, _: Path, games: int) -> None:
    known, rng = load_meanings("acl2013", BOARD), np.random.default_rng(1)

    def talk() -> Iterator[Row]:
        yield "Server", 0, ENVIRONMENT, environment(BOARD, [])
        for m in rng.integers(len(known.names), size=50):
            yield AGENTS[0], 0, MOVE, at(rng.choice(BOARD.n_squares, p=known.probabilities[m]))
            yield AGENTS[0], 0, CHAT, corpus.sentence("self", known.names[m])

    with tempfile.TemporaryDirectory() as folder:
        corpus.export_games((list(talk()) for _ in range(100)), folder)
        fits = [corpus.fit_meanings(folder, exact=True, rounds=rounds) for rounds in (10, "auto")]
    for fit in fits:
        distance = abs(np.array([*fit.meanings.values()]) - known.probabilities).sum(1).mean() / 2
        print(f"Closed loop, {fit.rounds} rounds: total variation {distance:.3f}")
    targets.at_most("Closed loop, rounds auto: total variation", distance, 0.2)
    before, after = (
        simulate(
            [("dialog", "dialog")], task="squares", meanings=meanings, games=games
        ).moves.mean()
        for meanings in ("acl2013", fits[1].meanings)
    )
    targets.at_most(f"Closed loop, moves: {after:.1f} against {before:.1f}", after / before, 1.03)


def walker(rng: np.random.Generator) -> Iterator[Row]:
    """A game of the corpus's size: 52 cards, and 400 rows of which about 35 are chat."""
    dealt = zip(CARDS, BOARD.squares[rng.integers(BOARD.n_squares, size=52)], strict=True)
    yield "Server", 0, ENVIRONMENT, environment(BOARD, dealt)
    squares = rng.integers(BOARD.n_squares, size=2).tolist()
    for row, (seat, way, kind) in enumerate(rng.integers((2, 4, 11), size=(398, 3)).tolist()):
        if row < 2:
            yield AGENTS[row], row, START, at(squares[row])
        elif kind:
            squares[seat] = BOARD.steps[squares[seat], way]
            yield AGENTS[seat], 997 * row, MOVE, at(squares[seat])
        else:
            card, side = CARDS[row % 52], ("top", "bottom", "left", "right")[way]
            yield AGENTS[seat], 997 * row, CHAT, f"ok, i have the {card}, near the {side}"


def speed(targets: Targets, _: Path, games: int) -> None:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "corpus")
        corpus.export_games((list(walker(rng)) for _ in range(games)), folder)
        archive = shutil.make_archive(str(folder), "zip", folder)
        for name, source in {"folder": folder, "zip": archive}.items():
            run = cardsbot("corpus", "stats", source)
            targets.at_most(f"corpus stats, {games:,} games in a {name}, s", run.seconds, 3)
        began = perf_counter()
        read = corpus.read_corpus(folder)
        events, _, _ = read.events, read.games, read.utterances
        ours, began = perf_counter() - began, perf_counter()
        peers = jobs.events(folder)
        theirs = perf_counter() - began
    assert events.row.sum() == peers.row.sum()
    targets.at_most("All three tables, s", ours, 3)
    targets.at_least(f"Times as fast as pandas.read_csv ({theirs:.2f} s)", theirs / ours, 2)


if __name__ == "__main__":
    parts = {"chat": (chat, 0), "parser": (parser, 0), "classifier": (classifier, 0)}
    parts |= {"loop": (loop, 2_000), "speed": (speed, 1_266)}
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("folder", type=Path)
    options.add_argument("--only", choices=parts, action="append")
    options.add_argument("--games", type=int, help="in place of 2,000 (loop) and 1,266 (speed)")
    given, all_targets = options.parse_args(), Targets()
    for part, size in map(parts.get, given.only or parts):
        part(all_targets, given.folder, given.games or size)
    all_targets.finish()
