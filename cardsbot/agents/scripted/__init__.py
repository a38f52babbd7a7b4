"""Scripted partners that speak English, as stand-ins for people in the one-card game.

Nothing here plans: every habit is a rule. `POPULATION` has the named personas, and
`ScriptedPartner` plays one.

They find the acts of a text with `cardsbot.language`, but take a place by its sides and corners
alone, and each draws those lines in its own place. These six were used in tuning PragmaticBot:

- `scripted-leader` proposes left and right, reports and asks.
- `scripted-follower` accepts plans, and reads landmarks.
- `scripted-quiet` follows, and is silent until asked.
- `scripted-loner` ignores plans.
- `scripted-vague` says only "found it", and then one side.
- `scripted-careless` is slow, misses texts, and is sometimes wrong.

These six were held out:

- `scripted-captain` proposes top and bottom, asks often, and names one side first.
- `scripted-shy` is silent until asked, and then names one side first.
- `scripted-stubborn` refuses plans, and only ever names one side.
- `scripted-sloppy` wanders, misses texts, and says only "found it".
- `scripted-mistaken` names the wrong side 30% of the time.
- `scripted-precise` gives a row and column when asked, and reads landmarks.

Any field of a `Persona` is an option, as in `scripted-shy@error_rate=0.2`.
"""

from cardsbot.agents.scripted.partner import AGENTS, ScriptedPartner
from cardsbot.agents.scripted.personas import HELD_OUT, POPULATION, TUNING, Persona

__all__ = ["AGENTS", "HELD_OUT", "POPULATION", "TUNING", "Persona", "ScriptedPartner"]
