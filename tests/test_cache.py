import os
import shutil
import sys
import threading
import time
from types import ModuleType, SimpleNamespace
from typing import NamedTuple

import numba
import numpy as np
import pytest

from cardsbot import make_agent, make_game
from cardsbot.agents import store
from cardsbot.agents.params import ListenerParams
from cardsbot.agents.pomdp import solving
from cardsbot.base import cache as user_cache
from cardsbot.base import machine_code, progress
from cardsbot.base.fingerprint import fingerprint

RANDOM = ["-m", "cardsbot", "simulate", "--pair=random,random", "--regions=3", "--json"]
LISTENER = ["-m", "cardsbot", "simulate", "--pair=listener,listener", "--regions=4", "--json"]


def results(*processes):
    """Each process's output, and whether it had to solve."""
    ends = [process.communicate() for process in processes]
    assert [process.returncode for process in processes] == [0] * len(processes), ends
    assert all(line.startswith("Solving") for _, errors in ends for line in errors.splitlines())
    return [(output, bool(errors)) for output, errors in ends]


def damage(paths):
    """Empty, cut short or flip a bit in each file, in turn."""
    for number, path in enumerate(paths):
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes([content, content[:100], b""][number % 3])


def test_compiled_code_survives_a_race_damage_and_having_nowhere_to_go(spawn, write, tmp_path):
    folder = tmp_path / "cache"
    first, second = results(*(spawn(*RANDOM, CARDSBOT_CACHE=folder) for _ in range(2)))
    entries = {path: path.stat().st_mtime_ns for path in folder.glob("code/*")}
    assert entries
    assert results(spawn(*RANDOM, CARDSBOT_CACHE=folder)) == [first] == [second]
    assert entries == {path: path.stat().st_mtime_ns for path in entries}
    damage(entries)
    places = [folder, write("file", "") / "cache", "off"]
    assert results(*(spawn(*RANDOM, CARDSBOT_CACHE=place) for place in places)) == [first] * 3
    assert not (tmp_path / "off").exists()


def test_a_policy_is_solved_once_and_again_if_damaged(spawn, cache, tmp_path):
    make_agent("listener").reset(make_game(regions=3))
    folder = tmp_path / "cache"
    if (cache / "code").exists():
        shutil.copytree(cache / "code", folder / "code")
    (first, _), (second, _) = results(*(spawn(*LISTENER, CARDSBOT_CACHE=folder) for _ in range(2)))
    assert results(spawn(*LISTENER, CARDSBOT_CACHE=folder)) == [(first, False)] == [(second, False)]
    damage(folder.glob("policies/*"))
    assert results(spawn(*LISTENER, CARDSBOT_CACHE=folder)) == [(first, True)]


@pytest.mark.parametrize(
    ("name", "options", "same"),
    [
        ("listener", {"max_moves": 9}, True),
        ("listener@noise=0.01", {}, True),
        ("listener@noise=0.02", {}, False),
        ("listener@seed=1", {}, False),
        ("listener", {"meanings": "acl2013"}, False),
        ("listener", {"board": "2c"}, False),
    ],
)
def test_a_policy_is_shared_only_if_all_that_it_depends_on_is(name, options, same):
    usual = make_agent("listener").brain(make_game(regions=4), 1).solved
    assert (make_agent(name).brain(make_game(regions=4, **options), 1).solved is usual) == same


def test_importing_loads_nothing_heavy(spawn):
    script = (
        "import sys, cardsbot.cli; print({'numba', 'pandas', 'pygame', 'scipy'} & set(sys.modules))"
    )
    assert spawn("-c", script).communicate()[0] == "set()\n"


