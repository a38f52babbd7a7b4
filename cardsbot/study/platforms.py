"""Prolific and Mechanical Turk: the ids in a participant's link, and the way back."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlencode

from cardsbot.base.errors import InputError

MAX_ID, MAX_QUERY = 200, 4000
MTURK_SITES = ("https://www.mturk.com", "https://workersandbox.mturk.com")
_PROLIFIC = "https://app.prolific.com/submissions/complete"
_IDS = {"prolific": "PROLIFIC_PID", "mturk": "workerId", "scripted": "scripted", "link": "id"}
"""The parameter that holds a participant's id, on each platform."""
OTHER_IDS = ("STUDY_ID", "SESSION_ID", "assignmentId", "hitId")


class Identity(NamedTuple):
    """Who a link says that its visitor is; see `Participant`. A preview has not accepted a HIT."""

    platform: str = ""
    platform_id: str = ""
    link: Mapping[str, str] = MappingProxyType({})
    preview: bool = False


def identify(query: Any) -> Identity:
    """Read a link's query. Its names may be in any letter case.

    Raises:
        InputError: If it is too long, has unprintable characters, or has a placeholder for an id.
    """
    if not isinstance(query, str) or len(query) > MAX_QUERY:
        raise InputError("the link is too long")
    given = {name.lower(): value.strip() for name, value in parse_qsl(query.removeprefix("?"))}
    names = (*_IDS.values(), *OTHER_IDS, "turkSubmitTo")
    found = {name: given[name.lower()] for name in names if given.get(name.lower())}
    if any(len(each) > MAX_ID or not each.isprintable() for each in found.values()):
        raise InputError("an id in the link is too long, or is not text")
    platform = next((platform for platform, name in _IDS.items() if name in found), "")
    platform_id = found.pop(_IDS[platform]) if platform else ""
    if platform_id.startswith(("{{", "${")):
        raise InputError("the platform has not filled in the link")
    preview = found.get("assignmentId") == "ASSIGNMENT_ID_NOT_AVAILABLE"
    return Identity(platform, platform_id, found, preview)


def way_back(platform: str, link: Mapping[str, str], code: str) -> dict[str, Any] | None:
    """Return the link or the form that hands a completion code to a platform, if it takes one."""
    if platform == "prolific":
        return {"label": "Return to Prolific", "url": f"{_PROLIFIC}?{urlencode({'cc': code})}"}
    if link.get("turkSubmitTo") in MTURK_SITES and "assignmentId" in link:
        return {
            "label": "Submit the HIT",
            "url": f"{link['turkSubmitTo']}/mturk/externalSubmit",
            "form": {"assignmentId": link["assignmentId"], "code": code},
        }
    return None
