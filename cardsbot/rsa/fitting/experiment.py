"""The model that `cardsbot rsa fit` makes of an experiment.

A **game** is one display in one condition, with its own lexicon, prior and costs. All the games are
padded to one shape, `[game, message, state]`, and go through the steps of `core` together.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cardsbot.base.errors import InputError
from cardsbot.base.tables import number
from cardsbot.rsa import core
from cardsbot.rsa.fitting.experiment_file import ROLES, Experiment, Value
from cardsbot.rsa.fitting.likelihood import Data, Model
from cardsbot.rsa.fitting.parameters import ByParticipant, Mixture, Prior
from cardsbot.rsa.fitting.responses import MOST_LEVELS, Choices, Labels, Ratings, Responses, Sliders
from cardsbot.rsa.limits import check_size
from cardsbot.rsa.recursion import MOST_DRIFT, PERTURBATION

COSTS = (-10, 10)
PRIOR_AT = ("every", "pragmatic", "last")
"""Which listeners have the prior: all; all but an imagined L0; or only the last pragmatic one."""


class Games:
    """An experiment's listeners and speakers, with the responses that they are to explain.

    Someone who hears a word that fits nothing, or must name an object that no word fits, guesses.

    Args:
        experiment: What the files held.
        make: `Choices`, `Ratings` or `Sliders`, with its options bound.
        prior_at: One of `PRIOR_AT`. By default "every", or "pragmatic" for a prior that comes from
            choices of salience, as in Frank and Goodman (2012).
        costly: The messages whose costs are to be fitted.

    Attributes:
        parts: The responses of each role that has any.
        levels: Which of "display" and "condition" label the games.
        salience: For each game, the share of the choices of salience that each state had.

    Raises:
        InputError: A prior is incomplete or given twice, or a costly message is unknown.
    """

    def __init__(
        self,
        experiment: Experiment,
        make: Callable[..., Responses],
        prior_at: str | None = None,
        costly: Sequence[str] = (),
    ) -> None:
        data = experiment.data[experiment.data.role != "salience"]
        self._keys = list(dict.fromkeys(zip(data.display, data.condition, strict=True)))
        self.levels = [name for name in ("display", "condition") if (data[name] != "").any()]
        if (data.display == data.condition).all():
            self.levels = self.levels[1:]
        displays = [experiment.displays[display] for display, _ in self._keys]
        self._lexicons = [display["lexicon"] for display in displays]
        shape = (
            len(displays),
            *np.max([lexicon.shape for lexicon in self._lexicons], axis=0).tolist(),
        )
        check_size(dict(zip(("game", "message", "state"), shape, strict=True)), "the experiment")
        known = Labels(words := list(dict.fromkeys(m for x in self._lexicons for m in x.index)))
        for typed in costly:
            if known.find(typed) < 0:
                raise InputError(f"--cost {typed!r} is not one of the messages, {known}")
        self._marks = {f"cost of {words[known.find(m)]}": np.zeros(shape[:2]) for m in costly}
        self._lexicon, self._costs = np.full(shape, -np.inf), np.zeros(shape[:2])
        self._prior, self._uniform = np.full((2, *shape[::2]), -np.inf)
        self.salience: dict[tuple[str, str], pd.Series] = {}
        for game, (key, display) in enumerate(zip(self._keys, displays, strict=True)):
            messages, states = (lexicon := display["lexicon"]).shape
            self._lexicon[game, :messages, :states] = core.log(lexicon)
            self._uniform[game, :states] = 0
            self._prior[game, :states] = core.log(self._prior_of(experiment, key))
            if display["costs"] is not None:
                self._costs[game, :messages] = display["costs"][lexicon.index]
            for name, marks in self._marks.items():
                marks[game, :messages] = [f"cost of {m}" == name for m in lexicon.index]
                self._costs[game] *= 1 - marks[game]
        self._prior_at = prior_at or ("pragmatic" if self.salience else "every")
        self.parts, self._cells = {}, {}
        who = "participant" if "participant" in experiment.columns else False
        for role in (role for role in ROLES if (data.role == role).any()):
            own, given = data[data.role == role], [*self.levels, "given"]
            own = own.assign(response=own.value if "rating" in experiment.columns else own.about)
            self.parts[role] = make(own, given, count="count", participant=who)
            self._cells[role] = self._cells_of(role, own)

    def _prior_of(self, experiment: Experiment, key: tuple[str, str]) -> Any:
        """A game's weight for each state."""
        display, data = experiment.displays[key[0]], experiment.data
        states, name = display["lexicon"].columns, " ".join(filter(None, key)) or "the experiment"
        salient = data[(data.role == "salience") & (data.display == key[0])]
        if (salient.condition == key[1]).any():
            salient = salient[salient.condition == key[1]]
        sources = [display["prior"] is not None, key in experiment.priors, not salient.empty]
        if sum(sources) > 1:
            raise InputError(f"{name} has two of a lexicon's prior, a prior column and salience")
        if sources[1]:
            prior = pd.Series(experiment.priors[key], dtype=float).reindex(states)
            if prior.isna().any():
                raise InputError(f"{name} has no prior for {prior.isna().idxmax()!r}; add a row")
        elif sources[2]:
            prior = salient.groupby("about")["count"].sum().reindex(states, fill_value=0)
            if not prior.all():
                raise InputError(
                    f"no choice of salience is {prior.idxmin()!r}, so no listener could mean it; "
                    "leave those rows out, and give the lexicon a prior"
                )
            self.salience[key] = prior / prior.sum()
        else:
            prior = display["prior"] if sources[0] else np.ones(len(states))
        if not prior.any():
            raise InputError(f"the prior of {name} is 0 everywhere; give some state a weight")
        return prior

    def _cells_of(self, role: str, data: pd.DataFrame) -> tuple[Any, ...]:
        """The labels of the cells that a role was tested on, their places, and their guesses."""
        labels, places, guesses = [], [], []
        games = {key: game for game, key in enumerate(self._keys)}
        for row in data.drop_duplicates(["display", "condition", "given"]).itertuples():
            game = games[row.display, row.condition]
            rows, options = self._lexicons[game].axes[:: 1 if role == "listener" else -1]
            shown = [getattr(row, level) for level in (*self.levels, "given")]
            labels += [(*shown, option) for option in options]
            places += [(game, rows.get_loc(row.given), n) for n in range(len(options))]
            guesses += [1 / len(options)] * len(options)
        return pd.MultiIndex.from_tuples(labels), tuple(np.transpose(places)), np.array(guesses)

    def predict(self, depth: int, values: dict[str, Any], noise: float = 0) -> dict[str, pd.Series]:
        """Each role's probabilities, given `alpha` or one for each condition, and fitted costs.

        At depth 0 both roles are literal. `noise` perturbs the lexicon, to test for rounding.
        """
        lexicon, costs, prior = self._lexicon, self._costs, self._prior
        if noise:
            lexicon = lexicon + np.random.default_rng(0).uniform(-noise, noise, lexicon.shape)
        imagined = self._uniform if self._prior_at == "last" else prior
        first = imagined if self._prior_at == "every" or not depth else self._uniform
        listener = core.listen(core.transpose(lexicon), first)
        for name, marks in self._marks.items():
            costs = costs + values.get(name, 0) * marks
        if depth:
            alpha = values.get("alpha")
            if alpha is None:
                alpha = np.stack([values[f"alpha in {c}"] for _, c in self._keys])[:, None, None]
            for _ in range(depth - 1):
                listener = core.deepen(listener, imagined, costs, alpha)
            speaker = core.speak(listener, costs, alpha)
            last = core.listen(speaker, prior)
            listener = np.where(core.is_empty(last)[..., None], listener, last)
        else:
            speaker = core.speak(lexicon, costs)
        tables = {}
        for role, (labels, places, guesses) in self._cells.items():
            logs = listener if role == "listener" else speaker
            chances = np.where(core.is_empty(logs)[places[:2]], guesses, np.exp(logs[places]))
            tables[role] = pd.Series(chances, labels)
        return tables

    def problem(
        self, depths: Sequence[int], alpha: Prior, alpha_by: str | None = None
    ) -> tuple[Model, Data, dict[str, Prior]]:
        """The arguments of `maximum_likelihood` or `posterior`.

        Args:
            depths: One depth, or several for a mixture of them.
            alpha: Its value or range.
            alpha_by: "participant" or "condition", to let alpha differ among those.
        """
        priors: dict[str, Prior] = {"depth": Mixture(depths)} if len(depths) > 1 else {}
        if alpha_by == "condition" and "condition" not in self.levels:
            raise InputError("--alpha-by condition needs a column of conditions; give --condition")
        if max(depths) and alpha_by == "condition":
            priors |= {f"alpha in {condition}": alpha for _, condition in self._keys}
        elif max(depths):
            priors["alpha"] = ByParticipant(alpha) if alpha_by else alpha
        if max(depths) or "speaker" in self.parts:
            priors |= dict.fromkeys(self._marks, COSTS)

        def model(depth: int = depths[0], **values: Any) -> Any:
            tables = self.predict(depth, values)
            return tables if len(tables) > 1 else tables.popitem()[1]

        return model, self.parts if len(self.parts) > 1 else next(iter(self.parts.values())), priors

    def check_rounding(self, depth: int, values: dict[str, Any]) -> None:
        """Raise `InputError` if rounding errors decide the predictions at these estimates."""
        plain, perturbed = (self.predict(depth, values, noise) for noise in (0, PERTURBATION))
        if max(abs(plain[role] - perturbed[role]).max() for role in plain) > MOST_DRIFT:
            raise InputError(
                f"rounding would decide the predictions at depth {depth}, since each level "
                "multiplies its errors by alpha; use a lower --depth or --alpha"
            )


