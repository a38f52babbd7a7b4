"""Every parser, given seeded mutations of a good input, returns or raises `InputError`.

For a longer run, set `CARDSBOT_FUZZ` to the number of mutations for each.
"""

import contextlib
import functools
import io
import json
import os
import random
import re
import shutil
import traceback
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest
from mock_llm import completion
from test_policy_file import XML
from test_pomdpx import DIAGRAMS, WEATHER
from test_solver import tiger

from cardsbot import corpus, make_game, simulate
from cardsbot.agents import TextAgent, make_agent
from cardsbot.agents.llm import LanguageModel
from cardsbot.agents.llm.prompts import FOLDER
from cardsbot.base.errors import InputError
from cardsbot.corpus.classifier import KIND
from cardsbot.corpus.six_english import parse_six
from cardsbot.envs import CardsTextEnv
from cardsbot.game import load_board, load_meanings, parse_board
from cardsbot.rsa.fitting.experiment import response_kind
from cardsbot.rsa.fitting.experiment_file import read_experiment
from cardsbot.rsa.lexicon_file import read_displays, read_lexicon
from cardsbot.sims import load_results, summarise
from cardsbot.sims.dialogues import write_dialogues
from cardsbot.sims.experiment import load_experiment
from cardsbot.solvers import load_policy, read_pomdp
from cardsbot.solvers.source import read_values
from cardsbot.study import load_study

ROOT = Path(__file__).parents[1]
RUNS = int(os.environ.get("CARDSBOT_FUZZ", "120"))
PIECES = [
    *(bytes([byte]) for byte in b"\0\t\n\r\x0b\x1a \"'#%()*,-.:;=@[\\]{|}\xff"),
    *b"0 -1 0.5 1e308 1e999 1e-320 nan inf 99999999999999999999 null true [] {} [[1]]".split(),
    *(text.encode() for text in ("", "\ufeff", "\u2028", "\u00b2", "\u0663", "\u0130", "\\ud800")),
    b"9" * 5_000,
    b"[" * 2_000,
]
MAP = "-----;-   -;- b -;-----;"
TRANSCRIPT = f"""\
Agent,Time,Action,Contents
Server,2,P1_MAX_TURNS,200
Server,2,CREATE_ENVIRONMENT,"{MAP}NEW_SECTION1,2:4H;2,3:10C;"
Player 1,10,PLAYER_INITIAL_LOCATION,"1,1"
Player 1,20,CHAT_MESSAGE_PREFIX,"ok, I'm top left"
Player 1,30,PLAYER_MOVE,"1,2"
Player 1,40,PLAYER_PICKUP_CARD,"1,2:4H"
Player 1,50,CHAT_MESSAGE_PREFIX,the 10C is on the right
Player 1,60,PLAYER_DROP_CARD,"1,2:4H"
Server,80,CLOSE_SOCKETS,
"""
PHRASES = f"""\
Text,Domain,Semantics,X,Y,Map
"top, left",BOARD,top;left,1,1,{MAP}
far right,BOARD,precise;right,2,3,{MAP}
"""
CLASSIFIER = {
    **{"kind": KIND, "format": 1, "words": ["attic", "port"], "domains": ["board"]},
    **{"tags": ["top", "left"], "weights": [[0, 4.0, 0], [0, 0, 4.0], [1, -2, -2]]},
}


def zipped(text):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("a/cards_1.csv"), text, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def transcripts(path):
    found = corpus.read_corpus(path)
    return found.statistics(), found.utterances, found.transcripts[0].events


def fitted(path):
    return corpus.fit_meanings(path, min_tokens=1).summary()


def responses(path, lexicon="shapes_lexicon.csv"):
    return read_experiment(path, read_displays(ROOT / "sims" / lexicon))


def whole_experiment(path, sliders=None, **named):
    return read_experiment(path, None, named, response_kind(None, None, sliders)[0])


@functools.cache
def six():
    return make_game("six")


def typed(path):
    return path.read_text("utf-8", "replace")


@functools.cache
def text_env(task, talk="open"):
    return CardsTextEnv(task, "random", talk=talk)


def chat(path):
    """Whatever is read in open talk can be put in words and played."""
    for task in ("regions", "squares", "six"):
        game = text_env(task).game
        for message in game.parse(typed(path)):
            assert game.english.sentence(message)


