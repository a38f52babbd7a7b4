"""Policies on disk: pomdp-solve's `.alpha` and `.pg`, SARSOP's XML, and our own `.npz`.

docs/pomdp-format.md describes the formats.
"""

import itertools
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from cardsbot.base.errors import InputError
from cardsbot.base.files import DAMAGED_ARCHIVE, FilePath, read_text, reading, writing
from cardsbot.solvers.controller import can_evaluate, graph_values
from cardsbot.solvers.model import MAX_ACTIONS, MAX_STATES, Model
from cardsbot.solvers.policy import MAX_DENSE_NUMBERS, Edges, Group, Policy
from cardsbot.solvers.source import MAX_BYTES, peek
from cardsbot.solvers.xml_file import Element, read_xml

FORMAT = 2
_XML = (".policy", ".xml")
_PLANE = re.compile(
    r"action\s*=>\s*(\d{1,4})\s*,\s*(?:observed state val\s*=>\s*(\d{1,7})\s*,\s*)?"
    r"numEntries\s*=>\s*\d+\s*,\s*entries\s*=>\s*\[([^\]]*)\]"
)


def save_policy(policy: Policy, path: FilePath) -> None:
    """Write a policy, replacing any file of that name once the new one is whole.

    Args:
        policy: The policy.
        path: Its ending gives the format: `.npz` for ours, `.policy` or `.xml` for SARSOP's, `.pg`
            for a policy graph, and anything else for `.alpha` text. As with pomdp-solve, a `.pg`
            file comes with an `.alpha` file of the same stem.

    Raises:
        InputError: If the format cannot hold the policy, or the file cannot be written.
    """
    check_format(path, policy.horizon is not None, policy.edges is not None)
    if not fits(policy, path):
        raise InputError(
            f"{path}: {policy.n_vectors:,} vectors over {policy.n_states:,} states are too many "
            "numbers for text; give a name that ends in .npz"
        )
    writers = {".npz": _write_arrays, ".pg": _write_graph} | dict.fromkeys(_XML, _write_xml)
    with ExitStack() as stack:
        for each in files_of(path):
            file = stack.enter_context(writing(each))
            writers.get(_suffix(each), _write_alpha)(policy, file)
            file.flush()


def load_policy(path: FilePath, model: Model | None = None) -> Policy:
    """Read a policy that cardsbot, SARSOP or pomdp-solve wrote.

    Args:
        path: An `.npz` file, or text in any of the formats of `save_policy`.
        model: The model that was solved, against which the policy is checked. A policy graph
            holds no values: they are worked out from the model or, without one, read from the
            `.alpha` file beside it.

    Raises:
        InputError: With the line and the cause, if the file is malformed or does not fit the model.
    """
    first, pieces = peek(path)
    if _suffix(path) == ".npz":
        policy = _read_arrays(path)
    elif first == "<":
        policy = _read_xml(path, pieces)
    elif first in ("#", "{"):
        policy = _read_planes(path)
    elif _suffix(path) == ".pg" and len(next(_filled_lines(path), ("", []))[1]) > 1:
        policy = _read_graph(path, model)
    else:
        policy = _read_alpha(path)
    if model is not None:
        try:
            policy.check_fits(model)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        policy.n_observed = model.n_observed
    return policy


def files_of(path: FilePath) -> list[Path]:
    """Return the files that saving a policy under a name writes."""
    return (
        [Path(path), Path(path).with_suffix(".alpha")] if _suffix(path) == ".pg" else [Path(path)]
    )


def check_format(path: FilePath, has_horizon: bool, has_edges: bool) -> None:
    """Raise `InputError` if the format that a name asks for cannot hold such a policy."""
    if _suffix(path) == ".gz":
        raise InputError(f"{path}: policies are not gzipped; for a small file, end it in .npz")
    if has_horizon and _suffix(path) != ".npz":
        raise InputError(f"{path}: this format has no steps; with a horizon, end the name in .npz")
    if not has_edges and _suffix(path) == ".pg":
        raise InputError(
            f"{path}: QMDP's policy, or one read from vectors alone, has no graph; "
            "end the name in .alpha"
        )


