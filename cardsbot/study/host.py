"""Leading participants through a study: consent, practice, the waiting room, rounds and survey.

All of this runs on the event loop, and never waits. A message for a page is held back until the
events before it are on the disk.
"""

import asyncio
import functools
import hashlib
import json
import random
import re
import secrets
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from cardsbot.agents.names import AgentLike, name_of
from cardsbot.base.errors import InputError
from cardsbot.game import Game, deals
from cardsbot.game.rules import KEY
from cardsbot.study import pages, platforms
from cardsbot.study.config import CODES, MAX_ANSWER, PRACTICE, Study, Timing
from cardsbot.study.live_game import LiveGame, in_real_time
from cardsbot.study.room import Room, checked_text
from cardsbot.study.roster import GameEntry, Participant, Roster
from cardsbot.study.store import Store
from cardsbot.study.views import Json

MAX_PARTICIPANTS, MAX_GAMES_AT_ONCE = 200_000, 4000
_BOTS_AT_ONCE = 4
_IN_A_GAME = ("practice", "playing")
_PLAYING = ("arrow", "toward", "choose", "say", "typing", "here")
_SECRET = r"[0-9a-f]{32,64}"


@dataclass(eq=False)
class Page:
    """An open page.

    Attributes:
        deliver: Sends it a message at once. None closes it.
        key: The hash of its browser's secret.
        identity: Who its link says that it is.
        participant: Whose it is, once they have consented.
    """

    deliver: Callable[[Json | None], None]
    key: str = ""
    identity: platforms.Identity = field(default_factory=platforms.Identity)
    participant: Participant | None = None


