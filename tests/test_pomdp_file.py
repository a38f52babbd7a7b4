import csv
import gzip
import re
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from cardsbot.base.errors import InputError
from cardsbot.solvers import source
from cardsbot.solvers.model import Model
from cardsbot.solvers.pomdp_file import read_pomdp, scanner, tables, write_pomdp

SHARED = Path(__file__).parents[2] / "shared" / "pomdp"
SEEDED = settings(max_examples=200, derandomize=True, database=None, deadline=None)

PUMP = """\
discount: 0.9
values: reward
states: fine worn broken
actions: run mend
observations: quiet loud
start: 0.5 0.5 0
T: run
0.75 0.25 0
0 0.5 0.5
0 0 1
T: mend : * : fine 1
O: *
1 0
0.5 0.5
0.125 0.875
R: run : fine : * : * 4
R: mend : * : * : * -2
"""
PUMP_T = [[[0.75, 0.25, 0], [0, 0.5, 0.5], [0, 0, 1]], [[1, 0, 0]] * 3]
PUMP_O = [[[1, 0], [0.5, 0.5], [0.125, 0.875]]] * 2
PUMP_R = [[4, 0, 0], [-2, -2, -2]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")

    def read(content, name="m.pomdp", **options):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_pomdp(folder / name, **options)

    return read


def dense(matrices):
    return np.array([matrix.toarray() for matrix in matrices])


def header(states, actions=1, observations=1):
    return f"discount: 0.5\nstates: {states}\nactions: {actions}\nobservations: {observations}\n"


def assert_tables(model, transitions, observations, rewards):
    assert_allclose(dense(model.transitions), transitions, rtol=1e-14)
    assert_allclose(dense(model.observations), observations, rtol=1e-14)
    assert_allclose(model.rewards, rewards, rtol=1e-12, atol=1e-12)


def oracle(text, model):
    """Apply the entries to dense tables, taking only names and the start from the model."""
    a, s, z = model.action_names, model.state_names, model.observation_names
    axes = {"T": (a, s, s), "O": (a, s, z), "R": (a, s, s, z)}
    table = {letter: np.zeros([len(names) for names in axes[letter]]) for letter in axes}
    parts = re.split(r"\b([TOR])\s*:", re.sub("#.*", "", text))
    for letter, entry in zip(parts[1::2], parts[2::2], strict=True):
        words, given = entry.replace(":", " ").split(), entry.count(":") + 1
        where = tuple(
            slice(None) if word == "*" else int(word) if word.isdigit() else names.index(word)
            for word, names in zip(words[:given], axes[letter], strict=False)
        )
        shape = table[letter].shape
        special = {"uniform": 1 / shape[-1], "identity": np.eye(len(s)), "reset": model.start}
        if words[given] in special:
            table[letter][where] = special[words[given]]
        else:
            table[letter][where] = np.reshape([float(w) for w in words[given:]], shape[given:])
    t, o = (table[letter] / table[letter].sum(-1, keepdims=True) for letter in "TO")
    rewards = np.einsum("ast,atz,astz->as", t, o, table["R"])
    return t, o, -rewards if model.costs else rewards


# What is accepted


@pytest.mark.parametrize(
    "text",
    [
        PUMP,
        PUMP.rstrip(),
        PUMP + "# the end",
        PUMP.replace("\n", "\r\n"),
        PUMP.replace("\n", " # note\r"),
        PUMP.replace("\n", " "),
        PUMP.replace(" ", "\n"),
        PUMP.replace(" ", "\t"),
        PUMP.replace(" ", "\N{NO-BREAK SPACE}"),
        PUMP.replace(" : ", ":").replace(": ", ":"),
        PUMP.replace("\n", "#T: é → 1\n"),
        PUMP.replace("\n", " # café\n").encode("latin-1"),
        PUMP.encode("utf-8-sig"),
        re.sub(r"(?m)^\w+:|reward", lambda match: match[0].swapcase(), PUMP),
        PUMP.replace("0.", ".").replace(" 4", " +40E-1").replace("-2", "-2."),
        PUMP.replace("values: reward", ""),
        PUMP.replace("fine 1", "fine : 1").replace("* -2", "* : - 2").replace("* 4", "* +\n4"),
        PUMP.replace("reward", "rewards"),
        PUMP.replace("mend : * : fine", "1 : * : 0"),
        "start: 0.5 0.5 0\n" + PUMP.replace("start: 0.5 0.5 0", ""),
    ],
    ids=lambda _: "",
)
def test_spellings_of_one_model(read, text):
    model = read(text)
    assert_tables(model, PUMP_T, PUMP_O, PUMP_R)
    assert (model.discount, model.costs, list(model.start)) == (0.9, False, [0.5, 0.5, 0])
    assert model.state_names == ("fine", "worn", "broken")
    assert (model.action_names, model.observation_names) == (("run", "mend"), ("quiet", "loud"))


def test_gzip_in_any_letter_case(read):
    assert_tables(read(gzip.compress(PUMP.encode()), "m.pomdp.GZ"), PUMP_T, PUMP_O, PUMP_R)


@pytest.mark.parametrize("name", ["R", "start", "reset", "r.2", "usé", "run", "0_5"])
def test_names_that_strict_readers_refuse(read, name):
    model = read(PUMP.replace("fine", name))
    assert model.state_names[0] == name
    assert_tables(model, PUMP_T, PUMP_O, PUMP_R)


def test_numbers_as_names_hide_the_indices(read):
    text = PUMP.replace("fine", "1").replace("worn", "2").replace("broken", "3")
    assert_tables(read(text), PUMP_T, PUMP_O, PUMP_R)
    assert read(text.replace("0.5 0.5 0\n", "3\n")).start.tolist() == [0, 0, 1]
    with pytest.raises(InputError, match="there is no state '0'"):
        read(text + "R: run : 0 : * : * 1")


def test_many_names_are_told_apart(read):
    names = [f"s{index}" for index in range(3000)]
    moves = "".join(f"T: 0 : {name} : {names[index - 1]} 1\n" for index, name in enumerate(names))
    model = read(header(" ".join(names)) + moves + "O: * uniform")
    assert_array_equal(model.transitions[0].indices, np.roll(np.arange(3000), 1))


@pytest.mark.parametrize(
    ("line", "weights"),
    [
        ("", [1, 1, 1]),
        ("start: Uniform", [1, 1, 1]),
        ("start: .33 .33 .33", [1, 1, 1]),
        ("start: 0 0 1", [0, 0, 1]),
        ("start: worn", [0, 1, 0]),
        ("start: 0", [1, 0, 0]),
        ("start: 1", [0, 1, 0]),
        ("start: fine broken", [1, 0, 1]),
        ("start include: 1 broken 1", [0, 1, 1]),
        ("START Exclude : worn", [1, 0, 1]),
    ],
)
def test_start_and_reset(read, line, weights):
    model = read(PUMP.replace("start: 0.5 0.5 0", line) + "T: mend : * reset")
    assert_allclose(model.start, np.divide(weights, sum(weights)))
    assert_allclose(model.transitions[1].toarray(), [model.start] * 3)


@pytest.mark.parametrize("start", ["0", "1", "1.0"])
def test_start_of_a_single_state(read, start):
    assert read(header(1) + f"start: {start} T: * identity O: * identity").start == [1]


def test_costs(read):
    model = read(PUMP.replace("reward", "cost"))
    assert model.costs
    assert_array_equal(model.rewards, -np.array(PUMP_R))


def test_rewards_are_expected_under_renormalised_rows(read):
    model = read(PUMP + "T: run : fine .33 .33 .33 O: run : worn .5 .495 R: run : 0 : 1 : loud 10")
    assert model.rewards[0, 0] == pytest.approx(4 + (10 - 4) / 3 * 0.495 / 0.995, rel=1e-14)


@pytest.mark.parametrize("line", ["", "discount: 1.5", "discount: -1"])
def test_discount_override(read, line):
    text = PUMP.replace("discount: 0.9", line)
    with pytest.raises(InputError, match=r"--discount \(discount= in Python\)"):
        read(text)
    assert read(text, discount=0).discount == 0
    with pytest.raises(InputError, match="the discount must be from 0 to"):
        read(text, discount=1.01)


def test_numbers_are_rounded_correctly(read):
    rng = np.random.default_rng(0)
    values = rng.normal(size=300) * 10.0 ** rng.integers(-30, 19, 300)
    words = [f"{value:{form}}" for value in values for form in ("", ".6f", ".15g", ".25e", ".40f")]
    words += ["9007199254740993", "5e-324", "1e-99999999999999999999", "0e99", "0" * 400 + "7"]
    lines = "".join(f"R: 0 : {state} : * : * {word}\n" for state, word in enumerate(words))
    model = read(header(len(words)) + "T: * identity O: * uniform\n" + lines)
    assert model.rewards[0].tolist() == [float(word) for word in words]


@st.composite
def files(draw):
    """Random entries of every form, and then whichever ones make each row sum to 1."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    a, s, z = rng.integers(1, 5, 3)
    shapes = {"T": (a, s, s), "O": (a, s, z), "R": (a, s, s, z)}
    table = {letter: np.zeros(shape) for letter, shape in shapes.items()}
    start = rng.multinomial(4, [1 / s] * s) / 4
    lines = [header(s, a, z), "start:", *map(str, start)]

    def add(letter, where, values, text=None):
        table[letter][tuple(slice(None) if i == "*" else i for i in where)] = values
        text = text or " ".join(map(str, np.ravel(values)))
        lines.append(f"{letter}: {' : '.join(map(str, where))} {text}")

    for letter in draw(st.lists(st.sampled_from("TOR"), min_size=4, max_size=30)):
        shape = shapes[letter]
        given = len(shape) - rng.choice([0, 0, 0, 0, 1, 2])
        where = ["*" if rng.random() < 0.5 else int(rng.integers(n)) for n in shape[:given]]
        if letter == "R":
            add(letter, where, rng.integers(-3, 4, shape[given:]))
        elif given == 3 or rng.random() < 0.5:
            add(letter, where, rng.choice([0, 0.125, 0.25], shape[given:]))
        elif letter == "O" or rng.random() < 0.3:
            add(letter, where, 1 / shape[-1], "uniform")
        else:
            add(letter, where, *((np.eye(s), "identity") if given == 1 else (start, "reset")))
    for letter in "TO":
        for where in np.ndindex(a, s):
            row = table[letter][where]
            for column in rng.permutation(len(row)):
                if abs(row.sum() - 1) > 1e-9:
                    add(letter, (*where, column), min(1, max(0, row[column] + 1 - row.sum())))
    return "\n".join(lines)


@SEEDED
@given(text=files(), block=st.sampled_from([1, 3, 1000]))
def test_agrees_with_dense_tables(read, text, block):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "_BLOCK", block)
        model = read(text)
    assert_tables(model, *oracle(text, model))


# Size


def test_wildcards_stay_sparse(read):
    size = 100_000
    zeros = "".join(f"T: * : * : {state} 0\n" for state in range(1, size, 10))
    model = read(
        header(size, 2, size)
        + f"T: * : * : * 0.0\nT: * uniform\nT: * : * : 7 0.5\nT: * identity\n{zeros}"
        + "T: 0 identity T: 1 : * : * 0 T: 1 : * : 5 1 O: * uniform O: * identity\n"
        + "R: * : * : * : * 1 R: * : * : * : 5 3"
    )
    assert [matrix.nnz for matrix in model.transitions + model.observations] == [size] * 4
    assert model.rewards.sum(axis=1).tolist() == [size + 2, 3 * size]


def test_rewards_by_observation_are_averaged_once_a_next_state(read, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TERMS", 50 * 40)
    text = header(50, 1, 40) + "T: * uniform O: * uniform\nR: * : * : * : 3 80\n"
    assert_allclose(read(text).rewards, 2)
    with pytest.raises(InputError, match="line 7: rewards by observation take over 2,000 terms"):
        read(text + "R: * : 1 : * : 3 40")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (header(10**12), "line 2: the number of states must be a whole number from 1 to 2,000,000"),
        (header(2, 10**5), "line 3: the number of actions must"),
        (header(2, 2, 10**7), "line 4: the number of observations must"),
        (header(10**6, 100), "line 2: 1,000,000 states times 100 actions is past the limit"),
        (header(20_000) + "T: * uniform", "line 5: T passes the limit of 100,000,000"),
        (header(9000, 1, 10**6) + "T: * uniform\nO: * : * : * 1e-6", "line 6: O passes the limit"),
    ],
)
def test_too_large_is_refused_before_it_is_built(read, text, message):
    read(PUMP)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read(text)
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


def test_limits_on_the_text(read, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="too large; the limit is 1,000 bytes"):
        read(gzip.compress(b" " * 10**6), "m.gz")
    monkeypatch.setattr(scanner, "MAX_ENTRIES", 10)
    with pytest.raises(InputError, match="rows and numbers are set; the limit is 10"):
        read(PUMP)


# What is refused


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("discount: 0.9", "A pump", 1, "unexpected 'A'"),
        ("0.9", "0,9", 1, "'0,9' is no number"),
        ("0.9", "", 1, "'discount:' has 0 words"),
        ("values", "valeus", 2, "unexpected 'valeus'"),
        ("reward", "profit", 2, "unknown values 'profit'"),
        ("values: reward", "discount: 0.5", 2, "a second 'discount' line"),
        ("worn broken", "worn\nworn", 4, "state 'worn' is declared twice"),
        ("fine worn broken", "3 fine worn broken", 3, "state '3' is no name"),
        ("fine worn broken", "-3", 3, "state '-3' is no name"),
        ("fine worn broken", "0", 3, "the number of states must"),
        ("worn", "w\N{REPLACEMENT CHARACTER}rn", 3, "save the file as UTF-8"),
        ("observations: quiet loud", "", 7, "an MDP"),
        ("start: 0.5 0.5 0", "start worn", 6, "'start' may be a heading"),
        ("start:", "start include", 6, "needs a colon"),
        ("0.5 0.5 0\n", "0 2\n", 6, "start has 2 numbers"),
        ("0.5 0.5 0\n", "0.5 0.4 0\n", 6, "start sums to 0.9"),
        ("0.5 0.5 0\n", "1.5 -0.5 0\n", 6, "start includes -0.5"),
        ("0.5 0.5 0\n", "1e308 1e308 0\n", 6, "start sums to inf"),
        ("0.5 0.5 0\n", "3\n", 6, "there is no state '3'"),
        ("0.5 0.5 0\n", "fine new\n", 6, "there is no state 'new'"),
        ("start: 0.5 0.5 0", "start exclude: 0 1 2", 6, "start has no state"),
        ("T: run", "T: Run", 7, "there is no action 'Run'"),
        ("0 0.5 0.5", "0 0.5 0.4", 9, "transitions for action run, state worn sum to 0.9"),
        ("0 0.5 0.5", "0 0 0", 9, "state worn sum to 0;"),
        ("0 0.5 0.5", "0 0.5", 7, "too few numbers: this T entry has 8; it needs 9"),
        ("0 0 1", "0 0 1 0", 10, "too many numbers, from '0' on; this T entry needs 9"),
        ("0 0.5 0.5", "-0.5 1 0.5", 9, "'-0.5' is out of range"),
        ("0 0.5 0.5", "0 50 50", 9, "'50' is out of range"),
        ("* : fine 1", "* : 3 1", 11, "there is no state '3'"),
        ("* : fine 1", "* : -1 1", 11, "there is no state '-1'"),
        ("* : fine 1", f"* : {2**64} 1", 11, "an index from 0 to 2"),
        ("* : fine 1", "* : quiet 1", 11, "there is no state 'quiet'"),
        ("* : fine 1", ": fine 1", 11, "the state is missing"),
        ("* : fine 1", "* : fine : : 1", 11, "':' does not fit here"),
        ("* : fine 1", "* : fine uniform", 11, "'uniform' does not fit here"),
        ("* : fine 1", "* identity", 11, "'identity' does not fit here"),
        ("O: *", "O: * identity", 12, "'identity' does not fit here"),
        ("O: *", "O: * : * reset", 12, "'reset' does not fit here"),
        ("O: *", "O *", 12, "unexpected 'O'"),
        ("* -2", "* -2\nO: * : * : loud 0.5", 18, "observations for action run, state fine sum"),
        ("* : * 4", "* 4", 16, "this R entry has 1; it needs 2"),
        (": fine : * : * 4", "4", 16, "'4' does not fit here"),
        ("* : * 4", "* : 2 4", 16, "there is no observation '2'"),
        *(
            (" 4", f" {w}", 16, "is no number")
            for w in ["nan", "inf", "1e", ".", "-", "--4", "1.2.3"]
        ),
        (" 4", " 1e999", 16, "rewards must be of size 1e+20 or less"),
        (" -2", "", 17, "too few numbers"),
        (" * -2", "", 17, "the observation is missing before the end of the file"),
        ("-2", "-2\nstart: uniform", 18, "'start' comes too late"),
    ],
)
def test_faults_have_a_line_and_a_cause(read, old, new, line, cause):
    with pytest.raises(InputError, match=rf"^\S*m\.pomdp, line {line}: .*{re.escape(cause)}.*\Z"):
        read(PUMP.replace(old, new, 1).replace("\n", "\r\n"))


def test_row_that_no_line_sets(read):
    with pytest.raises(InputError, match=r"m\.pomdp: .* mend, state worn .* no line sets them"):
        read(PUMP.replace("mend : * : fine", "mend : fine : fine"))


def test_start_that_is_both_keyword_and_state(read):
    with pytest.raises(InputError, match="line 5: uniform is also a state"):
        read(header("plain uniform") + "start: uniform")


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (b"", "m.pomdp", "empty"),
        (b"# nothing\n", "m.pomdp", "empty"),
        (PUMP.encode("utf-16"), "m.pomdp", "save the file as UTF-8"),
        (PUMP.encode("utf-16-be"), "m.pomdp", "save the file as UTF-8"),
        (gzip.compress(PUMP.encode()), "m.pomdp", "end its name in .gz"),
        (PUMP, "m.gz", "not a whole gzip file"),
        (gzip.compress(PUMP.encode())[:-20], "m.gz", "not a whole gzip file"),
        (gzip.compress(b"")[:10] + b"\xff" * 30, "m.gz", "not a whole gzip file"),
    ],
    ids=lambda _: "",
)
def test_files_that_are_not_text(read, content, name, cause):
    with pytest.raises(InputError, match=cause):
        read(content, name)


def test_paths_that_are_not_files(tmp_path):
    for path in (tmp_path, tmp_path / "absent.pomdp"):
        with pytest.raises(InputError, match="cannot be read"):
            read_pomdp(path)


@SEEDED
@given(
    st.lists(
        st.tuples(
            st.integers(0, len(PUMP)),
            st.integers(0, 9),
            st.sampled_from([*":*#\n -.e09é", "", " uniform ", " reset ", " identity ", "R:"]),
        ),
        min_size=1,
        max_size=3,
    )
)
def test_damage_gives_a_model_or_one_line(read, edits):
    text = PUMP
    for at, length, new in edits:
        text = text[:at] + new + text[at + length :]
    try:
        read(text)
    except InputError as error:
        assert re.fullmatch(r"\S*m\.pomdp(, line \d+)?: .+; .+", str(error))


# Writing


def random_model(size=6, **options):
    rng = np.random.default_rng(1)
    moves = rng.random((2, size, size)) ** 20 * (rng.random((2, size, size)) < 0.5) + np.eye(size)
    return Model(
        moves / moves.sum(-1, keepdims=True),
        rng.dirichlet([1] * 3, (2, size)),
        rng.choice([0, 1e-7, -1e20, np.pi, 3], (2, size)),
        1 / 3,
        rng.dirichlet([1] * size),
        **options,
    )


@pytest.mark.parametrize(("name", "costs", "size"), [("m.pomdp", False, 6), ("m.GZ", True, 280)])
def test_round_trip(tmp_path, name, costs, size):
    model = random_model(size, costs=costs, action_names=["go-on", "stop_2"])
    write_pomdp(model, tmp_path / name)
    copy = read_pomdp(tmp_path / name)
    assert_tables(copy, dense(model.transitions), dense(model.observations), model.rewards)
    assert_array_equal(copy.rewards, model.rewards)
    assert_allclose(copy.start, model.start, rtol=1e-15)
    for field in ("discount", "costs", "state_names", "action_names", "observation_names"):
        assert getattr(copy, field) == getattr(model, field)


def test_written_text(tmp_path):
    moves = [sparse.eye_array(2), [[0, 1], [0.25, 0.75]]]
    model = Model(moves, np.ones((2, 2, 1)), [[0, 1e-7], [-2, 0]], 0.5, [1, 0], costs=True)
    write_pomdp(model, tmp_path / "m.pomdp")
    assert (tmp_path / "m.pomdp").read_text().split("\n\n") == [
        "# cardsbot: the rewards below are costs, negated\n"
        "discount: 0.5\nvalues: reward\nstates: 2\nactions: 2\nobservations: 1\nstart: 1.0 0.0",
        "T: 0 : 0 : 0 1.0\nT: 0 : 1 : 1 1.0",
        "T: 1 : 0 : 1 1.0\nT: 1 : 1 : 0 0.25\nT: 1 : 1 : 1 0.75",
        "O: * : 0 : 0 1.0\nO: * : 1 : 0 1.0",
        "R: 0 : 1 : * : * -1.0e-07\nR: 1 : 0 : * : * 2.0\n",
    ]


def test_names_are_made_legal_and_unique(tmp_path):
    names = {"a b": "a_b_2", "a_b": "a_b", "a:b": "a_b_3", "R": "s_R", "reset": "s_reset"}
    names |= {"": "s_", "7": "s_7", "é\n": "s___", "ok": "ok"}
    write_pomdp(random_model(len(names), state_names=list(names)), tmp_path / "m.pomdp")
    assert read_pomdp(tmp_path / "m.pomdp").state_names == tuple(names.values())


def test_paths_that_cannot_be_written(tmp_path):
    (tmp_path / "folder").mkdir()
    for path in (tmp_path / "folder", tmp_path / "absent" / "m.pomdp", ""):
        with pytest.raises(InputError, match="cannot be written"):
            write_pomdp(random_model(), path)
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


# Public models


@pytest.mark.parametrize("path", sorted(SHARED.glob("*.pomdp*")), ids=lambda path: path.name)
def test_public_models(path):
    model = read_pomdp(path, discount=0.95)
    sizes = model.n_states, model.n_actions, model.n_observations
    for row in csv.DictReader((SHARED / "sarsop_reference.csv").read_text().splitlines()):
        if row["file"] == path.name:
            assert sizes == (int(row["states"]), int(row["actions"]), int(row["observations"]))
    if np.prod(sizes) * model.n_states < 3e7:
        content = path.read_bytes()
        text = (gzip.decompress(content) if path.suffix == ".gz" else content).decode()
        assert_tables(model, *oracle(text, model))
