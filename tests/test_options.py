import math
import pickle
import subprocess
import sys

import cloudpickle
import pytest

from cardsbot.base.errors import AgentError, InputError
from cardsbot.base.options import bind_options, read_value, split_options, write_value
from cardsbot.base.plugins import load_object

VALUES = {
    "false": False,
    "FALSE": False,
    " True": True,
    "none": None,
    "null": None,
    "-inf": -math.inf,
    "1e-3": 0.001,
    "[true, none, 'a']": [True, None, "a"],
    "'false'": "false",
    "gpt-4o": "gpt-4o",
    "1or": "1or",
    "http://host:80/v1": "http://host:80/v1",
}


@pytest.mark.parametrize("text", VALUES)
def test_a_value_is_read_and_written_back(text):
    assert repr(read_value(text)) == repr(VALUES[text])
    assert repr(read_value(write_value(VALUES[text]))) == repr(VALUES[text])


def test_options_follow_a_name():
    assert split_options("Name@a=1@b=false") == ("name", {"a": 1, "b": False})
    assert split_options("a@b/my.py:Mine@to=x@y.org") == ("a@b/my.py:Mine", {"to": "x@y.org"})
    with pytest.raises(InputError, match="each option once"):
        split_options("name@a=1@a=2")


def test_a_switch_is_not_given_a_word_that_python_takes_as_true():
    with pytest.raises(InputError, match="talk must be true or false"):
        bind_options(lambda talk=True: talk, {"talk": "no"}, "mine")
    assert bind_options(lambda talk="yes": talk, {"talk": "no"}, "mine")() == "no"


def test_a_files_class_reaches_a_process_that_lacks_the_file(tmp_path):
    (path := tmp_path / "mine.py").write_text("N = 7\nclass Mine:\n    def n(self): return N\n")
    sent = cloudpickle.dumps(load_object(f"{path}:Mine")())
    path.unlink()
    program = "import pickle, sys; print(pickle.load(sys.stdin.buffer).n())"
    assert subprocess.check_output([sys.executable, "-c", program], input=sent).strip() == b"7"
    assert pickle.loads(sent).n() == 7


def test_a_file_that_raises_gives_one_line_and_its_own_frames(tmp_path):
    (path := tmp_path / "bad.py").write_text("x = 1\n1 / 0\n")
    with pytest.raises(AgentError, match="as it was loaded: ZeroDivisionError") as caught:
        load_object(f"{path}:Mine")
    assert "line 2" in caught.value.trace
    assert "plugins.py" not in caught.value.trace
