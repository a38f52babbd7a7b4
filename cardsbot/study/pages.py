"""What a participant's page is told at each stage. None of it names a condition or a partner."""

import functools
import time

from markdown_it import MarkdownIt

from cardsbot.study import platforms, views
from cardsbot.study.config import MAX_ANSWER, PRACTICE, Study
from cardsbot.study.room import MAX_CHAT, Room
from cardsbot.study.roster import Participant
from cardsbot.study.views import Json


@functools.lru_cache(16)
def _html(markdown: str) -> str:
    """Render the experimenter's Markdown. Any HTML in it stays text."""
    return MarkdownIt("js-default").render(markdown)


def page(study: Study, stage: str, **fields: object) -> Json:
    """Return the message that puts a page at a stage."""
    return {"type": "page", "stage": stage, "title": study.title, "free": study.free_play, **fields}


def refusal(study: Study, reason: str) -> Json:
    """Return the page of a visitor who is turned away. The page has the words for each reason."""
    return page(study, "refused", reason=reason)


def first_page(study: Study) -> Json:
    """Return the page of a visitor of whom nothing has been stored."""
    if study.consent:
        return page(study, "consent", html=_html(study.consent))
    return _menu(study) if study.free_play else _instructions(study)


def _tasks(study: Study, everybody: bool = False) -> list[Json]:
    """The rules of the tasks, or of only those that every condition has."""
    games = {each.game.task: each.game for each in study.rounds()}
    played = [{each.game.task for each in arm.rounds} for arm in study.conditions.values()]
    return [
        {"task": task, **views.rules_of(game)}
        for task, game in games.items()
        if not everybody or all(task in each for each in played)
    ]


def _menu(study: Study) -> Json:
    return page(study, "menu", tasks=_tasks(study))


def _instructions(study: Study) -> Json:
    html, practice = _html(study.instructions), study.practice is not None
    return page(study, "instructions", html=html, tasks=_tasks(study, True), practice=practice)


def page_of(study: Study, participant: Participant, room: Room | None) -> Json:
    """Return all that a participant's page shows now.

    Args:
        study: What is run.
        participant: Whose page it is.
        room: Their game, if they are in one.
    """
    if room:
        return _game(study, participant, room)
    match stage := participant.stage:
        case "menu":
            return _menu(study)
        case "instructions":
            return _instructions(study)
        case "waiting":
            longest = max(each.timing.wait_seconds for each in study.conditions.values())
            waited = time.time() - participant.since
            return page(study, stage, waited=waited, longest=longest, invite=participant.invite)
        case "survey":
            questions = [question._asdict() for question in study.survey]
            return page(
                study, stage, questions=questions, ending=participant.ending, most=MAX_ANSWER
            )
    code, ending = participant.code, participant.ending
    back = platforms.way_back(participant.platform, participant.link, code) if code else None
    return page(study, stage, ending=ending, code=code, back=back, html=_html(study.debrief))


def _game(study: Study, participant: Participant, room: Room) -> Json:
    entry, live = room.entry, room.live
    seat, ending = entry.players.index(participant.number), live.ending
    if live.quitter is not None:
        ending = "timed_out" if live.quitter == seat else "partner_left"
    practice = entry.round == PRACTICE
    return page(
        study,
        participant.stage,
        seat=seat,
        round=entry.round + 1,
        rounds=0 if practice else len(study.conditions[entry.condition].rounds),
        board=views.board_of(live.game),
        view=room.whole_view(seat),
        seconds=room.seconds,
        limit=room.settings.seconds,
        ending=ending,
        pause=room.timing.pause_seconds - (time.monotonic() - room.ended),
        most=MAX_CHAT,
    )
