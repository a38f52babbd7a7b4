"""Search for a case in which DialogBot says something false that steers its partner better.

Run it with `python sims/white_lie.py`. DialogBot plays every deal beside a ListenerBot. A lie is
a false message from a speaker that is at the card. Each lie is played again with each true
message in its place, and the speaker then goes on as it would have.

One deal could be luck. So deals that look the same to the speaker make one case, and a lie is
judged by its mean moves over all the partner's starts that the speaker cannot tell apart.
"""

import argparse
import itertools
from collections import defaultdict
from typing import NamedTuple

import numpy as np

import cardsbot
from cardsbot.agents import Record
from cardsbot.game import Game, Observation


class Corrected:
    """A DialogBot whose action on one turn is replaced."""

    def __init__(self, turn: int, action: int) -> None:
        self.bot, self.turn, self.action = cardsbot.make_agent("dialog"), turn, action

    def reset(self, game: Game, seat: int, rng: np.random.Generator) -> None:
        self.bot.reset(game, seat, rng)

    def act(self, observation: Observation) -> int:
        action = self.bot.act(observation)
        return self.action if observation["turn"] == self.turn else action


class Lie(NamedTuple):
    turn: int
    told: list[Record]
    """The games that it was told in."""
    truths: dict[int, list[Record]]
    """The same games, with each true message in its place."""

    def best_truth(self) -> int:
        return min(self.truths, key=lambda action: mean_moves(self.truths[action]))

    def gain(self) -> float:
        return mean_moves(self.truths[self.best_truth()]) - mean_moves(self.told)


def mean_moves(records: list[Record]) -> float:
    return sum(len(record.actions) for record in records) / len(records)


def find_lies(game: Game) -> list[Lie]:
    cases = defaultdict(list)
    for deal in itertools.product(range(game.n_places), repeat=3):
        record = cardsbot.play(game, ("dialog", "listener"), deal)
        for turn, (action, _) in enumerate(record.actions):
            message, knows = game.said(action), record.observations[turn][0]["card_here"]
            if message and knows and not game.is_true(message.meaning, record.deal.card):
                # The partner is silent, so these three fix all that the speaker has seen.
                cases[record.deal.start_0, record.deal.card, turn].append(record)
    lies = []
    for (_, card, turn), told in cases.items():
        true = [game.say_card(meaning) for meaning in game.messages if game.is_true(meaning, card)]
        truths = {
            action: [
                cardsbot.play(game, (Corrected(turn, action), "listener"), r.deal) for r in told
            ]
            for action in true
        }
        if truths:
            lies.append(Lie(turn, told, truths))
    return lies


def show(game: Game, lie: Lie) -> None:
    """Print a lie's mean moves, and the game in which it gained most on the best truth."""
    start, _, card = lie.told[0].deal
    false, best = lie.told[0].actions[lie.turn][0], lie.best_truth()
    print(
        f"\nDialogBot starts in region {start}, finds the card in region {card}, "
        f"and lies on turn {lie.turn}.\nMean moves over the {len(lie.told)} starts that its "
        "partner may have had:\n"
    )
    for action, records in {false: lie.told, **lie.truths}.items():
        verdict = "false" if action == false else "true"
        print(f"  {game.action_name(action):30}{verdict:8}{mean_moves(records):.2f}")
    both = zip(lie.told, lie.truths[best], strict=True)
    lied, honest = max(both, key=lambda two: len(two[1].actions) - len(two[0].actions))
    print(
        f"\nWith the partner starting in region {lied.deal.start_1}: {len(lied.actions)} moves "
        f"with the lie, {len(honest.actions)} with the best truth.\n"
    )
    print(f"{'':6}{'With the lie':42}With the best truth")
    print(f"{'turn':6}" + f"{'DialogBot':26}{'ListenerBot':16}" + f"{'DialogBot':26}ListenerBot")
    for turn, games in enumerate(itertools.zip_longest(lied.actions, honest.actions)):
        names = [map(game.action_name, actions) if actions else ("", "") for actions in games]
        line = "".join(f"{speaker:26}{partner:16}" for speaker, partner in names)
        print(f"{turn:<4}{'*' if turn == lie.turn else '':2}{line}".rstrip())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--meanings", help="naacl2013 (the default), acl2013 or a CSV file")
    parser.add_argument("--regions", type=int, help="the number of regions; usually 16")
    try:
        game = cardsbot.make_game(**vars(parser.parse_args()))
        lies = find_lies(game)
    except cardsbot.InputError as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    signs = [np.sign(lie.gain()) for lie in lies]
    print(
        f"DialogBot lies in {len(lies)} cases. Against the best true message, the lie does better "
        f"in {signs.count(1)},\nas well in {signs.count(0)} and worse in {signs.count(-1)}."
    )
    if 1 in signs:
        show(game, max(lies, key=lambda lie: lie.gain() * len(lie.told)))


if __name__ == "__main__":
    main()
