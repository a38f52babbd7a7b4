"""Who has taken part in a study, and in which games. It is rebuilt from the store's events."""

from dataclasses import dataclass, field
from typing import Any

from cardsbot.study.store import Store


@dataclass(eq=False)
class Participant:
    """One visitor who has consented. Times are Unix times, in seconds.

    Attributes:
        number: From 1, in the order of arrival.
        key: The hash of the secret that their browser holds.
        platform: "prolific", "mturk", "link" (an `id` in the link), "scripted", or "" for none.
        platform_id: Their id there.
        link: The platform's other parameters in their link.
        joined: When they consented.
        stage: "instructions", "practice", "waiting", "playing", "survey" or "done"; in free play
            also "menu".
        since: When that stage began.
        condition: Its name, once they have entered the waiting room.
        invite: In free play, the secret that they share with a friend.
        waited: The seconds that they spent in the waiting room.
        fallback: Whether an agent took the place of a person who did not come.
        game: The number of their latest game, or 0.
        ending: One of `config.CODES`, once it is known.
        code: The completion code that they were shown.
        answers: Their answers to the survey, by the questions' names.
    """

    number: int
    key: str = ""
    platform: str = ""
    platform_id: str = ""
    link: dict[str, str] = field(default_factory=dict)
    joined: float = 0
    stage: str = "instructions"
    since: float = 0
    condition: str = ""
    invite: str = ""
    waited: float = 0
    fallback: bool = False
    game: int = 0
    ending: str = ""
    code: str = ""
    answers: dict[str, str] | None = None

    @property
    def name(self) -> str:
        """What stands for them in the data."""
        return f"P{self.number:04}"


@dataclass(eq=False)
class GameEntry:
    """One game, without its moves.

    Attributes:
        number: From 1, in the order of starting.
        condition: Its name; "" for a practice round.
        round: From 0, or `config.PRACTICE`.
        group: How many sets of players began the condition before these did.
        setup: The key of its `Game` in the study's setting "games".
        row: Its row of a table of deals.
        players: The participant in each seat, or 0 for an agent.
        agent: The agent's name, if there is one.
        started: A Unix time.
        ending: As in `LiveGame`.
    """

    number: int
    condition: str = ""
    round: int = 0
    group: int = 0
    setup: str = ""
    row: list[int] = field(default_factory=list)
    players: list[int] = field(default_factory=list)
    agent: str = ""
    started: float = 0
    ending: str = ""


class Roster:
    """The settings, participants and games of a store. Every change to them is stored.

    Attributes:
        settings: The latest value of each setting.
        participants: By number.
        games: By number.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self.settings: dict[str, Any] = {}
        self.participants: dict[int, Participant] = {}
        self.games: dict[int, GameEntry] = {}
        for _, data in store.read("study"):
            self.settings |= data
        for number, data in store.read("participant"):
            vars(self.participants.setdefault(number, Participant(number))).update(data)
        for number, data in store.read("game"):
            vars(self.games.setdefault(number, GameEntry(number))).update(data)

    def set(self, **settings: Any) -> None:
        """Change some of the study's settings."""
        self.settings |= settings
        self._store.add("study", 0, settings)

    def add_participant(self, **fields: Any) -> Participant:
        """Return a new participant."""
        new = Participant(len(self.participants) + 1)
        self.participants[new.number] = new
        self.update(new, **fields)
        return new

    def add_game(self, **fields: Any) -> GameEntry:
        """Return a new game's entry."""
        new = GameEntry(len(self.games) + 1)
        self.games[new.number] = new
        self.update(new, **fields)
        return new

    def update(self, subject: Participant | GameEntry, **changes: Any) -> None:
        """Change some fields of a participant or a game."""
        vars(subject).update(changes)
        kind = "participant" if isinstance(subject, Participant) else "game"
        self._store.add(kind, subject.number, changes)
