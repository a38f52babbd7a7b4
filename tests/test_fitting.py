"""Fits against closed forms, and against the parameters that made simulated data."""

import math
import sys
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

from cardsbot.base.errors import InputError
from cardsbot.rsa import RSA
from cardsbot.rsa.fitting import (
    ByParticipant,
    Choices,
    Mixture,
    OneOf,
    Ratings,
    Sliders,
    bayes,
    compare,
    criteria,
    maximum_likelihood,
    posterior,
    sampler,
)

needs_arviz = pytest.mark.skipif(not find_spec("arviz"), reason="needs the arviz extra")

LEXICON = pd.DataFrame(
    [[1, 1, 0], [0, 0, 1], [1, 0, 1], [0, 1, 0]],
    index=["blue", "green", "square", "circle"],
    columns=["blue square", "blue circle", "green square"],
)
TOSS, SIDES = pd.Index(["toss"]), pd.Index(["heads", "tails"])


def coin(p):
    return pd.DataFrame(np.array([[p, 1 - p]]), TOSS, SIDES, copy=False)


def tosses(heads, tails, **options):
    data = pd.DataFrame({"given": "toss", "response": SIDES, "count": [heads, tails]})
    return Choices(data, **options)


def listener(alpha):
    return RSA(LEXICON, alpha=alpha).listener(1)


def long(table, name="p"):
    return table.rename_axis(index="given", columns="about").stack().rename(name).reset_index()


@pytest.fixture(scope="module")
def biased():
    return posterior(coin, tosses(14, 6), {"p": stats.beta(2, 3)}, effective=2000)


@pytest.mark.parametrize(("heads", "tails"), [(14, 6), (3, 10**7), (10**8, 10**8)])
def test_a_coin_has_its_exact_estimate_and_likelihood_ratio_interval(heads, tails):
    def log_likelihood(p):
        return heads * math.log(p) + tails * math.log1p(-p)

    def excess(p):
        return 2 * (log_likelihood(best) - log_likelihood(p)) - stats.chi2(1).ppf(0.95)

    best = heads / (heads + tails)
    low, high = (optimize.brentq(excess, end, best, xtol=1e-15) for end in (1e-12, 1 - 1e-12))
    fit = maximum_likelihood(coin, tosses(heads, tails), {"p": (0, 1)})
    found = fit.table.loc["p", ["estimate", "low", "high"]].tolist()
    assert found == pytest.approx([best, low, high], abs=2e-3 * (high - low))
    assert fit.log_likelihood == pytest.approx(log_likelihood(best), abs=1e-4)
    assert fit.aic == pytest.approx(2 - 2 * fit.log_likelihood)
    assert fit.bic == pytest.approx(math.log(heads + tails) - 2 * fit.log_likelihood)
    assert fit.converged and not fit.table.at_limit.any()


def test_an_interval_that_the_range_ends_says_so():
    row = maximum_likelihood(coin, tosses(0, 10), {"p": (0, 1)}).table.loc["p"]
    assert (row.estimate, row.low, row.at_limit) == (0, 0, True)
    assert row.high == pytest.approx(1 - math.exp(-stats.chi2(1).ppf(0.95) / 20), abs=1e-4)


def test_parameters_that_the_data_cannot_tell_apart_get_the_whole_ridge():
    ranges = {"a": (0, 1), "b": (0, 1), "unused": stats.norm()}
    table = maximum_likelihood(lambda a, b, unused: coin(a * b), tosses(30, 70), ranges).table
    alone = maximum_likelihood(coin, tosses(30, 70), {"p": (0, 1)}).table
    assert table.low.tolist() == pytest.approx([alone.low["p"]] * 2 + [-math.inf], abs=1e-3)
    assert table.high.tolist() == [1, 1, math.inf] and table.at_limit.all()


def test_ratings_that_the_model_separates_perfectly_put_no_limit_on_the_slope():
    data = pd.DataFrame({"given": "toss", "about": SIDES.repeat(2), "response": [1, 2, 3, 4]})
    row = maximum_likelihood(coin, Ratings(data, scale=range(1, 5)), {"p": 0.2}).table.loc["slope"]
    assert row.high == math.inf and row.at_limit and row.low > 0