def reply(path):
    """A model's reply is never bad input: it is played, or it gets a reason."""
    for env in (text_env("regions", "fixed"), text_env("squares"), text_env("six")):
        env.reset(seed=0)
        try:
            info = env.step(typed(path))[4]
        except InputError as error:
            raise AssertionError(str(error)) from error
        assert info["turns"] or info["problem"]
        json.dumps(info["messages"], ensure_ascii=False).encode()


def answer(path):
    """`Client` reports a `ValueError` as an answer that is no chat completion."""
    client = LanguageModel(model="mock", base_url="http://127.0.0.1:1/v1").reply
    with contextlib.suppress(ValueError, RecursionError):
        assert isinstance(client._reply(json.loads(typed(path))).text, str)


def template(path):
    return CardsTextEnv(text_env("squares").game, "random", prompts=path.parent).reset(seed=0)


def arrays():
    file = io.BytesIO()
    np.savez(
        file,
        **{"format": 2, "floor": 0.0, "n_observed": 1, "shapes": [(1, 2)], "states": [0, 1]},
        **{"vectors": [1.0, 2.0], "actions": [0]},
    )
    return file.getvalue()


STUDY = """\
title = "Hall"
participants = 4
consent = "May *we*?"
practice = {task = "squares", partner = "random", seconds = 9}
codes = {finished = "DONE"}
[timing]
pause_seconds = 0.5
[[rounds]]
task = "squares"
deal = [0, 4, 2]
max_moves = 9
repeat = 2
[[conditions]]
name = "people"
partner = "human"
fallback = "listener@noise=0.1"
talk = "fixed"
weight = 2
[[survey]]
name = "fun"
text = "Fun?"
choices = ["Yes", 2]
"""
PLANES = """\
# A policy
{ numPlanes => 1, planes => [ { action => 0, numEntries => 2, entries => [ 0, 1.5, 1, -2 ] } ] }
"""

READERS = {
    "study.toml": (STUDY, load_study),
    "turn.txt": (FOLDER / "turn.txt", template),
    "agent.txt": ("dialog@speech_cost=0.1@noise=0.2", lambda path: make_agent(typed(path))),
    "values.txt": ("1.5 -2e3 # last\n0\n", lambda path: read_values(path, 3)),
    "chat.txt": (
        "nothing in the top left of the C room, I'll take row 3, column 4. is it 2 squares above "
        "the dead end? no, I need 7h; let's do 4-9 hearts",
        chat,
    ),
    "reply.txt": (
        '<think>so</think>1. **say** "it\'s at row 3, column 4" then go left 2 steps\n'
        "Action: search rows 1-3; go to the top right\nnote wait 3",
        reply,
    ),
    "reply.json": ('{"say": "top left", "actions": ["go to", "search"], "place": "3, 4"}', reply),
    "answer.json": (json.dumps(completion([{"text": "left"}], refusal=None)), answer),
    "displays.csv": (ROOT / "sims/fit_pragmods_displays.csv", read_displays),
    "trials.csv": (
        "participant,display,role,given,response\n1,simple,listener,hat,logical\n"
        "1,twins,speaker,foil,glasses\n2,twins,salience,,target\n",
        lambda path: responses(path, "fit_pragmods_displays.csv"),
    ),
    "truths.csv": (
        "message,state,truth,prior,cost,response\ntall,mug,1,1,0,55.5\ntall,cup,0,2,0,3\n",
        lambda path: whole_experiment(path, "0:100", truth=["truth"]),
    ),
    "objects.csv": (
        "a,b,message,response\nblue square,blue circle,blue,a\nred square,red,red,red square\n",
        lambda path: whole_experiment(path, objects=["a", "b"]),
    ),
    "vectors.alpha": ("0\n1.5 -2\n\n2\n3 0\n", lambda path: load_policy(path, tiger())),
    "planes.policy": (PLANES, load_policy),
    "policy.npz": (arrays(), load_policy),
    "board.txt": (MAP.replace(";", "\n"), lambda path: load_board(path).parts),
    "meanings.csv": (
        "# cardsbot meanings format 1\nmessage,row,col,probability\na,0,0,1\nb,0,1,0.5\nb,0,0,1\n",
        lambda path: load_meanings(path, parse_board("..")),
    ),
    "experiment.toml": (ROOT / "sims/channel.toml", load_experiment),
    "lexicon.csv": ("message,a,b,cost\nsome,1,x,0\nall,0,1,0.5\nprior,1,2,\n", read_lexicon),
    "responses.csv": (ROOT / "sims/shapes_responses.csv", responses),
    "grid.csv": (",blue square,blue circle,green square\nblue,7,2,1\nsquare,5,0,5\n", responses),
    "transcript.csv": (TRANSCRIPT, transcripts),
    "spoken.csv": (TRANSCRIPT, fitted),
    "corpus.zip": (zipped(TRANSCRIPT), transcripts),
    "phrases.csv": (PHRASES, fitted),
    "classifier.json": (
        json.dumps(CLASSIFIER),
        lambda path: corpus.load_parser(path)("the attic, to port"),
    ),
    "english.txt": (
        "not the left, it's top rihgt of the C room? I'm 2 squares from the bottom",
        lambda path: corpus.parse(typed(path)),
    ),
    "names.txt": (
        "middle(top & right),north wing,c_room",
        lambda path: corpus.parse("the north wing", typed(path).split(",")),
    ),
    "six.txt": (
        "I have the 4H, 5 to 7 of clubs and AS. where is the king of spades? let's do 4-9 hearts",
        lambda path: parse_six(typed(path), six()),
    ),
    "table.pomdpx": (WEATHER, read_pomdp),
    "diagram.pomdpx": (DIAGRAMS, read_pomdp),
    "sarsop.policy": (XML, load_policy),
    "graph.pg": ("0 0  1 X\n1 2  0 0\n", lambda path: load_policy(path, tiger())),
    **{
        f"{name}.pomdp": (ROOT / f"solvers/{name}.pomdp", read_pomdp)
        for name in ("keys", "pump", "waiter")
    },
}


