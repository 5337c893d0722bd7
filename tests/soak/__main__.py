"""`scripts/soak`."""

import shutil
import tempfile
import time
from pathlib import Path

import click
from rich.console import Console
from rich.progress import Progress

from tests.soak.soak import Soak
from tests.support.bridge import Bridge, end_processes_of
from tests.support.fakes.exflower import FakeExFlower
from tests.support.fakes.ilink import FakeILink


@click.command()
@click.option("--kills", type=click.IntRange(1), default=200, show_default=True)
@click.option("--seed", type=int, default=0, show_default=True)
def main(kills, seed):
    """Kill a real daemon at random moments while it is in use, then account for every message."""
    root, began = Path(tempfile.mkdtemp(prefix="exf-weixin-soak-")), time.monotonic()
    click.echo(f"Working in {root}, which is kept if anything is wrong.", err=True)
    with FakeILink() as wechat, FakeExFlower() as exflower, Progress(console=Console(stderr=True)) as progress:
        soak, bar = Soak(Bridge(root, wechat, exflower), seed), progress.add_task("Killing", total=kills)
        try:
            problems = soak.run(kills, lambda: progress.advance(bar))
        finally:
            end_processes_of(root)
    for name, count in sorted(soak.ledger.totals.items()):
        click.echo(f"{count:>8,}  {name}")
    if problems:
        raise click.ClickException("\n".join(("The promise was broken:", *problems)))
    shutil.rmtree(root)
    click.echo(f"Every message is accounted for after {kills} kills, in {time.monotonic() - began:.0f} s.")


if __name__ == "__main__":
    main(prog_name="scripts/soak")
