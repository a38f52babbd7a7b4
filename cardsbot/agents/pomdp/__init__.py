"""ListenerBot and DialogBot on regions, as in Vogel, Bodoia, Potts and Jurafsky (NAACL 2013).

`models` poses each bot's POMDP, `solving` turns it into alpha vectors, and `policy` plays by them.
"""
