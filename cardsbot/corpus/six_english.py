"""Fixed talk in the six-card task: typed text as actions, and messages as sentences.

A text gives as few messages as will carry it. "I have 4H and 5H" is one, since one "I have" names
up to three cards that fit in a run; "I have 4H and KS" is two, to be sent on two turns.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from cardsbot.base.errors import InputError
from cardsbot.corpus import messages
from cardsbot.corpus.messages import Reading
from cardsbot.game import Observation
from cardsbot.language import Utterance
from cardsbot.language.cards import CARDS
from cardsbot.language.discourse import Clause, read
from cardsbot.language.parsing import dialogue_acts, grouped
from cardsbot.language.words import MAX_CHARACTERS, own_words, typed_words
from cardsbot.tasks.six.game import SixGame

_EXAMPLES = (
    'Try "let\'s do hearts", "I have 4H and 5H", "the 7 of hearts is top left" or "where are you?".'
)
_HINTS = {
    **dict.fromkeys(
        ("lack", "card_not_at"), "That only says what you lack, or where a card is not."
    ),
    "card_at": "That does not say which card, or names no place of this game.",
    "you_search": "No message tells your partner where to go.",
    "no_run": "A plan is one suit, or six cards in a row with the ace low.",
    "too_many": "A hand holds three cards.",
}

Parser = Callable[[str, Sequence[str]], Reading]


class SixReading(NamedTuple):
    """The actions that say what a text says, one a turn; or none, and a hint."""

    actions: tuple[int, ...]
    hint: str = ""


def six_sentence(game: SixGame, action: int) -> str:
    """Return the English for an action. `parse_six` reads a message back as the same action."""
    message = game.said(action)
    if message is None or message.meaning is None:
        return game.action_name(action)
    place = messages.place_phrase(game.messages[message.meaning])
    return f"{CARDS[message.cards[0]]} is {place}" if message.cards else f"I'm {place}"


def parse_six(
    text: str,
    game: SixGame,
    observation: Observation | None = None,
    answering: int = 0,
    parser: Parser = messages.parse,
) -> SixReading:
    """Read typed English as actions of the six-card task's fixed talk.

    Args:
        text: What a person typed.
        game: The game.
        observation: The speaker's. With it, "I found 7H" says where, unless 7H is in the hand.
        answering: The partner's last message, as it was `heard`. After "where is 7H?", a place
            alone is about that card, and otherwise it is about the speaker.
        parser: What reads a place.

    Raises:
        InputError: If `text` is not a string.
    """
    if not isinstance(text, str):
        raise InputError(f"the text to read must be a string, not {text!r}")
    if len(text) > MAX_CHARACTERS:
        return SixReading((), f"That is over {MAX_CHARACTERS:,} characters long.")
    question = game.read(answering)
    asked = Utterance(question.act, None, question.cards) if question else Utterance("")
    own = messages.vocabulary_of(game.messages).own
    if parser is not messages.parse:  # A classifier may know words that the grammar does not.
        own |= {
            word for word in own_words(typed_words(text)) if parser(word, game.messages).meaning
        }
    clauses = [*dialogue_acts(read(text, own, game.messages, asked.act), asked, deck=True)]
    placed = {card for each in clauses if each.kind == "card_at" for card in each.cards}
    actions = [
        action
        for clause in clauses
        if clause.kind not in ("found", "dropped") or not placed.issuperset(clause.cards)
        for action in _actions(clause, game, observation, parser)
    ]
    if any(each.kind in ("suit", "run") for each in clauses):
        actions = [action for action in actions if action not in (game.accept(), game.reject())]
    if actions:
        return SixReading(tuple(dict.fromkeys(actions)))
    reason = next(filter(None, map(_hint, clauses)), "That is no message of this game.")
    return SixReading((), f"{reason} {_EXAMPLES}")


def _hint(clause: Clause) -> str | None:
    if clause.kind in ("found", "dropped") and clause.cards:
        return f"That does not say where {CARDS[clause.cards[0]]} is."
    return _HINTS.get(clause.kind)


def _actions(
    clause: Clause, game: SixGame, observation: Observation | None, parser: Parser
) -> Iterator[int]:
    act, cards, place = clause.kind, clause.cards, clause.place
    if act in ("declare", "withdraw") and "maybe" not in clause.marks:
        yield game.declare() if act == "declare" else game.withdraw()
    elif act in ("yes", "no", "ask_partner", "suit", "run"):
        yield game.say(act, cards=cards if act in ("suit", "run") else ())
    elif act in ("ask_card", "ask_if", "need") and len(cards) < 6:
        yield from map(game.ask_card, cards)
    elif act == "have":
        yield from (game.say_have(*group) for group in grouped(act, cards))
    elif act in ("found", "dropped") and cards:
        yield from _found(game, cards, observation, act == "dropped" or "here" in clause.words)
    elif act in ("card_at", "self_at") and place:
        meaning = place.name or parser(f"it is {place.text}", game.messages).meaning
        if meaning and act == "self_at":
            yield game.say_self(meaning)
        elif meaning:
            yield from (game.say_card(card, meaning) for card in cards)


def _found(
    game: SixGame, cards: tuple[int, ...], observation: Observation | None, on_floor: bool
) -> Iterator[int]:
    """Cards that were named with no place are in the hand, or else where the speaker stands."""
    held = tuple(c for c in cards if (observation["hand"][c] if observation else not on_floor))
    yield from (game.say_have(*group) for group in grouped("have", held) if group)
    for card in cards:
        if observation and card not in held and observation["here"][card]:
            yield game.say_card(card, int(game.meanings[:, observation["place"]].argmax()))
