"""TUNA's singular trials, and the folds that they are tested in."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from cardsbot.base.errors import InputError
from cardsbot.base.files import FilePath, read_text
from cardsbot.base.tables import is_slip, number, records

MOST_TRIALS, MOST_ENTITIES, MOST_ATTRIBUTES = 10_000, 30, 14
_MOST_BYTES, _COMMONEST = 2_000_000, 300

Entity = Mapping[str, str]
"""A value for each type of attribute, as in `{"type": "chair", "colour": "red"}`."""


class Scene(NamedTuple):
    """What a speaker is shown. Only the features of the same name use `speaker` or `condition`.

    The condition is the speaker's instruction: "+LOC", or "-LOC" for avoiding the target's place.
    """

    target: Entity
    distractors: Sequence[Entity]
    speaker: str = ""
    condition: str = ""


class Trial(NamedTuple):
    """A scene, and the types of the target's attributes that a person named, with any repeats."""

    domain: str
    id: str
    scene: Scene
    said: tuple[str, ...]


def read_trials(folder: FilePath) -> list[Trial]:
    """Read the trials with one target from all the XML files under a folder.

    As in Monroe and Potts (2015), what was said keeps only attributes that the target has.

    A missing position is the value "unknown", which is an attribute like any other. The limits are
    10,000 trials, 30 entities a trial, 14 attributes a target and 300 different attributes a
    domain.

    Returns:
        The trials, in the order of their domains and ids.

    Raises:
        InputError: A file is malformed or is there twice, or has a domain, an attribute or a
            value that looks like a slip for a far commoner one.
    """
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: not a folder; give the one that holds TUNA's XML files")
    found: dict[tuple[str, str], tuple[Trial, Path]] = {}
    uses: dict[tuple[str, str], list[Path]] = {}
    for path in sorted(Path(folder).rglob("*.[xX][mM][lL]")):
        if path.name.startswith(".") or (trial := _read_trial(path, uses)) is None:
            continue
        _, first = found.setdefault((trial.domain, trial.id), (trial, path))
        if first != path:
            raise InputError(f"{path}: trial {trial.id} is in {first} too; keep one copy")
        if len(found) > MOST_TRIALS:
            raise InputError(f"{folder}: too many trials; the limit is {MOST_TRIALS:,}")
    if not found:
        raise InputError(f"{folder}: no XML file in it holds a TRIAL with one target")
    counts = Counter({label: len(paths) for label, paths in uses.items()})
    for (kind, label), paths in uses.items():
        for (other_kind, other), count in counts.most_common(_COMMONEST):
            if other_kind == kind and count >= 10 * len(paths) and is_slip(label, other):
                raise InputError(
                    f"{paths[0]}: the {kind} {label!r} looks like a slip for {other!r}"
                )
    return [found[key][0] for key in sorted(found)]


def _read_trial(path: Path, uses: dict[tuple[str, str], list[Path]]) -> Trial | None:
    """A file's trial, if it is singular. Each of its labels is added to `uses`, with its kind."""
    try:
        root = ElementTree.parse(path).getroot() if path.stat().st_size <= _MOST_BYTES else None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise InputError(f"{path}: not XML: {error}") from None
    if root is None:
        raise InputError(f"{path}: too large for a trial; the limit is {_MOST_BYTES:,} bytes")
    entities = root.findall("DOMAIN/ENTITY")
    targets = [entity for entity in entities if entity.get("TYPE", "").strip().lower() == "target"]
    if root.tag != "TRIAL" or len(targets) > 1:
        return None
    if not targets or (gold := root.find("ATTRIBUTE-SET")) is None:
        raise InputError(f'{path}: a TRIAL needs an ENTITY of TYPE="target" and an ATTRIBUTE-SET')
    target = _attributes(path, targets[0])
    if not 0 < len(target) <= MOST_ATTRIBUTES or len(entities) > MOST_ENTITIES:
        raise InputError(
            f"{path}: {len(entities)} entities, and {len(target)} attributes of the target; the "
            f"limits are {MOST_ENTITIES}, and 1 to {MOST_ATTRIBUTES}"
        )
    # Values are matched untrimmed, as in the published gold sets, where "old " is not "old".
    said = sorted(name for name, value in _attributes(path, gold) if (name, value) in target)
    first, *others = (
        {name: value.strip() for name, value in _attributes(path, entity)}
        for entity in sorted(entities, key=lambda entity: entity is not targets[0])
    )
    domain, name = root.get("DOMAIN", path.parent.name).lower(), root.get("ID", path.stem).lower()
    subject = re.fullmatch(r"(s\d+)t\d+", name)
    condition = root.get("CONDITION", "").strip().upper()
    if condition not in ("", "+LOC", "-LOC"):
        raise InputError(f"{path}: the CONDITION is {condition!r}; it must be +LOC or -LOC")
    pairs = [pair for element in (*entities, gold) for pair in _attributes(path, element)]
    labels = [
        ("domain", domain),
        *(("TYPE", entity.get("TYPE", "").lower()) for entity in entities),
    ]
    labels += [
        label for key, value in pairs for label in (("attribute", key), (key, value.strip()))
    ]
    for label in labels:
        uses.setdefault(label, []).append(path)
    scene = Scene(first, others, subject[1] if subject else "", condition)
    return Trial(domain, name, scene, tuple(said))


def _attributes(path: Path, element: ElementTree.Element) -> list[tuple[str, str]]:
    try:
        return [(each.attrib["NAME"], each.attrib["VALUE"]) for each in element.iter("ATTRIBUTE")]
    except KeyError as missing:
        raise InputError(f"{path}: an ATTRIBUTE in {element.tag} has no {missing}") from None


def read_folds(path: FilePath, trials: Sequence[Trial]) -> list[int]:
    """Read each trial's fold from a table with the columns domain, trial_id and fold.

    Args:
        path: The table.
        trials: The trials, whose folds are returned in this order.

    Raises:
        InputError: A trial has no fold, or two.
    """
    folds: dict[tuple[str, str], int] = {}
    text = read_text(path, 100 * MOST_TRIALS)
    for line, (domain, name, cell) in records(path, text, ("domain", "trial_id", "fold")):
        where = f"{path}, line {line}"
        fold = number(where, "fold", cell, least=0)
        if not fold.is_integer() or fold > 20:
            raise InputError(f"{where}: fold is {cell!r}; it must be a whole number, 20 at most")
        if folds.setdefault((domain.lower(), name.lower()), int(fold)) != fold:
            raise InputError(f"{where}: trial {name} is in another fold above")
    for trial in trials:
        if (trial.domain, trial.id) not in folds:
            raise InputError(f"{path}: no fold for {trial.domain} trial {trial.id}; add a row")
    return [folds[trial.domain, trial.id] for trial in trials]


def draw_folds(trials: Sequence[Trial], count: int, seed: int) -> list[int]:
    """Deal each domain's trials into equal folds, whatever their order."""

    def shuffled(trial: Trial) -> tuple[str, bytes]:
        return trial.domain, hashlib.sha256(f"{seed}:{trial.id}".encode()).digest()

    folds = [0] * len(trials)
    for rank, index in enumerate(sorted(range(len(trials)), key=lambda i: shuffled(trials[i]))):
        folds[index] = rank % count
    return folds