def fits(policy: Policy, path: FilePath) -> bool:
    """Return whether a policy is small enough for the format that a name asks for."""
    width = policy.n_states // (policy.n_observed if _suffix(path) in _XML else 1)
    if _suffix(path) == ".pg" and policy.edges is not None:
        width += policy.edges.n_observations
    return _suffix(path) == ".npz" or policy.n_vectors * width <= MAX_DENSE_NUMBERS


def _suffix(path: FilePath) -> str:
    return Path(path).suffix.lower()


def _filled_lines(path: FilePath) -> Iterator[tuple[str, list[str]]]:
    with reading(path) as file:
        for number, line in enumerate(file, 1):
            if words := line.split():
                yield f"{path}, line {number}", words


def _is_number(word: str, limit: int) -> bool:
    return word.isdecimal() and len(word) < 10 and int(word) < limit


def _as_text(policy: Policy, width: int) -> Iterator[tuple[int, int, str]]:
    """Yield each vector's run of `width` states, its action, and its values in that run."""
    for states, vectors, actions in policy.groups:
        for run in np.unique(states // width).tolist():
            inside = states // width == run
            words = np.full(width, repr(policy.floor), object)
            for action, vector in zip(actions.tolist(), vectors, strict=True):
                words[states[inside] % width] = list(map(repr, vector[inside].tolist()))
                yield run, action, " ".join(words)


def _by_observed_state(
    path: FilePath, vectors: list[tuple[int, int, np.ndarray]], n_observed: int
) -> Policy:
    """Make a policy of (observed state, action, values), all of one length."""
    groups: list[Group] = []
    for x, listed in itertools.groupby(sorted(vectors, key=lambda v: v[0]), lambda v: v[0]):
        _, actions, rows = zip(*listed, strict=True)
        if x == len(groups):
            states = x * len(rows[0]) + np.arange(len(rows[0]))
            groups.append(Group(states, np.array(rows), np.array(actions)))
    if len(groups) < n_observed:
        raise InputError(f"{path}: no vectors for observed state {len(groups)}; each needs one")
    floor = min(float(group.vectors.min()) for group in groups)
    return Policy(groups, floor, n_observed=n_observed)


# pomdp-solve's .alpha and .pg


def _write_alpha(policy: Policy, file: BinaryIO) -> None:
    for _, action, values in _as_text(policy, policy.n_states):
        file.write(f"{action}\n{values}\n\n".encode())


def _read_alpha(path: FilePath) -> Policy:
    vectors: list[tuple[int, int, np.ndarray]] = []
    lines = _filled_lines(path)
    for where, (action, *more) in lines:
        if more or not _is_number(action, MAX_ACTIONS):
            raise InputError(f"{where}: a vector must begin with its action's number, on its own")
        where, words = next(lines, (where, []))
        vector = _finite(words)
        if vector is None:
            raise InputError(f"{where}: an action must be followed by a line of finite numbers")
        if vectors and len(vector) != len(vectors[0][2]):
            raise InputError(
                f"{where}: {len(vector)} values, but the first vector has {len(vectors[0][2])}; "
                "each needs one a state"
            )
        vectors.append((0, int(action), vector))
    if not vectors:
        raise InputError(f"{path}: no vectors; each is an action's number, then a line of values")
    return _by_observed_state(path, vectors, 1)


def _finite(words: list[str]) -> np.ndarray | None:
    try:
        values = np.array(words, float)
    except ValueError:
        return None
    return values if words and np.isfinite(values).all() else None


def _write_graph(policy: Policy, file: BinaryIO) -> None:
    assert policy.edges is not None
    source, observation, target, n_observations = policy.edges
    ends = source.searchsorted(np.arange(policy.n_vectors + 1))
    for node, action in enumerate(policy.actions.tolist()):
        words, own = np.full(n_observations, "X", object), slice(ends[node], ends[node + 1])
        words[observation[own]] = list(map(str, target[own].tolist()))
        file.write(f"{node} {action}  {' '.join(words)}\n".encode())


def _read_graph(path: FilePath, model: Model | None) -> Policy:
    lines, edges = list(_filled_lines(path)), []
    width = len(lines[0][1]) - 2 if model is None else model.n_observations
    for node, (where, words) in enumerate(lines):
        actions = MAX_ACTIONS if model is None else model.n_actions
        if len(words) != width + 2 or words[0] != str(node) or not _is_number(words[1], actions):
            raise InputError(
                f"{where}: write the node's number ({node}), its action's number, and the next "
                f"node for each of {width} observations"
            )
        for observation, word in enumerate(words[2:]):
            if _is_number(word, len(lines)):
                edges.append((node, observation, int(word)))
            elif word.upper() not in ("X", "-"):
                raise InputError(
                    f"{where}: there is no node {word[:40]!r}; give one from 0 to "
                    f"{len(lines) - 1}, or X where the observation cannot occur"
                )
    sources, observations, targets = np.array(edges, np.int64).reshape(-1, 3).T.copy()
    linked = Edges(sources, observations, targets, width)
    taken, beside = np.array([int(words[1]) for _, words in lines]), files_of(path)[1]
    if model is not None and can_evaluate(model, len(taken)):
        values = graph_values(model, taken, linked)
    elif not beside.exists():
        raise InputError(
            f"{path}: a graph holds no values; put {beside.name} beside it, or give load_policy "
            "a discounted model"
        )
    elif np.array_equal((vectors := _read_alpha(beside)).actions, taken):
        values = vectors.groups[0].vectors
    else:
        raise InputError(f"{path}: its actions are not those of {beside.name}; solve again")
    group = Group(np.arange(values.shape[1]), values, taken)
    return Policy([group], float(values.min()), edges=linked)


# SARSOP's XML, and the text of its first versions


def _write_xml(policy: Policy, file: BinaryIO) -> None:
    width = policy.n_states // policy.n_observed
    count = sum(len(g.actions) * len(np.unique(g.states // width)) for g in policy.groups)
    file.write(
        '<?xml version="1.0" encoding="ISO-8859-1"?>\n<Policy version="0.1" type="value">\n'
        f'<AlphaVector vectorLength="{width}" numObsValue="{policy.n_observed}" '
        f'numVectors="{count}">\n'.encode()
    )
    for x, action, values in _as_text(policy, width):
        # SARSOP's reader needs the space before the closing tag.
        file.write(f'<Vector action="{action}" obsValue="{x}">{values} </Vector>\n'.encode())
    file.write(b"</AlphaVector> </Policy>\n")


def _read_xml(path: FilePath, pieces: Iterable[bytes]) -> Policy:
    def condense(vector: Element) -> tuple[Element, np.ndarray]:
        text = " ".join(entry.text for entry in vector.only("Entry")) or vector.text
        vector.text, vector.children = "", []
        return vector, vector.numbers(text)

    root = read_xml(path, pieces, "Policy", {"Vector": condense, "SparseVector": condense})
    listed = root.child("AlphaVector")
    listed.only("Vector", "SparseVector")
    width = listed.whole("vectorLength", listed.attribute("vectorLength"), 1, MAX_STATES)
    stated = listed.attributes.get("numObsValue", "1")
    n_observed = listed.whole("numObsValue", stated, 1, MAX_STATES // width)
    count = len(listed.items)
    if listed.attributes.get("numVectors", str(count)).strip() != str(count):
        raise listed.error(f"numVectors does not match the {count:,} vectors that follow")
    if count * width > MAX_DENSE_NUMBERS:
        raise listed.error(f"the vectors hold more than the limit of {MAX_DENSE_NUMBERS:,} numbers")
    vectors = []
    for element, values in listed.items:
        action = element.whole("action", element.attribute("action"), 0, MAX_ACTIONS - 1)
        x = element.whole("obsValue", element.attributes.get("obsValue", "0"), 0, n_observed - 1)
        if element.tag == "SparseVector":
            states = values[::2]
            if len(values) % 2 or not np.isin(states, np.arange(width)).all():
                raise element.error(f"each <Entry> is a state from 0 to {width - 1}, and a value")
            values = np.bincount(states.astype(int), values[1::2], width)
        if len(values) != width:
            raise element.error(
                f"this vector has {len(values):,} values; vectorLength is {width:,}"
            )
        vectors.append((x, action, values))
    return _by_observed_state(path, vectors, n_observed)


def _read_planes(path: FilePath) -> Policy:
    text = re.sub("#.*", "", read_text(path, MAX_BYTES))
    vectors: list[tuple[int, int, np.ndarray]] = []
    for match in _PLANE.finditer(text):
        numbers = _finite(match[3].replace(",", " ").split())
        width = len(vectors[0][2]) if vectors else match[3].count(",") // 2 + 1
        if numbers is None or len(numbers) != 2 * width or (numbers[::2] != range(width)).any():
            line = text.count("\n", 0, match.start()) + 1
            raise InputError(f"{path}, line {line}: a plane must list every state and its value")
        vectors.append((int(match[2] or 0), int(match[1]), numbers[1::2]))
    stated = re.search(r"numPlanes\s*=>\s*(\d+)", text)
    if not vectors or not stated or stated[1] != str(len(vectors)):
        raise InputError(
            f"{path}: not a policy, or numPlanes does not match the planes that follow"
        )
    return _by_observed_state(path, vectors, 1 + max(x for x, _, _ in vectors))


# Our .npz


def _write_arrays(policy: Policy, file: BinaryIO) -> None:
    optional: dict[str, Any] = {
        "horizon": policy.horizon,
        "terminal_values": policy.terminal_values,
    }
    if policy.edges is not None:
        optional |= {f"edge_{name}": part for name, part in policy.edges._asdict().items()}
    np.savez(
        file,
        format=FORMAT,
        floor=policy.floor,
        n_observed=policy.n_observed,
        shapes=[group.vectors.shape for group in policy.groups],
        states=np.concatenate([group.states for group in policy.groups]),
        vectors=np.concatenate([group.vectors.ravel() for group in policy.groups]),
        actions=policy.actions,
        **{name: value for name, value in optional.items() if value is not None},
    )


def _read_arrays(path: FilePath) -> Policy:
    try:
        with Path(path).open("rb") as file:
            stored = np.lib.npyio.NpzFile(file, allow_pickle=False)
            version = int(stored["format"])
            if 1 <= version <= FORMAT:
                return _from_arrays(dict(stored))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except DAMAGED_ARCHIVE:
        raise InputError(f"{path}: damaged, or not a policy that cardsbot saved") from None
    raise InputError(
        f"{path}: format {version} is newer than this cardsbot reads ({FORMAT}); upgrade cardsbot"
    )


def _from_arrays(stored: dict[str, np.ndarray]) -> Policy:
    """Make a policy of format 2's arrays. Format 1 is the same, with none of the optional ones."""
    counts, sizes = stored["shapes"].T
    states, vectors, actions = stored["states"], stored["vectors"], stored["actions"]
    n_observed, steps = int(stored.get("n_observed", 1)), int(stored.get("horizon", 1))
    edges = None
    if "edge_source" in stored:
        source, observation, target, width = (stored[f"edge_{name}"] for name in Edges._fields)
        edges = Edges(source, observation, target, int(width))
    if not (
        np.array_equal(np.sort(states), np.arange(sizes.sum()))
        and len(actions) == counts.sum()
        and actions.min() >= 0
        and np.isfinite(vectors).all()
        and min(n_observed, steps) > 0
        and len(states) % (n_observed * steps) == 0
        and (edges is None or edges.target.max(initial=0) < len(actions))
    ):
        raise ValueError
    groups = zip(
        np.split(states, sizes.cumsum()[:-1]),
        np.split(vectors, (counts * sizes).cumsum()[:-1]),
        np.split(actions, counts.cumsum()[:-1]),
        strict=True,
    )
    return Policy(
        [Group(s, v.reshape(len(a), len(s)), a) for s, v, a in groups],
        float(stored["floor"]),
        n_observed=n_observed,
        edges=edges,
        horizon=steps if "horizon" in stored else None,
        terminal_values=stored.get("terminal_values"),
    )
