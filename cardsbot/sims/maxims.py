"""Grice's maxims in numbers: one pipeline for every task.

A task's `Maxims` name its measures, each a ratio of two counts, and count them in the batch's own
games. This module adds the counts that any task has: the messages, in open talk the repeats and
the answers, and the moves saved, which come of playing games again with messages unheard.
"""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from cardsbot.agents.loop import LOG_ACTION, log_lines
from cardsbot.game import Episode, Game, Record, deals
from cardsbot.game.metrics import Maxim, Maxims
from cardsbot.game.rules import ALWAYS, HEARD, MOVES, MUTED, NEVER, OPEN, PLACE, TURNS, WON, Unheard
from cardsbot.sims.pairing import Numbers, Pairing
from cardsbot.sims.progress import Progress
from cardsbot.sims.replay_check import memory_of
from cardsbot.sims.statistics import Ratio
from cardsbot.sims.tables import Played
from cardsbot.sims.workers import Workers

SPEAKERS = ("seat_0", "seat_1", "both")
ANSWER_TURNS = 2

Counts = dict[str, np.ndarray]
"""`[game, speaker]` for each thing that is counted, in the order of `SPEAKERS`."""
Estimates = dict[str, dict[str, Any]]
"""For each speaker, each measure and its interval."""

MESSAGES = Maxim("messages", "said", "games", "Quantity")
REPEATED = Maxim("repeated", "repeated", "compared", "Quantity", share=True)
ANSWERED = Maxim(
    "answered",
    "answered",
    "asked",
    "Relevance",
    note=f"of the partner's questions, those answered within {ANSWER_TURNS} turns.",
    share=True,
)
SAVED = Maxim(
    "saved",
    "saved",
    "said",
    "Relevance",
    "saved a message",
    "moves, against the same game with that one message unheard.",
)
SAVED_GAME = Maxim(
    "saved_game",
    "saved_game",
    "games",
    "Relevance",
    "saved a game",
    "the same, with all the speaker's messages unheard.",
)

_ANY_TASK = Maxims((MESSAGES, REPEATED, ANSWERED, SAVED, SAVED_GAME), lambda played: {})
_ON_THE_CARD = {"card_at", "card_not_at", "found", "have", "no", "dont_know"}
_ANSWERS = {
    "ask_card": _ON_THE_CARD,
    "ask_if": {*_ON_THE_CARD, "yes"},
    "ask_partner": {"self_at", "dont_know"},
    "ask_hand": {"have", "lack"},
}
"""The acts that answer each kind of question."""
_TURNS_AT_ONCE = 2**15


def maxims_of(game: Game) -> Maxims:
    """What is measured on a game: its task's maxims, or else those that any task has."""
    return game.definition.load("maxims") or _ANY_TASK


class Speech(NamedTuple):
    """What one seat said on one turn.

    Attributes:
        messages: All that the grammar understands in it.
        question: The partner's question that it answers in time, if any.
    """

    turn: int
    seat: int
    messages: tuple[Any, ...]
    question: Any = None


def speeches(record: Record) -> list[Speech]:
    """All that was said in a game, in order. A text is read as it was when it was said."""
    game, said = record.game, list[Speech]()
    episode = Episode(game) if record.texts else None
    if episode:
        episode.begin(record.row)
    for turn, actions in enumerate(record.actions):
        typed = [record.texts.get((turn, seat)) for seat in range(2)]
        for seat, (action, text) in enumerate(zip(actions, typed, strict=True)):
            if action > game.n_moves:
                messages = (
                    episode.understand(seat, text) if episode and text else (game.said(action),)
                )
                speech = Speech(turn, seat, tuple(messages))
                asked = [q for earlier in said[-6:] for q in _answered(earlier, speech)]
                said.append(speech._replace(question=asked[-1] if asked else None))
        if episode:
            episode.play(*(text or action for text, action in zip(typed, actions, strict=True)))
    return said


def _answered(asking: Speech, reply: Speech) -> list[Any]:
    """The questions in one speech that another answers in time."""
    if asking.seat == reply.seat or not 0 < reply.turn - asking.turn <= ANSWER_TURNS:
        return []
    return [
        question
        for question in asking.messages
        for message in reply.messages
        if message.act in _ANSWERS.get(question.act, ())
        and (not question.cards or not message.cards or {*question.cards} & {*message.cards})
    ]


def _conversation(record: Record) -> np.ndarray:
    """`[count, seat]`: a game's repeats, the questions put to each seat, and those it answered."""
    counts, said, game = np.zeros((3, 2)), speeches(record), record.game
    said_from: list[dict[object, object]] = [{}, {}]
    for index, speech in enumerate(said):
        turn, seat, messages, question = speech
        place = record.states.item(turn, seat, PLACE)
        news = {m: place if m.act == "self_at" else None for m in messages} or {
            record.texts.get((turn, seat)): None
        }
        is_reply = question or any(message.act in ("yes", "no") for message in messages)
        counts[0, seat] += not is_reply and news.items() <= said_from[seat].items()
        said_from[seat] |= news
        heard = (
            record.states[turn + 1, 1 - seat, HEARD] == record.actions[turn][seat] - game.n_moves
        )
        answered = {each for reply in said[index : index + 6] for each in _answered(speech, reply)}
        for each in {m for m in messages if m.act in _ANSWERS} if heard else ():
            if each in answered or turn + ANSWER_TURNS < len(record.actions):
                counts[1:, 1 - seat] += 1, each in answered
    return counts