def test_the_entries_used_longest_ago_make_room_and_other_files_stay(tmp_path, monkeypatch):
    monkeypatch.setenv("CARDSBOT_CACHE", str(tmp_path))
    monkeypatch.setattr(user_cache, "MOST_BYTES", 3500)
    names = [f"policies/DialogBot-{user_cache.digest(n)}" for n in range(4)]
    for name in ["policies/mine.npz", *names[:3]]:
        user_cache.store(name, bytes(1000))
        os.utime(tmp_path / name, (len(list(tmp_path.glob("*/*"))),) * 2)
    assert user_cache.load(names[0])
    user_cache.store(names[3], bytes(1000))
    assert [bool(user_cache.load(name)) for name in names] == [True, False, True, True]
    assert (tmp_path / "policies/mine.npz").exists()


KERNELS = """
from typing import NamedTuple
import numba, numpy as np
from cardsbot.base.jit import by_type, helper, implements, kernel
STEP, TABLE = 1, np.array([10, 20])
class Pair(NamedTuple):
    left: int
    right: int
class Other(NamedTuple):
    left: int
@by_type
def pick(pair):
    raise NotImplementedError
@implements(pick, Pair)
def _(pair):
    return pair.left * 100
@implements(pick, Other)
def _(other):
    return -1
def plain():
    pass
@numba.extending.overload(plain)
def _():
    return lambda: 5000
@helper
def inner(scale=1):
    return (STEP + TABLE[0]) * scale
@kernel
def outer(pair):
    return pick(pair) + inner() + plain()
@kernel
def second():
    return inner()
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Run some source as a new module, with an empty cache."""
    monkeypatch.setenv("CARDSBOT_CACHE", str(tmp_path))
    monkeypatch.setattr(machine_code, "_in_use", {})

    def load(source):
        module = ModuleType("mine")
        monkeypatch.setitem(sys.modules, "mine", module)
        exec(source, vars(module))
        return module

    return load


def test_a_kernel_is_compiled_again_exactly_when_what_it_is_built_from_changes(load):
    for old, new, result, cached in [
        ("", "", 5111, False),
        ("def outer(pair):", '# Note\n\ndef outer(pair):\n    "Text."', 5111, True),
        ("    left: int", '    "Text."\n    left: int', 5111, True),
        ("return -1", "return -2", 5111, True),
        ("* 100", "* 200", 5211, False),
        ("= 1,", "= 2,", 5112, False),
        ("[10, 20]", "[30, 20]", 5131, False),
        ("scale=1", "scale=2", 5122, False),
        ("5000", "6000", 6111, False),
        ("left: int\n    right", "right: int\n    left", 5211, False),
    ]:
        module = load(KERNELS.replace(old, new))
        assert module.outer(module.Pair(1, 2)) == result
        assert bool(module.outer.stats.cache_hits) == cached, new


def test_code_that_froze_an_old_constant_is_not_stored_under_the_new(load):
    module = load(KERNELS)
    assert module.second() == 11
    module.STEP = 2
    module.outer(module.Pair(1, 2))
    module = load(KERNELS.replace("= 1,", "= 2,"))
    assert module.outer(module.Pair(1, 2)) == 5112


def test_an_edit_on_disk_after_import_does_not_reach_the_key(spawn, write):
    path = write("mine.py", KERNELS)
    edit = "open('mine.py', 'w').write(new)"
    for step, printed in [(edit, "11\n"), ("pass", "17\n")]:
        new = KERNELS.replace("= 1,", "= 7 ,")
        script = f"import mine; new = {new!r}; {step}; print(mine.second())"
        assert spawn("-c", script, CARDSBOT_CACHE=path.parent).communicate() == (printed, "")


def test_kernels_still_run_if_numba_has_changed_inside(load, monkeypatch):
    assert load(KERNELS).second() == 11
    monkeypatch.delattr(numba.core.codegen.Codegen, "unserialize_library")
    with pytest.warns(RuntimeWarning, match="cannot be cached"):
        assert load(KERNELS).second() == 11


def test_kernels_run_as_python_when_compiling_is_off(spawn):
    script = KERNELS.replace("+ plain()", "") + "print(outer(Pair(1, 2)))"
    assert spawn("-c", script, NUMBA_DISABLE_JIT=1).communicate() == ("111\n", "")