def test_the_higher_of_two_peaks_and_the_top_of_a_staircase_are_found():
    def peaks(x):
        return coin(0.1 + 0.3 * math.exp(-((x - 5) ** 2)) + 0.7 * math.exp(-9 * (x - 9) ** 2))

    fit = maximum_likelihood(peaks, tosses(90, 10), {"x": (0, 10)})
    assert fit.estimates["x"] == pytest.approx(9, abs=1e-3)
    fit = maximum_likelihood(lambda x: coin(int(x) / 10), tosses(700, 300), {"x": (0, 10)})
    assert fit.table.loc["x", ["low", "high"]].tolist() == pytest.approx([7, 8], abs=1e-3)


def test_sliders_away_from_the_ends_are_linear_regression():
    rng, cells = np.random.default_rng(0), long(listener(1))
    data = pd.concat([cells] * 5)
    data["response"] = 100 * rng.normal(0.3 + 0.4 * data.p, 0.05)
    sliders = Sliders(data, ends=(0, 100), slope=(-2, 2), intercept=(-1, 1))
    fit = maximum_likelihood(listener, sliders, {"alpha": 1})
    line, n = stats.linregress(data.p, data.response / 100), len(data)
    noise = np.std(data.response / 100 - line.slope * data.p)
    assert fit.table.estimate.tolist() == pytest.approx([noise, line.slope, line.intercept], 1e-4)
    half = line.stderr * math.sqrt((n - 2) * math.expm1(stats.chi2(1).ppf(0.95) / n))
    assert fit.table.loc["slope", ["low", "high"]].tolist() == pytest.approx(
        [line.slope - half, line.slope + half], abs=1e-4
    )
    assert fit.log_likelihood == pytest.approx(
        -n * (math.log(math.tau * (100 * noise) ** 2) + 1) / 2
    )


def simulated(kind, table, rng, n):
    """Responses made without the package's own code, and the link's true parameters."""
    cells = long(table)
    if kind is Choices:
        cells["count"] = rng.multinomial(n, 0.9 * table.to_numpy() + 0.1 / table.shape[1]).ravel()
        return Choices(cells, response="about", lapse=(0, 1)), {"lapse": 0.1}
    data = pd.concat([cells] * n)
    if kind is Sliders:
        data["response"] = rng.normal(data.p, 0.2).clip(0, 1)
        return Sliders(data), {"noise": 0.2}
    data["response"] = 1 + np.searchsorted([1, 2.5, 3], rng.logistic(4 * data.p))
    return Ratings(data, scale=range(1, 5)), {"slope": 4, "cut_1": 1, "gap_2": 1.5, "gap_3": 0.5}


@pytest.mark.parametrize("kind", [Choices, Ratings, Sliders])
def test_parameters_are_recovered_and_the_true_model_passes_its_check(kind):
    responses, truth = simulated(kind, listener(2.5), np.random.default_rng(1), 400)
    fit = maximum_likelihood(listener, responses, {"alpha": (0, 20)}, level=0.99)
    for name, value in {"alpha": 2.5, **truth}.items():
        assert 0.5 * value < fit.table.low[name] < value < fit.table.high[name] < 2 * value
    check = fit.check()
    assert check.p_value > 0.02 and check.correlation > 0.99 and len(check.outside) <= 2
    # The stated mean of each cell is the middle of the reruns.
    width = check.table.high - check.table.low
    assert (abs(check.table.low + width / 2 - check.table.predicted) < 0.15 * width).all()
    wrong = maximum_likelihood(listener, responses, {"alpha": 0}, level=None)
    assert wrong.check().p_value == 0 and len(wrong.check().outside) >= 4
    assert compare({"wrong": wrong, "true": fit}).index.tolist() == ["true", "wrong"]


def test_a_coin_has_the_beta_posterior_and_its_evidence(biased):
    exact, row = stats.beta(16, 9), biased.table.loc["p"]
    assert row.tolist() == pytest.approx(
        [exact.mean(), exact.std(), *exact.ppf([0.5, 0.025, 0.975])], abs=0.012
    )
    assert stats.kstest(biased.draws.p, exact.cdf).statistic < 0.035
    error = biased.log_evidence - special.betaln(16, 9) + special.betaln(2, 3)
    assert abs(error) < 3 * biased.log_evidence_error < 0.03
    assert biased.converged and biased.effective >= 2000


