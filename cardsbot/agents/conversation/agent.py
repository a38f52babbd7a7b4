"""PragmaticBot's turn in open talk: listen, update the beliefs, and then speak or move.

It sends a text when its messages' values (`message_value`) add up to more than the turn that the
text takes. These things are by rule instead:

- It answers every question, and accepts every proposal, on its next turn.
- It does not speak unasked on two turns running while it searches, nor ask while it awaits a reply,
  nor ask what its partner's words have settled.
- Seat 0 may propose a division on the first turn, and seat 1 from the second.
- It says only what is true by geometry, and names a square only after its partner has.
- Its first description of the card is the RSA speaker's, and follows "Found it!".
- When it asks again after searching the named area in vain, it says so.
- It repeats itself only after being asked, or if its partner is overdue at the card.
- When talk has wasted so many turns that time is short, it searches alone and in silence.
"""

import numpy as np

from cardsbot.agents.bots import Implementation
from cardsbot.agents.conversation.listener_model import ListenerModel
from cardsbot.agents.conversation.navigation import Navigator
from cardsbot.agents.conversation.params import KIN, ConversationParams
from cardsbot.agents.conversation.partner_model import FOUND, KEEPS, PartnerModel
from cardsbot.agents.conversation.tables import Tables
from cardsbot.agents.conversation.texts import compose, read
from cardsbot.agents.conversation.values import Situation, message_value
from cardsbot.agents.params import ROUTE_OPTIONS, PragmaticParams
from cardsbot.game import Game, Insight, Observation
from cardsbot.language import Utterance

_NO_PLACE = np.array([-1])
_PLANS = ("i_search", "you_search")
_QUESTIONS = ("ask_card", "ask_partner", "ask_if")


class Conversation(Implementation):
    """How PragmaticBot plays squares and regions in open talk: through a `ConversationAgent`."""

    compiled = False
    uses = (ROUTE_OPTIONS - {"replan_below"}) | {"trust", "price", "speech_price"}

    def agent(self) -> "ConversationAgent":
        prices = self.speech_prices(range(1 + self.game.n_moves, self.game.n_actions))
        return ConversationAgent(options=self.bot.params, prices=prices)


