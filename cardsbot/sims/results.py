"""Loading a folder of results."""

import csv
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cardsbot.agents.llm.calls import USAGE, read_calls
from cardsbot.base.errors import InputError, one_of
from cardsbot.base.files import CALLS, GAMES, TEXTS, TURNS, TYPED, FilePath, read_text
from cardsbot.base.tables import from_cell, number, records
from cardsbot.game import Game
from cardsbot.game.task import load_task
from cardsbot.sims.folder import TEXT_COLUMNS, read_run
from cardsbot.sims.setups import OF_TASK, Setup, read_setups, settings_text
from cardsbot.sims.tables import TEXTS_HEADER

if TYPE_CHECKING:
    import pandas as pd

_MAX_TYPED = 100_000_000
_PERSON = "human"


def load_results(folder: FilePath, table: str = "games") -> "pd.DataFrame":
    """Return one of a folder's tables. It needs neither the agents nor the task.

    Each row begins with `pair`, any swept settings, and `game`, which counts from 0. In the files,
    a cell that a spreadsheet would run as a formula begins with an apostrophe, which is removed
    here. `games.csv` has these columns:

    - `start_0`, `start_1`, `card`: the deal. The six-card task has a column for each card.
    - `won`, `moves`, `messages`: the outcome. On regions and squares a lost game's moves are the
      limit.
    - `turns`, `moves_all`: in other tasks, the turns played, and the moves with a loss as the
      limit.
    - `reward`: the total reward, if messages have a cost or the task is plain Python.
    - `calls`, `unreadable`, `cut_off`, `lost_turns`: a language model's counts, over both seats.
    - The task's own metrics, which are empty for a game that a metric leaves out.
    - `weight`: the deal's probability, if every deal was played on a board whose parts differ in
      size. `summarise` allows for it, and a mean of your own must too.
    - `finished`: from `save_records`, whether the game ended. `summarise` leaves out the rest.

    `turns.csv` has the `turn`, from 0; what seat 0 observed before it acted (`place_0`,
    `card_here_0` and `heard_0`, with `moves_left_0` for `card_here_0` in the six-card task);
    `action_0`, in which a text has the number of its main message; the same for seat 1; and on a
    noisy channel the game's `noise_key`.

    `texts.csv` has the `turn`, `seat` and `text` of all that was typed, exactly, in UTF-8. Open
    talk writes it even without turns. A message sent by number is no text, but `Record.chat` has
    its sentence.

    `calls.jsonl` has a line for each call to a language model, in the order answered:

    - `seat`, `turn`, `attempt`: which call it was. A retry has attempt 1. `id` is what it is looked
      up by.
    - `messages`, `prompts`: the prompt, and the hash of its templates.
    - `reply`, `finish`, `problem`: the text; "stop", "length" or "refusal"; and why it could not be
      read, or null.
    - `prompt_tokens`, `reply_tokens`, `seconds`: as the server reports them, or null; and the
      latency, with any retries.
    - `unheard`: null, or for a call of `--maxims`, the messages that were withheld.

    `run.json` has these keys:

    - `format`, `version`: 3, and the package's version.
    - `task`, `board`, `seed` and so on: the settings of the first setup. `sweep` has the values of
      each swept one.
    - `places`, `messages`, `board_rows`, `fingerprint`, `metrics`: the first game, and its task's
      own metrics.
    - `pairs`, `agents`, `exact`: the pairings, their agents with all options, and those whose
      figures are exact.
    - `models`: for each pairing with language models, their names, the fields of their requests,
      and their prompts' hashes.
    - `changes`: each change accepted part-way, and how many games the folder had then.
    - `counts`, `total`, `played`, `complete`: the games a pairing in each setup, the games in all,
      and how far the run has come.
    - `files`: each table's finished length in bytes, and its CRC-32.

    `setups.json` has each setup's whole game, and `sample.jsonl` the actions of the games that
    resuming plays again. `.lock` keeps a second run out.

    A folder of format 2 opens, replays and resumes. It has no sample, so its games are checked by
    their outcomes, and a person's words are read from its `typed.csv`. It becomes format 3 when
    games are added.

    Args:
        folder: One that `simulate` or `save_records` wrote.
        table: "games", as `simulate` returns them, "turns", "texts" or "calls".

    Returns:
        The table, whose `attrs["run"]` is the folder's `run.json`. Of a run that is not finished
        it has the finished games, with a warning.

    Raises:
        InputError: The folder has no such table, or is damaged.
    """
    path, table = Path(folder), one_of("table", table, ("games", "turns", "texts", "calls"))
    run = read_run(path)
    if table == "calls":
        return _calls_table(path, run)
    if table == "turns":
        check_turns(path, run)
    finished = None if run["complete"] else run["played"]
    if finished is not None:
        if not finished:
            raise InputError(f"{path}: has no finished games yet")
        warnings.warn(
            f"{path}: the run is not finished; it has {finished:,} of {run.get('total')} games",
            stacklevel=2,
        )
    if table == "texts":
        rows = _texts_table(path, run)
    elif table == "turns":
        if finished:
            games = _read(path / GAMES, finished, ["moves"])
            finished = int(games["turns" if "turns" in games else "moves"].sum())
        rows = _read(path / TURNS, finished, ["pair", "game", "turn"])
    else:
        rows = _read(path / GAMES, finished, ["pair", "game", "won", "moves", "messages"])
    # Rows that a user has taken out must not leave the rest looking exact, so these are counts.
    rows.attrs = {"exact": run["exact"], "metrics": run.get("metrics", []), "run": run}
    return rows