def test_the_posterior_predictive_is_beta_binomial(biased):
    row, exact = biased.check().table.iloc[0], stats.betabinom(20, 16, 9)
    assert (row.given, row.about, row.n, row.observed) == ("toss", "heads", 20, 0.7)
    assert row.predicted == pytest.approx(16 / 25, abs=0.01)
    assert [20 * row.low, 20 * row.high] == pytest.approx(exact.ppf([0.025, 0.975]), abs=1.01)


@needs_arviz
def test_bayes_factor_waic_and_loo_have_their_closed_forms(biased):
    table = compare({"fair": posterior(coin, tosses(14, 6), {"p": 0.5}), "biased": biased})
    factor = special.betaln(16, 9) - special.betaln(2, 3) - 20 * math.log(0.5)
    assert table.log_evidence["biased"] - table.log_evidence["fair"] == pytest.approx(
        factor, abs=0.02
    )
    assert table.log_bayes_factor.tolist() == pytest.approx([0, -abs(factor)], abs=0.02)
    assert table.probability["biased"] == pytest.approx(special.expit(factor), abs=0.01)
    counts, shapes = np.array([14, 6]), np.array([16, 9])
    variances = special.polygamma(1, shapes) - special.polygamma(1, 25)
    left_out = np.log((shapes - 1) / 24)
    assert table.elpd_waic["biased"] == pytest.approx(
        counts @ (np.log(shapes / 25) - variances), abs=0.08
    )
    assert table.elpd_loo["biased"] == pytest.approx(counts @ left_out, abs=0.08)
    assert table.elpd_loo["fair"] == table.elpd_waic["fair"] == pytest.approx(20 * math.log(0.5))
    error = math.sqrt(20 * left_out.repeat(counts).var())
    assert table.loo_difference_error["fair"] == pytest.approx(error, rel=0.06)


@needs_arviz
def test_loo_takes_a_model_that_moves_in_steps():
    found = posterior(lambda x: coin(0.4 if x < 0 else 0.7), tosses(3, 2), {"x": (-1, 1)})

    def evidence(heads, tails):
        return math.log(0.4**heads * 0.6**tails + 0.7**heads * 0.3**tails)

    exact = 5 * evidence(3, 2) - 3 * evidence(2, 2) - 2 * evidence(3, 1)
    assert found.loo().elpd == pytest.approx(exact, abs=0.03) and not found.loo().unreliable


@needs_arviz
def test_arviz_gets_one_log_likelihood_a_response(biased):
    arviz, data = criteria.arviz(), biased.to_arviz()
    assert data.log_likelihood["response"].shape == (4, 500, 20)
    assert float(arviz.rhat(data)["p"]) < 1.01
    theirs = arviz.loo(data)
    assert biased.loo().elpd == pytest.approx(
        getattr(theirs, "elpd", None) or theirs.elpd_loo, 1e-3
    )
    if arviz.__version__.startswith("0."):
        theirs, ours = arviz.waic(data), biased.waic()
        assert (ours.elpd, ours.error, ours.parameters) == pytest.approx(
            (theirs.elpd_waic, theirs.se, theirs.p_waic)
        )


def test_without_arviz_loo_says_how_to_install_it_and_the_rest_works(biased, monkeypatch):
    monkeypatch.setitem(sys.modules, "arviz", None)
    with pytest.raises(InputError, match=r"install the arviz extra"):
        compare({"biased": biased})
    assert compare({"biased": biased}, loo=False).elpd_waic["biased"] == biased.waic().elpd


def sampled(log_likelihood, size):
    def density(scores):
        return log_likelihood(scores) + stats.norm.logpdf(scores).sum(axis=1)

    rng = np.random.default_rng(0)
    blocks = sampler.ensembles(density, sampler.starts(density, size, 32, rng), rng)
    found = sampler.sample(blocks, 1000, 5000)
    assert found.converged
    return np.vstack(found.scores), *sampler.evidence(density, found, rng)