class ConversationAgent:
    """PragmaticBot in open talk. Seat it yourself to play with other `ConversationParams`.

    Args:
        params: The parameters of the conversation.
        options: PragmaticBot's options, for its routes, `noise` and `trust`.
        prices: `[m]` is the price in moves of the game's mth message, if not `params.message_cost`.
    """

    def __init__(
        self,
        params: ConversationParams | None = None,
        options: PragmaticParams | None = None,
        prices: np.ndarray | None = None,
    ) -> None:
        self._params, self._options = params or ConversationParams(), options or PragmaticParams()
        self._prices, self._turn = prices, -1
        self._game: Game | None = None

    def reset(self, game: Game, seat: int, rng: np.random.Generator | None = None) -> None:
        """Get ready for a new game of squares or regions in open talk. It needs no `rng`."""
        if game is not self._game:
            self._tables = Tables(game, self._params, self._options, self._prices)
            self._navigator, self._game = Navigator(self._tables), game
            self._warm_up()
        self._seat, self._turn = seat, -1

    def _warm_up(self) -> None:
        """Take a turn of no game, so that no real one waits for code to be compiled or loaded."""
        self._seat, self._turn = 0, -1
        for turn, text in enumerate(("it's in the middle", "", "", "")):
            self.act({"place": 0, "card_here": 0, "turn": turn, "text": text})

    def _begin(self, place: int) -> None:
        self._partner = PartnerModel(self._tables, place)
        self._listener = ListenerModel(self._tables, place)
        self._navigator.begin(place)
        self._card = self._action = -1
        self._announced = self._was_asked = self._alone = False
        self._shares: tuple[np.ndarray, np.ndarray] | None = None
        self._share_name = ""
        self._awaited: Utterance | None = None
        self._asked_if: set[int] = set()
        self._values: dict[Utterance, float] = {}
        never = -self._params.reply_turns - 1
        self._spoke_at = self._awaited_at = self._yielded_at = never
        self._contact_at = self._review_at = self._restated = 0

    def act(self, observation: Observation) -> int | str:
        """Take in an observation, and return a move or a text."""
        place, text = observation["place"], observation["text"]
        if self._turn < 0:
            self._begin(place)
        self._place, self._turn = place, observation["turn"]
        game, partner = self._tables.game, self._partner
        searched = self._card < 0 and (self._action == 0 or not game.has_regions)
        if searched and observation["card_here"]:
            self._card, self._review_at = place, self._turn
            partner.find(place)
        elif searched and self._navigator.search(place):
            partner.rule_out(place)

        replies = self._listen(text) if text and (self._card >= 0 or not self._alone) else []
        if self._awaited and self._turn - self._awaited_at == self._params.reply_turns:
            self._note_silence(self._awaited)
        partner.advance(silent=not text)
        if (text or self._turn >= self._review_at) and (utterances := self._deliberate(replies)):
            self._action, self._spoke_at = -1, self._turn
            return compose(utterances, game.places, refining=bool(partner.claims))
        self._action = 0 if place == self._card else self._navigator.step(place)
        return self._action

    # Listening

    def _listen(self, text: str) -> list[Utterance]:
        """Update the beliefs on a text, and return the replies that it calls for."""
        partner, places = self._partner, self._tables.game.places
        utterances = read(text, self._tables.game, self._awaited)
        acts = [utterance.act for utterance in utterances]
        own_words = text == compose(utterances, places, refining=self._announced) and bool(acts)
        partner.hear_text(None if own_words and len(acts) == 1 else own_words)
        if not utterances:
            partner.hear_unread()
            return []
        self._contact_at = self._turn
        finder = partner.told or "found" in acts or "card_at" in acts
        plans = not finder and any(act in _PLANS for act in acts)
        replies = self._hear_plans(utterances) if plans else []
        for utterance in dict.fromkeys(utterances):
            if utterance.place is not None:
                self._listener.hear_description(utterance.place)
            if utterance.act in ("ask_card", "ask_if") and not partner.told:
                partner.hear_not_found()
            if utterance.act in _QUESTIONS:
                replies += self._answer(utterance)
            elif finder or utterance.act not in _PLANS:
                self._hear_statement(utterance)
        return list(dict.fromkeys(replies))

    def _hear_statement(self, utterance: Utterance) -> None:
        partner, (act, place, _) = self._partner, utterance
        question, about, _ = self._awaited or Utterance("")
        if place is not None and act == "card_not_at":
            partner.hear_report(place)
            return
        if place is not None and act == "self_at" and not partner.told:
            partner.hear_place(place)
            if question != "ask_partner":
                return
        elif place is not None and act in ("card_at", "self_at", "you_search"):
            partner.hear_claim(place)  # A partner at the card means the same by all three.
        elif act == "found":
            partner.hear_found()
        elif act == "dont_know" and question == "ask_if":
            partner.hear_no_answer()
        elif act == "dont_know" or (act == "no" and question == "ask_card"):
            partner.hear_not_found()
        elif act in ("yes", "no") and question == "ask_if" and about is not None:
            partner.hear_answer(about, act == "yes")
        elif act in ("yes", "no") and question in _PLANS:
            partner.hear_consent(act == "yes")
        elif act == "yes" and (question or self._turn - self._spoke_at > self._params.reply_turns):
            partner.hear_unread()  # "Got it" may tell of the card.
        self._awaited = None

    def _hear_plans(self, utterances: tuple[Utterance, ...]) -> list[Utterance]:
        """Take up the division that a text proposes or confirms, and accept it if it is new."""
        tables, agrees = self._tables, utterances[0].act == "yes"
        named = {act: place for act, place, _ in utterances if act in _PLANS}
        own, other = named.get("you_search"), named.get("i_search")
        if self._card >= 0:
            return [] if agrees else self._answer(Utterance("ask_card"))
        if agrees and self._turn - self._yielded_at <= self._params.reply_turns:
            return []  # It accepts the proposal that the bot has since withdrawn.
        mine, theirs = tables.shares(own, other)
        fits = self._shares is not None and all(
            share[tables.truth(area)].sum() >= self._params.same_share * tables.truth(area).sum()
            for area, share in zip((own, other), self._shares, strict=True)
            if area is not None
        )
        collided = not fits and self._awaited is not None and self._awaited.act in _PLANS
        needs_reply = not agrees and (own is not None or not fits)
        if own is None:
            own = tables.half_like(mine)
        if not fits:
            self._divide(mine, theirs, own)
        self._partner.hear_consent(True)
        self._awaited = None
        if not needs_reply:
            return []
        replies = [Utterance("yes")] + ([] if own is None else [Utterance("i_search", own)])
        if collided and other is not None:  # It may be about to accept the bot's own proposal.
            self._yielded_at = self._turn
            replies.append(Utterance("you_search", other))
        return replies

    def _divide(self, mine: np.ndarray, theirs: np.ndarray, own: int | None) -> None:
        self._partner.divide(mine, theirs)
        self._shares = mine, theirs
        self._share_name = "the rest" if own is None else self._tables.game.places.names[own]

    def _note_silence(self, awaited: Utterance) -> None:
        if awaited.act in _PLANS:
            self._partner.hear_consent(None)
        else:
            self._partner.hear_no_answer()
        self._review_at = self._turn

    # Answering

    def _answer(self, question: Utterance) -> list[Utterance]:
        tables, at_card = self._tables, self._card >= 0
        if question.act == "ask_partner":
            where = (tables.square if self._listener.reads_squares else tables.name)(self._place)
            return [Utterance("dont_know") if where < 0 else Utterance("self_at", where)]
        if question.act == "ask_if" and question.place is not None:
            area = tables.truth(question.place)
            if at_card:
                self._listener.hear_question()
                return [Utterance("yes" if area[self._card] else "no")]
            return [Utterance("dont_know" if self._navigator.unsearched[area].any() else "no")]
        if not at_card:
            return [Utterance("dont_know")]
        self._listener.hear_question()
        self._was_asked = bool(self._listener.said)
        return self._description(asked=True) or [Utterance("found")]

    # Choosing what to say

    def _deliberate(self, replies: list[Utterance]) -> list[Utterance]:
        """Review the route, and return the messages to send this turn, if any."""
        params, navigator = self._params, self._navigator
        self._review_at = self._turn + self._tables.review_turns
        if self._card >= 0:
            self._review_at = self._turn + 1
            utterances = replies or self._description(asked=False)
        else:
            self._alone = self._alone or navigator.short_of_time(self._turn)
            self._values = {}
            offers = [] if self._alone else self._offers()
            worth = sum(self._values[offer] for offer in offers)
            unasked = worth > params.turn_cost and self._turn > self._spoke_at + 1
            utterances = [*replies, *offers] if replies or unasked else []
            if self._turn < self._seat or (worth > params.turn_cost and not utterances):
                self._review_at = self._turn + 1
        utterances = [said for each in utterances for said in self._commit(each, utterances)]
        if self._card < 0:
            weights = None if self._alone else self._partner.search_weights()
            navigator.review(self._place, weights)
        return utterances

    def _situation(self) -> Situation:
        return Situation(
            self._tables,
            self._partner,
            self._listener,
            self._place,
            self._navigator.unsearched,
            self._turn - self._contact_at,
            self._partner.states(),
        )

    def _weigh(self, situation: Situation, act: str, descriptions: np.ndarray) -> list[Utterance]:
        """Note the values of some messages, and return the best, or nothing if there are none."""
        if not len(descriptions):
            return []
        values = message_value(situation, act, descriptions)
        options = [Utterance(act, None if d < 0 else d) for d in descriptions.tolist()]
        self._values.update(zip(options, values.tolist(), strict=True))
        return [options[values.argmax()]]

    def _offers(self) -> list[Utterance]:
        """While searching: the best report, and the best question or proposal, if of any value."""
        situation = self._situation()
        reports, requests = [], []
        self._partner.check_claims()
        if not self._partner.told:
            areas = self._tables.reportable(situation.unsearched, self._listener.reported)
            reports = self._weigh(situation, "card_not_at", areas)
        if self._awaited is None or self._turn - self._awaited_at >= self._params.reply_turns:
            requests = self._weigh(situation, "ask_card", _NO_PLACE)
            if self._partner.told:
                requests += self._weigh(situation, "ask_if", self._open_questions())
            elif self._shares is None and self._turn >= self._seat:
                requests += self._weigh(situation, "i_search", self._tables.halves)
            elif self._shares is not None and not self._partner.located:
                requests += self._weigh(situation, "ask_partner", _NO_PLACE)
        best = sorted(requests, key=self._values.__getitem__)[-1:]
        return [offer for offer in (*reports, *best) if self._values[offer] > 0]

    def _open_questions(self) -> np.ndarray:
        """The areas that it has not asked about, and that the partner's words do not settle."""
        known, unsearched = self._tables.descriptions, self._navigator.unsearched
        possible = unsearched & (self._partner.granted | self._partner.refuted)
        inside = np.count_nonzero(known.truths[known.areas] & possible, axis=1)
        divides = known.areas[(inside > 0) & (inside < possible.sum())]
        return np.array([area for area in divides.tolist() if area not in self._asked_if], int)

    def _description(self, *, asked: bool) -> list[Utterance]:
        """At the card: the description that is worth the most, if it is asked for or worth it."""
        situation, self._values = self._situation(), {}
        if self._listener.said and not asked and self._turn >= self._due(situation):
            self._listener.forget()
            self._restated += 1
        best = self._weigh(situation, "card_at", self._candidates(asked))
        if best and (asked or self._values[best[0]] > 0):
            return best
        self._review_at = max(self._due(situation), self._turn + 1)
        return []

    def _candidates(self, asked: bool) -> np.ndarray:
        """The descriptions of the card that it may give now."""
        tables, listener, card = self._tables, self._listener, self._card
        if listener.reads_squares:
            square = tables.square(card)
            return np.array([square] if asked or square not in listener.said else [], int)
        if not listener.said:
            first = tables.name(card, plainly=self._restated % 2 == 1)
            return np.array([first] if first >= 0 else [], int)
        news = listener.news(card, self._params.refines if asked else 0)
        if asked:
            return news if len(news) else np.array(listener.said)
        if self._was_asked and listener.is_confused(card):
            return np.array(listener.said[:1])
        return news[:0] if self._restated or self._was_asked else news

    def _due(self, situation: Situation) -> int:
        """The turn by which a partner that has understood should have come."""
        game, params = self._tables.game, self._params
        walk = game.distances[self._card][game.parts == game.parts[self._card]].max()
        search = self._listener.turns(self._card, situation.states[KIN].sum())
        turns = params.overdue * (walk + search + params.reply_turns)
        return self._spoke_at + int(turns * (1 + self._restated))

    def _commit(self, utterance: Utterance, text: list[Utterance]) -> list[Utterance]:
        """Note that a message is being sent, and return it with any that must go with it."""
        act, place, _ = utterance
        if act in _QUESTIONS or (act == "i_search" and Utterance("yes") not in text):
            self._awaited, self._awaited_at, self._contact_at = utterance, self._turn, self._turn
        if act == "ask_partner":
            self._partner.located = True
        if act == "ask_card" and self._partner.refuted:
            empty = self._tables.reportable(self._navigator.unsearched, self._listener.reported)
            for claim in set(self._partner.claims).intersection(empty.tolist()):
                return [*self._commit(Utterance("card_not_at", claim), text), utterance]
        if place is None:
            return [utterance]
        if act == "card_at":
            self._listener.tell(place)
            if not self._announced:
                self._announced = True
                return [Utterance("found"), utterance]
        elif act == "card_not_at":
            self._listener.report(place)
        elif act == "ask_if":
            self._asked_if.add(place)
        elif utterance == self._awaited and act == "i_search" and self._shares is None:
            other = self._tables.other_half(place)
            self._divide(*self._tables.shares(place, other), place)
            self._awaited = Utterance("you_search", other)
            return [utterance, self._awaited]
        return [utterance]

    # The viewer

    def insight(self) -> Insight:
        """Return its beliefs, and the values of the messages that it last weighed."""
        if self._turn < 0:
            return Insight()
        game, states = self._tables.game, self._partner.states().sum(axis=0)
        values = {game.say(act, place): value for (act, place, _), value in self._values.items()}
        if self._card >= 0:
            note = "waiting at the card"
        elif self._alone:
            note = "searching alone, as time is short"
        elif states[FOUND] > 0.5:
            note = f"partner has found it ({states[FOUND]:.0%})"
        elif self._shares is None:
            note = "searching, with no plan"
        else:
            keeps = states[KEEPS] / states[:FOUND].sum()
            note = f"my share: {self._share_name}; partner heeds it ({keeps:.0%})"
        return Insight(
            self._partner.card(),
            self._listener.belief(),
            {0: 0.0} | values,
            "moves saved, less the cost",
            note,
            partner_place=self._partner.place(),
        )