def load_game(folder: FilePath, **swept: object) -> Game:
    """Return the game that a folder's results are of.

    Args:
        folder: One that `simulate` or `save_records` wrote.
        swept: Of a sweep, the settings of the one that is wanted, as in `board="2b"`. A task of
            your own that is not registered must be given, as in `task="my_file.py:MyTask"`.

    Raises:
        InputError: No setup has those settings, or several have.
    """
    read_run(path := Path(folder))
    _, setups = choose_setups(path, swept)
    if len(setups) > 1:
        raise InputError(
            f"{path}: has {len(setups)} setups; choose one, as in {settings_text(setups[0].swept)}"
        )
    return setups[0].game


def choose_setups(folder: Path, swept: Mapping[str, Any]) -> tuple[list[Setup], list[Setup]]:
    """Return all of a folder's setups, and those that have some settings."""
    wanted = dict(swept)
    if task := wanted.pop("task", None):
        wanted["task"], options = load_task(task)
        wanted |= options
    setups, chosen = read_setups(folder), []
    for setup in setups:
        short = {key.removeprefix(OF_TASK): value for key, value in setup.settings.items()}
        if wanted.items() <= (short | setup.settings | {"task": setup.game.task}).items():
            chosen.append(setup)
    if not chosen:
        had = "; ".join(settings_text(each.swept) for each in setups[:20]) or "no sweep"
        raise InputError(f"{folder}: has no games with {settings_text(swept)}; it has {had}")
    return setups, chosen


def check_turns(folder: Path, run: Mapping[str, Any]) -> None:
    """Refuse a folder whose games cannot be replayed."""
    if TURNS not in run["files"]:
        raise InputError(f"{folder}: has no {TURNS}; run `cardsbot simulate` with --turns")


