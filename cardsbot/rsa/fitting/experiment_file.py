"""Reading an experiment from a spreadsheet: people's responses, and perhaps its displays too.

The file is a list, with a row for each response or count, or a grid of counts. A column gets its
role from an option or from its exact heading. Any other column that could change the result is
refused until the user says what it is.
"""

import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath, read_text
from cardsbot.base.tables import SEPARATORS, from_cell, number, refuse_slips, rows
from cardsbot.rsa.fitting.responses import COUNTS, MOST_RESPONSES, PEOPLE, Labels, fold
from cardsbot.rsa.lexicon_file import MISSING, NOTES, as_label, weight

MOST_CHARACTERS = 100_000_000
ROLES = {"listener": ("message", "state"), "speaker": ("state", "message")}
"""What each role is given, and what it chooses or rates."""

_HEADINGS = {
    "message": ("message", "utterance", "word", "sentence"),
    "state": ("state", "object", "referent", "world", "target"),
    "given": ("given", "stimulus", "prompt"),
    "response": ("response", "choice", "chosen", "answer"),
    "rating": ("rating", "slider", "judgement", "judgment", "bet"),
    "count": COUNTS,
    "participant": PEOPLE,
    **{name: (name,) for name in ("role", "display", "condition", "truth", "prior", "cost")},
}
_CORE = ("message", "state", "given", "response")
_ROLE_NAMES = {**{role: role for role in (*ROLES, "salience")}, "prior": "salience"}
_TITLE_LINES = 50
_MANY = 8
"""A state that a literal listener would choose so often is expected in some row."""

Displays = Mapping[str, Mapping[str, Any]]
"""Each display's `lexicon`, `prior` and `costs`, by its name; a lone one is named ""."""
Value = Callable[[str, str], float | str]
"""Reads a rating or a slider's position, given the place to name in an error and the cell."""


class Experiment(NamedTuple):
    """What a file held.

    Attributes:
        data: A row for each response or count, with the columns `role`, `display`, `condition`,
            `given`, `about` (what was chosen or rated), `value`, `count` and `participant`.
        displays: Those of the lexicon file, or else those that this file describes.
        priors: For each (display, condition) that this file gives one, a weight for each state.
        columns: The headings that were used, by their roles, and those `ignored`.
        unanswered: How many responses were empty or NA.
        strangers: A lexicon's states that no row names, though a literal listener would have chosen
            them often. Each may be some other column of 0 and 1.
    """

    data: pd.DataFrame
    displays: Displays
    priors: dict[tuple[str, str], dict[str, float]]
    columns: dict[str, list[str]]
    unanswered: float
    strangers: list[str]


def read_experiment(
    path: FilePath,
    displays: Displays | None = None,
    named: Mapping[str, Sequence[str]] | None = None,
    value: Value | None = None,
) -> Experiment:
    """Read an experiment's file.

    These headings need no option, beside the name of each role itself:

    - message: utterance, word, sentence.
    - state: object, referent, world; and target, but never as a choice.
    - response: choice, answer, rating, slider.
    - count: n, frequency, responses, unless they could be row numbers.
    - participant: subject, subid, workerid.

    Labels match whatever their letter case and spacing. Notes, constants, row numbers, totals and
    `#` comments are skipped. A state that no row names, though a literal listener would have chosen
    it 8 times or more, needs `--states` to confirm it. A file may have 100 million characters.

    Listeners' choices have the columns message and response, speakers' choices state and response,
    and ratings all three. A file of both kinds of choice has given and response, and role if the
    labels do not tell them apart. A grid of counts has what was given down the side, and what was
    chosen across. The optional columns are count, participant, display, condition and prior. Empty
    responses are left out and counted.

    Rows whose role is "salience" are choices made with no message. Their shares become the prior,
    which is taken as known. By default only the pragmatic listeners get that prior, and every
    listener gets any other.

    Each display may have its own objects, words and prior, in one of three ways:

    - With a `truth` column, the file has a row for each display, message and state, and that column
      says how well the message fits.
    - A lexicon file with a `display` column has a block of rows for each display. A state that a
      display lacks is `NA`.
    - With `objects` columns, the file has a row for each trial, and a column for each object that
      lists the words true of it. A response is such a column's heading or its cell. Every word in
      the file is on offer.

    Args:
        path: The file.
        displays: From a lexicon file; None if this file has a `truth` or `objects` columns.
        named: The user's headings for each role of a column, and those to `ignore`. "none" says
            that there is no such column, and "rest" ignores all others. The `role` may instead be
            "listener" or "speaker".
        value: Reads a rating; None for choices.

    Raises:
        InputError: A column's role is in doubt, or a cell is invalid. The error names the line.
    """
    return _Reader(path, displays, dict(named or {}), value).read()


