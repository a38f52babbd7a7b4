"""Each example shows its phenomenon, and loses it without the part that explains it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from cardsbot import InputError
from cardsbot.rsa import RSA, Choices, examples, maximum_likelihood, plot, read_lexicon


def mean(distribution):
    return distribution @ distribution.index.to_numpy()


def test_reference_game():
    model = examples.reference_game.model
    assert model().listener(1).loc["blue"].tolist() == approx([0.6, 0.4, 0])
    assert model(circle_salience=3).listener(1).loc["blue"].idxmax() == "blue circle"


def test_scalar():
    model = examples.scalar.model()
    assert model.listener(1).loc["some", 3] == approx(1 / 9)
    assert model.listener(0).loc["some", 3] == approx(1 / 3)


def test_ad_hoc():
    model = examples.ad_hoc.model()
    read = [model.listener(n).loc["glasses", "moustache and glasses"] for n in (0, 1, 2)]
    assert read[0] == approx(0.5) and 0.8 < read[1] < read[2]


def test_speaker_first():
    model = examples.speaker_first.model()
    assert [model.speaker(n).loc["R1", "beard"] for n in (0, 1)] == approx([1 / 2, 2 / 3])


def test_an_uncertain_speaker_cancels_the_implicature():
    model = examples.uncertain_speaker.model()
    every = model.listener(1, by="access").xs("some", level="message")[3]
    assert every[3] < 0.01 and min(every[1], every[2]) > model.belief("state")[3]


def test_m_implicature():
    unsure, sure = (examples.m_implicature.model(uncertain=u).listener(4) for u in (True, False))
    assert unsure.loc["costly", "rare"] > 0.95 and unsure.loc["cheap", "common"] > 0.75
    assert sure["rare"].tolist() == approx([1 / 3] * 3)


def test_i_implicature_and_its_blocking():
    model = examples.i_implicature.model()
    literal, kinds = (
        model.listener(0, given={"boat": model.variables["boat"][0]}),
        model.listener(1),
    )
    assert literal.loc["boat"].tolist() == approx(literal.loc["boat or canoe"].tolist())
    assert kinds.loc["boat", "motorboat"] > 0.95 > literal.loc["boat", "motorboat"]
    assert kinds.loc["boat", "canoe"] < 0.03 < 0.15 < kinds.loc["boat or canoe", "canoe"]
    open_to_canoes = model.listener(1, over="observation").filter(like="canoe").sum(axis=1)
    assert open_to_canoes["boat"] < 0.15 and open_to_canoes["boat or canoe"] > 0.9


def test_embedded_scalars():
    sentence = "exactly one player hit some shot"
    fixed, local = (examples.embedded_scalars.model(refine=r) for r in ("fixed", "neo-gricean"))
    assert fixed.listener(1).loc[sentence, "SAA"] == 0
    assert local.listener(1).loc[sentence, "SAA"] > 0.1
    assert local.listener(1).loc["every player hit some shot"].idxmax() == "SSS"


@pytest.mark.parametrize("usual", [160, 180])
def test_tall_is_relative_and_vague(usual):
    model = examples.adjectives.model(mean=usual)
    assert mean(model.listener(1).loc["tall"]) > usual + 6
    threshold = model.listener(1, over="threshold").loc["tall"]
    assert usual < threshold.idxmax() < usual + 10 and threshold.max() < 0.2


def test_comparison_class():
    everyone = examples.comparison_class.model().listener(1, over="compared_with")["everyone"]
    assert everyone["basketball players", "tall"] > 0.5 > everyone["basketball players", "short"]
    assert everyone["gymnasts", "short"] > 0.5 > everyone["gymnasts", "tall"]


def test_generics():
    endorsed = examples.generics.model().speaker(2)["generic"]
    assert endorsed["lay eggs", 50] > 0.9 > 0.5 > endorsed["are female", 50]
    assert endorsed["carry malaria", 5] > 0.9


def test_scope():
    endorsed = [examples.scope.model(success=b).speaker(2).iloc[1, 0] for b in (0.1, 0.9)]
    assert endorsed == approx([0.29, 0.80], abs=0.005)


def test_plurals():
    [table] = examples.plurals.tables(examples.plurals.model()).values()
    collective = table["collective"].unstack()
    assert (collective["low"] > collective["high"]).all()
    assert (collective.loc["the total"] > collective.loc["each weight"]).all()


def test_hyperbole_and_the_halo():
    model = examples.hyperbole.model()
    price, affect = model.listener(1, over="price"), model.listener(1, over="affect")
    assert price.loc[10000, :5001].sum() > 0.5
    assert affect.loc[10000].iloc[1] > 0.9
    assert price.loc[500, 501] > price.loc[501, 500]
    exact = dict.fromkeys(model.variables["question"], 0) | {"price": 1}
    assert (
        model.replace(latents={"question": exact}).listener(1, over="price").loc[10000, 10000] == 1
    )


def test_metaphor():
    plain, asked = (examples.metaphor.model(asked_about_size=p) for p in (1 / 3, 0.8))
    assert plain.listener(1, over="category").loc["whale", "person"] > 0.95
    large = [model.listener(1, over="large").loc["whale"].iloc[0] for model in (plain, asked)]
    assert plain.belief("large").iloc[0] + 0.1 < large[0] < large[1]


def test_politeness():
    model = examples.politeness.model()
    said = model.speaker(1, by=["phi", "hearts"]).idxmax(axis=1)
    assert (said[0.9, 1], said[0.3, 1]) == ("terrible", "amazing")
    phi = model.listener(1, over="phi", given={"hearts": 2})
    assert mean(phi.loc["amazing"]) < 0.3 < 0.6 < mean(phi.loc["bad"])


def test_mutual_exclusivity():
    model = examples.mutual_exclusivity.model()
    assert model.listener(0).loc["dax", "whisk"] == approx(0.5)
    assert model.listener(1).loc["dax", "whisk"] > 0.75
    assert model.after("dax").after("dax").belief("dax")["ball"] < 0.11
    assert model.after("dax", level=0).belief("dax")["ball"] == approx(1 / 4)


def test_adaptation():
    _, readings = examples.adaptation.tables(examples.adaptation.model()).values()
    many = readings.apply(mean, axis=1)
    assert many["says many freely"] < many["a stranger"] < many["says many seldom"] - 2


def test_generations():
    _, spread = examples.generations.tables(examples.generations.model()).values()
    assert (np.diff(spread) > -1e-12).all() and (np.diff(spread[1]) < 0).all()
    assert spread.iloc[0, -1] == approx(0.75)
    _, sharper = examples.generations.tables(examples.generations.model(alpha=3)).values()
    assert (sharper[1] > spread[1]).all()


def test_incremental():
    by_word, whole = examples.incremental.model()
    assert by_word.listener(1).loc["red"].idxmax() == "the red hat"
    assert by_word.utterances().loc["the red dress"].idxmax() == "dress"
    assert whole.speaker(1).loc["the red dress"].idxmax() == "red dress"


def test_sampled():
    one, other = (examples.sampled.model(seed=seed) for seed in (1, 2))
    assert one.listener(0).loc["0", "plain"] == approx(0.5)
    assert one.listener(1).loc["0", "plain"] > 0.7
    assert 0 < abs(one.listener(1).loc["0", "plain"] - other.listener(1).loc["0", "plain"]) < 0.05


@pytest.mark.parametrize("name", examples.NAMES)
def test_each_example_runs_as_a_command_and_is_in_the_docs(name, cli):
    status, output, _ = cli("rsa", "example", name, "--no-plot", "--json")
    assert status == 0
    for table in json.loads(output).values():
        assert pd.DataFrame(table).stack().between(0, 1 + 1e-12).all()
    assert f"`{name}`" in (Path(__file__).parents[1] / "docs" / "rsa-examples.md").read_text()


def test_an_example_is_listed_copied_changed_and_drawn(cli, write, tmp_path):
    assert "scalar   " in cli("rsa", "example")[1]
    write("mine.py", cli("rsa", "example", "scalar", "--source")[1].replace('"none"', '"$zero^$"'))
    kept = write("mine.png", "my own picture")
    status, output, error = cli("rsa", "example", "mine.py", "--set", "alpha=0", "--json")
    assert (status, error) == (0, "Drew mine-2.png\n")
    assert json.loads(output)["S1"]["3"] == {"all": 0.5, "some": 0.5, "$zero^$": 0}
    assert (tmp_path / "mine-2.png").read_bytes().startswith(b"\x89PNG")
    assert "add --force" in cli("rsa", "example", "scalar", "--plot", "mine.png")[2]
    assert kept.read_text() == "my own picture"


def test_a_long_scale_is_drawn_as_lines():
    table = examples.adjectives.model().listener(1)
    lines = plot(table).axes[0].lines
    assert [line.get_ydata().tolist() for line in lines] == table.to_numpy().tolist()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["irony"], "unknown example 'irony'; choose from ad_hoc"),
        (["scalar", "--set", "beta=1"], "unknown parameter 'beta'; choose from alpha"),
        (["scalar", "--set", "alpha=high"], "alpha must be a number"),
        (["scalar", "--plot", "x.doc"], "x.doc: a plot's name must end in"),
        (["lost.py"], "lost.py: cannot be read"),
    ],
)
def test_a_bad_example_command_is_named(cli, arguments, words):
    status, output, error = cli("rsa", "example", *arguments)
    assert (status, output) == (2, "") and words in error


def test_table_prints_each_level(cli, write):
    write("scale.csv", ",0,1,2,cost\nnone,1,0,0,0\nsome,0,1,1,0\nall,0,0,1,0\nprior,2,1,1,\n")
    tables = json.loads(cli("rsa", "table", "scale.csv", "--alpha", 2, "--depth", 2, "--json")[1])
    assert list(tables) == ["L0", "S1", "L1", "S2", "L2"]
    assert tables["L1"]["some"] == approx({"0": 0, "1": 5 / 6, "2": 1 / 6})
    assert "some 0.000 0.750 0.250" in cli("rsa", "table", "scale.csv")[1]
    deep = json.loads(cli("rsa", "table", "scale.csv", "--depth", 12, "--json")[1])
    assert deep["L12"]["some"]["2"] == approx(1 / 26)
    assert cli("rsa", "table", "scale.csv", "--first", "speaker")[1].startswith("S0")


@pytest.mark.parametrize(
    "text",
    [
        ",a,b\nhat,1,0.5\nno,0,1\n",
        ",word,a,b\n0,hat,1,0.5\n1,no,0,1\n",
        "# By hand, twice\na,Message,b,Notes\n1,hat,.5,checked\n0,no,1,\n",
        "\ufeffMy lexicon, 2nd try\r\n\r\nword;a;b;\r\nhat; TRUE;0,5;\r\n;;;\r\nno;FALSE;1;\r\n",
        "\t\ta\tb\n\that\tx\t50%\n\tno\t\tX\n",
    ],
)
def test_a_lexicon_is_read_as_people_type_it(write, text):
    lexicon = read_lexicon(write("lexicon.csv", text))["lexicon"]
    assert lexicon.to_dict("index") == {"hat": {"a": 1, "b": 0.5}, "no": {"a": 0, "b": 1}}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no header"),
        ("id,message,a,b\n1,hat,1,0\n2,cap,0,1\n", "line 1: is 'id' a state"),
        ("Nr,message,a,b\n1,hat,1,0\n2,cap,0,1\n", "line 1: is 'Nr' a state"),
        (",a,b,word cost\nhat,1,0,1\ncap,0,1,0\n", "line 1: is 'word cost' a state"),
        (",a,b,csot\nhat,1,0,1\ncap,0,1,0\n", "line 1: is 'csot' a state"),
        (",a,b,Kosten\nhat,1,0,0.5\ncap,0,1,0\n", "line 1: is 'Kosten' a state"),
        (",a,b\nhat,1,0\ncap,1,1\nbase rate,.2,.8\n", "line 4: is 'base rate' a message"),
        (",a,b\nhat,1,0\nprior weight,1,1\n", "line 3: is 'prior weight' a message"),
        (",a,b\nhat,1,0\ncap,1,1\nTotal,2,1\n", "line 4: is 'Total' a message"),
        ("hat,1,0\ncap,0,1\n", "line 1: this looks like a message's row"),
        ("a,b,c\nhat,1,0,1\n", "line 2: 4 cells under a header of 3"),
        (",a,b\nhat,1,0\ncap,,1\n", "line 3: the cell under 'a' is ''"),
        (",a,b\nhat,1,-1\n", "line 2: the cell under 'b' is '-1'"),
        (",a,b\nhat,1,1\nhat,0,1\n", "line 3: message 'hat' is there twice"),
        (",a,b\n\x1b[2J,1,1\n", "line 2: a message needs a name"),
    ],
)
def test_a_bad_lexicon_file_is_named(write, text, words):
    with pytest.raises(InputError, match=words):
        read_lexicon(write("lexicon.csv", text))


def test_options_settle_a_lexicons_rows_and_columns(write):
    path = write("l.csv", "id,word,a,b,Kosten\n1,hat,1,0,0.5\n2,#1,0,0,2\n,base rate,1,3,\n")
    parts = read_lexicon(path, states=["a", "B"], cost="kosten", prior="base rate")
    assert parts["lexicon"].to_dict("index") == {"hat": {"a": 1, "b": 0}, "#1": {"a": 0, "b": 0}}
    assert (parts["costs"].tolist(), parts["prior"].tolist()) == ([0.5, 2], [1, 3])


def test_table_takes_an_object_that_no_word_fits(cli, write):
    write("l.csv", ",cup,mug,jar\ntall,0,1,1\nlidded,0,0,1\n")
    tables = json.loads(cli("rsa", "table", "l.csv", "--json")[1])
    assert tables["L1"]["tall"] == approx({"cup": 0, "mug": 0.75, "jar": 0.25})
    assert tables["S1"]["jar"] == approx({"tall": 1 / 3, "lidded": 2 / 3})


def test_a_notebook_shows_tables_and_pictures_with_labels_as_text():
    model = RSA(pd.DataFrame([[1, 1], [0, 1]], ["<b>tall", "lidded"], ["mug", "jar"]))
    data = pd.DataFrame({"given": "<b>tall", "response": ["mug", "jar"], "count": [9, 1]})
    fit = maximum_likelihood(
        lambda alpha: model.replace(alpha=alpha).listener(1), Choices(data), {"alpha": (0, 9)}
    )
    assert "<td>0.750</td>" in model._repr_html_() and "<td>3</td>" in fit._repr_html_()
    for shown in (model, fit.check()):
        assert "&lt;b&gt;tall" in shown._repr_html_() and "<b>tall" not in shown._repr_html_()
    assert plot(model.listener(1))._repr_png_()[0].startswith(b"\x89PNG")