def mutated(content, rng):
    parts = re.findall(rb"[\w.]+|.", content, re.DOTALL)
    for _ in range(rng.choice((1, 1, 2, 4))):
        at, other = rng.randrange(len(parts) + 1), rng.randrange(len(parts) + 1)
        start, end, new = rng.choice(
            [
                (at, at + 1, [rng.choice(PIECES)]),
                (at, at + 1, [rng.choice(PIECES)]),
                (at, at, [rng.choice(PIECES)]),
                (at, at + 1, [rng.randbytes(1)]),
                (at, at + 1, parts[other : other + 1]),
                (at, at + rng.randrange(12), []),
                (at, at, parts[at : at + rng.randrange(12)] * rng.choice((1, 1, 40))),
                (at, len(parts), []),
            ]
        )
        parts[start:end] = new
    return b"".join(parts)


def faults_of(read, path, runs=RUNS):
    """Damage a file in many ways. Return an input for each error other than `InputError`."""
    read(path)
    content, rng, faults = path.read_bytes(), random.Random(path.name), {}
    for _ in range(runs):
        path.write_bytes(damaged := mutated(content, rng))
        try:
            read(path)
        except InputError:
            pass
        except Exception as error:
            where = traceback.extract_tb(error.__traceback__)
            frame = next(each for each in where[::-1] if each.filename.startswith(str(ROOT)))
            key = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
            faults.setdefault(key, (error, re.sub(rb"(.)\1{9,}", rb"\1...", damaged)))
    return faults


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_input_is_read_or_refused(write, name):
    good, read = READERS[name]
    assert not faults_of(read, write(name, good.read_bytes() if isinstance(good, Path) else good))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder, agent = tmp_path_factory.mktemp("results"), TextAgent(lambda _: "say left\nright")
    simulate([(agent, "random")], "squares", 2, board=parse_board("...."), max_moves=4, out=folder)
    return folder


@pytest.mark.parametrize(
    "name", ["run.json", "setups.json", "games.csv", "turns.csv", "texts.csv", "calls.jsonl"]
)
def test_a_damaged_folder_of_results_is_read_or_refused(results, tmp_path, name):
    def read(path):
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            with contextlib.suppress(InputError):
                write_dialogues(path.parent)
            summarise(load_results(path.parent))
            for table in ("turns", "texts", "calls"):
                load_results(path.parent, table)

    assert not faults_of(read, shutil.copytree(results, tmp_path / "r") / name, RUNS // 4)


def test_a_reply_with_half_a_character_leaves_a_prompt_that_can_be_sent(write):
    reply(write("reply.json", '{"action": "go to", "place": "3,\\ud8004"}'))


def test_a_row_with_a_cell_too_many_does_not_shift_the_columns(results, tmp_path):
    path = shutil.copytree(results, tmp_path / "r") / "games.csv"
    header, *rows = path.read_text().splitlines()
    path.write_text("\n".join([header, *(f"{row},0" for row in rows)]))
    with pytest.raises(InputError, match="line 2: has more cells than the header"):
        load_results(path.parent)
