import errno
import os
import pydoc
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

import cardsbot
from cardsbot import InputError, make_game
from cardsbot.base import cache, files
from cardsbot.base.tables import as_cell, from_cell, is_slip, records, refuse_slips
from cardsbot.game.deals import seed_keys


def test_an_open_quote_is_named_and_swallows_no_rows():
    with pytest.raises(InputError, match="csv, line 3: a quote is never closed"):
        list(records("t.csv", 'a,b\n1,x\n2,"y\n3,z\n', ["a", "b"]))
    closed = records("t.csv", 'a,b\n1,"x\ny" \n2,z', ["a", "b"])
    assert list(closed) == [(3, ["1", "x\ny"]), (4, ["2", "z"])]


@pytest.mark.parametrize("text", ["=1+1", "-3", "@a", "'=b", "it's", "'", ""])
def test_text_stays_text_and_comes_back(text):
    assert not as_cell(text).startswith(tuple("=+-@"))
    assert from_cell(as_cell(text)) == text


@pytest.mark.parametrize("option", ["noise", "regions", "max_moves", "seed"])
def test_a_number_too_long_to_print_is_refused(option):
    with pytest.raises(InputError, match="hundreds of digits"):
        seed_keys(16**9000) if option == "seed" else make_game(**{option: 16**9000})


def test_an_experiment_nested_too_deeply_gets_one_line(cli, write):
    status, _, error = cli("simulate", write("deep.toml", "title" + ".a" * 3000 + " = 1"))
    assert (status, error.count("\n"), "deep.toml" in error) == (2, 1, True)


def test_free_text_may_begin_as_a_comment_does():
    text = "words,n\n#1 blue,2"
    assert list(records("t.csv", text, ["words"], comments=False)) == [(2, ["#1 blue"])]
    assert list(records("t.csv", text, ["words"])) == []


def test_a_label_that_the_terminal_cannot_show_does_not_cost_the_table(spawn, write):
    write("cats.csv", ",猫,dog\npet,1,1\nbarker,0,1")
    process = spawn("-m", "cardsbot", "rsa", "table", "cats.csv", PYTHONIOENCODING="cp1252")
    output, errors = process.communicate()
    assert (process.returncode, errors, "0.750" in output) == (0, "", True)


@pytest.mark.parametrize(
    ("slip", "pairs"),
    [
        (True, "west wnig/west wing,wst wing/west wing,tpo/top,lefft/left,lefr/left,Top/top"),
        (True, "westwing/west wing,msg time/msgtime,qest wing/west wing,csot/cost,maps/map"),
        (False, "item1/item2,color42/color24,hat/cat,mug/jug,hall/wall,east/west,top/top"),
        (False, "room a/room b,c_room/u_room,north/south,-1/1,item 1/item,left/lefter,/a"),
    ],
)
def test_which_labels_look_like_slips(slip, pairs):
    for pair in pairs.split(","):
        assert is_slip(*pair.split("/")) == is_slip(*pair.split("/")[::-1]) == slip, pair


def test_a_slip_is_a_label_much_rarer_than_its_neighbour_or_beside_a_known_one():
    refuse_slips("t.csv", "word", enumerate(["ball", "bell", "ball", "bell", "ball"]))
    refuse_slips("t.csv", "word", enumerate(["ball", "bell", "ball"]), known=["bell", "ball"])
    with pytest.raises(InputError, match="line 1: the word 'bell' looks like a slip for 'ball'"):
        refuse_slips("t.csv", "word", enumerate(["ball", "bell", "ball"]))
    with pytest.raises(InputError, match="line 0: the word 'bell' looks like a slip for 'ball'"):
        refuse_slips("t.csv", "word", enumerate(["bell", "bell"]), known=["ball"])


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ("a,b,conditon", "line 2: the heading 'conditon' looks like a slip for 'condition'"),
        ("a,b,condition,Condition", "line 2: two columns are headed condition"),
        ("a,b,A", "line 2: two columns are headed a"),
        ("a,c", "line 2 lacks b"),
    ],
)
def test_a_doubtful_header_is_refused(header, cause):
    with pytest.raises(InputError, match=cause):
        list(records("t.csv", f"Title\n{header}\n1,2", ["a", "b"], ["condition"]))


