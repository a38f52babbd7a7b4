"""`cardsbot rsa fit`, and the spreadsheets that it reads."""

import builtins
import json
import math
from pathlib import Path

import pytest

from cardsbot.base.errors import InputError
from cardsbot.rsa.fitting.experiment import response_kind
from cardsbot.rsa.fitting.experiment_file import read_experiment
from cardsbot.rsa.lexicon_file import read_displays

ROOT = Path(__file__).parents[1]
LEXICON = ",plain,both\nglasses,1,1\nhat,0,1\n"
LIST = "message,response,count\nglasses,plain,9\nglasses,both,1\nhat,both,5\n"
HEARD = {("glasses", "plain"): 9, ("glasses", "both"): 1, ("hat", "both"): 5}


@pytest.fixture
def tally(write):
    def tally(text, value=None, **named):
        displays = read_displays(write("l.csv", LEXICON))
        named = {option: [name] for option, name in named.items()}
        data = read_experiment(write("r.csv", text), displays, named, value).data
        return data.groupby(["role", "given", "about"])["count"].sum()

    return tally


@pytest.fixture
def fit(cli, write):
    def fit(responses, *options, lexicon=LEXICON):
        files = [write("lexicon.csv", lexicon)] if lexicon else []
        files.append(write("responses.csv", responses))
        status, output, error = cli("rsa", "fit", *files, "--json", *options)
        assert status == 0, error
        return json.loads(output, parse_constant=pytest.fail)

    return fit


@pytest.mark.parametrize(
    "text",
    [
        LIST,
        "\ufeffStudy 1\r\n\r\n" + LIST.upper().replace(",", " ; ").replace("\n", ";\r\n;;\r\n"),
        "N\tChoice\tnotes\tWord\n5\tboth\ta, b\that\n9.0\tPlain\t\tglasses\n1\tboth\t\tglasses\n",
        "subid,utterance,object\n"
        + "#1,glasses,plain\n" * 9
        + "2,hat,both\n" * 5
        + "3,glasses,both",
        "row,word,choice,lab\n"
        + "".join(
            f"{n},{m},{s},ours\n"
            for n, (m, s) in enumerate(k for k in HEARD for _ in range(HEARD[k]))
        ),
        ",both,plain\nhat,5,NA\nglasses,1,9\n",
        LIST.replace("message", "given") + "hat,,2\nhat,NA,1\n# a note\ngiven,response,count\n",
        "word,target,choice,n\nglasses,plain,plain,9\nglasses,plain,both,1\nhat,both,both,5\n",
        ",both,plain\nhat,5,\nglasses,1,9\n",
        "Counts\n,heard,plain,both,Total\n,glasses,9,1,10\n,hat,0,5,5\n,Total,9,6,15\n",
    ],
)
def test_files_as_people_save_them_give_the_same_tally(tally, text):
    assert tally(text)["listener"].to_dict() == HEARD


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("state,response\nboth,hat\n", {}),
        ("given,response\nboth,hat\n", {}),
        ("message,state,role\nhat,both,Speaker\n", {}),
        ("state,message\nboth,hat\n", {"role": "speaker"}),
        ("said,target\nhat,both\n", {"response": "said"}),
        (",glasses,hat\nboth,0,1\n", {}),
    ],
)
def test_a_speakers_choices_are_told_from_a_listeners(tally, text, options):
    assert tally(text, **options).to_dict() == {("speaker", "both", "hat"): 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("message,response\n", "no responses"),
        (LIST + "hta,both,1\n", "line 5: 'hta' is not one of the lexicon's messages"),
        (LIST + "#N/A,both,1\n", "line 5: '#N/A' is not one"),
        (LIST + "scarf,,1\n", "line 5: 'scarf' is not one"),
        (LIST + ",both,1\n", "line 5: no message"),
        (LIST + "hat,hat,1\n", "line 5: 'hat' is not one of the lexicon's states"),
        (LIST + "hat,both,40%\n", "line 5: .* not a share"),
        ("message,response,count\nhat,both,0.9\nhat,plain,0.1\n", "look like shares"),
        ("message,target,clicked\nhat,both,both\nhat,both,plain\n", "line 1: 'clicked' could"),
        ("message,answer,picked\nhat,both,both\nhat,both,plain\n", "line 1: 'picked' could"),
        ("condition,word,choice\nEasy,hat,both\neasy,hat,both", "line 3: .* a slip"),
        ("message,target\nhat,both\n", "line 1: a target is usually what was meant"),
        (LIST.replace("count", "Number"), "line 1: 'Number' could change the result"),
        (LIST.replace("count", "cuont"), "line 1: 'cuont' could change the result"),
        ("N,message,response\n1,hat,both\n2,hat,both\n", "line 1: does 'N' hold counts"),
        ("pair,word,choice\na,hat,both\na,hat,both\nb,hat,both\n", "line 1: 'pair' could"),
        ("subject,word,choice\nP1,hat,both\nP1,hat,both\np1,hat,both\n", "line 4: .* a slip"),
        ("condition,word,choice\n" + "easy,hat,both\n" * 2 + "esay,hat,both", "line 4: .* a slip"),
        ("display,word,choice\na,hat,both\nb,hat,both\n", "line 2: the lexicon has no displays"),
        (LIST + "hat,both,-1\n", "line 5: the count is '-1'"),
        (LIST + "hat,both\n", "line 5: the count is ''"),
        (LIST + "hat,both,1.000\n", "line 5: the point in 1.000 has two readings"),
        (LIST + "hat,both,1,000\n", "line 5: 4 cells under a header of 3"),
        ("state,message\nboth,hat\n", "line 2: .*--role listener"),
        ("role,given,response\nhearer,hat,both\n", "line 2: the role is 'hearer'"),
        ("word,sentence,choice\nhat,hat,both\n", "'word' and 'sentence' could each be"),
        ("message,state,rating\nhat,both,3\n", "--ratings 1:7"),
        ("message,state,response\nhat,both,3\n", "line 2: .*--ratings 1:7"),
        (",plain,Plain\nhat,0,1\n", "line 1: 'Plain' is not in the lexicon, or is here twice"),
        (",plain,both,other\nhat,0,1,2\n", "line 1: 'other' is not in the lexicon"),
    ],
)
def test_a_bad_file_is_named_by_its_line(tally, text, message):
    with pytest.raises(InputError, match=f"r.csv.*{message}"):
        tally(text)


