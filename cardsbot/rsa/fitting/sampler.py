"""Drawing from a posterior by NumPyro or emcee, with diagnostics and the model's evidence.

The target is q(z) = L(z) N(z; 0, I) over normal scores z, so the evidence is the integral of q.
Four independent chains run until each parameter has a rank-normalised split R-hat below 1.01 and
the bulk effective sample size that was asked for (Vehtari, Gelman, Simpson, Carpenter and Bürkner
2021, "Rank-normalization, folding, and localization").

- With gradients and many parameters, a chain is NumPyro's No-U-Turn sampler (Hoffman and Gelman
  2014).
- Otherwise it is one of emcee's ensembles of walkers, with differential-evolution moves (ter Braak
  2006) and independent proposals fitted to its own past. They need no gradient, and far less
  time to compile.

The evidence is by bridge sampling between the draws and a normal fitted to others of them (Meng
and Wong 1996), with the error of Frühwirth-Schnatter (2004).
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, special, stats

CHAINS, MOST_R_HAT = 4, 1.01
_MOST_DIVERGENT = 0.01
"""The share of NUTS's trajectories that may diverge."""
_WARM_UP, _BLOCK = 400, 50
"""Steps of NUTS's warm-up, and steps of either sampler between looks at the chains."""
_MOST_ROUNDS = 80
"""Of an ensemble's warm-up, each of half a block."""
_T_FREEDOM = 8

LogDensity = Callable[[np.ndarray], np.ndarray]
"""From `[point, parameter]` scores to each point's log q."""
Blocks = Iterator[tuple[np.ndarray, float]]
"""Endless blocks of draws as `[chain, walker, step, parameter]`, and the share that diverged."""


class Sample(NamedTuple):
    """Draws as `[chain, draw, parameter]`, with each parameter's diagnostics."""

    scores: np.ndarray
    r_hat: np.ndarray
    effective: np.ndarray
    divergent: float
    converged: bool


def starts(density: LogDensity, size: int, walkers: int, rng: np.random.Generator) -> Any:
    """`[chain, walker, parameter]`: each chain's best of its own draws from the prior.

    None, if nearly all of those make the data impossible.
    """
    found = []
    for _ in range(CHAINS):
        for count in (max(8 * walkers, 256), 256 * walkers):
            scores = rng.standard_normal((count, size))
            best = np.argsort(-(logs := density(scores)), kind="stable")[:walkers]
            if logs[best[-1]] > -math.inf:
                found.append(scores[best])
                break
        else:
            return None
    return np.array(found)