def read_texts(
    folder: Path, run: Mapping[str, Any]
) -> Iterator[tuple[list[str], int, int, int, str]]:
    """Yield each text's pair and swept settings as cells, then its game, turn, seat and words."""
    if (path := folder / TYPED).exists():
        for line, cells in records(
            path, read_text(path, _MAX_TYPED), ("pair", "game", "turn", "text")
        ):
            pair, text = from_cell(cells[0]), from_cell(cells[3])
            game, turn = (int(number(f"{path}, line {line}", "a count", c, 0)) for c in cells[1:3])
            yield [pair], game, turn, int(pair.partition(",")[0] != _PERSON), text
    if not run["files"].get(TEXTS, [0])[0]:
        return
    path, limit = folder / TEXTS, csv.field_size_limit(_MAX_TYPED)
    header = ["pair", *run.get("sweep", ()), *TEXTS_HEADER]
    try:
        table = csv.reader(_finished_lines(path, run))
        if [name.strip("\ufeff") for name in next(table)] != header:
            raise ValueError
        for row in filter(None, table):
            *labels, game_cell, turn_cell, seat, text = row
            if len(row) != len(header) or seat not in ("0", "1"):
                raise ValueError
            yield (
                [*map(from_cell, labels)],
                int(game_cell),
                int(turn_cell),
                int(seat),
                from_cell(text),
            )
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except (StopIteration, ValueError, csv.Error):
        raise InputError(
            f"{path}, line {max(table.line_num, 1)}: is not as cardsbot wrote it, in UTF-8, with "
            f"commas between {', '.join(header)}"
        ) from None
    finally:
        csv.field_size_limit(limit)


def _finished_lines(path: Path, run: Mapping[str, Any]) -> Iterator[str]:
    with path.open("rb") as file:
        for line in file:
            if not run["complete"] and file.tell() > run["files"][path.name][0]:
                return
            yield line.decode("utf-8", "surrogatepass")


def _calls_table(folder: Path, run: Mapping[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    if not run.get("models"):
        raise InputError(f"{folder}: has no {CALLS}, as no language model played")
    # Arrow's strings, which pandas prefers, cannot hold every Python text.
    rows = pd.DataFrame(list(read_calls(folder / CALLS)), dtype=object)
    for name in set(rows) - {"reply", "problem"}:
        rows[name] = rows[name].infer_objects()
    rows.attrs = {"run": run}
    return rows


def _texts_table(folder: Path, run: Mapping[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    sweep: Mapping[str, Sequence[object]] = run.get("sweep", {})
    values = [{str(value): value for value in each} for each in sweep.values()]
    columns = defaultdict[str, list[object]](list)
    names = ["pair", *sweep, *TEXTS_HEADER]
    for (pair, *cells), *rest in read_texts(folder, run):
        swept = (known.get(cell, cell) for known, cell in zip(values, cells, strict=False))
        for name, value in zip(names, [pair, *swept, *rest], strict=False):
            columns[name].append(value)
    # Arrow's strings, which pandas prefers, cannot hold every Python text.
    texts = pd.Series(columns["text"], dtype=object)
    return pd.DataFrame({name: columns[name] for name in names} | {"text": texts})


def _read(path: Path, rows: int | None, needed: list[str]) -> "pd.DataFrame":
    import pandas as pd

    try:
        table = pd.read_csv(
            path,
            nrows=rows,
            dtype=dict.fromkeys(TEXT_COLUMNS, str),
            keep_default_na=False,
            na_values=[""],
        )
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except ValueError as error:
        raise InputError(f"{path}: is not a table as cardsbot writes it: {error}") from None
    if missing := [name for name in needed if name not in table]:
        raise InputError(f"{path}: line 1 must name, between commas, {', '.join(missing)}")
    if not isinstance(table.index, pd.RangeIndex):  # pandas would shift every column.
        raise InputError(f"{path}, line 2: has more cells than the header")
    for name in table:
        if name in TEXT_COLUMNS:
            cells = table[name].dropna().unique()
            guarded = {cell: from_cell(cell) for cell in cells if cell[:1] == "'"}
            table[name] = table[name].replace(guarded)
        elif name in (*needed, *USAGE) and len(table):
            kind, form = ("b", "(?i)true|false|0|1") if name == "won" else ("i", r"\d{1,18}(\.0)?")
            ones = name == "won" and table[name].isin([0, 1]).all()
            if table[name].dtype.kind != kind and not ones:
                row = int(table[name].map(str).str.fullmatch(form).to_numpy().argmin())
                raise InputError(f"{path}, line {row + 2}: {name} cannot be {table[name][row]!r}")
    return table