def test_the_fingerprint_of_python_code_follows_imports_methods_and_closures(load, monkeypatch):
    source = """
def make(n):
    def run():
        from theirs import Solver
        return Solver().solve() + n
    return run
"""
    theirs = ModuleType("theirs")
    monkeypatch.setitem(sys.modules, "theirs", theirs)

    def key(body, n=0):
        exec(f"class Solver:\n    def solve(self):\n        {body}", vars(theirs))
        return fingerprint(load(source).make(n))

    assert key("return 1") == key("'Text.'; return 1  # Note")
    assert len({key("return 1"), key("return 1.0"), key("return 1", np.ones(1))}) == 3


def test_a_policy_is_kept_under_the_solver_as_loaded(monkeypatch):
    usual = fingerprint(solving.solve_listener)
    monkeypatch.setattr(solving.Model, "__init__", lambda self: None)
    assert fingerprint(solving.solve_listener) != usual


def test_helpers_may_recurse_print_raise_and_serve_other_compiled_code(load, capsys):
    module = load("""
import numba
from cardsbot.base.jit import helper, kernel
@helper
def even(n):
    if n == 0:
        return True
    return odd(n - 1)
@helper
def odd(n):
    if n == 0:
        return False
    return even(n - 1)
@helper
def factorial(n):
    if n < 0:
        raise ValueError("negative")
    if n == 0:
        print("done", n)
        return 1
    return n * factorial(n - 1)
first, second = kernel(lambda n: even(n)), kernel(lambda n: factorial(n))
theirs = numba.njit(lambda n: factorial(n) + second(n))
""")
    assert [module.first(7), module.first(8), module.second(4)] == [False, True, 24]
    assert (module.theirs(3), capsys.readouterr().out) == (12, "done 0\n" * 3)
    with pytest.raises(ValueError, match="negative"):
        module.second(-1)


BOT = """
from typing import NamedTuple
from cardsbot.agents.compiled import Bot, decide, start
from cardsbot.base.jit import implements
class State(NamedTuple):
    unused: int
@implements(start, State)
def _(state, slot, seat, key):
    pass
@implements(decide, State)
def _(state, slot, seen):
    return ACTION
class Mine(Bot):
    def brain(self, game, slots):
        return State(0)
"""


def test_an_edit_to_a_users_compiled_bot_takes_effect(load):
    game = make_game(regions=3)
    for action in (1, 2, 1):
        bot = load(BOT.replace("ACTION", str(action))).Mine()
        bot.reset(game)
        assert bot.act({"place": 0, "card_here": 0, "heard": 0, "turn": 0}) == action


def test_a_named_tuple_inside_a_struct_counts_by_its_fields(load):
    source = """
from collections import namedtuple
import numpy as np
from cardsbot.base.jit import kernel
from cardsbot.solvers.struct import Struct
Pair = namedtuple("Pair", "a b")
class Work(Struct):
    pair: Pair
work, read = Work(pair=Pair(np.ones(1), np.zeros(1))), kernel(lambda work: work.pair.a[0])
"""
    module = load(source)
    assert module.read(module.work) == 1
    assert machine_code.is_current()
    module.Pair._fields = "b", "a"
    assert not machine_code.is_current()


INDEXING = """
from cardsbot.base.jit import kernel
@kernel
def swap(array, one, other):
    array[one], array[other] = array[other], array[one] + 1
"""


@pytest.mark.parametrize(
    ("array", "one", "other"),
    [
        (np.arange(300.0), -1, np.uint8(200)),
        (
            np.arange(24, dtype=np.int8).reshape(2, 3, 4),
            (1, -3, 2),
            (-2, np.uint32(2), np.int8(-1)),
        ),
        (np.arange(6, dtype=np.float32).reshape(2, 3).T, (2, 0), (-2, 1)),
        (np.arange(6)[::2], 1, -1),
        (np.array([False, False, True]), (0,), 2),
    ],
)
def test_kernels_index_arrays_as_numpy_does(load, array, one, other):
    swap, expected = load(INDEXING).swap, array.copy()
    swap.py_func(expected, one, other)
    swap(array, one, other)
    assert array.tolist() == expected.tolist()