def response_kind(
    lapse: str | None, ratings: str | None, sliders: str | None
) -> tuple[Value | None, Callable[..., Responses]]:
    """From the options as typed: how to read a rating, if any, and how to make the responses."""
    if sum(option is not None for option in (lapse, ratings, sliders)) > 1:
        raise InputError("--lapse is for choices; give only one of it, --ratings and --sliders")
    if sliders is not None:
        low, high = _ends("--sliders", sliders)

        def position(where: str, cell: str) -> float:
            # On a slider that runs to 100, 40% is 40.
            value = number(where, "the position", cell.removesuffix("%") if high == 100 else cell)
            if not low <= value <= high:
                raise InputError(f"{where}: the position is {cell}; the slider is {sliders}")
            return value

        return position, functools.partial(Sliders, ends=(low, high))
    if ratings is None:
        return None, functools.partial(Choices, lapse=setting("--lapse", lapse or "0:1"))
    levels: Sequence[Any] = [level.strip() for level in ratings.split(",")]
    if len(levels) == 1:
        low, high = _ends("--ratings", ratings)
        if not (low.is_integer() and high.is_integer() and high - low < MOST_LEVELS):
            raise InputError(
                f"--ratings takes up to {MOST_LEVELS} whole numbers; use --sliders for {ratings}"
            )
        levels = range(int(low), int(high) + 1)
    known = Labels(levels)

    def rating(where: str, cell: str) -> Any:
        if (rank := known.find(cell)) < 0:
            raise InputError(f"{where}: the rating is {cell!r}; the scale is {known}")
        return levels[rank]

    return rating, functools.partial(Ratings, scale=levels)


def setting(option: str, text: str) -> Prior:
    """An option's number, which fixes a parameter, or its range, in which to fit it."""
    return _ends(option, text) if ":" in text else number(option, "the value", text)


def _ends(option: str, text: str) -> tuple[float, float]:
    """The two numbers of an option's LOW:HIGH."""
    pair = [number(option, "an end", end) for end in text.split(":")] if ":" in text else []
    if len(pair) != 2 or pair[0] >= pair[1]:
        raise InputError(f"{option} takes LOW:HIGH, the lower first, not {text!r}")
    return pair[0], pair[1]
