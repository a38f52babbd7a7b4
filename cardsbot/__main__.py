"""`python -m cardsbot` is the `cardsbot` command."""

from cardsbot.cli import main

if __name__ == "__main__":
    main()
