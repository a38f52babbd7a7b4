"""Moved to `search.routes`."""

from cardsbot.agents.search import routes

APART = routes.UNREACHABLE
Terrain = routes.DistanceTables
Sheet = routes.Workspace
anneal, start_greedily, step_toward = routes.anneal, routes.start_greedily, routes.step_toward
survey, make_sheet = routes.distance_tables, routes.make_workspace
