"""Colors in Context: all that needs no trained model."""

import colorsys
import gzip
import itertools
import random

import numpy as np
import pytest

from cardsbot.base.errors import InputError
from cardsbot.rsa.learned.colors import batches, pragmatics, read_rounds, space
from cardsbot.rsa.learned.colors.words import END, LONGEST, UNKNOWN, Vocabulary

HUES = {"red": 5, "yellow": 58, "green": 120, "blue": 230}
HEADER = "gameid,roundNum,condition,role,contents," + ",".join(
    place + field
    for place in ("click", "alt1", "alt2")
    for field in ("Status", "ColH", "ColS", "ColL")
)
ROW = "g,1,far,speaker,red,distr1,120,80,50,target,5,80,50,distr2,230,80,50"


def made_up(games, seed=0, order=(0, 1, 2), condition=None, chat=False):
    """A corpus in which speakers name the hue. `order` (0 is the target) says what was clicked."""
    rng, lines = random.Random(seed), [HEADER]
    for game, count in itertools.product(games, range(20)):
        names = rng.sample(sorted(HUES), 3)
        cells = [
            f"{status},{HUES[name] + rng.randint(-5, 5)},{rng.randint(50, 100)},50"
            for status, name in zip(("target", "distr1", "distr2"), names, strict=True)
        ]
        start = f"{game},{count},{condition or ('close', 'split', 'far')[count % 3]}"
        said = [("speaker", rng.choice(["{}", "{}", "the {} one"]).format(names[0]))]
        for role, words in said + [("listener", names[1])] * chat:
            lines.append(f"{start},{role},{words},{','.join(cells[i] for i in order)}")
    return "\n".join(lines)


def test_a_round_joins_the_speakers_messages_and_sorts_the_colours(write):
    more = [ROW.replace("speaker,red", said) for said in ("listener,which", 'speaker,"NA, ok"')]
    text = "\n".join([HEADER, ROW, *more, ROW.replace("1,far,speaker", "2,far,listener")])
    [read] = read_rounds(write("c.csv", text))
    assert read == ("g", "red ~ NA, ok", ((5, 80, 50), (120, 80, 50), (230, 80, 50)), 0, 1, "far")
    assert read_rounds(write("c.csv.gz", gzip.compress(text.encode()))) == [read]
    saved = "\ufeffMy games\r\n" + text.replace("target", "Target").replace("\n", "\r\n\r\n")
    assert read_rounds(write("c.csv", saved)) == [read]


def test_messages_are_joined_in_time_order_and_need_no_condition(write):
    times = {"one": "1476490778e3", "dark": "1476490776e3", "red": "1476490777000.0"}
    lines = [f"{ROW.replace('red', word)},{time}" for word, time in times.items()]
    text = "\n".join([f"{HEADER},msgTime", *lines]).replace("condition,", "").replace("far,", "")
    [read] = read_rounds(write("c.csv", text))
    assert (read.words, read.condition) == ("dark ~ red ~ one", "")
    [read] = read_rounds(write("c.csv", text.replace(times["one"], "NA")))
    assert read.words == "one ~ dark ~ red"


def test_a_slip_in_a_split_or_a_heading_loses_no_rounds(write):
    corpus, splits = write("c.csv", made_up("ab")), write("s.csv", "gameid,split\na,train\nb,trian")
    with pytest.raises(InputError, match="line 3: the split 'trian' looks like a slip"):
        read_rounds(corpus, splits, "train")
    with pytest.raises(InputError, match="line 1: the heading 'conditon' looks like a slip"):
        read_rounds(write("c.csv", made_up("ab").replace("condition", "conditon")))


def test_the_papers_splits_fit_a_file_of_the_test_games_alone(write):
    lines = [HEADER, *(f"{game}{ROW[1:]}" for game in ["5913-4", *range(314)])]
    assert len(read_rounds(write("c.csv", "\n".join(lines)), "paper", "test")) == 315
    for wrong in (lines[:-1], [HEADER, *lines[:0:-1]]):
        with pytest.raises(InputError, match="official order"):
            read_rounds(write("c.csv", "\n".join(wrong)), "paper", "test")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("target", "distr1", "line 3: 0 colours have the status target"),
        ("120", "400", "line 3: clickColH is 400"),
        ("120", "NA", "line 3: clickColH is 'NA'"),
        ("120", "121", "line 3: round 1 of game g has other colours.* line 2"),
        ("far", "near", "line 3: unknown condition 'near'"),
        ("speaker", "judge", "line 3: unknown role"),
    ],
)
def test_bad_rows_are_named(write, old, new, message):
    with pytest.raises(InputError, match=message):
        read_rounds(write("c.csv", "\n".join([HEADER, ROW, ROW.replace(old, new)])))


def test_splits_choose_whole_games(write):
    corpus = write("c.csv", made_up("ab"))
    splits = write("s.csv", "split,gameid\nTrain,a\ndev,b\ntest,c")
    assert [each.game for each in read_rounds(corpus, splits, "train")] == ["a"] * 20
    for arguments, message in [
        ((splits, "test"), "no game is in split 'test', only in dev, train"),
        ((splits, None), "--splits .* and --split .* give both"),
        (("paper", "dev"), "official order"),
        ((write("t.csv", "gameid,split\na,dev"), "dev"), "no split for game b"),
        ((write("u.csv", "gameid,split\na,dev\na,train"), "dev"), "line 3: game a needs one split"),
    ]:
        with pytest.raises(InputError, match=message):
            read_rounds(corpus, *arguments)
    with pytest.raises(InputError, match=r"not a whole gzip file.* take \.gz off"):
        read_rounds(write("c.csv.gz", gzip.compress(corpus.read_bytes())[:-20]))


