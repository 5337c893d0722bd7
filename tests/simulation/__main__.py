"""`scripts/simulate`."""

import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import click
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from tests.simulation.schedule import schedule_for
from tests.simulation.search import explain, search

_BATCH = 100


@click.command()
@click.option("--schedules", type=click.IntRange(1), default=10_000, show_default=True)
@click.option("--seed", type=int, default=0, show_default=True, help="Of the first schedule; the others count on.")
@click.option("--jobs", type=click.IntRange(1), default=1, show_default=True, help="How many processes to use.")
def main(schedules, seed, jobs):
    """Run the connector through seeded schedules of faults and crashes, and check its promise after each."""
    seeds, began = range(seed, seed + schedules), time.monotonic()
    batches = [seeds[start : start + _BATCH] for start in range(0, schedules, _BATCH)]
    totals, failures = Counter(), {}
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with ProcessPoolExecutor(jobs) as pool:
        results = pool.map(search, batches)  # first, so that no worker is forked beside the bar's thread
        with Progress(*columns, console=Console(stderr=True)) as progress:
            bar = progress.add_task("Simulating", total=schedules)
            for batch, (happened, failed) in zip(batches, results, strict=True):
                totals.update(happened)
                failures |= failed
                for number, invariant in failed.items():
                    progress.console.print(f"Seed {number} broke: {invariant}")
                progress.advance(bar, len(batch))
    for name, count in sorted(totals.items()):
        click.echo(f"{count:>12,}  {name}")
    seeds_of = {
        invariant: [seed for seed in failures if failures[seed] == invariant] for invariant in failures.values()
    }
    for invariant, broken in seeds_of.items():
        click.echo(f"\nThese broke {invariant!r}: {' '.join(map(str, broken))}")
    for broken in seeds_of.values():
        click.echo(f"\nSee this again with --schedules 1 --seed {broken[0]}")
        click.echo(explain(schedule_for(broken[0])))
    if failures:
        raise click.ClickException(f"{len(failures):,} of {schedules:,} schedules broke the promise.")
    click.echo(f"{schedules:,} schedules kept the promise, in {time.monotonic() - began:.0f} s.")


if __name__ == "__main__":
    main(prog_name="scripts/simulate")
