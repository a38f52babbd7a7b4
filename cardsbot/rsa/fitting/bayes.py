"""Posteriors for a model's parameters, and its evidence. `sampler` makes the draws.

Where participants gave several responses each, a posterior that takes those as independent is too
narrow. The variance of a posterior mean over samples of participants is estimated by the
infinitesimal jackknife (Giordano and Broderick 2023), from each one's log likelihood l_i:

    V = G / (G - 1) Σ_i (c_i - mean c)²,   c_i = Cov_posterior(z, l_i),   for G participants

Each parameter's draws are spread about their median by the root of its design effect, V over the
posterior variance but at least 1, and by the ratio of Student's t to the normal quantile.
"""

import functools
import math
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from cardsbot.base.errors import InputError, real_number, whole_number
from cardsbot.rsa import core
from cardsbot.rsa.fitting import criteria, sampler
from cardsbot.rsa.fitting.checks import REPLICATES, Check, as_html, check, participants
from cardsbot.rsa.fitting.likelihood import BATCH, Data, Likelihood, Model
from cardsbot.rsa.fitting.parameters import MOST_SCORE, Prior
from cardsbot.rsa.tracing import jax_function

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_UNITS, _THINNED = 50_000, 2000
"""WAIC, LOO and ArviZ hold the log likelihood of so many units at most, at so many draws."""
_NUTS_FROM = 9
"""Free parameters. With fewer, an ensemble has finished before NUTS is compiled."""
_MOST_STEPS = 6000
"""Of each chain, for each thousand effective draws that are wanted."""


