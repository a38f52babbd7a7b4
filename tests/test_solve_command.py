import contextlib
import errno
import itertools
import json
import signal
import sys
from pathlib import Path

import pytest

from cardsbot import solvers
from cardsbot.solvers import evaluate, load_policy, policy_file, read_pomdp

EXAMPLES = Path(__file__).parents[1] / "solvers"
ENDLESS = "states: 1 actions: 1 observations: 1 T: 0 identity O: 0 uniform R: 0:*:*:* 2\n"


@pytest.mark.parametrize("name", ["waiter", "pump", "keys"])
def test_the_examples_earn_what_is_reported(cli, tmp_path, name):
    path = EXAMPLES / f"{name}.pomdp"
    status, output, _ = cli("solve", path, "--effort=0.1", "--json", "--out=p.alpha")
    result, policy = json.loads(output), load_policy(tmp_path / "p.alpha")
    assert (status, result["vectors"]) == (0, policy.n_vectors)
    assert result["values"] == ("cost" if name == "pump" else "reward")
    mean, low, high = evaluate(read_pomdp(path), policy, 2000)
    assert result["lower"] - (high - low) <= mean <= result["upper"] + (high - low)


@pytest.mark.parametrize("header", ["", "discount: 1\n"])
def test_the_discount_can_be_given(cli, write, header):
    path = write("endless.pomdp", header + ENDLESS)
    status, _, error = cli("solve", path)
    assert (status, "--discount" in error) == (2, True)
    result = json.loads(cli("solve", path, "--discount=0.5", "--json")[1])
    assert (result["lower"], result["upper"], result["converged"]) == pytest.approx((4, 4, True))


def test_a_horizon_with_terminal_values(cli, write, tmp_path):
    path, final = write("m.pomdp", "discount: 1\nvalues: cost\n" + ENDLESS), write("v.txt", "5\r\n")
    status, output, _ = cli("solve", path, "--horizon=3", "--terminal-values", final, "--out=p.npz")
    assert (status, "cost     11 to 11" in output) == (0, True)
    assert load_policy(tmp_path / "p.npz").value([1], step=2) == pytest.approx(-7)


@pytest.mark.parametrize(("name", "begins"), [("g.dot", b"digraph"), ("g.PNG", b"\x89PNG")])
def test_the_graph_is_drawn(cli, tmp_path, name, begins):
    assert cli("solve", EXAMPLES / "waiter.pomdp", "--graph", name)[0] == 0
    assert (tmp_path / name).read_bytes().startswith(begins)


def test_a_policy_is_never_overwritten_silently(cli, write):
    path = write("p.alpha", "mine")
    command = ["solve", EXAMPLES / "keys.pomdp", "--effort=0.01", "--out", path]
    assert (cli(*command)[0], path.read_text()) == (2, "mine")
    assert (cli(*command[:-1], "p.pg")[0], path.read_text()) == (2, "mine")
    assert "vectors" in cli(*command, "--force")[1]
    assert load_policy(path).n_states == 10


def test_out_follows_a_link_and_spares_the_model(cli, write, tmp_path):
    model, target = write("m.pomdp", "discount: 0.5\n" + ENDLESS), write("real.alpha", "")
    (tmp_path / "link.alpha").symlink_to(target)
    assert cli("solve", model, "--out=link.alpha", "--force")[0] == 0
    assert load_policy(target).value([1]) == pytest.approx(4)
    assert "one of the inputs" in cli("solve", model, "--out=m.pomdp", "--force")[2]


def test_a_policy_too_large_for_text_is_kept_compactly(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("cardsbot.solvers.policy_file.MAX_DENSE_NUMBERS", 5)
    status, _, error = cli("solve", EXAMPLES / "keys.pomdp", "--effort=0.01", "--out=p.alpha")
    assert (status, "p.alpha.npz" in error) == (0, True)
    assert load_policy(tmp_path / "p.alpha.npz").n_states == 10


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--method=pbvi", "unknown method 'pbvi'; choose from tandem"),
        ("--time=0", "the time must be a number above 0"),
        ("--precision=nan", "the precision must be a number of 0 or more"),
        ("--discount=1", "give a number of steps with --horizon"),
        ("--discount=2", "the discount must be from 0 to 1"),
        ("--horizon=0", "the horizon must be a whole number from 1"),
        ("--graph=g.gif", "end the name in one of .dot"),
        ("--out=p.alpha.gz", "not gzipped"),
        ("--out=.", "it is a folder"),
        ("--threads=8", "from 1 to 2"),
        ("--out=nowhere/p.alpha", "cannot be written"),
    ],
)
def test_bad_options_get_one_line(cli, option, cause):
    status, output, error = cli("solve", EXAMPLES / "keys.pomdp", option)
    assert (status, output, error.count("\n")) == (2, "", 1)
    assert cause in error


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1"])
def test_signals_while_solving_and_writing_lose_nothing(cli, tmp_path, monkeypatch, name):
    if not hasattr(signal, name) or signal.getsignal(getattr(signal, name)) == signal.SIG_IGN:
        pytest.skip("this signal does not reach the tests")
    solve, write = solvers.solve, policy_file.save_policy

    def signal_twice():
        signal.raise_signal(getattr(signal, name))
        signal.raise_signal(getattr(signal, name))

    def signalled_solve(*arguments, progress, **options):
        def report(now):
            progress(now)
            if now.effort:  # Before any search there is no policy to keep.
                signal_twice()

        return solve(*arguments, progress=report, **options)

    monkeypatch.setitem(vars(solvers), "solve", signalled_solve)
    monkeypatch.setattr(policy_file, "save_policy", lambda *both: (signal_twice(), write(*both)))
    before = signal.getsignal(getattr(signal, name))
    path = EXAMPLES / "pump.pomdp"
    status, output, _ = cli("solve", path, "--precision=0", "--json", "--out=p.alpha")
    result = json.loads(output)
    assert (status, result["stopped"]) == (0, "interrupt")
    assert [file.name for file in tmp_path.iterdir()] == ["p.alpha"]
    value = load_policy(tmp_path / "p.alpha").value(read_pomdp(path).start)
    assert value == pytest.approx(-result["upper"])
    assert signal.getsignal(getattr(signal, name)) == before


@pytest.mark.parametrize(("failures", "kept"), [(1, "p.alpha.npz"), (2, "spare/cardsbot-*.npz")])
def test_a_full_disk_loses_nothing(cli, tmp_path, monkeypatch, failures, kept):
    (tmp_path / "spare").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "spare"))
    writing, attempts = policy_file.writing, itertools.count()

    @contextlib.contextmanager
    def filling(path):
        with writing(path) as file:
            yield file
            if next(attempts) < failures:
                raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(policy_file, "writing", filling)
    status, output, error = cli("solve", EXAMPLES / "keys.pomdp", "--out=p.alpha")
    [path] = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert (status, path.match(kept), load_policy(path).n_states) == (2, True, 10)
    assert "-4.27" in output
    assert "No space left" in error and path.name in error


def test_the_policy_is_written_though_the_terminal_has_gone(cli, tmp_path, monkeypatch):
    def hung_up(*_):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(sys.modules["cardsbot.cli.solve"], "_print", hung_up)
    assert cli("solve", EXAMPLES / "keys.pomdp", "--out=p.npz")[0] == 2
    assert load_policy(tmp_path / "p.npz").n_states == 10


def test_a_time_too_short_for_any_search_is_named(cli):
    status, output, _ = cli("solve", EXAMPLES / "pump.pomdp", "--time=1e-9")
    assert status == 0 and "before any search; give more --time" in output
