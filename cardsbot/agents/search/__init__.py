"""The bots that plan online: all three on squares, and PragmaticBot on regions.

`routes` finds the best order in which to search, and `speech` what to say on finding the card.
`openings` plans the first routes before the game, and divides the board between two PragmaticBots.
`planner` is the agent that uses them.
"""
