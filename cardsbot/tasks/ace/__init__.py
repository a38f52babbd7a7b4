"""The search for the ace of spades."""