class Host:
    """The state of a running study.

    Args:
        study: What is run.
        store: Its data so far.

    Attributes:
        roster: The participants and games.
        rooms: The games that are on somebody's screen, by number.
        pages: The open page of each participant who has one, by number.
        codes: The completion code of each ending.

    Raises:
        InputError: If the store has the data of a study of another design.
    """

    def __init__(self, study: Study, store: Store) -> None:
        self.study, self.store, self.roster = study, store, Roster(store)
        self.rooms: dict[int, Room] = {}
        self.pages: dict[int, Page] = {}
        self._waiting: dict[Participant, float] = {}
        """Those in the waiting room, in order of arrival, and when each one's wait will end."""
        self._setups: dict[Game, tuple[str, Game]] = {}
        self._gate = asyncio.Semaphore(_BOTS_AT_ONCE)
        self._set_up()
        settings, everybody = self.roster.settings, self.roster.participants.values()
        self.codes: dict[str, str] = settings["codes"] | dict(study.codes)
        self._seed = settings["seed"] if study.seed is None else study.seed
        self._by_key = {each.key: each for each in everybody}
        self._by_id = {each.platform_id.casefold(): each for each in everybody if each.platform_id}
        self._groups = Counter(g.condition for g in self.roster.games.values() if g.round == 0)

    def _set_up(self) -> None:
        study, roster, games = self.study, self.roster, {}
        for game in {each.game for each in study.rounds()}:
            recorded = in_real_time(game)
            stored = recorded.to_json()
            key = _hash(json.dumps(stored))[:16]
            self._setups[game], games[key] = (key, recorded), stored
        design = {
            "conditions": {
                name: [
                    [self._setups[each.game][0], _name(each.partner), _name(each.fallback)]
                    for each in condition.rounds
                ]
                for name, condition in study.conditions.items()
            },
            "practice": study.practice and self._setups[study.practice.game][0],
            "survey": [question.name for question in study.survey],
        }
        if changed := [key for key in design if roster.settings.get(key, ()) != design[key]]:
            if roster.participants:
                raise InputError(
                    f"{self.store.path.parent}: has the data of a study with other "
                    f"{_PARTS[changed[0]]}; undo the change, or give --out a new folder"
                )
            roster.set(**design, games=games)
        if "token" not in roster.settings:
            codes = {
                ending: secrets.token_hex(4).upper() for ending in CODES if ending != "timed_out"
            }
            token, seed = secrets.token_urlsafe(24), secrets.randbits(62)
            roster.set(token=token, seed=seed, codes=codes, intake=True)
        self.store.flush()

    def warm_up(self) -> None:
        """Load the rules and the grammar of each game now, and not while somebody waits."""
        for _, game in self._setups.values():
            live = LiveGame(game, deals.random_deals(game, deals.seed_keys(0), 1)[0].tolist())
            live.apply({"type": "act", "time": 1, "seat": 0, "action": game.stay()})
            game.parse("it's in the top left")

    def resume(self) -> None:
        """Carry on with the games and the waiting of an earlier run. It needs the event loop."""
        for participant in self.roster.participants.values():
            if participant.stage == "waiting":
                self._wait(participant)
            elif participant.stage in _IN_A_GAME and participant.game not in self.rooms:
                self._open_room(self.roster.games[participant.game], restore=True)

    def close(self) -> None:
        """Stop all agents."""
        for room in self.rooms.values():
            room.close()

    # Pages

    def post(self, page: Page, message: Json | None) -> None:
        """Send a message to a page, or close it, once all events so far are stored."""
        self.store.then(functools.partial(page.deliver, message))

    def _send(self, number: int, message: Json) -> None:
        if page := self.pages.get(number):
            self.post(page, message)

    def _show(self, participant: Participant) -> None:
        if participant.number in self.pages:
            room = self.rooms.get(participant.game) if participant.stage in _IN_A_GAME else None
            self._send(participant.number, pages.page_of(self.study, participant, room))

    def turn_away(self, page: Page, reason: str) -> None:
        """Tell a page why it cannot take part, and close it."""
        self.post(page, pages.refusal(self.study, reason))
        self.post(page, None)
        self.disconnect(page)

    def disconnect(self, page: Page) -> None:
        """Forget a page. Its participant's game goes on."""
        if page.participant and self.pages.get(page.participant.number) is page:
            del self.pages[page.participant.number]
        page.participant, page.key = None, ""

    def greet(self, page: Page, hello: Json) -> None:
        """Recognise a page by its first message, and show it where its participant has got to.

        Args:
            page: A new one.
            hello: Has the link's `query`, a secret `key` that the browser keeps for that link, and
                a secret `tab` that only this tab keeps.
        """
        secret = hello.get("tab" if self.study.free_play else "key")
        try:
            identity = platforms.identify(hello.get("query"))
        except InputError:
            identity = None
        if not (identity and isinstance(secret, str) and re.fullmatch(_SECRET, secret)):
            self.turn_away(page, "bad_link")
        elif identity.preview:
            self.turn_away(page, "preview")
        elif self.study.require_id and not identity.platform_id:
            self.turn_away(page, "bad_link")
        else:
            page.identity = platforms.Identity() if self.study.free_play else identity
            page.key = _hash(f"{secret} {page.identity.platform_id.casefold()}")
            self._admit(page, agreed=False)

    def _admit(self, page: Page, agreed: bool) -> None:
        """Nothing is stored of a visitor until they have agreed."""
        known, platform_id = self._by_key.get(page.key), page.identity.platform_id
        if known is None:
            if platform_id.casefold() in self._by_id:
                self.turn_away(page, "taken")
                return
            if not self.is_open():
                self.turn_away(page, "closed")
                return
            if len(self.rooms) >= MAX_GAMES_AT_ONCE:
                self.turn_away(page, "busy")
                return
            if not agreed:
                self.post(page, pages.first_page(self.study))
                return
            now, (platform, _, link, _) = time.time(), page.identity
            known = self._by_key[page.key] = self.roster.add_participant(
                key=page.key,
                platform=platform,
                platform_id=platform_id,
                link=dict(link),
                joined=now,
            )
            self._move(known, "menu" if self.study.free_play else "instructions")
            if platform_id:
                self._by_id[platform_id.casefold()] = known
        if earlier := self.pages.get(known.number):
            self.turn_away(earlier, "other_tab")
        page.participant, self.pages[known.number] = known, page
        if known.stage in _IN_A_GAME:
            room = self.rooms[known.game]
            room.touch(room.entry.players.index(known.number))
        self._show(known)

    def is_open(self) -> bool:
        """Whether newcomers are let in."""
        room_left = len(self.roster.participants) < MAX_PARTICIPANTS
        return self.roster.settings["intake"] and room_left and not self._is_full()

    def _is_full(self) -> bool:
        """A person who is waiting for another keeps one more place open."""
        if self.study.participants is None or self._lone_person():
            return False
        everybody = self.roster.participants.values()
        hopeful = sum(bool(p.condition) and p.ending in ("", "finished") for p in everybody)
        return hopeful >= self.study.participants

    # Messages

    def handle(self, page: Page, message: Json) -> None:
        """Carry out a page's message. One that has a number `n` is answered with that `ack`."""
        kind, reply = message["type"], None
        try:
            if page.participant is None and page.key and kind in ("agree", "start", "play"):
                self._admit(page, agreed=True)
            if (participant := page.participant) is None:
                pass
            elif kind not in _PLAYING:
                self._advance(participant, message)
            elif participant.stage in _IN_A_GAME:
                room = self.rooms[participant.game]
                reply = room.handle(room.entry.players.index(participant.number), message)
        except InputError as error:
            reply = {"refused": str(error)}
        if reply is not None or "n" in message:
            self.post(page, {"type": "view", "ack": message.get("n"), **(reply or {})})

    def _advance(self, participant: Participant, message: Json) -> None:
        """A message that does not suit the stage, such as a second click, does nothing."""
        study, room = self.study, self.rooms.get(participant.game)
        match participant.stage, message["type"]:
            case "instructions", "start" if study.practice:
                self._start([participant], "", PRACTICE)
            case "instructions", "start":
                self._assign(participant)
            case "practice", "ready" | "leave" if room:
                room.end("left", seat=0)
                self._close_room(room)
                if study.free_play:
                    self._move(participant, "menu")
                else:
                    self._assign(participant)
            case "playing", "leave" if room:
                room.end("left", seat=room.entry.players.index(participant.number))
                if study.free_play:
                    self._move(participant, "menu")
                    self._close_if_empty(room)
            case "playing", "again" if room and room.live.ending and study.free_play:
                self._enter(participant, participant.condition, participant.invite)
                self._close_if_empty(room)
            case "waiting", "leave" if study.free_play:
                del self._waiting[participant]
                self._move(participant, "menu")
            case "menu", "play":
                self._choose(participant, message)
            case "survey", "answers":
                self.roster.update(participant, answers=self._checked(message.get("answers")))
                self._finish(participant, participant.ending)

    def _choose(self, participant: Participant, message: Json) -> None:
        """Begin the game that a visitor has picked in free play, or has been invited to."""
        if invite := message.get("invite"):
            friend = next((each for each in self._waiting if each.invite == invite), None)
            if friend is None:
                raise InputError("That invitation has expired. Ask your friend for a new link.")
            self._enter(participant, friend.condition, invite)
        elif message.get("partner") == "practice":
            self._start([participant], "", PRACTICE)
        elif (name := f"{message.get('task')} {message.get('partner')}") in self.study.conditions:
            paired = self.study.conditions[name].pairs_people
            self._enter(participant, name, secrets.token_urlsafe(9) if paired else "")
        else:
            raise InputError("There is no such game.")

    def _checked(self, given: Any) -> dict[str, str]:
        answers = {}
        for name, text, choices, required in self.study.survey:
            answer = given.get(name, "") if isinstance(given, dict) else ""
            answers[name] = answer = checked_text("An answer", answer, MAX_ANSWER)
            if (required and not answer.strip()) or (answer and choices and answer not in choices):
                raise InputError(f"Please answer “{text}”")
        return answers

    def _move(self, participant: Participant, stage: str, **changes: Any) -> None:
        self.roster.update(participant, stage=stage, since=time.time(), **changes)
        self._show(participant)

    def _finish(self, participant: Participant, ending: str) -> None:
        """End a visit, after the survey for one who has played and stayed."""
        played = ending in ("finished", "partner_left")
        if self.study.free_play:
            self._move(participant, "menu")
        elif played and self.study.survey and participant.answers is None:
            self._move(participant, "survey", ending=ending)
        else:
            self._move(participant, "done", ending=ending, code=self.codes.get(ending, ""))

    # Assignment and the waiting room

    def _lone_person(self) -> str | None:
        """The condition in which an odd number of connected people are waiting, if any."""
        present = Counter(each.condition for each in self._waiting if each.number in self.pages)
        paired = (name for name, each in self.study.conditions.items() if each.pairs_people)
        return next((name for name in paired if present[name] % 2), None)

    def _assign(self, participant: Participant) -> None:
        """Complete a pair, or else draw among the conditions that are furthest behind."""
        if (name := self._lone_person()) is None:
            if self._is_full():
                self._finish(participant, "never_matched")
                return
            # Those who found no partner count, or a condition that cannot be filled would take all.
            everybody, conditions = self.roster.participants.values(), self.study.conditions
            counts = Counter(each.condition for each in everybody if each.ending != "timed_out")
            name = min(
                conditions, key=lambda key: (counts[key] / conditions[key].weight, random.random())
            )
        self._enter(participant, name)

    def _enter(self, participant: Participant, condition: str, invite: str = "") -> None:
        self._move(participant, "waiting", condition=condition, invite=invite)
        self._wait(participant)

    def _wait(self, participant: Participant) -> None:
        condition = self.study.conditions[participant.condition]
        seconds = condition.timing.wait_seconds
        if not condition.pairs_people:
            seconds = random.uniform(0.25, 1) * min(seconds, condition.timing.agent_wait_seconds)
        self._waiting[participant] = time.monotonic() + seconds

    def _match(self, now: float) -> None:
        """Start the games of those who are waiting and connected, and end overlong waits."""
        alone: dict[tuple[str, str], Participant] = {}
        present = [each for each in self._waiting if each.number in self.pages]
        for participant in present:
            if self.study.conditions[participant.condition].pairs_people:
                key = participant.condition, participant.invite
                if first := alone.pop(key, None):
                    self._leave_waiting_room(random.sample([first, participant], 2))
                else:
                    alone[key] = participant
        for participant in [each for each, due in self._waiting.items() if due <= now]:
            condition = self.study.conditions[participant.condition]
            here = participant.number in self.pages
            if here and (not condition.pairs_people or condition.rounds[0].fallback is not None):
                self.roster.update(participant, fallback=condition.pairs_people)
                self._leave_waiting_room([participant])
            elif here or now > self._waiting[participant] + condition.timing.idle_seconds:
                del self._waiting[participant]
                self.roster.update(participant, waited=time.time() - participant.since)
                self._finish(participant, "never_matched" if here else "timed_out")

    def _leave_waiting_room(self, people: list[Participant]) -> None:
        for participant in people:
            del self._waiting[participant]
            self.roster.update(participant, waited=time.time() - participant.since)
        condition = people[0].condition
        self._groups[condition] += 1
        self._start(people, condition, 0, self._groups[condition] - 1)

    # Games

    def _start(self, people: list[Participant], condition: str, round: int, group: int = 0) -> None:
        """The nth group of every condition gets the same deals."""
        settings, players = self.study.round(condition, round), [each.number for each in people]
        if len(people) == 1:
            players.insert(1 - self.study.conditions[condition].seat if condition else 1, 0)
        if round == PRACTICE or self.study.free_play:
            seed, number = secrets.randbits(62), 0
        else:
            seed, number = self._seed, group * len(self.study.conditions[condition].rounds) + round
        row = deals.random_deals(settings.game, deals.seed_keys(seed), 1, number)[0]
        if settings.deal:
            row[:KEY] = settings.deal
        entry = self.roster.add_game(
            condition=condition,
            round=round,
            group=group,
            setup=self._setups[settings.game][0],
            row=row.tolist(),
            players=players,
            agent=_name(self._agent(condition, round)) if 0 in players else "",
            started=time.time(),
        )
        self._open_room(entry)
        for participant in people:
            self._move(participant, "playing" if condition else "practice", game=entry.number)

    def _agent(self, condition: str, round: int) -> AgentLike:
        settings = self.study.round(condition, round)
        return settings.partner if settings.fallback is None else settings.fallback

    def _timing(self, condition: str) -> Timing:
        return self.study.conditions[condition].timing if condition else self.study.timing

    def _open_room(self, entry: GameEntry, restore: bool = False) -> None:
        settings = self.study.round(entry.condition, entry.round)
        game, timing = self._setups[settings.game][1], self._timing(entry.condition)
        room = Room(entry, game, settings, timing, self.store, self._send, self._game_over)
        self.rooms[entry.number] = room
        if restore:
            room.restore()
        if 0 in entry.players and not room.live.ending:
            room.seat_agent(self._agent(entry.condition, entry.round), self._gate)

    def _people(self, room: Room) -> list[Participant]:
        """Those who are still in a room, by seat."""
        everybody = (self.roster.participants[number] for number in room.people.values())
        return [p for p in everybody if p.stage in _IN_A_GAME and p.game == room.entry.number]

    def _close_room(self, room: Room) -> None:
        del self.rooms[room.entry.number]

    def _close_if_empty(self, room: Room) -> None:
        if not self._people(room):
            self._close_room(room)

    def _game_over(self, room: Room) -> None:
        self.roster.update(room.entry, ending=room.live.ending)
        for seat, number in room.people.items():
            if room.live.ending != "left" or room.live.quitter != seat:
                self._show(self.roster.participants[number])

    def _after(self, room: Room) -> None:
        """Move a room's people on, once they have seen the result."""
        entry, quitter, people = room.entry, room.live.quitter, self._people(room)
        self._close_room(room)
        if quitter is not None or self.study.free_play:
            for participant in people:
                gone = entry.players.index(participant.number) == quitter
                self._finish(participant, "timed_out" if gone else "partner_left")
        elif entry.round + 1 < len(self.study.conditions[entry.condition].rounds):
            self._start(people, entry.condition, entry.round + 1, entry.group)
            pause = room.timing.pause_seconds  # Being idle through several short rounds adds up.
            self.rooms[people[0].game].active = [each + pause for each in room.active]
        else:
            for participant in people:
                self._finish(participant, "finished")

    def tick(self) -> None:
        """Do whatever has fallen due. The server calls this several times a second."""
        now = time.monotonic()
        for room in list(self.rooms.values()):
            shown = now - room.ended
            if not room.live.ending:
                room.tick(now)
            elif self.study.free_play:
                if shown > room.timing.idle_seconds:
                    self._after(room)
            elif room.entry.round == PRACTICE:
                if shown > room.timing.idle_seconds:  # They must be there to be given a partner.
                    self._move(self._people(room)[0], "instructions")
                    self._close_room(room)
            elif shown >= room.timing.pause_seconds or room.live.quitter is not None:
                self._after(room)
        self._match(now)


_PARTS = {"conditions": "conditions or rounds", "practice": "practice", "survey": "questions"}


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _name(agent: AgentLike | None) -> str:
    """An agent's name without its file's folder, which is not part of the design."""
    return "" if agent is None else re.sub(r"^[^@]*[/\\](?=[^@]*\.py:)", "", name_of(agent))
