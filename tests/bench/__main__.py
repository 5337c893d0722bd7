import os
import platform

import click
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from tests.bench import (
    assistant,
    board,
    commands,
    daemon,
    desk,
    documents,
    effort,
    loads,
    pages,
    remote,
    search,
    snapshots,
    waits,
    workspace,
)

MEASURES = {
    measure.__name__: measure
    for module in (
        daemon,
        board,
        search,
        commands,
        loads,
        waits,
        desk,
        documents,
        pages,
        assistant,
        snapshots,
        remote,
        effort,
        workspace,
    )
    for measure in module.MEASURES
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(MEASURES)))
def main(names):
    """Measure speed and memory against the stand-ins. All of it takes over half an hour.

    `first`, `codex` and `sessions` need the real agents on PATH.
    """
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}"
    table = Table("Measure", "Figure", "Target", "", caption=machine)
    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=0.5) as progress:
        bar = progress.add_task("", total=len(names or MEASURES))
        for name in names or MEASURES:
            progress.update(bar, description=name, refresh=True)
            for *row, met in MEASURES[name]():
                table.add_row(*row, {True: "[green]met", False: "[red]missed", None: ""}[met])
            progress.advance(bar)
    Console().print(table)


main(prog_name="scripts/bench")