def test_a_value_off_its_scale_is_named_by_its_line(tally):
    for read, _ in (response_kind(None, "1:7", None), response_kind(None, None, "0:7")):
        with pytest.raises(InputError, match=r"line 3: .* is '?8"):
            tally("message,state,response\nhat,both,7\nhat,both,8\n", value=read)


def test_alpha_has_its_closed_form(fit):
    # L1(plain | glasses) = (1 + 2^alpha) / (2 + 2^alpha), which is 0.9 at 3.
    found = fit(LIST + "hat,,2\nTotal,,17\n", "--lapse", 0, "--depth", 0, "--depth", 1)
    assert found["parameters"]["alpha"]["estimate"] == pytest.approx(3, abs=1e-3)
    assert (found["responses"], found["unanswered"]) == ({"listener": 15}, 2)
    likelihoods = {model["depth"]: model["log_likelihood"] for model in found["models"]}
    assert likelihoods == pytest.approx({1: math.log(0.9**9 * 0.1), 0: math.log(0.5**10)})
    assert found["depth"] == 1 and found["correlation"] == pytest.approx(1)


def test_a_cost_and_a_salience_have_their_closed_forms(fit):
    # S1(hat | both) = 1 / (1 + exp(cost) / 2) at an alpha of 1, whatever the salience.
    rows = "speaker,both,hat,10\nspeaker,both,glasses,30\nsalience,,plain,1\nsalience,,both,3\n"
    text = f"role,given,response,count\n{rows}"
    found = fit(text, "--alpha", 1, "--lapse", 0, "--cost", "HAT")
    assert found["parameters"]["cost of hat"]["estimate"] == pytest.approx(math.log(6), abs=1e-3)
    for depth, plain in ((0, 0.25), (1, 0.5)):
        found = fit(text + "listener,glasses,plain,1\n", "--alpha=1", "--lapse=0", "--depth", depth)
        assert found["cells"][0]["predicted"] == pytest.approx(plain)


