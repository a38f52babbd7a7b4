"""The names of playing cards. Card `13 * suit + rank` has the ace at rank 0."""

SUITS = ("clubs", "diamonds", "hearts", "spades")
RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
CARDS = tuple(rank + suit[0].upper() for suit in SUITS for rank in RANKS)
