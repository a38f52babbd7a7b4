import itertools
import json
import sys
from pathlib import Path

import numpy as np
import pytest

from cardsbot.base.errors import InputError
from cardsbot.corpus import cross_validate, load_parser, read_phrases, train_classifier
from cardsbot.corpus.classifier import score
from cardsbot.language.formulas import read_formula

pytest.importorskip("sklearn")

ROWS = {"top": "top", "attic": "top", "bottom": "bottom", "cellar": "bottom", "": ""}
COLUMNS = {"left": "left", "port": "left", "right": "right", "starboard": "right", "": ""}
TABLE = "Text,Domain,Semantics\n" + "".join(
    f"{lead} {row} {column}{tail},{domain},{ROWS[row]};{COLUMNS[column]}\n"
    for lead, row, column in itertools.product(("i am in the", "near the", ""), ROWS, COLUMNS)
    for tail, domain in (("", "BOARD"), (" of the middle room", "middle"))
    if row or column
)


@pytest.fixture(scope="module")
def phrases(tmp_path_factory):
    path = tmp_path_factory.mktemp("phrases") / "phrases.csv"
    path.write_text(TABLE)
    return read_phrases(path)


@pytest.fixture(scope="module")
def trained(phrases):
    return train_classifier(phrases)


def test_it_predicts_the_domain_and_each_tag(trained, phrases):
    assert trained.predict("Attic, PORT!").name == "top left"
    assert trained.predict("cellar of the middle room").name == "middle(bottom)"
    one_domain = train_classifier([p for p in phrases if p.formula.domain == "middle"])
    assert one_domain.predict("port").name == "middle(left)"


@pytest.mark.parametrize(
    ("text", "about", "meaning"),
    [
        ("I'm in the attic, to port", "self", "top left"),
        ("not in the cellar, it's to starboard", "card", "right"),
        ("not on the left, it's top rihgt", "card", "top right"),
        ("all right", None, None),
        ("hello", None, None),
        ("i am in the", None, None),
        ("not in the attic", None, None),
        ("attic or cellar", None, None),
        ("attic and cellar", None, None),
        ("", None, None),
    ],
)
def test_as_a_parser_it_knows_its_own_words_and_never_guesses(trained, text, about, meaning):
    assert trained(text)[:2] == (about, meaning)


def test_scores_by_hand():
    pairs = [("top left", "top left"), ("top", "middle(top)"), ("left", "top")]
    found = score([(read_formula(true), read_formula(said)) for true, said in pairs])
    assert found == pytest.approx((1 / 3, 2 / 3, 6 / 8, (4 / 5 + 2 / 3) / 2))


def test_cross_validation_scores_only_unseen_phrases(phrases):
    unique = [phrase._replace(text=f"w{n}") for n, phrase in enumerate(phrases)]
    assert cross_validate(unique, folds=3).exact < 0.2 < 0.95 < cross_validate(phrases, 3).exact


def test_the_command_saves_a_parser_that_needs_no_scikit_learn(cli, write, trained, monkeypatch):
    write("p.csv", TABLE)
    status, output, _ = cli("corpus", "train", "p.csv", "--folds", 2, "--out", "c.json")
    assert status == 0
    assert "0.563" in output
    assert np.array_equal(load_parser("c.json").weights, trained.weights)
    monkeypatch.setitem(sys.modules, "sklearn.linear_model", None)
    assert cli("corpus", "parse", "attic", "--parser", "c.json")[1] == "card: top\n"
    assert 'pip install "cardsbot[classifier]"' in cli("corpus", "train", "p.csv")[2]


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"format": 2}, "reads format 1"),
        ({"kind": "x"}, "not a classifier"),
        ({"tags": [1]}, "tags must be"),
        ({"weights": [[1], "a"]}, "weights must be"),
        ({"words": ["a"], "domains": ["b"], "tags": ["c"], "weights": [[1e308] * 2] * 2}, "must"),
    ],
)
def test_a_damaged_file_is_refused(trained, tmp_path, change, fault):
    trained.save(path := tmp_path / "c.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=fault):
        load_parser(path)


def test_a_classifier_that_the_first_release_wrote_opens_whole():
    read = load_parser(Path(__file__).parent / "data" / "corpus_1" / "classifier.json")
    assert (read.tags, read.weights.shape) == (("left", "right"), (7, 3))
    assert [read.predict(text).name for text in ("far left", "on the right")] == ["left", "right"]


def test_training_finds_the_phrases_beside_transcripts_and_names_its_columns(cli, write):
    write("cards_0000001.csv", "Server,0,CREATE_ENVIRONMENT,[map]")
    write("wccfl30-location-phrases.csv", TABLE.replace("Text", "Said"))
    status, output, _ = cli("corpus", "train", ".", "--folds=2", "--column=text=said")
    assert (status, "used the columns Said as text, Semantics, Domain." in output) == (0, True)