@pytest.mark.parametrize(("size", "width"), [(1, 1e-5), (3, 1e-2)])
def test_the_sampler_finds_a_narrow_tilted_normal(size, width):
    rng = np.random.default_rng(size)
    root, centre = width * (np.eye(size) + rng.normal(size=(size, size))), rng.normal(size=size)
    shape = root @ root.T
    scores, evidence, error = sampled(stats.multivariate_normal(centre, shape).logpdf, size)
    exact = stats.multivariate_normal(cov=shape + np.eye(size)).logpdf(centre)
    assert abs(evidence - exact) < 4 * error < 0.1
    spread = np.linalg.inv(np.linalg.inv(shape) + np.eye(size))
    assert scores.std(axis=0) == pytest.approx(np.sqrt(spread.diagonal()), rel=0.1)


def test_the_sampler_weighs_two_far_peaks():
    peaks = [stats.multivariate_normal(at, 0.03**2) for at in ([-1, -1], [1.5, 0.5])]
    scores, evidence, error = sampled(lambda z: np.logaddexp(*(p.logpdf(z) for p in peaks)), 2)
    masses = stats.multivariate_normal([0, 0], 1 + 0.03**2).pdf([peak.mean for peak in peaks])
    assert abs(evidence - math.log(masses.sum())) < 4 * error < 0.5
    assert (scores[:, 0] < 0).mean() == pytest.approx(masses[0] / masses.sum(), abs=0.05)


def test_a_hundred_coins_have_their_beta_posteriors_and_evidence():
    heads, names = np.arange(100) % 9 + 1, [f"p{n}" for n in range(100)]
    data = pd.DataFrame({"heads": heads, "tails": 10 - heads}, names).stack()
    data = data.rename_axis(["given", "response"]).reset_index(name="count")

    def coins(**chances):
        p = np.stack(list(chances.values()))
        return pd.DataFrame(np.stack([p, 1 - p], axis=1), names, SIDES)

    found = posterior(coins, Choices(data), dict.fromkeys(names, (0, 1)), effective=400)
    assert found.converged and found.diagnostics.r_hat.max() < 1.01
    assert found.table["mean"].to_numpy() == pytest.approx((heads + 1) / 12, abs=0.025)
    error = found.log_evidence - special.betaln(heads + 1, 11 - heads).sum()
    assert abs(error) < 4 * found.log_evidence_error < 1


def test_a_posterior_that_has_not_converged_is_no_result(monkeypatch):
    monkeypatch.setattr(bayes, "_MOST_STEPS", 1)
    with pytest.warns(UserWarning, match="did not converge: p has an R-hat"):
        found = posterior(coin, tosses(3, 4), {"p": (0, 1)}, effective=50_000)
    assert not found.converged and found.table.isna().all(axis=None)
    assert math.isnan(found.log_evidence) and repr(found).startswith("No result")
    for use in (found.check, found.plot, lambda: compare({"coin": found}, loo=False)):
        with pytest.raises(InputError, match="did not converge"):
            use()


def test_a_discrete_parameter_is_summed_out():
    def model(side, p):
        return coin(p if side == "free" else side)

    found = posterior(model, tosses(7, 3), {"side": OneOf({0.5: 3, "free": 1}), "p": (0, 1)})
    masses = np.array([0.75 * 0.5**10, 0.25 * special.beta(8, 4)])
    assert found.probabilities["side"].tolist() == pytest.approx(masses / masses.sum(), abs=0.015)
    assert found.log_evidence == pytest.approx(math.log(masses.sum()), abs=0.02)
    assert found.draws.p[found.draws.side == "free"].mean() == pytest.approx(2 / 3, abs=0.02)
    only = posterior(lambda k: coin(k / 4), tosses(1, 0), {"k": stats.randint(1, 4)})
    assert only.probabilities["k"].tolist() == pytest.approx([1 / 6, 2 / 6, 3 / 6])


def people(heads, tosses_each, **options):
    data = pd.DataFrame({"heads": heads, "tails": tosses_each - np.array(heads)}).stack()
    data = data.rename_axis(["participant", "response"]).reset_index(name="count")
    return Choices(data.assign(given="toss"), **options)


