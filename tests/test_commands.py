"""What holds for every command: the options' names and help, errors, output and progress."""

import io
import re
import shlex
import signal
import sys
from collections import defaultdict
from pathlib import Path

import pytest
import typer.main

from cardsbot.base import progress
from cardsbot.cli import app

ROOT = Path(__file__).parents[1]
SOURCE = shlex.quote(str(ROOT))


def walk(command, words=()):
    yield " ".join(words), command
    for word, below in getattr(command, "commands", {}).items():
        yield from walk(below, (*words, word))


TREE = dict(walk(typer.main.get_command(app)))
COMMANDS = {name: each for name, each in TREE.items() if not hasattr(each, "commands")}
OPTIONS = defaultdict(dict)
for name, command in COMMANDS.items():
    for each in command.params:
        OPTIONS[each.opts[0]][name] = each

SHARED = ("--seed", "--force", "--json", "--quiet", "--jobs", "--concurrency", "--max-calls")
SYNONYMS = {"--output", "--overwrite", "--workers", "--processes", "--silent", "--timeout"}


@pytest.mark.parametrize("flag", [*SHARED, "--parser", "--talk", "--meanings"])
def test_a_shared_option_is_the_same_everywhere(flag):
    uses = OPTIONS[flag].values()
    assert len(uses) > 1
    assert len({(*each.opts, each.metavar, each.help.split("  [")[0]) for each in uses}) == 1


def test_options_follow_the_conventions():
    assert OPTIONS["--quiet"].keys() == COMMANDS.keys()
    assert not SYNONYMS & OPTIONS.keys()
    for out in OPTIONS["--out"].values():
        assert (out.opts, out.metavar in ("FILE", "DIR")) == (["--out", "-o"], True)
    short = {flag for uses in OPTIONS.values() for each in uses.values() for flag in each.opts[1:]}
    assert short == {"-o", "-q"}
    writers = {name for flag in ("--out", "--plot", "--record") for name in OPTIONS[flag]}
    never_replace = {"play", "serve", "study export", "corpus export", "corpus fetch"}
    assert OPTIONS["--force"].keys() == writers - never_replace


@pytest.mark.parametrize("name", TREE)
def test_help_is_whole_and_plain(cli, name):
    status, out, err = cli(*name.split(), "--help")
    assert (status, err) == (0, "")
    assert not re.search(r"\w\.\.\.$|,\.\.\.$|<\w|[Bb]y default|the default|usually", out, re.M)
    for each in TREE[name].params:
        assert each.help.split("  [")[0].endswith("."), each.name
        assert getattr(each, "is_flag", False) or each.metavar, each.name
    if name not in COMMANDS:
        assert cli(*name.split()) == (0, out, "")


def bad_inputs():
    for name, command in COMMANDS.items():
        yield f"{name} --no-such-option"
        needed = [each for each in command.params if each.required]
        words = [f"{p.opts[0]}=out" if p.opts[0][0] == "-" else "missing.csv" for p in needed]
        if needed:
            yield name
        if needed and name != "corpus parse":
            yield " ".join([name, *words])


@pytest.mark.parametrize("line", list(bad_inputs()))
def test_bad_input_gets_one_line_and_status_2(cli, line):
    status, out, err = cli(*shlex.split(line))
    assert (status, out) == (2, "")
    assert re.fullmatch(r"cardsbot: .+\n", err)
    assert "missing.csv" in err or "missing.csv" not in line
    assert not any(Path().iterdir())


@pytest.mark.parametrize(
    ("line", "file"),
    [
        (f"solve {SOURCE}/solvers/pump.pomdp -o mine.npz", "mine.npz"),
        (f"solve {SOURCE}/solvers/pump.pomdp --graph mine.dot", "mine.dot"),
        ("simulate --pair random,random -o mine", "mine/notes.txt"),
        ("watch --pair random,random --record mine.gif", "mine.gif"),
        ("evaluate random -o mine", "mine/scorecard.txt"),
        ("prompts -o mine", "mine/turn.txt"),
        ("dialogues games", "games/dialogues.html"),
        ("plot regions", "regions.png"),
        ("corpus fit games -o mine.csv", "mine.csv"),
        ("corpus train games -o mine.json", "mine.json"),
        ("corpus export games -o mine", "mine/transcripts/a.csv"),
        ("study export games -o mine", "mine/notes.txt"),
        (f"rsa table {SOURCE}/sims/shapes_lexicon.csv --plot mine.png", "mine.png"),
        ("rsa example scalar --plot mine.png", "mine.png"),
        ("rsa fit a.csv b.csv --plot mine.png", "mine.png"),
        ("rsa colors train a.csv -o mine", "mine"),
    ],
)
def test_a_file_that_exists_is_kept(cli, line, file):
    if "games" in line:
        cli("simulate", "--pair=random,random", "--games=2", "--turns", "-o", "games")
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text("mine")
    status, out, err = cli(*shlex.split(line))
    assert (status, out, Path(file).read_text()) == (2, "", "mine")
    assert re.fullmatch(r"cardsbot: \S+: (already )?exists.+\n", err)