def refuse(monkeypatch, owner, name, code, times=10**9):
    """Make a system call fail some number of times."""
    usual, left = getattr(owner, name), iter(range(times))

    def call(*arguments, **options):
        if next(left, None) is not None:
            raise OSError(code, os.strerror(code))
        return usual(*arguments, **options)

    monkeypatch.setattr(owner, name, call)


def test_a_file_is_written_although_a_virus_scanner_holds_it_for_a_while(write, monkeypatch):
    path = write("a.txt", "old")
    refuse(monkeypatch, os, "replace", errno.EACCES, times=3)
    with files.writing(path) as file:
        file.write(b"new")
    assert [each.read_text() for each in path.parent.iterdir()] == ["new"]


def test_a_finished_file_that_cannot_take_its_name_is_kept_unless_it_is_a_cache(write, monkeypatch):
    path = write("a.txt", "old")
    refuse(monkeypatch, os, "replace", errno.EACCES)
    monkeypatch.setattr(time, "sleep", lambda _: None)
    with pytest.raises(InputError, match="kept as") as error, files.writing(path) as file:
        file.write(b"new")
    kept = Path(str(error.value).partition("kept as ")[2])
    assert (path.read_text(), kept.read_text()) == ("old", "new")
    monkeypatch.setenv("CARDSBOT_CACHE", str(path.parent / "cache"))
    cache.store("entry", b"content")
    assert not list((path.parent / "cache").iterdir())


def test_an_unfinished_file_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), files.writing(tmp_path / "a.txt"):
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_folder_that_denies_writes_is_refused_at_the_first_try(tmp_path, monkeypatch):
    files.check_writable(tmp_path, "out")
    assert not list(tmp_path.iterdir())
    monkeypatch.delattr(tempfile, "TemporaryFile")
    refuse(monkeypatch, Path, "open", errno.EACCES, times=1)
    with pytest.raises(InputError, match="out: cannot be written: Permission denied"):
        files.check_writable(tmp_path, "out")


@pytest.mark.parametrize("code", [None, errno.ENOSYS, errno.ENOLCK])
def test_a_folder_has_one_writer_with_or_without_the_systems_locks(tmp_path, monkeypatch, code):
    if code:
        refuse(monkeypatch, pytest.importorskip("fcntl"), "flock", code)
    for _ in range(2):
        with files.locked(tmp_path), pytest.raises(InputError, match="another run"):
            files.locked(tmp_path).__enter__()
    assert [path.name for path in tmp_path.iterdir()] == [".lock"]


def test_the_lease_of_a_killed_run_lapses(spawn, write, tmp_path, monkeypatch):
    refuse(monkeypatch, pytest.importorskip("fcntl"), "flock", errno.ENOSYS)
    ended = spawn("-S", "-c", "")
    ended.communicate()
    write(".lock.owner", f"{files.platform.node()} {ended.pid}")
    with files.locked(tmp_path):
        assert (tmp_path / ".lock.owner").read_text().endswith(f" {os.getpid()}")
    lease = write(".lock.owner", f"another-node {ended.pid}")
    with pytest.raises(InputError, match="another run"):
        files.locked(tmp_path).__enter__()
    os.utime(lease, (time.time() - 121,) * 2)
    monkeypatch.setattr(files, "_LEASE_SECONDS", 0.012)
    with files.locked(tmp_path):
        os.utime(lease, (0, 0))
        assert any(time.sleep(0.01) or lease.stat().st_mtime for _ in range(1000))


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize(("option", "unbuffered"), [("--version", ""), ("--help", "1")])
def test_output_to_a_full_disk_ends_in_one_line(option, unbuffered):
    with Path("/dev/full").open("w") as full:
        ended = subprocess.run(
            [sys.executable, "-m", "cardsbot", option],
            env={**os.environ, "PYTHONUNBUFFERED": unbuffered},
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
        )
    assert (ended.returncode, ended.stderr.count("\n")) == (2, 1)
    assert "No space left" in ended.stderr


def test_dir_and_help_show_the_public_names():
    assert {*cardsbot.__all__} <= {*dir(cardsbot)}
    assert "lazy_names" not in dir(cardsbot)
    assert "read_corpus(source" in pydoc.plain(pydoc.render_doc(cardsbot.corpus))
