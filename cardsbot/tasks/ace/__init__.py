"""The search for the ace of spades, on regions (NAACL 2013) and on squares (ACL 2013)."""

from cardsbot.game.task import Task

SQUARES = Task(
    game="cardsbot.tasks.ace.game:AceGame",
    partner="pragmatic",
)
REGIONS = Task(
    game="cardsbot.tasks.ace.game:RegionsGame",
    meanings="naacl2013",
    options={"regions": None},
    partner="pragmatic",
    controls="cardsbot.tasks.ace.view:RegionControls",
)