def ensembles(density: LogDensity, first: np.ndarray, rng: np.random.Generator) -> Blocks:
    """Run an ensemble from each chain's starting walkers."""
    import emcee

    _, walkers, size = first.shape
    # A move of the whole difference between two walkers can cross from one mode to another.
    moves = [(emcee.moves.DEMove(0.1), 0.85), (emcee.moves.DEMove(0.001, gamma0=1), 0.15)]

    def run(scores: np.ndarray, moves: list[Any], steps: int) -> tuple[np.ndarray, np.ndarray]:
        sampler = emcee.EnsembleSampler(walkers, size, density, moves=moves, vectorize=True)
        sampler.random_state = np.random.RandomState(rng.integers(2**32)).get_state()
        sampler.run_mcmc(scores, steps, skip_initial_state_check=True)
        return sampler.get_chain().swapaxes(0, 1), sampler.get_log_prob()

    def with_jumps(draws: np.ndarray) -> list[Any]:
        """Add independent proposals from a t distribution fitted to some draws."""
        centre, root = _normal_fit(draws.reshape(-1, size))
        shape = stats.multivariate_t(np.zeros(size), df=_T_FREEDOM, seed=rng)

        def propose(scores: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
            new, old = (
                shape.rvs(walkers).reshape(-1, size),
                np.linalg.solve(root, (scores - centre).T),
            )
            return centre + new @ root.T, shape.logpdf(old.T) - shape.logpdf(new)

        return [*moves, (emcee.moves.MHMove(propose), 1.5)]

    # The warm-up climbs until the walkers stop rising. Those left far below move to the others.
    scores, heights = first, [-math.inf]
    for _ in range(_MOST_ROUNDS):
        history, logs = map(
            np.array, zip(*(run(own, moves, _BLOCK // 2) for own in scores), strict=True)
        )
        scores, lost = history[:, :, -1].copy(), logs[:, -1] < logs[:, -1].max() - _deficit(size)
        scores[lost] = rng.choice(history[~lost].reshape(-1, size), lost.sum())
        heights.append(logs.mean())
        if not lost.any() and heights[-1] < heights[-2] + 0.3 * math.sqrt(size):
            break
    # The proposals are fitted anew to each chain's later half, so they change less and less.
    while True:
        later = history[:, :, history.shape[2] // 2 :]
        draws = np.array([run(own[:, -1], with_jumps(own), _BLOCK)[0] for own in later])
        history = np.concatenate([history, draws[:, :, 4::5]], axis=2)
        yield draws, 0.0


def _normal_fit(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of `[draw, parameter]`, and the Cholesky factor of its covariance."""
    spread = np.atleast_2d(np.cov(draws.T))
    return draws.mean(axis=0), np.linalg.cholesky(
        spread + np.diag(1e-9 * spread.diagonal() + 1e-30)
    )


def nuts(
    density: Callable[[Any], Any], first: np.ndarray, rng: np.random.Generator, otherwise: Blocks
) -> Blocks:
    """Run NUTS from each chain's first walker, or `otherwise` if the gradient there is not finite.

    `density` is a JAX function of one point.
    """
    import jax
    from numpyro.infer.hmc import hmc

    size = first.shape[-1]
    begin, step = hmc(lambda scores: -density(scores))

    def start(scores: Any, key: Any) -> Any:
        return begin(scores, _WARM_UP, step_size=0.02, max_tree_depth=(6, 9), rng_key=key)

    def block(state: Any) -> Any:
        def one(state: Any, _: None) -> Any:
            state = step(state)
            return state, (state.z, -state.potential_energy, state.diverging)

        return jax.lax.scan(one, state, length=_BLOCK)

    def advance() -> list[np.ndarray]:
        with jax.enable_x64():
            states[:], results = zip(*map(block, states), strict=True)
        return [np.array(each) for each in zip(*results, strict=True)]

    start, block = jax.jit(start), jax.jit(block)
    with jax.enable_x64():
        keys = jax.random.split(jax.random.PRNGKey(rng.integers(2**31)), CHAINS)
        states = list(map(start, first[:, 0], keys))
    if not all(np.isfinite(np.asarray(state.z_grad)).all() for state in states):
        yield from otherwise
    for _ in range(_WARM_UP // _BLOCK):
        heights = advance()[1].mean(axis=1)
        for chain in np.flatnonzero(heights < heights.max() - _deficit(size)):
            states[chain] = states[heights.argmax()]._replace(rng_key=states[chain].rng_key)
    while True:
        draws, _, diverged = advance()
        yield draws[:, None], diverged.mean()


def _deficit(size: int) -> float:
    """How far below the best a walker's log density must be for the warm-up to move it there.

    In a normal posterior, about one draw in a million is so far below the mode.
    """
    return stats.chi2.isf(1e-6, size) / 2


def sample(blocks: Blocks, effective: int, most_steps: int) -> Sample:
    """Draw until the chains agree and are worth `effective` draws, or have taken `most_steps`."""
    from numpyro.diagnostics import effective_sample_size, split_gelman_rubin

    taken, wanted = list[tuple[np.ndarray, float]](), 2
    while True:
        taken += [next(blocks) for _ in range(wanted - len(taken))]
        draws = np.concatenate([block for block, _ in taken], axis=2)
        chains, walkers, steps, size = draws.shape
        draws = draws[:, :, steps // 5 :: max(1, chains * walkers * steps // (8 * effective))]
        bulk = _normal_ranks(draws)
        tails = _normal_ranks(abs(draws - np.median(draws, axis=(0, 1, 2))))
        with np.errstate(all="ignore"):  # A chain that never moves has no variance.
            by_step = (each.swapaxes(1, 2).reshape(chains, -1, size) for each in (bulk, tails))
            r_hat = np.maximum(*map(split_gelman_rubin, by_step))
            worth = effective_sample_size(bulk.reshape(chains * walkers, -1, size))
        worth = np.where(worth > 0, worth, bulk[..., 0].size).clip(None, bulk[..., 0].size)
        divergent = float(np.mean([share for _, share in taken]))
        mixed = bool(r_hat.max() < MOST_R_HAT and worth.min() >= effective)
        if mixed or steps >= most_steps:
            scores = draws.reshape(chains, -1, size)
            return Sample(scores, r_hat, worth, divergent, mixed and divergent <= _MOST_DIVERGENT)
        growth = np.clip(1.1 * effective / worth.min(), 1.25, 3)
        wanted = min(math.ceil(growth * len(taken)), math.ceil(most_steps / _BLOCK))


def _normal_ranks(draws: np.ndarray) -> np.ndarray:
    ranks = stats.rankdata(draws.reshape(-1, draws.shape[-1]), axis=0)
    return special.ndtri((ranks - 3 / 8) / (len(ranks) + 1 / 4)).reshape(draws.shape)


def evidence(density: LogDensity, found: Sample, rng: np.random.Generator) -> tuple[float, float]:
    """The log of the integral of q, and its Monte Carlo standard error."""
    size = found.scores.shape[-1]
    fitting, draws = found.scores.reshape(2, -1, size)
    draws = draws[:: max(1, len(draws) // 2000)]
    centre, root = _normal_fit(fitting)

    def log_ratios(scores: np.ndarray) -> np.ndarray:
        white = np.linalg.solve(root, (scores - centre).T)
        return density(scores) - stats.norm.logpdf(white).sum(0) + np.log(root.diagonal()).sum()

    own, fresh = log_ratios(draws), log_ratios(centre + rng.normal(size=draws.shape) @ root.T)

    def terms(log_evidence: float) -> tuple[np.ndarray, np.ndarray]:
        return special.expit(fresh - log_evidence), special.expit(log_evidence - own)

    log_evidence = optimize.brentq(
        lambda guess: np.subtract(*terms(guess)).mean(), own.min() - 800, own.max() + 800
    )
    worths = len(fresh), min(len(own), np.median(found.effective) / 2)
    variances = (
        t.var() / t.mean() ** 2 / n for t, n in zip(terms(log_evidence), worths, strict=True)
    )
    return log_evidence, math.sqrt(sum(variances))
