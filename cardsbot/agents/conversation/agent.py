"""PragmaticBot's turn in open talk: listen, update the beliefs, and then speak or move."""

import numpy as np

from cardsbot.agents.bots import Implementation
from cardsbot.agents.conversation.params import ConversationParams
from cardsbot.agents.conversation.partner_model import FOUND, KEEPS
from cardsbot.agents.conversation.policy import deliberate
from cardsbot.agents.conversation.state import DialogueState
from cardsbot.agents.conversation.tables import Tables
from cardsbot.agents.conversation.texts import check_game, compose
from cardsbot.agents.conversation.understanding import listen, note_silence
from cardsbot.agents.params import ROUTE_OPTIONS, PragmaticParams
from cardsbot.agents.search.routes import RoutePlanner
from cardsbot.game import Game, Insight, Observation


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
        self._prices = prices
        self._game: Game | None = None
        self._state: DialogueState | None = None

    def reset(self, game: Game, seat: int, rng: np.random.Generator | None = None) -> None:
        """Get ready for a new game. It draws nothing from `rng`.

        Raises:
            InputError: If the game is not the one-card game in open talk.
        """
        self._seat, self._state, self._action = seat, None, -1
        if game is not self._game:
            check_game(game, "ConversationAgent")
            self._tables = Tables(game, self._params, self._options, self._prices)
            self._planner, self._game = RoutePlanner(game, self._options.replan_tries), game
            # A few turns of no game, so that no real one waits for code to be compiled or loaded.
            for turn, text in enumerate(("it's in the middle", "", "", "")):
                self.act({"place": 0, "card_here": 0, "turn": turn, "text": text})
            self.reset(game, seat)

    def act(self, observation: Observation) -> int | str:
        """Take in an observation, and return a move or a text."""
        game, place, text = self._tables.game, observation["place"], observation["text"]
        if self._state is None:
            self._state = DialogueState(self._tables, self._planner, self._seat, place)
        state = self._state
        state.place, state.turn = place, observation["turn"]
        searched = state.card < 0 and (self._action == 0 or not game.has_regions)
        if searched and observation["card_here"]:
            state.card, state.review_at = place, state.turn
            state.partner.find(place)
        elif searched and state.navigator.search(place):
            state.partner.rule_out(place)

        replies = listen(state, text) if text and (state.card >= 0 or not state.alone) else []
        if state.awaited and state.turn - state.awaited_at == state.params.reply_turns:
            note_silence(state, state.awaited)
        state.partner.advance(silent=not text)
        if (text or state.turn >= state.review_at) and (messages := deliberate(state, replies)):
            self._action, state.spoke_at = -1, state.turn
            refining, asked = bool(state.partner.claims), state.asked if replies else ""
            return compose(messages, game.places, refining=refining, asked=asked)
        self._action = 0 if place == state.card else state.navigator.step(place)
        return self._action

    def insight(self) -> Insight:
        """Return its beliefs, and what each message that it last weighed is worth as a text."""
        if (state := self._state) is None:
            return Insight()
        game, states = state.tables.game, state.partner.states().sum(axis=0)
        turn = state.params.turn_cost if state.card < 0 else 0
        values = {
            game.say(act, place): value - turn for (act, place, _), value in state.values.items()
        }
        if state.card >= 0:
            note = "waiting at the card"
        elif state.alone:
            note = "searching alone, as time is short"
        elif states[FOUND] > 0.5:
            note = f"partner has found it ({states[FOUND]:.0%})"
        elif state.shares is None:
            note = "searching, with no plan"
        else:
            keeps = states[KEEPS] / states[:FOUND].sum()
            share = "the rest" if state.own_share is None else game.places.names[state.own_share]
            note = f"takes {share}; heeded {keeps:.0%}"
        return Insight(
            state.partner.card(),
            state.listener.belief(),
            values,
            "moves saved, less the cost",
            note,
            partner_place=state.partner.place(),
        )
