import gzip
import itertools
import re
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from cardsbot import InputError
from cardsbot.solvers import evaluate, load_policy, read_pomdp, save_policy, solve, write_pomdp


def function(var, parents, body, kind="TBL", tag="CondProb"):
    return (
        f"<{tag}><Var>{var}</Var><Parent>{parents}</Parent>"
        f'<Parameter type="{kind}">\n{body}</Parameter></{tag}>\n'
    )


def entries(*rows, tag="ProbTable"):
    return "".join(
        f"<Entry><Instance>{instance}</Instance><{tag}>{table}</{tag}></Entry>\n"
        for instance, table in rows
    )


def document(variables, start, transitions, observations, rewards):
    return (
        '<?xml version="1.0" encoding="ISO-8859-1"?>\n<pomdpx version="1.0">\n'
        f"<Discount>0.9</Discount>\n<Variable>\n{variables}</Variable>\n"
        f"<InitialStateBelief>{start}</InitialStateBelief>\n"
        f"<StateTransitionFunction>{transitions}</StateTransitionFunction>\n"
        f"<ObsFunction>{observations}</ObsFunction>\n"
        f"<RewardFunction>{rewards}</RewardFunction>\n</pomdpx>\n"
    )


def node(var, **edges):
    inner = "".join(f'<Edge val="{value}">{below}</Edge>' for value, below in edges.items())
    return f'<Node var="{var}">{inner}</Node>'


def leaf(value):
    return f"<Terminal>{value}</Terminal>"


def dense(matrices):
    return np.array([matrix.toarray() for matrix in matrices])


VARIABLES = """\
<StateVar vnamePrev="sky0" vnameCurr="sky1"><ValueEnum>dry wet</ValueEnum></StateVar>
<ObsVar vname="air"><ValueEnum>calm damp</ValueEnum></ObsVar>
<ActionVar vname="act"><ValueEnum>sniff walk bus</ValueEnum></ActionVar>
<RewardVar vname="pay"/>
"""
WEATHER = document(
    VARIABLES,
    function("sky0", "null", entries(("-", "uniform"))),
    function("sky1", "act sky0", entries(("* * *", 0.5), ("sniff - -", "identity"))),
    function("air", "act sky1", entries(("* * *", 0.5), ("sniff - -", "0.9 0.1 0.2 0.8"))),
    function(
        "pay", "act sky0", entries(("- -", "-.5 -.5 6 -20 -3 2"), tag="ValueTable"), tag="Func"
    ),
)
EVEN = '<SubDAG type="template" idref="even"/>'
DIAGRAMS = document(
    VARIABLES,
    function("sky0", "null", '<DAG><SubDAG type="uniform" var="sky0"/></DAG>', "DD"),
    function(
        "sky1",
        "act sky0",
        "<DAG>"
        + node("act", sniff='<SubDAG type="persistent" var="sky1"/>', walk=EVEN, bus=EVEN)
        + '</DAG><SubDAGTemplate id="even">'
        + node("sky1", dry=leaf(0.5), wet=leaf(0.5))
        + "</SubDAGTemplate>",
        "DD",
    ),
    function(
        "air",
        "act sky1",
        "<DAG>"
        + node(
            "act",
            sniff=node(
                "air",
                calm=node("sky1", dry=leaf(0.9), wet=leaf(0.2)),
                damp=node("sky1", dry=leaf(0.1), wet=leaf(0.8)),
            ),
            walk='<SubDAG type="deterministic" var="air" val="calm"/>',
            bus=leaf(0.5),
        )
        + "</DAG>",
        "DD",
    ),
    function(
        "pay",
        "act sky0",
        "<DAG>"
        + node(
            "act",
            sniff=leaf(-0.5),
            walk=node("sky0", dry=leaf(6), wet=leaf(-20)),
            bus=node("sky0", dry=leaf(-3), wet=leaf(2)),
        )
        + "</DAG>",
        "DD",
        "Func",
    ),
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("m.pomdpx", WEATHER),
        ("m.pomdpx", DIAGRAMS),
        ("m.POMDPX.gz", gzip.compress(WEATHER.encode())),
        ("m.xml", "\ufeff\r\n" + WEATHER.replace("\n", "\r\n")),
        ("m.pomdpx", WEATHER.replace("ISO-8859-1", "UTF-16").encode("utf-16")),
        ("m.pomdpx", WEATHER.replace("dry", "séché").encode("latin-1")),
        ("m.pomdpx", WEATHER.replace("<pomdpx", "<!-- note --><pomdpx xmlns:='x' xsi:y='z'")),
    ],
    ids=lambda _: "",
)
def test_spellings_of_one_model(write, name, content):
    model = read_pomdp(write(name, content))
    assert model.action_names == ("sniff", "walk", "bus")
    assert solve(model, precision=1e-7).lower == pytest.approx(6.4857417, abs=1e-6)


