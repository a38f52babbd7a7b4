"""`cardsbot check`."""

import shlex
import sys
from contextlib import nullcontext, redirect_stdout
from typing import Annotated

import typer

from cardsbot.cli.options import (
    Agent,
    GameOptions,
    MaxCalls,
    Seed,
    option,
    with_game_options,
)


@with_game_options(talk="fixed; open for a language model")
def check(
    agent: Agent,
    game_options: GameOptions,
    seed: Seed = 0,
    games: Annotated[int, option("N", "The games of each check.")] = 20,
    max_calls: MaxCalls = None,
) -> None:
    """Try your agent in both seats, and name its faults.

    The status is 1 if a check fails.
    """
    from cardsbot.agents.checking import MODEL_TURNS, check_agent
    from cardsbot.agents.llm import TextAgent
    from cardsbot.agents.llm.calls import MAX_CALLS, CallLog
    from cardsbot.agents.names import with_usual_talk
    from cardsbot.game import make_game
    from cardsbot.sims.calls import calling

    with redirect_stdout(sys.stderr):
        [factory], options = with_usual_talk([agent], game_options)
        game = make_game(**options)
        log = CallLog(max_calls=MAX_CALLS if max_calls is None else max_calls)
        expected = f"Expect up to {4 * MODEL_TURNS} calls, in {MODEL_TURNS} turns in each seat."
        with calling(log, expected) if isinstance(factory(), TextAgent) else nullcontext():
            report = check_agent(factory, game, games, seed)
    for finding in report.findings:
        print(f"{'FAILED' if finding.problem else 'ok':7}{finding.check}")
        if finding.problem:
            print(f"\n{finding.trace}{finding.problem}")
            if report.usage["unreadable"]:
                moves = min(game_options.get("max_moves", MODEL_TURNS), MODEL_TURNS)
                print("\nThis writes a short game's prompts and replies to replies/dialogues.html:")
                print(f"  {_one_game(agent, game_options | {'max_moves': moves})}")
            raise typer.Exit(1)
    if usage := report.usage:
        print(f"\nOf {usage['calls']} replies, {usage['unreadable']} could not be read.")
        return
    print(
        f"\nBeside itself on {game.task} it won {report.won} of {report.games} games, "
        f"at {report.seconds_a_turn * 1000:.2g} ms a turn."
    )


def _one_game(agent: str, game_options: GameOptions) -> str:
    """The command that stores one game of an agent."""
    words = ["cardsbot", "simulate", "--pair", f"{agent},random"]
    for name, value in game_options.items():
        flag = f"--{'no-' * (value is False)}{name.replace('_', '-')}"
        words += [flag] if isinstance(value, bool) else [flag, str(value)]
    return shlex.join([*words, "--games", "1", "--out", "replies"])