class Posterior:
    """What the responses and the priors together say of the parameters.

    If the chains did not converge, the estimates and the evidence are NaN and the methods raise
    `InputError`. `draws` and the diagnostics remain, to show what went wrong.

    WAIC and LOO are by participant, or else by response, and take up to 50,000 participants or
    different responses. `loo` and `to_arviz` need the `arviz` extra.

    Attributes:
        draws: A column for each free parameter; four chains, one after another.
        table: A row for each continuous one: `mean`, `sd`, `median`, and `low` and `high`, its
            central interval. With participants, also its `design_effect`.
        diagnostics: A row for each: `r_hat`, and `effective`, its effective sample size.
        probabilities: For each `OneOf` parameter, a Series of its values' probabilities.
        log_evidence: The log of the likelihood's mean over the prior.
        log_evidence_error: Its Monte Carlo standard error.
        effective: The least effective sample size.
        converged: Whether that is as large as was asked, every R-hat is below 1.01, and at most
            1% of NUTS's trajectories diverged.
    """

    def __init__(
        self, likelihood: Likelihood, found: sampler.Sample, level: float, rng: np.random.Generator
    ) -> None:
        self.likelihood, self.level, parameters = likelihood, level, likelihood.parameters
        scores, self.converged = np.vstack(list(found.scores)), found.converged
        self.diagnostics = pd.DataFrame(
            {"r_hat": found.r_hat, "effective": found.effective}, parameters.free
        )
        self.effective, self._divergent = found.effective.min(initial=math.inf), found.divergent
        self._points = parameters.balanced(parameters.at(scores))
        self._cases, self.probabilities = np.zeros(len(scores), int), dict[str, pd.Series]()
        self.log_evidence = self.log_evidence_error = math.nan
        density = functools.partial(_log_density, likelihood)
        if not parameters.free:
            self.log_evidence, self.log_evidence_error = float(density(scores[:1])[0]), 0.0
        elif self.converged:
            self.log_evidence, self.log_evidence_error = sampler.evidence(density, found, rng)
        cases = pd.DataFrame(parameters.cases)
        if parameters.discrete:
            chances = special.softmax(likelihood.totals(self._points) + parameters.case_logs, 1)
            self._cases = rng.multinomial(1, chances).argmax(axis=1)
            means = pd.Series(chances.mean(axis=0) if self.converged else math.nan, cases.index)
            self.probabilities = {
                n: means.groupby(cases[n], sort=False).sum(min_count=1) for n in cases
            }
        points, effects = self._points, {}
        if likelihood.is_clustered and self.converged and parameters.free:
            scores, effects["design_effect"] = self._widened(scores)
            points = parameters.balanced(parameters.at(scores))
        self.draws = pd.DataFrame(points, columns=parameters.free, copy=True)
        self.draws[list(cases)] = cases.iloc[self._cases].reset_index(drop=True)
        median, low, high = np.quantile(points, [0.5, 0.5 - level / 2, 0.5 + level / 2], 0)
        columns = {"mean": points.mean(axis=0), "sd": points.std(axis=0, ddof=1)}
        columns |= {"median": median, "low": low, "high": high} | effects
        self.table = pd.DataFrame(columns, parameters.free) * (1 if self.converged else math.nan)

    def _widened(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Scores that allow for participants, and each parameter's design effect."""
        repeats, chosen = self.likelihood.repeats, scores[self._chosen(_THINNED)]
        influence = self._pointwise.T @ (chosen - chosen.mean(axis=0)) / len(chosen)
        effects = np.maximum(criteria.sum_variance(influence, repeats) / chosen.var(axis=0), 1)
        share = 0.5 + min(self.level, 0.999) / 2
        factors = (
            np.sqrt(effects) * special.stdtrit(repeats.sum() - 1, share) / special.ndtri(share)
        )
        median = np.median(scores, axis=0)
        return median + factors * (scores - median), effects

    def check(self, level: float = 0.95, seed: int = 0) -> Check:
        """Set the responses beside reruns of the experiment, simulated from the posterior.

        Args:
            level: The share of the reruns within each cell's interval.
            seed: Fixes the reruns.
        """
        chosen = self._chosen(REPLICATES)
        return check(self.likelihood, self._points[chosen], self._cases[chosen], level, seed)

    def participants(self) -> pd.DataFrame:
        """Each participant's posterior mean of each `ByParticipant` parameter, and probability of
        each value of each `Mixture`."""
        chosen = self._chosen(200)
        return participants(self.likelihood, self._points[chosen], self._cases[chosen])

    def plot(self) -> "Figure":
        """Draw each continuous parameter's posterior over its prior."""
        from cardsbot.rsa.fitting.figures import posterior_figure

        self.require_convergence()
        return posterior_figure(self.draws, self.table, self.likelihood.parameters)

    def waic(self) -> criteria.Score:
        """How well a new participant, or else a new response, would be predicted, by WAIC."""
        return criteria.waic(self._pointwise, self.likelihood.repeats)

    def loo(self) -> criteria.Score:
        """The same, by leaving out one at a time. It needs ArviZ."""
        criteria.arviz()
        share = min(1.0, self.effective / len(self._pointwise))
        return criteria.loo(self._pointwise, self.likelihood.repeats, share)

    def to_arviz(self) -> Any:
        """2,000 draws, and at them each participant's or response's log likelihood, for ArviZ."""
        criteria.arviz()
        if (repeats := self.likelihood.repeats).sum() > MOST_UNITS or (repeats % 1).any():
            raise InputError(f"ArviZ takes whole counts, of up to {MOST_UNITS:,} responses")
        logs = self._pointwise.repeat(repeats.astype(int), axis=1)
        draws = {name: each.to_numpy()[self._chosen(_THINNED)] for name, each in self.draws.items()}
        return criteria.inference_data(draws, logs, sampler.CHAINS)

    def require_convergence(self) -> None:
        """Raise `InputError`, with the diagnostics, unless the chains converged."""
        if not self.converged:
            raise InputError(self._failure())

    def _failure(self) -> str:
        r_hat = self.diagnostics.r_hat.fillna(math.inf)
        return (
            f"the sampler did not converge: {r_hat.idxmax()} has an R-hat of {r_hat.max():.3f}, "
            f"the draws are worth {self.effective:,.0f}, and {self._divergent:.1%} diverged; "
            "narrow the priors, or fix a parameter that the responses cannot tell from another"
        )

    def _chosen(self, count: int) -> np.ndarray:
        """Evenly spaced draws, as many from each chain."""
        self.require_convergence()
        return ((np.arange(count) + 0.5) * len(self._points) / count).astype(int)

    @functools.cached_property
    def _pointwise(self) -> np.ndarray:
        """`[draw, unit]` log likelihoods."""
        if (units := len(self.likelihood.repeats)) > MOST_UNITS:
            raise InputError(f"{units:,} different responses; WAIC and LOO take {MOST_UNITS:,}")
        chosen = self._chosen(_THINNED)
        results = zip(self.likelihood.many(self._points[chosen], "units"), chosen, strict=True)
        rows = (logs[self._cases[draw]] for (logs,), draw in results)
        return np.fromiter(rows, np.dtype((float, (units,))), len(chosen))

    def _repr_html_(self) -> str:
        tables = [
            self.table.join(self.diagnostics),
            *map(pd.DataFrame, self.probabilities.values()),
        ]
        return as_html(self, *(tables if self.converged else [self.diagnostics]))

    def __repr__(self) -> str:
        if not self.converged:
            return f"No result, as {self._failure()}"
        lines = [f"Log evidence {self.log_evidence:.2f} +/- {self.log_evidence_error:.2f}"]
        if not self.table.empty:
            lines.append(self.table.join(self.diagnostics).to_string(float_format="{:.4g}".format))
        return "\n".join(
            lines + [each.round(4).to_string() for each in self.probabilities.values()]
        )


def posterior(
    model: Model,
    responses: Data,
    parameters: Mapping[str, Prior] | None = None,
    *,
    level: float = 0.95,
    effective: int = 1000,
    seed: int = 0,
) -> Posterior:
    """Draw from the posterior, and measure the model's evidence.

    The model is compiled, and limited in size, as for `maximum_likelihood`. Compiled models of nine
    or more parameters use NumPyro's NUTS, and the rest use emcee. The evidence is by bridge
    sampling.

    Args:
        model, responses: As for `maximum_likelihood`.
        parameters: For each a number, which fixes it; a range, for a uniform prior; a SciPy
            distribution; or `OneOf`, `Mixture` or `ByParticipant`. The priors are independent.
        level: The share of the posterior within each interval.
        effective: How many independent draws the result should be worth, for each parameter.
        seed: The same seed gives the same draws.

    Returns:
        The posterior. If it did not converge it holds no estimates, and a warning says why.

    Raises:
        InputError: The model is invalid, or gives the responses no chance within the priors.
    """
    level = real_number("level", level, above=0, most=1)
    effective = whole_number("effective", effective, 100, 100_000)
    rng = np.random.default_rng(whole_number("seed", seed, 0))
    likelihood = Likelihood(model, responses, parameters)
    result = Posterior(likelihood, _sample(likelihood, effective, rng), level, rng)
    if not result.converged:
        warnings.warn(result._failure(), stacklevel=2)
    return result


def _log_density(likelihood: Likelihood, scores: np.ndarray) -> np.ndarray:
    """The log of the likelihood times the prior, at each row of normal scores."""
    totals = likelihood.totals(likelihood.parameters.at(scores)) + likelihood.parameters.case_logs
    return np.logaddexp.reduce(totals, axis=1) - (scores**2 + math.log(math.tau)).sum(axis=1) / 2


def _sample(likelihood: Likelihood, effective: int, rng: np.random.Generator) -> sampler.Sample:
    parameters, density = likelihood.parameters, functools.partial(_log_density, likelihood)
    if not (size := len(parameters.free)):
        if density(np.empty((1, 0)))[0] == -math.inf:
            raise likelihood.impossible(likelihood.middle)
        none = np.empty((sampler.CHAINS, effective if parameters.discrete else 2, 0))
        return sampler.Sample(none, np.empty(0), np.empty(0), 0.0, True)

    def traced(scores: np.ndarray) -> np.ndarray:
        (totals,) = likelihood.evaluate(parameters.at(scores))
        return core.total(totals + parameters.case_logs) - np.sum(scores**2) / 2

    use_nuts = likelihood.compile() and size >= _NUTS_FROM
    walkers = max(4 * size, 2 * BATCH if likelihood.compiled else 12)
    if (first := sampler.starts(density, size, walkers, rng)) is None:
        raise likelihood.impossible(likelihood.middle)
    blocks = sampler.ensembles(density, first, rng)
    if use_nuts:
        blocks = sampler.nuts(jax_function(traced), first, rng, blocks)
    found = sampler.sample(blocks, effective, _MOST_STEPS * math.ceil(effective / 1000))
    scores = found.scores.reshape(-1, size)
    if (far := abs(scores).max(axis=0) > MOST_SCORE - 1).any():
        name = parameters.free[far.argmax()]
        raise InputError(f"the responses put {name} far outside its prior; widen the prior")
    extremes = scores[[*scores.argmin(axis=0)[:4], *scores.argmax(axis=0)[:4]]]
    likelihood.verify(parameters.at(np.vstack([np.median(scores, axis=0), extremes])))
    return found
