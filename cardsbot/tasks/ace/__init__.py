"""The search for the ace of spades, on regions (NAACL 2013) and on squares (ACL 2013)."""

from cardsbot.game.task import Task

SQUARES = Task(
    game="cardsbot.tasks.ace.game:AceGame",
    maxims="cardsbot.tasks.ace.metrics:MAXIMS",
    baselines="cardsbot.tasks.ace.baselines:baselines",
    bots={
        "listener": "cardsbot.agents.search.planner:ListenerPlanner",
        "dialog": "cardsbot.agents.search.planner:DialogPlanner",
        "pragmatic": "cardsbot.agents.search.planner:pragmatic",
    },
    partner="pragmatic",
    controls="cardsbot.tasks.ace.view:SquareControls",
)
REGIONS = Task(
    game="cardsbot.tasks.ace.game:RegionsGame",
    meanings="naacl2013",
    options={"regions": None},
    maxims="cardsbot.tasks.ace.metrics:MAXIMS",
    baselines="cardsbot.tasks.ace.baselines:baselines",
    bots={
        "listener": "cardsbot.agents.pomdp.policy:ListenerPolicy",
        "dialog": "cardsbot.agents.pomdp.policy:DialogPolicy",
        "pragmatic": "cardsbot.agents.search.planner:pragmatic",
    },
    partner="pragmatic",
    controls="cardsbot.tasks.ace.view:RegionControls",
)