SHARED = """
import os
from cardsbot.base.jit import kernel
@kernel
def double(n):
    return 2 * n
def toy():
    if not os.environ.get("TOY_FAILS"):
        double(1)
"""
SHARING = """
from cardsbot.base import second_core
from cardsbot.base.jit import kernel
from shared import double, toy
second_core.share(toy)
print(kernel(lambda: 1)(), double(4), double.get_metadata(double.signatures[0]) is None)
"""


@pytest.mark.parametrize(("fails", "printed"), [("", "1 8 True\n"), ("1", "1 8 False\n")])
def test_a_second_process_compiles_its_share_or_else_the_first(
    spawn, write, tmp_path, fails, printed
):
    write("shared.py", SHARED)
    script = f"import sys; sys.path.append({str(tmp_path)!r})\n{SHARING}"
    settings = {"CARDSBOT_CACHE": tmp_path / "cache", "TOY_FAILS": fails, "NUMBA_NUM_THREADS": 2}
    assert spawn("-c", script, **settings).communicate() == (printed, "")


LARGE = """
from cardsbot.base.jit import cached, helper, kernel
@helper
def inner(n):
    return max(n, 3)
@cached
@helper
def large(n):
    return inner(n) + 1
first, second = kernel(lambda n: large(n)), kernel(lambda n: 10 * large(n))
"""


def test_a_cached_helper_serves_another_kernel_until_its_code_changes(load):
    assert load(LARGE).first(5) == 6
    again = load(LARGE)
    assert (again.second(1), again.inner.signatures) == (40, [])
    assert load(LARGE.replace("max(n, 3)", "max(n, 7)")).second(1) == 80


def test_being_quiet_does_not_change_what_a_policy_is_kept_under():
    usual = fingerprint(solving.solve_listener)
    with progress.silenced():
        assert fingerprint(solving.solve_listener) == usual


class Made(NamedTuple):
    thread: np.ndarray


def slowly(game, params, steps):
    with progress.progress_bar("Making") as show:
        for step in range(steps):
            show(step / steps)
            time.sleep(0.01)
    return Made(np.array(threading.current_thread().name))


def made(steps):
    return store.tables(make_game("regions"), ListenerParams(), Made, slowly, steps)


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setattr(
        store, "numba", SimpleNamespace(config=SimpleNamespace(NUMBA_NUM_THREADS=2))
    )


def test_tables_asked_for_early_are_made_on_another_thread(load, two_cores):
    with store.preparing(lambda: made(3)):
        assert made(2).thread == threading.current_thread().name != made(3).thread


def test_tables_asked_for_early_are_abandoned_with_their_block(load, two_cores, tmp_path):
    before = threading.active_count(), sys.getswitchinterval()
    with pytest.raises(KeyboardInterrupt), store.preparing(lambda: made(10**4)):
        raise KeyboardInterrupt
    assert (threading.active_count(), sys.getswitchinterval()) == pytest.approx(before)
    assert not list(tmp_path.glob("policies/*"))


def test_only_the_code_chosen_by_type_is_always_inlined(load):
    module = load("""
from typing import NamedTuple
from cardsbot.base.jit import by_type, helper, implements, kernel
class State(NamedTuple):
    n: int
@by_type
def chosen(state): ...
@helper
def below(n):
    return n + 1
@implements(chosen, State)
def own(state):
    return below(state.n)
run = kernel(lambda state: chosen(state))
""")
    assert module.run(module.State(1)) == 2
    assert "alwaysinline" not in "".join(module.below.inspect_llvm().values())
