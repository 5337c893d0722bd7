"""`logs`."""

import time
from collections import deque
from contextlib import suppress
from pathlib import Path

import click

from exf_weixin.base.files import stamp
from exf_weixin.base.language import _
from exf_weixin.base.text import printable
from exf_weixin.cli.output import Command, Invocation, pass_invocation

_LINES = 100


@click.command(cls=Command)
@click.option("-f", "--follow", is_flag=True, help="Keep printing new lines until interrupted.")
@pass_invocation
def logs(run: Invocation, follow: bool) -> None:
    """Print the last 100 lines of the daemon's log."""
    if follow and run.json:
        raise click.UsageError("--follow never ends, so it cannot print one JSON value. Leave out one of the two.")
    path, lines = run.home.log, deque[str](maxlen=_LINES)
    for part in (path.with_name(f"{path.name}.1"), path):
        with suppress(FileNotFoundError), part.open(encoding="utf-8", errors="replace") as file:
            lines.extend(file)
    text = "".join(lines).rstrip("\n")
    run.emit(text, text or _("The log is empty: no daemon has run yet."))
    if follow:
        with suppress(KeyboardInterrupt):
            _follow(path)


def _follow(path: Path) -> None:
    """The file is not kept open, which on Windows would stop it from rotating."""
    _, position, identity = stamp(path) or (0, 0, 0)
    while True:
        time.sleep(0.25)
        if now := stamp(path):
            position, identity = position if now[2] == identity and now[1] >= position else 0, now[2]
            with suppress(FileNotFoundError), path.open("rb") as file:
                file.seek(position)
                click.echo(printable(file.read().decode(errors="replace")), nl=False)
                position = file.tell()
