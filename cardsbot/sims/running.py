"""Running an experiment: its workers, its folder and its measures."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from cardsbot.base.errors import InputError
from cardsbot.sims.batch import Batch, Measure
from cardsbot.sims.columns import Columns
from cardsbot.sims.experiment import Experiment
from cardsbot.sims.folder import Folder, claim
from cardsbot.sims.maxims import maxims_of
from cardsbot.sims.pairing import Pairing
from cardsbot.sims.resuming import take_up
from cardsbot.sims.six import relevance_of
from cardsbot.sims.workers import hire
from cardsbot.tasks.ace.game import AceGame


def measure_for(batch: Batch) -> Measure:
    """What `--maxims` measures on the batch's task."""
    return maxims_of if isinstance(batch.setups[0].game, AceGame) else relevance_of


def run(
    experiment: Experiment, batch: Batch, keep: Callable[[Pairing, Columns], None] | None = None
) -> None:
    """Play an experiment's batch. If it stops early, say what has been kept."""
    measure, folder = measure_for(batch) if experiment.maxims else None, None
    with ExitStack() as stack:
        workers = stack.enter_context(hire(experiment.jobs, experiment.scheduler))
        if experiment.out is not None:
            folder = stack.enter_context(claim(Path(experiment.out), experiment.force))
            notes = {key: getattr(experiment, key) for key in ("title", "maxims", "yardsticks")}
            take_up(folder, batch, notes, experiment.force, experiment.accept_changes)
        try:
            batch.play(workers, folder, keep, measure)
        except InputError as error:
            if kept := _kept(folder):
                error.args = (f"{error}. {kept}",)
            raise
        except KeyboardInterrupt:
            if kept := _kept(folder):
                print(f"Stopped. {kept}; the same command plays the rest", file=sys.stderr)
            raise


def _kept(folder: Folder | None) -> str:
    if not folder or not folder.run["played"]:
        return ""
    played, total = folder.run["played"], folder.run["total"]
    return f"Finished games are kept in {folder.path}: {played:,} of {total:,}"
