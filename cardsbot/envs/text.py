"""One learner that reads and writes text, with its partner inside the environment."""

from typing import Any

import gymnasium
from gymnasium.error import ResetNeeded

from cardsbot.agents.llm.player import Reply, TextPlayer
from cardsbot.agents.llm.prompts import Prompts
from cardsbot.base.errors import InputError, whole_number
from cardsbot.base.files import FilePath
from cardsbot.envs.partners import Partners
from cardsbot.envs.rendering import METADATA
from cardsbot.envs.runner import EpisodeRunner, RunnerEnv
from cardsbot.envs.spaces import AnyText, ObservationFormat
from cardsbot.game import Game, make_game

_LONGEST_PROMPT, _SPARE = 20_000, 4


class CardsTextEnv(RunnerEnv, gymnasium.Env):
    """Any task as text in and text out, with the prompts and the reader of `TextAgent`.

    Actions: a model's reply, as a string. A step plays all the turns that its commands take, up to
    any news. A reply that cannot be read takes no turn, and the next observation gives the reason.
    A second such reply in a row loses the turn.

    Observations: the whole prompt as one string, the rules first.

    Start, termination and truncation: as in `CardsEnv`.

    Rewards: the sum of the game's rewards over the turns that the step played.

    Info: `messages`, the prompt in the chat format; `turns`, how many the step played; and
    `problem`, why the reply could not be read, or "".

    Args:
        task: As for `make_game`. It may be a `Game`.
        partner: As for `CardsEnv`. By default the task's own.
        seat: The learner's seat, 0 or 1.
        prompts: A folder of templates to use in place of the built-in ones.
        single_steps: Whether to allow one action a reply, and no "go to" or "search".
        render_mode: "ansi", "human" or "rgb_array".
        options: As for `make_game`, except that talk is open by default.
    """

    metadata = METADATA

    def __init__(
        self,
        task: str | Game = "squares",
        partner: Partners | None = None,
        seat: int = 0,
        *,
        prompts: FilePath | None = None,
        single_steps: bool = False,
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        if single_steps not in (True, False):
            raise InputError(f"single_steps must be True or False, not {single_steps!r}")
        game = make_game(
            task, **(options if isinstance(task, Game) else {"talk": "open"} | options)
        )
        self.game, self.seat = game.public, whole_number("the seat", seat, 0, 1)
        form = ObservationFormat(game, belief=False, text=True, flat=False, mask=False)
        partner = game.definition.partner if partner is None else partner
        self._runner = EpisodeRunner(game, (self.seat,), partner, form, render_mode)
        self.render_mode = self._runner.screen.mode
        self._prompts, self._single_steps = Prompts(prompts), single_steps
        self._player: TextPlayer | None = None
        first = sum(len(message["content"]) for message in self._new_player().messages())
        self.observation_space = AnyText(max(_LONGEST_PROMPT, _SPARE * first))
        self.action_space = AnyText()

    @property
    def partner(self) -> str:
        """The name of this episode's partner, for logs. The learner is not told."""
        return self._runner.partner

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        self._runner.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        self._player = self._new_player()
        self._player.observe(self._runner.observe(self.seat))
        return _look(self._player, 0, None)

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        runner, player = self._runner, self._player
        if player is None or runner.episode.over:
            raise ResetNeeded("no game is in progress; call reset() before step()")
        if not isinstance(action, str):
            raise InputError(f'an action is a reply such as "go left", not {action!r}')
        problem, reward, turns = player.answer(Reply(action)), 0.0, 0
        while not runner.episode.over and (move := player.action()) is not None:
            reward, turns = reward + runner.step(move, move), turns + 1
            player.observe(runner.observe(self.seat))
        observation, info = _look(player, turns, problem)
        return observation, reward, *runner.episode.endings(), info

    def _new_player(self) -> TextPlayer:
        return TextPlayer(self.game, self.seat, self._prompts, self._single_steps)


def _look(player: TextPlayer, turns: int, problem: str | None) -> tuple[str, dict[str, Any]]:
    messages = player.messages()
    text = "\n\n".join(each["content"] for each in messages if each["role"] != "assistant")
    return text, {"messages": messages, "turns": turns, "problem": problem or ""}