@pytest.mark.parametrize(
    ("line", "title"),
    [
        ("simulate --pair random,random --games 3", "Playing random,random: "),
        (
            f"rsa fit {SOURCE}/sims/shapes_lexicon.csv {SOURCE}/sims/shapes_responses.csv",
            "Fitting: ",
        ),
    ],
)
def test_a_log_gets_progress_unless_quiet(cli, monkeypatch, line, title):
    monkeypatch.setattr(progress, "FIRST_LINE", 0)
    assert title in cli(*shlex.split(line))[2]
    assert cli(*shlex.split(line), "-q")[::2] == (0, "")


@pytest.mark.parametrize(
    ("code", "where"),
    [
        ("class Mine:\n    def __init__(self): fail()", "Mine, as it was made"),
        ("fail()", "mine.py, as it was loaded"),
        ("class Mine:\n    reset = act = fail", "in seat 0, reset"),
    ],
)
def test_a_users_traceback_has_only_their_frames(cli, write, code, where):
    write("mine.py", f"def fail(*_): raise KeyError('a\\nb')\n{code}\n")
    status, _, err = cli("simulate", "--pair", "mine.py:Mine,random", "--games", 1)
    assert status == 2
    assert {Path(file).name for file in re.findall(r'File "(.+?)"', err)} == {"mine.py"}
    assert f"{where}: KeyError" in err.splitlines()[-1]


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("status", [1, 130])
def test_a_closed_pipe_or_ctrl_c_ends_a_command_quietly(spawn, write, status):
    write("texts.txt", "it's at the top\n" * 100_000)
    code = "import sys, cardsbot.cli; sys.stdin = open('texts.txt'); cardsbot.cli.main()"
    heed = "import signal; signal.signal(2, signal.default_int_handler)"
    with spawn("-c", f"{heed}; {code}", "corpus", "parse", "-") as process:
        process.stdout.readline()
        if status == 130:
            process.send_signal(signal.SIGINT)
            process.stdout.read()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", status)


@pytest.mark.parametrize(
    ("line", "content", "error"),
    [
        ("simulate f", "seed = 1\ngames = 'many'", "f, line 2: games must be"),
        ("simulate f", "\ntitle = \u201cA\u201d", "f, line 2: not valid TOML: .*u201c"),
        ("study check f", "\ntitle =\xa0'A'", "f, line 2: not valid TOML: .*xa0"),
        ("study check f", f"seed = {'9' * 5000}", "f: not valid TOML"),
        ("solve MODEL --horizon 1 --terminal-values f", "1\nnan", "f, line 2: 'nan' is no number"),
        (
            "solve MODEL --horizon 1 --terminal-values f",
            "\u22121",
            "f: has 1 numbers; .* 10 states",
        ),
        ("check f.py:A", "class A: pass".encode("utf-16"), "f.py: not UTF-8"),
    ],
    ids=range(7),
)
def test_a_fault_in_a_file_is_placed(cli, write, line, content, error):
    write("f.py" if ".py" in line else "f", content)
    words = [ROOT / "solvers/keys.pomdp" if word == "MODEL" else word for word in shlex.split(line)]
    assert re.match(f"cardsbot: {error}", cli(*words)[2])


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_piped_texts_may_have_any_line_ends(cli, monkeypatch, end):
    piped = io.BytesIO(b"\xef\xbb\xbf" + end.join([b"it's at the top", b"", b"found it"]))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped, newline="\n"))
    lines = cli("corpus", "parse", "--talk=open", "-")[1].splitlines()
    assert [line.partition(":")[0] for line in lines] == ["card_at", "not understood", "found"]


def test_waiting_for_the_compiler_does_not_count_in_the_time_left(monkeypatch, capsys):
    monkeypatch.setattr(progress, "monotonic", iter([0, 20, *range(30, 100)]).__next__)
    with progress.progress_bar("Solving", announce=False) as show:
        for done in range(13):
            show(done / 100)
    assert capsys.readouterr().err == "Solving: 1%\nSolving: 12%, about 0:01:28 left\n"


def test_a_file_that_an_agent_leaves_open_is_flushed_on_exit(spawn, write, tmp_path):
    log = tmp_path / "log.txt"
    agent = write(
        "logger.py",
        f"class Logger:\n    log = open({str(log)!r}, 'w')\n"
        "    def reset(self, game, seat, rng): self.log.write('game ')\n"
        "    def act(self, observation): return 0\n",
    )
    pair = f"--pair={agent}:Logger,random"
    spawn("-m", "cardsbot", "simulate", pair, "--games=2", "--jobs=1").communicate()
    assert log.read_text().startswith("game game ")