def test_the_lexicons_prior_and_costs_are_used(fit):
    lexicon = ",plain,both,cost\nglasses,1,1,0\nhat,0,1,1\nprior,3,1,\n"
    found = fit(LIST, "--alpha", 1, "--lapse", 0, lexicon=lexicon)
    assert found["cells"][0]["predicted"] == pytest.approx(3 / (3 + 1 / (1 + 4 / math.e)))


SHAPES, SHAPE_COUNTS = (
    (ROOT / f"sims/shapes_{name}.csv").read_text() for name in ("lexicon", "responses")
)
CUPS = ",cup,mug,jar\ntall,0,1,1\nlidded,0,0,1\n"
STRIPED = ",cup,mug\ntall,1,1\nlidded,0,1\nstriped,0,0\n"
COSTLY = "".join(
    f"{row},{c}\n" for row, c in zip(SHAPES.splitlines(), ["word cost", 1, 0, 1, 0], strict=True)
)
CLICKED = "".join(
    row.replace(",", ",blue square,", 1) + "\n" for row in SHAPE_COUNTS.splitlines()[1:]
)


@pytest.mark.parametrize(
    ("lexicon", "responses", "options", "alpha", "lapse"),
    [
        (SHAPES, f"message,target,clicked,count\n{CLICKED}", ["--response=clicked"], 2.26, 0.0847),
        (SHAPES, SHAPE_COUNTS.replace("count", "Number"), ["--count=number"], 2.26, 0.0847),
        (COSTLY, SHAPE_COUNTS, ["--cost-column=word cost"], 0.9254, 0.0847),
        (CUPS, ",cup,mug,jar\ntall,2,30,6\nlidded,1,NA,37\n", [], 2.253, 0.0782),
        (CUPS, ",cup,mug,jar,Notes\ntall,2,30,6,ok\nlidded,1,0,37,\n", [], 2.253, 0.0782),
        (CUPS, "state,response,count\nmug,tall,20\njar,lidded,16\njar,tall,4\n", [], 2, 0),
        # The odds of the mug on hearing "tall" are 1 + 2^alpha.
        (
            CUPS,
            "word,object,count,target\ntall,mug,30,0.4\ntall,jar,6,0.4\nlidded,jar,37,0.4\n",
            ["--response=object"],
            2,
            0,
        ),
        (
            CUPS,
            "message,response,count\ntall,mug,20.5\ntall,jar,6.5\nlidded,jar,37\n",
            [],
            math.log2(14 / 6.5),
            0,
        ),
        (STRIPED, ",tall,lidded,striped\nmug,8,30,2\ncup,38,1,1\n", [], 2.099, 0.0994),
    ],
    ids=range(9),
)
def test_ordinary_experiments_are_fitted(fit, lexicon, responses, options, alpha, lapse):
    found = fit(responses, *options, lexicon=lexicon)["parameters"]
    assert [found[name]["estimate"] for name in found] == pytest.approx([alpha, lapse], abs=1e-3)


def test_a_column_of_flags_in_the_lexicon_is_not_taken_for_a_state(cli, write, fit):
    flagged = COSTLY.replace("word cost", "is_colour")
    status, _, error = cli("rsa", "fit", write("l.csv", flagged), write("r.csv", SHAPE_COUNTS))
    assert status == 2 and "is 'is_colour' a state?" in error
    found = fit(SHAPE_COUNTS, "--states=blue square,blue circle,green square", lexicon=flagged)
    assert found["parameters"]["alpha"]["estimate"] == pytest.approx(2.26, abs=1e-3)


def test_nor_is_one_in_the_middle_of_the_lexicon(cli, write):
    flagged = (
        "message,blue square,is_colour,blue circle,green square\n"
        "blue,1,1,1,0\ngreen,0,1,0,1\nsquare,1,0,0,1\ncircle,0,0,1,0\n"
    )
    status, _, error = cli("rsa", "fit", write("l.csv", flagged), write("r.csv", SHAPE_COUNTS))
    assert status == 2 and "is 'is_colour' a state?" in error


def test_one_state_of_many_may_go_unchosen(fit):
    states = [f"s{n}" for n in range(20)]
    lexicon = f",{','.join(states)}\nany{',1' * 20}\nodd{',0,1' * 10}\n"
    counts = "".join(f"any,{state},2\n" for state in states[1:])
    assert fit(f"message,response,count\n{counts}odd,s1,2\n", lexicon=lexicon)["parameters"]