class _Reader:
    def __init__(
        self, path: FilePath, displays: Displays | None, named: dict[str, Any], value: Value | None
    ) -> None:
        self.path, self.named, self.value, self.role = path, named, value, ""
        if str(fold(named.get("role", [""])[0])) in ROLES:
            self.role = str(fold(named.pop("role")[0]))
        self.mentioned: set[tuple[str, str]] = set()
        self._learn(displays or {})
        self.top, self.header, self.table = self._table()

    def _learn(self, displays: Displays) -> None:
        self.displays, self.names = displays, Labels(displays)
        self.known = {
            name: dict(zip(("message", "state"), map(Labels, parts["lexicon"].axes), strict=True))
            for name, parts in displays.items()
        }

    def _is(self, kind: str, cell: str, display: str | None = None) -> bool:
        """Whether a cell is a message or a state: of one display, or of any."""
        among = self.known.values() if display is None else [self.known[display]]
        return any(known[kind].find(cell) >= 0 for known in among)

    def _is_label(self, cell: str) -> bool:
        return self._is("message", cell) or self._is("state", cell)

    def _table(self) -> tuple[int, list[str], pd.DataFrame]:
        """The header's line and headings, and the cells below it, indexed by line."""
        lines = io.StringIO(read_text(self.path, MOST_CHARACTERS))
        wanted = {_key(name) for role in _CORE for name in _HEADINGS[role]}
        wanted |= {_key(name) for names in self.named.values() for name in names}
        for top, text in zip(range(1, _TITLE_LINES), lines, strict=False):
            for separator in SEPARATORS:
                _, header = next(rows(self.path, [text], separator, top - 1), (top, []))
                while header and not header[-1]:
                    header.pop()
                listed = len(wanted.intersection(map(_key, header))) > 1
                grid = [sum(self._is(kind, cell) for cell in header[1:]) for kind in _CORE[:2]]
                if listed or (max(grid) > 1 and not self.value and not self._is_label(header[0])):
                    table = self._cells(header, rows(self.path, lines, separator, top))
                    return (top, header, table) if listed else self._from_grid(top, header, table)
        raise InputError(
            f"{self.path}: no header; a line must have the headings message and response, or state "
            "and response, or those that --message, --state and --response name, or else the "
            "lexicon's states above a grid of counts"
        )

    def _cells(self, header: list[str], body: Iterable[tuple[int, list[str]]]) -> pd.DataFrame:
        kept, width = {}, len(header)
        for line, cells in body:
            first = next(cell for cell in cells if cell)
            if first.startswith("#") or _is_total(first):  # Unless it is an id, or a word of ours.
                words = [cell for cell in cells if cell and not cell.isdigit()]
                if not any(map(self._is_label, words)) and (self.known or len(words) < 2):
                    continue
            if any(cells[width:]):
                raise InputError(f"{self._at(line)}: {len(cells)} cells under a header of {width}")
            if (cells := cells[:width] + [""] * (width - len(cells))) != header:
                kept[line] = list(map(from_cell, cells))
        return pd.DataFrame(list(kept.values()), list(kept), range(width), dtype=object)

    def _from_grid(self, top: int, header: list[str], table: pd.DataFrame) -> Any:
        """Turn a grid of counts into a list."""
        first = next(place for place, cell in enumerate(header) if place and self._is_label(cell))
        if len(self.displays) > 1 or table.iloc[:, : first - 1].any(axis=None):
            raise InputError(f"{self._at(top)}: a grid has one column of labels, and one display")
        options = {
            place: cell
            for place, cell in enumerate(header[first:], first)
            if self._is_label(cell) or not (_is_total(cell) or _key(cell) in NOTES)
        }
        for place, cell in options.items():
            if not self._is_label(cell) or fold(cell) in map(fold, header[first:place]):
                raise InputError(
                    f"{self._at(top)}: {cell!r} is not in the lexicon, or is here twice"
                )
        cells = table.melt(first - 1, list(options), ignore_index=False).set_axis(range(3), axis=1)
        cells[1] = cells[1].map(options)
        cells[2] = cells[2].mask(cells[2].str.casefold().isin(["", *MISSING]), "0")
        return top, ["given", "response", "count"], cells.sort_index(kind="stable")

    def _at(self, line: int) -> str:
        return f"{self.path}, line {line}"

    def _find_columns(self) -> dict[str, list[int]]:
        """The places of the columns of each role."""
        where, keys = self._at(self.top), list(map(_key, self.header))
        found: dict[str, list[int]] = {}
        for role, names in self.named.items():
            found[role] = []
            for name in names:
                if keys.count(_key(name)) == 1:
                    found[role].append(keys.index(_key(name)))
                elif _key(name) in keys or name != ("rest" if role == "ignore" else "none"):
                    raise InputError(
                        f"{where}: --{role} {name!r} must head one column; the headings are "
                        f"{', '.join(self.header)}"
                    )
        taken = {place for places in found.values() for place in places}
        for role, headings in _HEADINGS.items():
            places = [p for p, key in enumerate(keys) if key in headings and p not in taken]
            places = [p for p in places if keys[p] == role] or places
            if role not in found and len(places) > 1:
                both = " and ".join(repr(self.header[place]) for place in places[:2])
                raise InputError(
                    f"{where}: {both} could each be the {role}; rename or --ignore one"
                )
            found.setdefault(role, places)
        conditions = {fold(cell) for place in found["condition"] for cell in self.table[place]}
        if not found["role"] and "condition" not in self.named and conditions <= _ROLE_NAMES.keys():
            found["role"], found["condition"] = found["condition"], []
        if self.value and not found["rating"]:
            found["rating"], found["response"] = found["response"], []
        return {role: places for role, places in found.items() if places}

    def _settle(self, columns: dict[str, list[int]]) -> None:
        """Refuse a file that lacks a column, or has one whose role is in doubt."""
        where, header, table = self._at(self.top), self.header, self.table
        used = [place for places in columns.values() for place in places]
        doubts = [
            repr(name)
            for place, name in enumerate(header)
            if place not in used and self._may_matter(name, table[place], "count" in columns)
        ]
        if doubts and "rest" not in self.named.get("ignore", ()):
            raise InputError(
                f"{where}: {', '.join(doubts)} could change the result; name each with --response, "
                "--count, --participant, --display or --condition, or leave it out with --ignore "
                "(--ignore rest for all)"
            )
        if self.value and not columns.keys() >= {"message", "state", "rating"}:
            raise InputError(f"{where}: ratings need the columns message, state and response")
        if not self.value and "rating" in columns:
            raise InputError(
                f"{where}: say what {header[columns['rating'][0]]!r} holds, as by --ratings 1:7 or "
                "--sliders 0:100"
            )
        if len(columns.keys() & {*_CORE}) < 2:
            raise InputError(f"{where}: name the columns, with --message or --state and --response")
        if len(columns.keys() & {"truth", "objects"}) + bool(self.displays) != 1:
            raise InputError(
                f"{where}: the displays need one of a lexicon file, --truth and --objects"
            )
        if "truth" in columns and not columns.keys() & {"count", "response", "rating"}:
            raise InputError(
                f"{where}: name the column of counts or of responses, beside the truth"
            )
        if len(self.displays) > 1 and "display" not in columns:
            raise InputError(
                f"{where}: the lexicon has several displays; name a column with --display"
            )
        if "count" in columns and "count" not in self.named:
            (place,) = columns["count"]
            counts = pd.to_numeric(table[place], errors="coerce")
            repeats = table[[p for p in used if p != place]].duplicated().any()
            rising = len(counts) > 3 and counts.is_monotonic_increasing and counts.is_unique
            if _key(header[place]) != "count" and (repeats or rising):
                raise InputError(
                    f"{where}: does {header[place]!r} hold counts, or number the rows? Give "
                    f"--count {header[place]} or --ignore {header[place]}"
                )
        chosen = columns.keys() & {"response", "rating"} or self.role == "speaker"
        if not chosen and _key(header[columns.get("state", used)[0]]) == "target":
            raise InputError(
                f"{where}: a target is usually what was meant, and not what was chosen; name the "
                "column of people's choices with --response, or give --role speaker"
            )

    def _may_matter(self, heading: str, cells: pd.Series, counted: bool) -> bool:
        """False for notes, a constant, row numbers and other ids; but numbers may be counts."""
        values = cells[cells != ""]
        if _key(heading) in NOTES or values.empty:
            return False
        numbers = pd.to_numeric(values.str.replace(",", "."), errors="coerce")
        may_count = not counted and self.named.get("count") is None and numbers.notna().all()
        if cells.nunique() == 1:
            return bool(may_count and numbers.iloc[0] > 1)
        if may_count:
            return not (len(cells) > 3 and (numbers.diff().iloc[1:] == 1).all())
        return not cells.is_unique or any(map(self._is_label, values[:100]))

    def read(self) -> Experiment:
        self.columns = columns = self._find_columns()
        self._settle(columns)
        # Equal rows are read once, and errors name the first of them.
        places = sorted({p for role, each in columns.items() if role != "ignore" for p in each})
        table, tally = self.table[places], dict[tuple[str, ...], list[int]]()
        for line, cells in zip(table.index, table.itertuples(False, None), strict=True):
            tally.setdefault(cells, []).append(line)
        listed = []
        for cells, lines in tally.items():
            by_place = dict(zip(places, cells, strict=True))
            row: dict[str, Any] = {
                role: [by_place[p] for p in each]
                for role, each in columns.items()
                if role != "ignore"
            }
            row |= {role: ", ".join(row[role]) for role in row if role not in ("prior", "objects")}
            listed.append(row | {"line": lines[0], "times": len(lines)})
        self._check_groups(listed)
        if not self.displays:
            self._learn(self._describe(listed))
        priors: dict[tuple[str, str], dict[str, float]] = {}
        responses, unanswered = [], 0.0
        for row in listed:
            response = self._response(row)
            self._note_prior(row, response, priors)
            if response["about"] is None or response["value"] is None:
                unanswered += response["count"]
            elif response["count"]:
                responses.append(response)
        data = pd.DataFrame(responses)
        if not responses or not data.role.isin(ROLES).any():
            raise InputError(f"{self.path}: no responses of a listener or a speaker")
        self._refuse_shares(data)
        if "response" in columns and not columns.keys() & {"truth", "prior", "cost"}:
            for kind in {"message", "state"} - {
                ROLES[role][0] for role in ROLES if role in set(data.role)
            }:
                columns.pop(kind, None)
        used = {r: [self.header[p] for p in each] for r, each in columns.items() if r != "ignore"}
        rest = [name for name in self.header if name and not any(name in n for n in used.values())]
        return Experiment(
            data, self.displays, priors, used | {"ignored": rest}, unanswered, self._strangers(data)
        )

    def _strangers(self, data: pd.DataFrame) -> list[str]:
        if self.columns.keys() & {"truth", "objects"}:
            return []
        lexicon = pd.concat([parts["lexicon"] for parts in self.displays.values()]).fillna(0)
        heard = data[data.role == "listener"].groupby("given")["count"].sum()
        if heard.empty and data.given.nunique() > 1:  # Speakers, who were given several states.
            heard = data.groupby("about")["count"].sum()
        fits = lexicon > 0
        literal = fits.div(fits.sum(axis=1), axis=0).fillna(0)
        literal = literal.groupby(level=0).mean()  # A message may be in several displays.
        expected = heard.reindex(literal.index, fill_value=0) @ literal
        return [s for s, n in expected.items() if n >= _MANY and ("state", s) not in self.mentioned]

    def _check_groups(self, listed: list[dict[str, Any]]) -> None:
        """Refuse a gap or a slip among labels that no lexicon lists."""
        for role in ("display", "condition", "participant"):
            for place in self.columns.get(role, ()):
                cells = self.table[place]
                if (
                    gaps := cells.str.casefold().isin(["", *MISSING])
                ).any() and role != "condition":
                    raise InputError(f"{self._at(gaps.idxmax())}: no {role}; fill it in")
                spellings: dict[Any, str] = {}
                for line, cell in cells.drop_duplicates().items():
                    if not cell.isprintable() or spellings.setdefault(fold(cell), cell) != cell:
                        raise InputError(
                            f"{self._at(line)}: the {role} {cell!r} looks like a slip; spell each "
                            f"{role} one way, in plain text"
                        )
                # Ids a letter apart are different people, and a lexicon lists its displays.
                if role == "condition" or (role == "display" and not self.displays):
                    refuse_slips(self.path, role, cells.items(), remedy="or rename one of the two")
        for row in listed:
            if "objects" in row:
                row.setdefault("display", " / ".join(row["objects"]))
            elif not self.displays:
                row.setdefault("display", row.get("condition", ""))

    def _describe(self, listed: list[dict[str, Any]]) -> Displays:
        """The displays that the file itself describes."""
        truths: dict[str, dict[tuple[str, str], float]] = {}
        costs: dict[str, dict[str, float]] = {}
        uses: dict[str, list[tuple[int, str]]] = {"message": [], "state": []}
        spellings: dict[Any, str] = {}
        states = [self.header[place] for place in self.columns.get("objects", ())]
        for row in listed:
            where, cells = self._at(row["line"]), truths.setdefault(row["display"], {})
            for state, words in zip(states, row.get("objects", ()), strict=True):
                for word in re.findall(r"[^\s,;+_]+", words.casefold()):
                    uses["message"].append((row["line"], word))
                    cells[word, state] = 1.0
            if states:
                _agree(
                    where,
                    "the list of objects",
                    costs.setdefault("", {}),
                    row["display"],
                    row["objects"],
                )
                continue
            typed = {kind: as_label(row.get(kind, row.get("response", ""))) for kind in uses}
            pair = tuple(spellings.setdefault((k, fold(cell)), cell) for k, cell in typed.items())
            if not all(pair):
                raise InputError(f"{where}: a truth needs a message and a state, in text")
            for kind, label in zip(uses, pair, strict=True):
                uses[kind].append((row["line"], label))
            _agree(where, "the truth", cells, pair, weight(where, "the truth", row["truth"]))
            if "cost" in row:
                cost = number(where, "the cost", row["cost"])
                _agree(where, "the cost", costs.setdefault(row["display"], {}), pair[0], cost)
        for kind, labels in uses.items():
            refuse_slips(self.path, kind, labels, remedy="or rename one of the two")
        found, vocabulary = {}, list(dict.fromkeys(word for _, word in uses["message"]))
        for name, cells in truths.items():
            messages = vocabulary if states else list(dict.fromkeys(m for m, _ in cells))
            shown = states or list(dict.fromkeys(s for _, s in cells))
            if not states and len(cells) < len(messages) * len(shown):
                message, state = next(
                    (m, s) for m in messages for s in shown if (m, s) not in cells
                )
                raise InputError(
                    f"{self.path}: no row says whether {message!r} is true of {state!r}"
                    f"{f' in {name!r}' if name else ''}; add one, with a count of 0"
                )
            lexicon = [
                [cells.get((message, state), 0.0) for state in shown] for message in messages
            ]
            own = pd.Series(costs[name]) if name in costs and not states else None
            found[name] = {
                "lexicon": pd.DataFrame(lexicon, messages, shown),
                "prior": None,
                "costs": own,
            }
        return found

    def _label(self, row: dict[str, Any], display: str, kind: str, cell: str) -> Any:
        known = self.known[display][kind]
        place = known.find(cell)
        if place < 0 and kind == "state" and "objects" in row:  # The object itself, not its column.
            place = Labels(row["objects"]).find(cell) if row["objects"].count(cell) < 2 else -1
        if place < 0:
            found = f"{cell!r} is not one of the lexicon's {kind}s" if cell else f"no {kind}"
            raise InputError(f"{self._at(row['line'])}: {found}; the {kind}s are {known}")
        label = self.displays[display]["lexicon"].axes[kind == "state"][place]
        self.mentioned.add((kind, label))
        return label

    def _response(self, row: dict[str, Any]) -> dict[str, Any]:
        """A row in the lexicon's labels. `about` or `value` is None if there was no answer."""
        where, display = self._at(row["line"]), row.get("display", "")
        if "" in self.displays and "display" in row and len(self.displays) == 1 and display:
            raise InputError(
                f"{where}: the lexicon has no displays; give it a column named display or, if it "
                "serves for them all, name this column with --condition"
            )
        if display not in self.known:
            if (place := self.names.find(display) if display else 0) < 0:
                raise InputError(f"{where}: {display!r} is not one of the displays, {self.names}")
            display = list(self.displays)[place]
        role = self._role(row, display)
        given, about = ROLES.get(role, ROLES["listener"])
        cell = row.get("response", row.get(about, ""))
        answer = row.get("rating", cell).casefold()
        missing = answer in ("", *MISSING) and (self.value or not self._is(about, cell, display))
        if role == "salience" and self.value:
            raise InputError(f"{where}: salience must be choices; put a prior in the lexicon")
        shown = row.get("given", row.get(given, ""))
        count = row.get("count", "1")
        return {
            "role": role,
            "display": display,
            "condition": row.get("condition", ""),
            "given": "" if role == "salience" else self._label(row, display, given, shown),
            "about": None if missing and not self.value else self._label(row, display, about, cell),
            "value": None if missing else self.value(where, row["rating"]) if self.value else 0,
            "count": row["times"] * _count(where, count or ("0" if "truth" in row else "")),
            "participant": row.get("participant"),
        }

    def _role(self, row: dict[str, Any], display: str) -> str:
        """Who gave a row's response: as the file or the user says, or as its labels allow."""
        where, cell = self._at(row["line"]), row.get("response", "")
        if name := row.get("role", "").casefold() or self.role:
            if name not in _ROLE_NAMES:
                raise InputError(
                    f"{where}: the role is {name!r}; it must be listener, speaker or salience"
                )
            return _ROLE_NAMES[name]
        if "given" in row:
            roles = [r for r in ROLES if self._is(ROLES[r][0], row["given"], display)]
        elif "response" in row:
            roles = [r for r in ROLES if row.get(ROLES[r][0])]
        else:  # Under their usual headings, a message and then a state is heard and chosen.
            usual = self.columns["message"] < self.columns["state"] and "message" not in self.named
            roles = ["listener"] if usual else list(ROLES)
        fitting = [r for r in ROLES if self._is(ROLES[r][1], cell, display)]
        if "response" in row:
            if not fitting and len(roles) > 1 and cell.casefold() not in ("", *MISSING):
                raise InputError(
                    f"{where}: the response {cell!r} is no message or state of the lexicon; if it "
                    "is a rating, give its scale, as by --ratings 1:7 or --sliders 0:100"
                )
            roles = [r for r in roles if r in fitting] or (roles or fitting or ["listener"])[:1]
        if len(roles) > 1:
            raise InputError(
                f"{where}: these could be a listener's responses or a speaker's; "
                "add --role listener or --role speaker, or a column named role"
            )
        return roles[0] if roles else "listener"

    def _note_prior(self, row: dict[str, Any], response: dict[str, Any], priors: Any) -> None:
        """One column gives the prior of the row's state; several, that of the states they name."""
        if "cost" in row and "truth" not in row:
            raise InputError(f"{self._at(self.top)}: put costs in the lexicon, or --ignore them")
        if "prior" not in row:
            return
        where, display = self._at(row["line"]), response["display"]
        states = [self.header[place] for place in self.columns["prior"]]
        if len(states) == 1:
            states = [
                row.get("state", response["given" if response["role"] == "speaker" else "about"])
            ]
        elif "objects" in row and len(states) == len(row["objects"]):
            states = self.displays[display]["lexicon"].columns
        own = priors.setdefault((display, response["condition"]), {})
        for state, cell in zip(states, row["prior"], strict=True):
            if state and cell.casefold() not in ("", *MISSING):
                label = self._label(row, display, "state", state)
                _agree(where, "the prior", own, label, number(where, "the prior", cell, 0))

    def _refuse_shares(self, data: pd.DataFrame) -> None:
        totals = data.groupby(["role", "display", "condition", "given"])["count"].sum()
        scaled = any((abs(totals / whole - 1) < 0.021).all() for whole in (1, 100))
        if scaled and (data["count"] % 1).any() and "count" not in self.named:
            raise InputError(
                f"{self._at(self.top)}: the counts look like shares; give the numbers of responses "
                "or, if these are they, name the column with --count"
            )


def _agree(where: str, what: str, known: dict[Any, Any], key: Any, value: Any) -> None:
    if known.setdefault(key, value) != value:
        raise InputError(
            f"{where}: {what} of {key!r} is {value}, but {known[key]} above; if the rows are of "
            "different displays or conditions, name that column with --display or --condition"
        )


def _count(where: str, cell: str) -> float:
    count = number(where, "the count", cell, least=0)
    if count > MOST_RESPONSES or cell.endswith("%"):
        raise InputError(
            f"{where}: the count is {cell!r}; it must be a number of responses, up to "
            f"{MOST_RESPONSES:,}, and not a share"
        )
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell):
        raise InputError(f"{where}: the point in {cell} has two readings; leave it out, or add a 0")
    return count


def _key(heading: str) -> str:
    return str(fold(heading)).replace(" ", "")


def _is_total(cell: str) -> bool:
    return cell.casefold() in ("total", "grand total", "sum", "n")
