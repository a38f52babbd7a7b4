"""English for the six-card task: typed text as actions, and messages as sentences.

Cards are picked out first. The rest is cut into clauses, and `parse` reads the places in them.
A text gives as few messages as will carry it. "I have 4H and 5H" is one, since one "I have" names
up to three cards that fit in a run; "I have 4H and KS" is two, to be sent on two turns.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from cardsbot.base.errors import InputError
from cardsbot.corpus import messages
from cardsbot.corpus.english import MAX_CHARACTERS
from cardsbot.corpus.messages import Reading
from cardsbot.corpus.six_cards import MARK, Named, mark_cards
from cardsbot.corpus.words import words_of
from cardsbot.game import Observation
from cardsbot.tasks.six import CARDS, RUNS, SUITS
from cardsbot.tasks.six.cards import HAND, LENGTH
from cardsbot.tasks.six.game import SixGame
from cardsbot.tasks.six.messages import HOLDINGS

_EXAMPLES = (
    'Try "let\'s do hearts", "I have 4H and 5H", "the 7 of hearts is top left" or "where are you?".'
)
_OPENERS = (
    r"(?:i|im|ive|we|you|u|where|wheres|let|lets|do|not|it|its|they|there|how|what|"
    r"need|have|got|holding|picked|dropped|found|looking)\b"
)
_BREAK = re.compile(
    rf"[.!;]|(?<=\?)|\b(?:but|so(?! far)|then)\b|(?:,|\band\b)\s*(?={_OPENERS}|(?:the )?{MARK})|"
    r"(?<!where) (?=(?:i am|i.m|im|let.?s|where)\b)|(?<=^no),"
)
_OLD_PLAN = rf"(?:instead of|rather than|not) {MARK}\d+"
_REWORDINGS = (
    (rf"\bleft (?=(?:the )?{MARK})(?<=i left )", "dropped "),
    (rf"({MARK}\d+) (?=(?:need|have|do (?:you|u)|what|how)\b)", r"\1 . "),
    (rf"(\b(?:i.?m|i am) [a-z ]{{1,30}}) with (?=(?:the )?{MARK})", r"\1 . i have "),
    (rf"\b(?:only|just) ((?:the )?{MARK}\d+) (?:is )?left\b", r"need \1"),
    (rf"\b(switch|change) from {MARK}\d+ (?=to {MARK})", r"\1 "),
    (rf"({MARK}\d+) {_OLD_PLAN}", r"\1"),
    (r"\bwhy not\b", "how about"),
    (r"^right\b(?=[,.] *(?:i|so|let))", ""),
    (rf"^((?:(?:top|bottom|upper|lower|middle|left|right) ?)+), (?={MARK}\d+$)", r"\1 "),
)
"""Turns of phrase that would mislead the patterns below, and plainer ones."""
_LISTING = re.compile(
    rf"(?: (?:{MARK}|i|my|hand|cards?|is|are|the|and|also|too|now|ok|okay|yes|,))* "
)
_WITHDRAW, _DECLARE, _WHERE_YOU, _ASK, _NOTHING, _DENIAL, _HAVE, _FOUND, _PLAN, _YES, _NO = (
    re.compile(f" (?:{pattern}) ")
    for pattern in (
        r"not (?:\w+ )*impossible|(?<!not )(?:is|still|be) possible(?! that)|withdraw|"
        r"take that back",
        r"(?:impossible|not possible)(?! to (?!win|finish))|can not (?:be done|win|be won)|"
        r"no way to win|unwinnable",
        r"where (?:are |r )?(?:you|u)(?! (?:found|saw|put|dropped))|your (?:location|position)|"
        r"where did (?:you|u) go|wya|(?:are|r) (?:you|u) (?:in|at|on|near)",
        r"where|need(?:ed)?|missing|(?:look|looking|search|searching) for|(?:you|u) (?:\w+ )?"
        r"(?:have|got|see|seen|find|found)|who has|any|find",
        r"(?:have|hold|holding|got) (?:nothing|no (?:card|cards))|not have (?:any|anything)"
        r"(?: card| cards)?(?= $)|(?:hand is|hands are) empty|empty handed",
        r"not|no(?! (?:i|let|we) )|nothing|forget|without",
        r"(?:have|hold|holding|carrying|got|picked|grabbed|took)(?! (?:found|seen|dropped|to) )",
        r"found|see|saw|seen|spotted|dropped|dropping|drop|put|here|there is",
        r"let us|(?:how|what) about|we|go(?:ing)? (?:for|with)|do|try|collect|switch|suggest|"
        r"propose|prefer|want|maybe|instead|run|start|starting",
        r"ok|okay|k|kk|yes|yeah|yep|yup|sure|agreed?|alright|all right|fine|deal|great|cool|"
        r"good(?! (?:luck|morning|evening|afternoon|game|job))|works|do (?:it|that)",
        r"no|nope|nah|rather not|disagree|not (?:ok|okay|good|fine|work|do that|agree)",
    )
)


class SixReading(NamedTuple):
    """The actions that say what a text says, one a turn; or none, and a hint."""

    actions: tuple[int, ...]
    hint: str = ""


class _UnclearError(Exception):
    """A clause means something that no message says."""


class _Clause(NamedTuple):
    words: str
    """Plain words, with a space at each end."""
    named: list[Named]
    place: Reading

    @property
    def cards(self) -> tuple[int, ...]:
        return tuple(sorted({c for each in self.named if not each.whole_suit for c in each.cards}))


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
    parser: Callable[[str, Sequence[str]], Reading] = messages.parse,
) -> SixReading:
    """Read typed English as actions of the six-card task.

    Args:
        text: What a person typed.
        game: The game.
        observation: The speaker's. With it, "I found 7H" says where, unless 7H is in the hand.
        answering: The partner's last message, as it was `heard`. After "where is 7H?", a place
            alone is about that card, and otherwise it is about the speaker.
        parser: What reads a place.
    """
    if not isinstance(text, str):
        raise InputError(f"the text to read must be a string, not {text!r}")
    if len(text) > MAX_CHARACTERS:
        return SixReading((), f"That is over {MAX_CHARACTERS:,} characters long.")
    question = game.read(answering)
    topic = question.cards if question and question.about == "where card" else ()
    actions: list[int] = []
    reason = ""
    for clause in _clauses(text, game, parser):
        try:
            actions += _actions(clause, game, observation, topic)
        except _UnclearError as error:
            reason = reason or str(error)
        topic = clause.cards or topic
    if any(said and said.about in ("suit", "run") for said in map(game.said, actions)):
        actions = [action for action in actions if action not in (game.accept(), game.reject())]
    if actions:
        return SixReading(tuple(dict.fromkeys(actions)))
    return SixReading((), f"{reason or 'That is no message of this game.'} {_EXAMPLES}")


def _clauses(
    text: str, game: SixGame, parser: Callable[[str, Sequence[str]], Reading]
) -> list[_Clause]:
    quoted = re.findall(r'"[^"]*"', text)  # A vocabulary's own names may hold anything.
    marked, groups = mark_cards(re.sub(r'"[^"]*"', '"', text) if len(quoted) == 1 else text)
    for phrase, plainer in _REWORDINGS:
        marked = re.sub(phrase, plainer, marked)
    clauses: list[_Clause] = []
    for part in _BREAK.split(marked):
        named = [groups[int(number)] for number in re.findall(rf"{MARK}(\d+)", part)]
        words = f" {' '.join(words_of(re.sub(rf'{MARK}[0-9]+', MARK, part)))} "
        part = re.sub(rf"(?:the )?{MARK}\d+ (?:is|are)\b", "it's", part.strip())
        part = re.sub(rf"(?:the )?{MARK}\d+", "the card", part)
        part = part.replace('"', quoted[0], 1) if len(quoted) == 1 else part
        clause = _Clause(words, named, parser(part, game.messages))
        last = clauses[-1] if clauses else None
        unplaced = last and last.cards and _FOUND.search(last.words) and not last.place.meaning
        if last and unplaced and clause.place.about == "card" and not named:
            clauses[-1] = last._replace(place=clause.place)  # "I found 7H. It's top left."
        else:
            clauses.append(clause)
    return clauses


def _actions(
    clause: _Clause, game: SixGame, observation: Observation | None, topic: tuple[int, ...]
) -> Iterator[int]:
    words, meaning = clause.words, clause.place.meaning
    if _WITHDRAW.search(words):
        yield game.withdraw()
    elif _DECLARE.search(words) and not clause.named:
        if not re.search(r"\?| (?:might|maybe|may|if|unless) |^ is ", words):
            yield game.declare()
    elif clause.named:
        yield from _of_cards(clause, game, observation)
    elif _WHERE_YOU.search(words):
        yield game.ask_partner()
    elif _NOTHING.search(words):
        yield game.say_have()
    elif meaning and clause.place.about == "card" and topic:
        yield from (game.say_card(card, meaning) for card in topic)
    elif meaning and clause.place.about == "card" and re.search(" (?:it|card) ", words):
        raise _UnclearError("That does not say which card.")
    elif meaning and re.match(" (?:go|try|search|check|look|come|take) ", words):
        raise _UnclearError("No message tells your partner where to go.")
    elif meaning:
        yield game.say_self(meaning)
    elif _NO.search(words) and len(words.split()) <= 4 and not re.search("idea|luck|prob", words):
        yield game.reject()
    elif _YES.search(words) and "?" not in words and not _DENIAL.search(words):
        yield game.accept()


def _of_cards(clause: _Clause, game: SixGame, observation: Observation | None) -> Iterator[int]:
    words, cards, meaning = clause.words, clause.cards, clause.place.meaning
    has, plans = _HAVE.search(words), not cards or cards in RUNS or len(cards) > HAND
    asks = re.search(f"^ (?:is|are) | (?:look|search)ing for (?:the )?{MARK}", words)
    if _DENIAL.search(words):
        if not plans or has or _FOUND.search(words) or f" no {MARK}" in words:
            raise _UnclearError("That only says what you lack, or where a card is not.")
        yield game.reject()
    elif 0 < len(cards) < LENGTH and (asks or (_ASK.search(words) and not meaning)):
        yield from map(game.ask_card, cards)
    elif cards and has and not re.search(" (?:you|we) ", words):
        yield from _holdings(game, cards)
    elif cards and meaning:
        yield from (game.say_card(card, meaning) for card in cards)
    elif cards and _FOUND.search(words):
        yield from _found(game, cards, observation, bool(re.search(" (?:drop|put|here)", words)))
    elif has or _FOUND.search(words) or meaning or " any " in words:
        raise _UnclearError("That does not say which cards, or that you hold them.")
    elif not cards and len(clause.named) == 1:
        yield game.propose_suit(SUITS[clause.named[0].cards[0] // 13])
    elif cards in RUNS or (len(cards) == 1 and re.search(" (?:from|start|starting) ", words)):
        if cards[0] % 13 > 7:
            raise _UnclearError("The highest run is from 8 to king.")
        yield game.propose_run(cards[0])
    elif plans or _PLAN.search(words):
        raise _UnclearError("A plan is one suit, or six cards in a row with the ace low.")
    elif "?" in words:
        yield from map(game.ask_card, cards)
    elif observation is not None or _LISTING.fullmatch(words):
        yield from _found(game, cards, observation, False)
    else:
        raise _UnclearError("That does not say that you hold them, or where they are.")


def _found(
    game: SixGame, cards: tuple[int, ...], observation: Observation | None, on_floor: bool
) -> Iterator[int]:
    """Cards that were named with no place are in the hand, or else where the speaker stands."""
    if observation is None and on_floor:
        raise _UnclearError("That does not say where.")
    held = tuple(card for card in cards if observation is None or observation["hand"][card])
    yield from _holdings(game, held)
    for card in cards:
        if observation is not None and card not in held:
            if not observation["here"][card]:
                raise _UnclearError(f"That does not say where {CARDS[card]} is.")
            yield game.say_card(card, int(game.meanings[:, observation["place"]].argmax()))


def _holdings(game: SixGame, cards: tuple[int, ...]) -> Iterator[int]:
    if len(cards) > HAND:
        raise _UnclearError("A hand holds three cards.")
    while cards:
        size = max(size for size in range(1, HAND + 1) if cards[:size] in HOLDINGS)
        yield game.say_have(*cards[:size])
        cards = cards[size:]
