"""Every constant that shapes PragmaticBot's play in open talk."""

from dataclasses import dataclass

KIN, FORTHCOMING, RETICENT, SILENT = range(4)
"""The styles of partner: another PragmaticBot; a stranger that says where the card is on finding
it; one that says so only when asked; and one that never says anything of use."""
ByStyle = tuple[float, float, float, float]
"""One number for each style."""


@dataclass(frozen=True)
class ConversationParams:
    """The parameters of PragmaticBot in open talk. Costs and savings are in moves.

    They were set beside the scripted partners of `cardsbot.agents.scripted.TUNING`.
    """

    # The partner's style

    styles: ByStyle = (0.25, 0.42, 0.23, 0.1)
    """The prior probability of each style. The option `trust` scales the first."""
    tells: ByStyle = (0.99, 0.4, 0.0, 0.0)
    """The probability, each turn, that a partner at the card speaks up unasked."""
    answers: ByStyle = (0.99, 0.85, 0.9, 0.01)
    """The probability that a partner at the card answers a question."""
    replies: ByStyle = (0.99, 0.6, 0.6, 0.01)
    """The probability that a partner that is still searching answers one."""
    speaks: ByStyle = (1.0, 1.0, 1.0, 0.02)
    """The likelihood of any text."""
    same_words: float = 0.01
    """The probability that a stranger words a text exactly as this bot would."""
    kin_error: float = 0.001
    """The probability that another PragmaticBot's text is not the one expected, noise aside."""
    stops_early: float = 0.3
    """The probability that it leaves out the rest of its descriptions."""
    reply_turns: int = 5
    """The turns after which a question or a proposal counts as ignored."""

    # The partner's search

    heeds: ByStyle = (0.999, 0.65, 0.65, 0.2)
    """The prior probability that a partner keeps to a plan."""
    heeds_reports: float = 0.7
    """The probability that a partner that would keep to a plan heeds a report."""
    same_share: float = 0.8
    """Two shares of the search are the same if they agree on this share of the places."""
    agrees: tuple[float, float] = (0.7, 0.05)
    """The probability of agreeing aloud, if a partner will keep to the plan and if it will not."""
    refuses: tuple[float, float] = (0.01, 0.3)
    """The same for refusing aloud."""
    steps_per_place: float = 1.35
    """The steps that a search takes for each new place."""
    stray: float = 0.05
    """The effort that a partner spends on a place outside its share, where one inside has 1."""
    stragglers: float = 0.12
    """How much a search slows toward its end, as a share of its places."""
    nearby: float = 0.4
    """A roaming partner's effort falls by a factor e over this share of the mean distance."""
    overlap: float = 0.6
    """The worth of searching a place that a partner with no plan may get to first."""

    # What the partner's words mean

    readings: tuple[float, float, float] = (0.4, 0.35, 0.25)
    """The shares of strangers who take a side as a half, a third, and a point to search from."""
    fade: float = 1.0
    """The squares over which a side's meaning fades beyond its edge."""
    literal: float = 0.5
    """The probability that a stranger means a description as `cardsbot.language` does."""
    error: float = 0.03
    """The probability that a claim is wrong. The game's noise and the option `noise` add to it."""
    answer_error: float = 0.05
    """The same for a yes or a no, and for a report that an area is empty."""
    miscount: float = 0.15
    """How much less likely each further row or column is, from the square that a stranger names."""
    false_alarm: float = 0.0001
    """The likelihood that a partner that has not found the card speaks as if it had."""
    false_denial: float = 0.002
    """The likelihood that a partner that has found it speaks as if it had not."""
    unread: float = 0.04
    """The likelihood of a first unreadable text from a searcher, against 1 from a finder."""
    correction: float = 0.1
    """The probability that a new claim withdraws the earlier ones."""
    surprise: float = 0.4
    """A claim conflicts with the belief if it is less than this many times as likely as chance."""
    refuted: float = 0.1
    """A claim is refuted when the card is less likely than this to be in the area named."""
    credit: float = 0.6
    """What is left of the partner's credit after each claim that conflicts."""

    # The partner as a listener

    fluent: float = 0.25
    """The prior probability that a stranger understands landmarks and composed descriptions."""
    fluent_if_shown: float = 0.8
    """The same, once it has used one itself."""
    misses: float = 0.12
    """The probability that a stranger overlooks a text. The game's noise adds to it."""
    missed_if_asked: float = 0.4
    """The probability that a partner that asks where the card is has overlooked the answer."""
    overdue: float = 1.0
    """A partner is overdue after this many times the longest walk plus its expected search."""

    # Choosing descriptions

    word_cost: float = 0.4
    """The RSA speaker's cost of a word in its first description, in nats."""
    confusion_cost: float = 0.03
    """Its cost, in nats, of each move that a later description loses a reader of plain words."""
    plain_slack: float = 1.0
    """The first description is within this many moves of the best for a reader of plain words."""
    refines: float = 0.2
    """When asked again, a description is a refinement if it rules out this share of the places."""
    most_descriptions: int = 4
    """The most descriptions that the RSA speaker plans for one place."""

    # Asking

    names_corner: float = 0.7
    """The probability that a partner that is asked again names the card's corner."""
    names_detail: float = 0.3
    """The probability that it says something finer still."""
    detail_saves: float = 0.6
    """The share of the search that a finer description saves."""
    fruitless: float = 0.03
    """What is left of those two probabilities after each answer that adds nothing."""
    unanswered: float = 0.3
    """The same, after each question that gets no answer."""
    question_worth: float = 0.5
    """The share of a yes-or-no question's computed saving that is counted."""

    locating_worth: float = 0.4
    """What knowing a roaming partner's place saves, as a share of what a division would."""
    negligible: float = 0.005
    """A question whose answer is less likely than this is given no saving."""

    # The cost of talk

    turn_cost: float = 1.0
    """What a text costs a player that is searching. At the card, a turn is free."""
    message_cost: float = 0.5
    """What each message costs besides, unless the bot's `speech_price` is higher."""

    # Planning

    review_turns: int = 6
    """The turns between reviews of the route and of what to say, when nothing has happened."""
    replan_shift: float = 0.15
    """The route is planned again when this share of its weight has moved."""
    wasted_turns: float = 0.4
    """The turns, for each place of the board, that talk may waste before time can run short."""
    lone_steps: float = 1.8
    """The steps for each unsearched place that it keeps in hand for a lone search."""