def test_intervals_allow_for_participants_as_the_t_interval_of_their_means_does():
    heads = np.random.default_rng(0).binomial(50, np.linspace(0.2, 0.8, 40))
    expected = stats.t.interval(0.95, 39, heads.mean() / 50, stats.sem(heads / 50))
    for method in (maximum_likelihood, posterior):
        row = method(coin, people(heads, 50), {"p": (0, 1)}).table.loc["p"]
        assert (row.low, row.high) == pytest.approx(expected, abs=0.008)
    pooled = maximum_likelihood(coin, people(heads, 50, participant=False), {"p": (0, 1)}).table
    assert pooled.high["p"] - pooled.low["p"] < 0.05 < np.ptp(expected) / 2


def test_a_parameter_that_varies_by_participant_has_the_likelihood_of_its_integral():
    heads = np.random.default_rng(1).binomial(20, special.expit(np.linspace(-1, 2, 30)))
    fit = maximum_likelihood(coin, people(heads, 20), {"p": ByParticipant((0, 1))}, level=None)
    nodes, weights = special.roots_hermitenorm(200)
    p = special.expit(special.logit(fit.estimates["p"]) + fit.estimates["p spread"] * nodes)
    each = p ** heads[:, None] * (1 - p) ** (20 - heads[:, None]) * weights / weights.sum()
    assert fit.log_likelihood == pytest.approx(np.log(each.sum(axis=1)).sum(), abs=0.01)
    assert fit.participants().p.to_numpy() == pytest.approx(each @ p / each.sum(axis=1), abs=1e-3)
    assert fit.estimates["p spread"] == pytest.approx(0.9, abs=0.25) and fit.check().p_value > 0.05


def test_participants_too_sharp_for_the_quadrature_are_refused():
    data = people([10**5, 5 * 10**5, 9 * 10**5], 10**6)
    with pytest.raises(InputError, match="fix p too sharply"):
        maximum_likelihood(coin, data, {"p": ByParticipant((0, 1), spread=2)}, level=None)


def test_a_mixtures_shares_are_those_of_its_participants():
    data = people([1] * 6 + [50] * 3 + [99] * 11, 100)
    fit = maximum_likelihood(coin, data, {"p": Mixture([0.01, 0.5, 0.99])})
    assert fit.table.estimate.tolist() == pytest.approx([0.3, 0.15, 0.55], abs=1e-3)
    assert fit.likelihood.size == 2
    row = fit.table.loc["share of p 0.99"]
    assert (row.low, row.high) == pytest.approx((0.32, 0.77), abs=0.02)  # 11 of 20.
    found = posterior(coin, data, {"p": Mixture([0.01, 0.5, 0.99])})
    assert found.table["mean"].tolist() == pytest.approx([7 / 23, 4 / 23, 12 / 23], abs=0.015)


def test_several_sets_of_responses_share_the_model_and_a_seed_repeats():
    def model(p):
        return {"first": coin(p), "second": coin(1 - p), "spare": None}

    data = {"second": tosses(1, 4), "first": tosses(10, 5)}
    found, again = (posterior(model, data, {"p": (0, 1)}, effective=100) for _ in range(2))
    assert found.log_evidence == pytest.approx(special.betaln(15, 7), abs=0.1)
    assert found.draws.equals(again.draws)


def test_labels_match_in_any_order_case_and_type():
    rows = pd.MultiIndex.from_product([["Kettle", "watch"], [50, 51]], names=["item", "price"])
    table = pd.DataFrame([[0.1, 0.9], [0.2, 0.8], [0.3, 0.7], [0.4, 0.6]], rows, ["a b", "c"])
    data = pd.DataFrame({"price": ["51", 50.0], "item": ["kettle ", "WATCH"], "r": ["A_b", "c"]})
    fit = maximum_likelihood(lambda: table, Choices(data, ["price", "item"], "r"))
    assert fit.log_likelihood == pytest.approx(math.log(0.2 * 0.7))

    def shuffled(p):
        return coin(p).iloc[:, :: 1 if p < 0.6 else -1]

    fit = maximum_likelihood(shuffled, tosses(7, 3), {"p": (0, 1)}, level=None)
    assert fit.estimates["p"] == pytest.approx(0.7, abs=1e-4)