@settings(max_examples=25)
@given(st.integers(0, 10**6))
def test_a_network_agrees_with_dense_tables(tmp_path_factory, seed):
    """Hidden y is declared before observed x. There are two of each other kind of variable."""
    rng = np.random.default_rng(seed)
    sizes = dict(zip("xyabop", rng.integers(1, 4, 6), strict=True))
    sizes |= {"X": sizes["x"], "Y": sizes["y"]}

    def table(var, parents, n_children):
        """Random entries of each form, and for a distribution entries that mend its rows."""
        axes = parents + var * bool(n_children)
        values, rows = np.zeros([sizes[axis] for axis in axes]), []

        def add(words, numbers):
            where = tuple(slice(None) if word in "*-" else int(word) for word in words)
            shape = [
                sizes[a] if w == "-" else 1 for a, w in zip(axes, words, strict=True) if w in "*-"
            ]
            values[where] = np.resize(numbers, shape) if shape else numbers[0]
            rows.append((" ".join(words), " ".join(map(str, numbers[: int(np.prod(shape))]))))

        for _ in range(4):
            words = [rng.choice(["*", "-", str(rng.integers(sizes[axis]))]) for axis in axes]
            add(words, rng.choice([0, 0.25] if n_children else [0, -1, 3], values.size))
        for row in np.ndindex(values.shape[: len(parents)]) if n_children else ():
            if values[row].sum() > 1:
                add([*map(str, row), *"*" * n_children], [0])
            cell = (*row, *rng.integers(values[row].shape))
            add(list(map(str, cell)), [values[cell] + 1 - values[row].sum()])
        tag = "CondProb" if n_children else "Func"
        return values, function(" ".join(var), " ".join(parents) or "null", entries(*rows), tag=tag)

    def count(name):
        return f"<NumValues>{sizes[name]}</NumValues>"

    variables = (
        f'<StateVar vnamePrev="y" vnameCurr="Y">{count("y")}</StateVar>'
        f'<StateVar vnamePrev="x" vnameCurr="X" fullyObs="true">{count("x")}</StateVar>'
        + "".join(f'<ActionVar vname="{v}">{count(v)}</ActionVar>' for v in "ab")
        + "".join(f'<ObsVar vname="{v}">{count(v)}</ObsVar>' for v in "op")
        + '<RewardVar vname="r"/><RewardVar vname="q"/>'
    )
    sections = [
        [table("yx", "", 2)],
        [table("Y", "yXb", 1), table("X", "axy", 1)],
        [table("o", "aY", 1), table("p", "XYb", 1)],
        [table("r", "ybx", 0), table("q", "aYpx", 0)],
    ]
    path = tmp_path_factory.mktemp("networks") / "m.pomdpx"
    path.write_text(document(variables, *("".join(text for _, text in s) for s in sections)))
    start, ty, tx, o, p, r, q = (values for values, _ in itertools.chain(*sections))
    model = read_pomdp(path)
    moves = np.einsum("yXbY,axyX->abxyXY", ty, tx)
    signals = np.einsum("aYo,XYbp,XZ->abXYZop", o, p, np.eye(sizes["x"]))
    rewards = np.einsum("ybx->bxy", r) + np.einsum("abxyXY,XYbp,aYpx->abxy", moves, p, q)
    assert model.n_observed == sizes["x"]
    assert_allclose(model.start, start.T.ravel())
    assert_allclose(dense(model.transitions).ravel(), moves.ravel())
    assert_allclose(dense(model.observations).ravel(), signals.ravel())
    assert_allclose(model.rewards.ravel(), rewards.ravel(), atol=1e-12)


def seen_weather(write):
    return read_pomdp(write("m.pomdpx", WEATHER.replace('"sky1">', '"sky1" fullyObs="true">')))


def test_an_observed_variable_is_seen_before_the_first_action(write, tmp_path):
    model = seen_weather(write)
    solution = solve(model)
    assert (solution.lower, solution.upper) == pytest.approx((40, 40), abs=1e-3)
    save_policy(solution.policy, tmp_path / "p.policy")
    assert 'vectorLength="1" numObsValue="2"' in (tmp_path / "p.policy").read_text()
    for policy in (solution.policy, load_policy(tmp_path / "p.policy")):
        assert policy.value(model.start) == pytest.approx(40, abs=1e-3)
        assert [policy.action(belief) for _, belief in model.start_beliefs()] == [1, 2]
        assert evaluate(model, policy).mean == pytest.approx(40, abs=0.5)
        with pytest.raises(InputError, match="start_beliefs"):
            policy.action(model.start)
    assert solve(model, horizon=2).lower == pytest.approx(7.6)
    assert solve(read_pomdp(tmp_path / "m.pomdpx", discount=0)).lower == pytest.approx(4)
    with pytest.raises(InputError, match="cannot say that the agent sees"):
        write_pomdp(model, tmp_path / "m.pomdp")


