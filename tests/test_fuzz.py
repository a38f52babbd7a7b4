"""Every parser, given seeded mutations of a good input, returns or raises `InputError`.

For a longer run, set `CARDSBOT_FUZZ` to the number of mutations for each.
"""

import functools
import io
import json
import os
import random
import re
import zipfile
from pathlib import Path

import pytest
from test_policy_file import XML
from test_pomdpx import DIAGRAMS, WEATHER
from test_solver import tiger

from cardsbot import corpus, make_game
from cardsbot.base.errors import InputError
from cardsbot.corpus.classifier import KIND
from cardsbot.corpus.six_english import parse_six
from cardsbot.game import load_board, load_meanings, parse_board
from cardsbot.rsa.fitting.experiment_file import read_experiment
from cardsbot.rsa.lexicon_file import read_displays, read_lexicon
from cardsbot.sims.experiment import load_experiment
from cardsbot.solvers import load_policy, read_pomdp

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


def responses(path):
    return read_experiment(path, read_displays(ROOT / "sims/shapes_lexicon.csv"))


@functools.cache
def six():
    return make_game("six")


def typed(path):
    return path.read_text("utf-8", "replace")


READERS = {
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


@pytest.mark.parametrize("name", READERS)
def test_a_damaged_input_is_read_or_refused(write, name):
    good, read = READERS[name]
    content = good.read_bytes() if isinstance(good, Path) else good
    path = write(name, content)
    read(path)
    content, rng, faults = path.read_bytes(), random.Random(name), {}
    for _ in range(RUNS):
        damaged = mutated(content, rng)
        try:
            read(write(name, damaged))
        except InputError:
            pass
        except Exception as error:
            faults.setdefault(repr(error)[:80], re.sub(rb"(.)\1{9,}", rb"\1...", damaged))
    assert not faults