def test_a_series_predicts_one_number_a_condition():
    data = pd.DataFrame({"given": list("aabb"), "response": list("FTFT"), "count": [3, 1, 1, 3]})
    judgements = Ratings(data, about=None, scale="FT")
    fit = maximum_likelihood(lambda: pd.Series({"b": 1.0, "a": 0.0}), judgements, level=None)
    assert fit.table.estimate.tolist() == pytest.approx([2 * math.log(3), math.log(3)], abs=1e-3)
    salience = Choices(pd.DataFrame({"response": list("aab")}), given=None)
    fit = maximum_likelihood(lambda: pd.Series({"b": 0.25, "a": 0.75}), salience)
    assert fit.log_likelihood == pytest.approx(math.log(0.75**2 * 0.25))


def frame(**columns):
    return pd.DataFrame({"given": ["toss"], "about": "heads", "response": "heads", **columns})


@pytest.mark.parametrize("method", [maximum_likelihood, posterior])
@pytest.mark.parametrize(
    ("model", "parameters", "message"),
    [
        (coin, {"p": 0}, r"no chance to .* given 'toss', response 'heads'.*lapse be above 0"),
        (lambda x: coin(0), {"x": (0, 1)}, "no chance"),
        (coin, {"p": (1, 0)}, "the range of p is 1 to 0"),
        (coin, {"p": (0, math.inf)}, "two finite numbers"),
        (coin, {"p": stats.beta}, "p needs a number"),
        (coin, {"p": stats.poisson(2)}, "continuous"),
        (coin, {"p": ByParticipant((0, 1))}, "name the column of participants"),
        (coin, {"p": stats.beta(-1, 1)}, "valid arguments"),
        (coin, {"q": (0, 1)}, "do not suit the model"),
        (coin, {"p": (0, 2)}, r"with p = 1\.\d+: .* not probabilities"),
        (coin, {"p": math.nan}, "with p = nan: .* not finite"),
        (lambda lapse: coin(lapse), {"lapse": (0, 1)}, "their own 'lapse'"),
        (lambda: coin(0.5).to_numpy(), {}, "must return a DataFrame"),
        (lambda: coin(0.5).T, {}, "given 'toss' .* rows are 'heads', 'tails'"),
        (listener, {"alpha": (-3, 1)}, "with alpha = -1: alpha must be"),
    ],
)
def test_a_bad_model_is_named(method, model, parameters, message):
    with pytest.raises(InputError, match=message):
        method(model, tosses(1, 1), parameters)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Choices(frame(), "word"), "one column 'word'; they have 'given'"),
        (lambda: Choices(frame(response=None)), "row 0 of the data has no response"),
        (lambda: Choices(frame(count=0.5)), "0.5 responses"),
        (lambda: Choices(frame(count=0)), "0 responses"),
        (lambda: Choices(frame(), lapse=(0, 2)), "lapse must stay from 0 to 1"),
        (lambda: Ratings(frame(response=8), scale=range(1, 8)), "response 8; the scale is 1, 2"),
        (lambda: Ratings(frame(), scale=["heads"]), "2 to 21 different levels"),
        (lambda: Sliders(frame(response=55)), "response 55; it must be a number from 0 to 1"),
        (lambda: Sliders(frame(response=1), noise=0), "noise must be a number above 0"),
        (lambda: maximum_likelihood(coin, frame(), {"p": 1}), "must be Choices"),
        (
            lambda: compare(
                {n: maximum_likelihood(coin, tosses(n, 1), {"p": 0.5}) for n in (1, 2)}
            ),
            "different responses",
        ),
    ],
)
def test_bad_responses_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_column_of_counts_is_never_passed_over():
    data = pd.DataFrame({"given": "toss", "response": SIDES})
    assert len(Choices(data.assign(Count=[14, 6]))) == 20
    with pytest.raises(InputError, match="'n' may hold counts"):
        Choices(data.assign(n=[14, 6]))
    assert len(Choices(data.assign(n=[14, 6]), count="n")) == 20
    assert len(Choices(data.assign(n=[14, 6]), count=False)) == 2
    assert len(Choices(data.assign(count=[14, 6]), given="count")) == 2