def test_a_posterior_that_has_not_converged_is_not_printed(cli, write, monkeypatch):
    monkeypatch.setattr("cardsbot.rsa.fitting.sampler.MOST_R_HAT", 0)
    monkeypatch.setattr("cardsbot.rsa.fitting.bayes._MOST_STEPS", 1)
    status, output, error = cli(
        "rsa", "fit", write("l.csv", LEXICON), write("r.csv", LIST), "--bayes"
    )
    assert (status, output, error.count("\n")) == (2, "", 1) and "did not converge" in error


def test_the_json_keeps_all_that_the_first_release_wrote(fit):
    def within(old, new):
        if isinstance(old, dict | list):
            return all(
                within(old[k], new[k]) for k in (old if isinstance(old, dict) else range(len(old)))
            )
        return new == pytest.approx(old, abs=1e-3)

    old = json.loads((ROOT / "tests/data/rsa/fit_format_1.json").read_text())
    assert within(old, fit(SHAPE_COUNTS, lexicon=SHAPES))


TIDY = """scene,heard,thing,fits,weight,count
lids,tall,mug,1,1,9
lids,tall,jar,1,4,1
lids,lidded,mug,0,1,
lids,lidded,jar,1,4,
plain,tall,cup,1,1,2
plain,tall,pot,1,1,3
plain,tall,vase,1,2,5
plain,lidded,cup,0,1,0
plain,lidded,pot,0,1,0
plain,lidded,vase,0,2,0
"""
NAMES = (
    "--display=scene",
    "--message=heard",
    "--state=thing",
    "--truth=fits",
    "--prior=weight",
    "--role=listener",
)


def test_one_file_holds_displays_with_their_own_lexicons_priors_and_sizes(fit):
    found = fit(
        TIDY, *NAMES, "--prior-at=last", "--depth=2", "--alpha=1", "--lapse=0.3", lexicon=None
    )
    cells = {cell["about"]: cell for cell in found["cells"]}
    assert (cells["mug"]["model"], cells["vase"]["model"]) == pytest.approx((5 / 9, 1 / 2))
    assert cells["mug"]["predicted"] == pytest.approx(0.7 * 5 / 9 + 0.3 / 2)
    assert cells["vase"]["predicted"] == pytest.approx(0.7 / 2 + 0.3 / 3)
    assert [(c["display"], c["responses"]) for c in found["conditions"]] == [
        ("lids", 10),
        ("plain", 10),
    ]
    assert found["columns"]["truth"] == ["fits"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("lids,lidded,mug,0,1,\n", "", "no row says whether 'lidded' is true of 'mug' in 'lids'"),
        (
            "lids,lidded,mug,0,1",
            "lids,lidded,mug,0,2",
            "line 4: the prior of 'mug' is 2.0, but 1.0",
        ),
        ("lids,lidded,mug", "lids,lided,mug", "line 4: the message 'lided' looks like a slip"),
        ("plain,tall,pot", "plian,tall,pot", "line 7: the display 'plian' looks like a slip"),
        ("lids,lidded,jar,1", "lids,tall,jar,0", "line 5: the truth of ('tall', 'jar') is 0.0"),
    ],
)
def test_a_fault_in_a_whole_experiment_is_named(cli, write, old, new, message):
    status, _, error = cli("rsa", "fit", write("e.csv", TIDY.replace(old, new)), *NAMES)
    assert status == 2 and message in error


def test_a_whole_experiments_labels_match_in_any_case_and_form_of_accent(fit):
    clean = TIDY.replace("tall", "\u00e9lev\u00e9")
    typed = clean.replace("\u00e9lev\u00e9,jar", "E\u0301LEVE\u0301,jar")
    assert fit(typed, *NAMES, lexicon=None) == fit(clean, *NAMES, lexicon=None)


def test_trials_may_list_their_objects_and_alpha_may_differ_by_condition(fit):
    rows = [
        ("quick", "left", 3),
        ("quick", "right", 1),
        ("slow", "glasses", 9),
        ("slow", "right", 1),
    ]
    text = "condition,left,right,word,choice\n"
    text += "".join(f"{when},glasses,glasses hat,glasses,{what}\n" * n for when, what, n in rows)
    found = fit(text, "--objects=left,right", "--alpha-by=condition", "--lapse=0", lexicon=None)
    estimates = {name: row["estimate"] for name, row in found["parameters"].items()}
    assert estimates == pytest.approx({"alpha in quick": 1, "alpha in slow": 3}, abs=1e-3)


