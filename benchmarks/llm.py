"""Language models in batches, against a mock server on 127.0.0.1. It takes about a minute.

python benchmarks/llm.py [speed | work | play]
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from time import process_time

from common import Targets, cardsbot, note

MOCK = Path(__file__).parents[1] / "tests" / "mock_llm.py"
DELAY, SEED = 0.3, 2718
sys.path.append(str(MOCK.parent))


@contextmanager
def server(delay):
    """Yield the name of an agent whose server answers in so many seconds."""
    with subprocess.Popen([sys.executable, MOCK, str(delay)], stdout=subprocess.PIPE) as mock:
        try:
            yield f"llm@model=mock@base_url={mock.stdout.readline().decode().strip()}"
        finally:
            mock.kill()


def batch(agent, games, concurrency):
    """Return the calls of a whole command, its seconds and its megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        run = cardsbot(
            *("simulate", "--task", "squares", "--pair", f"{agent},pragmatic", "--seed", SEED),
            *("--games", games, "--concurrency", concurrency, "--max-calls", 100_000),
            *("--out", folder, "--json"),
        )
    return json.loads(run.output)[0]["calls"] * games, run.seconds, run.megabytes


def speed(targets):
    with server(0) as agent:
        batch(agent, 1, 1)  # Whatever is compiled on first use.
    with server(DELAY) as agent:
        calls, seconds, _ = batch(agent, 8, 1)
        note("one game at a time: calls a second", alone := calls / seconds)
        calls, seconds, megabytes = batch(agent, 1280, 64)
    note("64 games at once: calls a second", calls / seconds)
    targets.at_least("64 games at once: times as fast", calls / seconds / alone, 50)
    targets.at_least("  the same, against the mock's delay alone", calls / seconds * DELAY, 50)
    targets.at_most("64 games at once: MB", megabytes, 500)


def work(targets):
    """The processor's time a call, with the walking, the partner and the files."""
    from mock_llm import plays_well

    import cardsbot as library
    from cardsbot.agents import TextAgent

    def milliseconds(agent):
        library.simulate([(agent, "pragmatic")], "squares", 2)
        with tempfile.TemporaryDirectory() as folder:
            began = process_time()
            games = library.simulate([(agent, "pragmatic")], "squares", 300, SEED, out=folder)
            return 1000 * (process_time() - began) / games["calls"].sum()

    targets.at_most("ms a call, all but the openai library", milliseconds(TextAgent(plays_well)), 2)
    with server(0) as agent:
        note("ms a call with it", milliseconds(agent))


def play(targets):
    from mock_llm import plays_well

    import cardsbot as library
    from cardsbot.agents import TextAgent

    for partner in ("pragmatic", "dialog", "listener"):
        pairs = [(TextAgent(plays_well), partner), ("listener", partner)]
        games = library.simulate(pairs, "squares", 300, SEED, talk="open")
        text, listener = library.summarise(games).itertuples()
        note(f"beside {partner}: moves of the scripted responder", text.moves_all)
        note("  moves of listener", listener.moves_all)
        targets.at_most("  their ratio", text.moves_all / listener.moves_all, 1.15)
        note("  mean calls a game", text.calls)
        targets.at_most("  most calls in a game", games["calls"].max(), 25)


if __name__ == "__main__":
    for name in [name for name in os.environ if name.startswith("OPENAI_")]:
        del os.environ[name]
    figures = Targets()
    for part in (speed, work, play):
        if sys.argv[1:] in ([], [part.__name__]):
            part(figures)
    figures.finish()