def test_the_real_corpus_has_the_papers_dev_rounds(shared):
    folder = shared / "colors_in_context"
    rounds = read_rounds(folder / "filteredCorpus.csv.gz", "paper", "dev")
    listed = [line.split(",") for line in (folder / "splits.csv").read_text().split()]
    assert {each.game for each in rounds} == {game for game, split in listed if split == "dev"}
    assert len(rounds) == 15_670
    assert np.mean([each.clicked == each.target for each in rounds]) == pytest.approx(0.904, 1e-3)


def test_colours_are_read_as_people_write_them():
    for written in ("120,100", "hsl(120, 100%, 50%)", "#00FF00", "00ff00", "Lime", (120, 100, 50)):
        assert space.read_color(written) == pytest.approx((120, 100, 50))
    for written in ("400,50", "1.2.3,4", "blurple", "-5,50", "", "rgb(300,0,0)", (np.nan, 1, 1)):
        with pytest.raises(InputError, match="is not a colour"):
            space.read_color(written)


def test_colour_spaces_match_their_definitions():
    colors = np.random.default_rng(0).random((50, 3))
    expected = [colorsys.hls_to_rgb(h, light, s) for h, s, light in colors]
    assert space.to_rgb(colors * [360, 100, 100]) == pytest.approx(np.array(expected))
    assert space.to_lab(np.array([1.0, 0, 0])) == pytest.approx([53.24, 80.09, 67.20], abs=0.05)


def test_words_lose_their_suffixes_and_typing_errors():
    vocabulary = Vocabulary.of(["blue green bluish red redder"] * 3)
    said = vocabulary.encode(["BLUISH grreeeen!", "reddest", "zebra", "red " * 99 + "blue", ""])
    assert vocabulary.decode(said.tokens[0]) == "bluish green"
    assert vocabulary.pieces("reddest") == ("red", "+est")
    assert said.tokens[2, 0] >= len(vocabulary.tokens)
    assert vocabulary.decode(said.tokens[3]) == "red " * (LONGEST - 2) + "blue"
    assert vocabulary.decode([vocabulary.tokens.index(each) for each in ("green", "+er")]) is None


def test_batches_hold_each_utterance_once():
    rng = random.Random(0)
    vocabulary = Vocabulary.of(["a b"] * 3)
    words = [" ".join(rng.choices("abz", k=rng.choice([0, 1, 1, 1, 2, 40]))) for _ in range(400)]
    said, found = vocabulary.encode(words), []
    for at, real, text in batches.texts(said, len(vocabulary.tokens)):
        assert at[:real].tolist() == list(range(len(found), len(found) + real))
        found += [text.tokens.T[slot == text.slot.T].tolist() for slot in range(real)]
    known = np.where(said.tokens < len(vocabulary.tokens), said.tokens, UNKNOWN)
    assert found == [[*row[row != END], END] for row in known]


def test_a_small_job_is_not_padded_to_the_size_of_a_large_one():
    vocabulary = Vocabulary.of(["a b"] * 3)
    for count, rows in [(1, 1), (25, 4), (130, 16)]:
        found = batches.texts(vocabulary.encode(["a b"] * count), 4)
        assert {text.tokens.shape for *_, text in found} == {(LONGEST, rows)}
    for count, size in [(24, 32), (600, 512)]:
        same, sizes = batches.in_chunks(lambda x: [x, 0 * x + len(x)], 512, np.arange(count))
        assert same.tolist() == list(range(count)) and set(sizes) == {size}


def test_the_listeners_follow_their_equations():
    rng = np.random.default_rng(0)
    evidence = pragmatics.Evidence(rng.normal(size=(1, 5, 3)), rng.normal(size=(1, 3)))
    found = pragmatics.listeners(evidence, pragmatics.Settings(0.7, 2.0, 0.2, 0.3, 0.4))

    def shares(weights, axis=-1):
        return weights / weights.sum(axis, keepdims=True)

    l0, l1 = shares(np.exp(0.7 * evidence.listener[0])), shares(np.exp(evidence.speaker[0]))
    l2 = shares(shares(l0**2, axis=0)[0])
    expected = [l0[0], l1, l2, shares(l0[0] ** 0.2 * l1**0.3 * l2**0.4)]
    assert np.exp([each[0] for each in found.values()]) == pytest.approx(np.array(expected))


def test_the_blend_learns_which_listener_to_trust():
    rng = np.random.default_rng(0)
    targets = rng.integers(3, size=600)
    speaker = rng.normal(size=(600, 3)) + np.eye(3)[targets]  # Its best weight is 1.
    evidence = pragmatics.Evidence(rng.normal(size=(600, 4, 3)), speaker)
    settings = pragmatics.choose_settings(evidence, targets)
    assert settings.sharpness < 0.15 and settings.w1 == pytest.approx(1, abs=0.15)