def test_participants_widen_the_interval_and_may_differ_in_depth(fit):
    text = "worker_id,message,response,count\n"
    for person in range(8):
        text += f"{person},glasses,plain,{20 if person < 6 else 10}\n"
        text += f"{person},glasses,both,{0 if person < 6 else 10}\n"
    pooled, own = (fit(text, "--lapse=0", *more) for more in (["--ignore=worker_id"], []))
    assert own["participants"] == 8 and own["parameters"]["alpha"]["design_effect"] > 5
    assert own["parameters"]["alpha"]["low"] < pooled["parameters"]["alpha"]["low"] - 0.5
    mixed = fit(text, "--lapse=0", "--alpha=20", "--depth=0", "--depth=1", "--mixture")
    assert mixed["parameters"]["share of depth 0"]["estimate"] == pytest.approx(0.25, abs=1e-3)
    assert [round(row["depth 0"]) for row in mixed["by_participant"].values()] == [0] * 6 + [1] * 2


def test_ratings_and_sliders_are_fitted(fit):
    rows = "hat,both,TRUE,3\nhat,both,false,1\nhat,plain,true,1\nhat,plain,false,3\n"
    found = fit(f"message,state,rating,n\n{rows}", "--ratings", "false,true", "--depth", 0)
    assert found["parameters"]["slope"]["estimate"] == pytest.approx(math.log(9), abs=1e-3)
    text = "message,state,response\nglasses,both,40%\nglasses,plain,60\n"
    found = fit(text, "--sliders", "0:100", "--depth", 0)
    assert found["parameters"]["noise"]["estimate"] == pytest.approx(0.1, abs=1e-4)
    assert found["correlation"] is None


def test_posteriors_are_compared_and_drawn_with_labels_as_plain_text(cli, write, monkeypatch):
    def no_cache(name, *others, real=builtins.__import__):
        if name == "arviz":  # It writes to the user's cache as it is imported.
            raise PermissionError(13, "Permission denied", "cache")
        return real(name, *others)

    monkeypatch.setattr(builtins, "__import__", no_cache)
    name = r"$\frac$"
    files = write("l.csv", LEXICON.replace("hat", name)), write("r.csv", LIST.replace("hat", name))
    options = "--bayes", "--lapse=0", "--alpha=0:5", "--depth=0", "--depth=1", "--plot=fit.svg"
    status, output, error = cli("rsa", "fit", *files, *options)
    assert status == 0 and "log Bayes factor" in output and "Depth 1, posterior" in output
    assert "LOO is optional, and is left out" in output and "LOO" not in error
    assert "R-hat is near 1" in output and "Predictive p is the share" in output
    assert "<svg" in files[0].with_name("fit.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--plot", "mine.png"], "already exists"),
        (["--plot", "responses.csv", "--force"], "must end in"),
        (["--alpha", "5:1"], "the lower first"),
        (["--alpha", "-1"], "--alpha must stay"),
        (["--lapse", "0"], "given 'hat', response 'plain'"),
        (["--cost", "scarf"], "'scarf' is not one of the messages"),
        (["--ratings", "0:100"], "use --sliders"),
        (["--ratings", "1:7", "--sliders", "0:1"], "only one"),
        (["--depth", "-1"], "--depth must be"),
    ],
)
def test_bad_options_get_one_line_and_lose_nothing(cli, write, options, message):
    mine = write("mine.png", "mine")
    files = write("lexicon.csv", LEXICON), write("responses.csv", LIST + "hat,plain,1\n")
    status, output, error = cli("rsa", "fit", *files, *options)
    assert (status, output, error.count("\n")) == (2, "", 1) and message in error
    assert mine.read_text() == "mine"


def test_swapped_files_are_named_as_such(cli, write):
    lexicon, responses = write("l.csv", LEXICON), write("r.csv", LIST)
    status, _, error = cli("rsa", "fit", responses, lexicon)
    assert status == 2 and "The lexicon comes first" in error
    status, _, error = cli("rsa", "fit", write("bad.csv", LEXICON.replace("0", "o")), responses)
    assert status == 2 and "must be a number" in error and "comes first" not in error