def count(played: Played) -> Counts:
    """Count what the measures need in some games, whose log was kept."""
    rows, _ = log_lines(played.outcomes[:, TURNS])
    spoke = played.log[:, :, LOG_ACTION] > played.game.n_moves
    said = np.column_stack([np.bincount(rows, seat, len(played.table)) for seat in spoke.T])
    counts = {"said": said}
    if played.game.talk == "open":
        repeated, asked, answered = np.stack(list(map(_conversation, played.records)), axis=1)
        counts |= {"repeated": repeated, "compared": said, "asked": asked, "answered": answered}
    counts |= maxims_of(played.game).tally(played)
    pooled = {name: np.column_stack([each, each.sum(axis=1)]) for name, each in counts.items()}
    return pooled | {"games": np.ones((len(said), len(SPEAKERS)))}


class Talk:
    """The measures of one pairing's talk, gathered from chunks of games.

    Args:
        game: What is played.
    """

    def __init__(self, game: Game) -> None:
        self._game, self._ratios = game, dict[tuple[str, str], Ratio]()

    def add(self, counts: Mapping[str, np.ndarray], weights: np.ndarray | None) -> None:
        """Take in a chunk's counts, and its deals' probabilities if they differ."""
        for measure in maxims_of(self._game).measures:
            if measure.total in counts and measure.per in counts:
                for column, speaker in enumerate(SPEAKERS):
                    ratio = self._ratios.setdefault((speaker, measure.name), Ratio(measure.share))
                    above, below = (
                        counts[measure.total][:, column],
                        counts[measure.per][:, column],
                    )
                    ratio.add(above, below, np.ones(len(above)) if weights is None else weights)

    def estimates(self, exact: bool) -> Estimates:
        """Each speaker's measures, with None for those that had nothing to count."""
        estimates: Estimates = {speaker: {} for speaker in SPEAKERS}
        for speaker, figures in estimates.items():
            for name, *_ in maxims_of(self._game).measures:
                ratio = self._ratios.get((speaker, name), Ratio(False))
                figures[name], figures[f"{name}_interval"] = ratio.estimate(exact)
        return estimates


def add_moves_saved(estimates: Estimates, pairing: Pairing, exact: bool, workers: Workers) -> None:
    """Fill in `saved` and `saved_game`, if the task has them and the agents can repeat a game."""
    wanted = [each.name for each in (SAVED, SAVED_GAME) if each in maxims_of(pairing.game).measures]
    if not wanted or memory_of(pairing, workers).needs_order:
        return
    games, size = range(pairing.deals.count), max(1, _TURNS_AT_ONCE // pairing.game.max_turns)
    size = min(size, -(-len(games) // workers.width()))
    chunks, talk = (games[first : first + size] for first in games[::size]), Talk(pairing.game)
    with Progress(len(games)).showing(f"Measuring {pairing.name}") as advance:
        for counts, weights in workers.map(pairing, _moves_saved, chunks):
            if not counts:
                return
            talk.add(counts, weights)
            advance(len(counts["games"]))
    for speaker, figures in talk.estimates(exact).items():
        for name in wanted:
            estimates[speaker] |= {key: figures[key] for key in (name, f"{name}_interval")}


def _moves_saved(pairing: Pairing, numbers: range) -> tuple[Counts, np.ndarray | None]:
    """Return the counts, or none if the games do not go the same way twice, and the weights."""
    game = pairing.game

    def play(games: Numbers, unheard: Unheard = OPEN, logged: bool = False) -> Played:
        rows = games - numbers.start if isinstance(games, np.ndarray) else slice(None)
        played, _, error = pairing.play(games, logged, unheard=unheard, table=table[rows])
        if error:
            raise error
        return played

    def moves(played: Played) -> np.ndarray:
        return np.where(played.outcomes[:, WON], played.outcomes[:, MOVES], game.moves_if_lost)

    table = pairing.deals.table(numbers)
    real = play(numbers, logged=True)
    if not pairing.compiled and not np.array_equal(real.log, play(numbers, logged=True).log):
        return {}, None
    said, saved, saved_game = np.zeros((3, len(numbers), len(SPEAKERS)))
    for seat, turn, rows in _messages(real):
        said[rows, seat] += 1
        if not game.channel.mute:
            unheard = (NEVER, turn) if seat else (turn, NEVER)
            saved[rows, seat] += moves(play(real.numbers[rows], unheard)) - moves(real)[rows]
    for speaker, unheard in enumerate(((ALWAYS, NEVER), (NEVER, ALWAYS), MUTED)):
        if not game.channel.mute:
            saved_game[:, speaker] = moves(play(numbers, unheard)) - moves(real)
    said[:, 2], saved[:, 2] = said.sum(axis=1), saved.sum(axis=1)
    counts = {"said": said, "saved": saved, "saved_game": saved_game, "games": np.ones_like(said)}
    return counts, deals.deal_chances(game, table[:, deals.CARD]) if pairing.deals.uneven else None


def _messages(played: Played) -> Iterator[tuple[int, int, np.ndarray]]:
    """Yield a seat, a turn, and the rows of the games in which that seat spoke on that turn."""
    rows, turns = log_lines(played.outcomes[:, TURNS])
    for seat, lines in enumerate(played.game.n_moves < played.log[:, :, LOG_ACTION].T):
        its_rows, its_turns = rows[lines], turns[lines]
        for turn in np.unique(its_turns).tolist():
            yield seat, turn, its_rows[its_turns == turn]