@pytest.mark.parametrize(
    ("text", "old", "new", "cause"),
    [
        (WEATHER, "0.9</D", "1.5</D", "the discount must be from 0 to 1"),
        (WEATHER, "dry wet", "dry dry", "a name of its own"),
        (WEATHER, '"air"', '"sky0"', "'sky0' is taken"),
        (WEATHER, '"sky1">', '"sky1" fullyObs="maybe">', "true or false"),
        (
            WEATHER,
            "<ValueEnum>dry wet</ValueEnum>",
            "<NumValues>9999999999</NumValues>",
            "to 2,000,000",
        ),
        (WEATHER, "<Parent>act sky1", "<Parent>act sky0", "'sky0' does not belong here"),
        (WEATHER, "sniff - -", "snif - -", "act has no value 'snif'"),
        (WEATHER, "sniff - -", "sniff -", "the instance has 2 values"),
        (WEATHER, "sniff - -", "- - -", "identity needs"),
        (WEATHER, "0.9 0.1 0.2 0.8", "0.9 0.1 0.2", "has 3 numbers; it needs 4"),
        (WEATHER, "0.9 0.1 0.2 0.8", "0.9 0.1 0.2 0.7", "air given act=sniff, sky1=wet sum to 0.9"),
        (WEATHER, "0.9 0.1 0.2 0.8", "1.1 -0.1 0.2 0.8", "out of range"),
        (WEATHER, "0.9 0.1", "0,9 0.1", "'0,9' is no number"),
        (WEATHER, "6 -20", "6 nan", "'nan' is no number"),
        (WEATHER, "</Instance>", "</instance>", "not well-formed XML: mismatched tag"),
        (WEATHER, "<Discount>", "<Discont/><Discount>", "unexpected <Discont>"),
        (WEATHER, "<pomdpx", '<!DOCTYPE p [<!ENTITY e "x">]><pomdpx', "<!DOCTYPE> is not read"),
        (WEATHER, "0.9</D", "&e;</D", "undefined entity"),
        (DIAGRAMS, 'idref="even"', 'idref="odd"', "no <SubDAGTemplate> with the id 'odd'"),
        (DIAGRAMS, 'val="walk"', 'val="sniff"', "a second edge"),
        (DIAGRAMS, '<Node var="air"', '<Node var="sky0"', "not in this function's"),
    ],
    ids=lambda _: "",
)
def test_faults_have_a_line_and_a_cause(write, text, old, new, cause):
    line = text[: text.index(old)].count("\n") + 1
    with pytest.raises(InputError, match=rf"m\.pomdpx, line {line}: .*{re.escape(cause)}"):
        read_pomdp(write("m.pomdpx", text.replace(old, new, 1)))


def test_a_template_that_uses_itself(write):
    with pytest.raises(InputError, match="a template uses itself"):
        read_pomdp(write("m.pomdpx", DIAGRAMS.replace(leaf(0.5), EVEN, 1)))


def test_wildcards_stay_sparse_and_a_dense_table_is_refused_unbuilt(write):
    def model(*rows):
        size = "<NumValues>20000</NumValues>"
        variables = VARIABLES.replace("<ValueEnum>dry wet</ValueEnum>", size)
        start = function("sky0", "null", entries(("-", "uniform")))
        moves = function("sky1", "act sky0", entries(*rows))
        signals = function("air", "null", entries(("*", 0.5)))
        return read_pomdp(write("m.pomdpx", document(variables, start, moves, signals, "")))

    tracemalloc.start()
    try:
        assert model(("* * -", "uniform"), ("* - -", "identity")).transitions[2].nnz == 20_000
        with pytest.raises(InputError, match=r"line \d+: .* limit of 100,000,000"):
            model(("* * -", "uniform"))
        assert tracemalloc.get_traced_memory()[1] < 5e7
    finally:
        tracemalloc.stop()


def test_public_models(shared):
    flat = read_pomdp(shared / "pomdp" / "Hallway.pomdp")
    factored = read_pomdp(shared / "pomdpx" / "Hallway.pomdpx.gz")
    assert_allclose(dense(factored.transitions), dense(flat.transitions), atol=1e-5)
    assert_allclose(factored.rewards, flat.rewards, atol=1e-5)
    for name, low, high in [("TagAvoid", -5.95855, -2.65273), ("RockSample_7_8", 21.0609, 24.7503)]:
        solution = solve(read_pomdp(shared / "pomdpx" / f"{name}.pomdpx.gz"), effort=0.3)
        assert low <= solution.lower <= high
    for name, value in [("Tiger", 19.3711), ("voicemail", 2.72893)]:
        policy = load_policy(shared / "pomdpx" / f"{name}.policy")
        assert policy.value([0.5, 0.5]) == pytest.approx(value, abs=1e-5)
