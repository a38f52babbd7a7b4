"""ListenerBot and DialogBot on regions, as in Vogel, Bodoia, Potts and Jurafsky (NAACL 2013).

`models` poses each bot's POMDP, `solving` turns it into alpha vectors, and `solved` holds those.
`filtering` follows the belief during a game, and `policy` acts on it.
"""
