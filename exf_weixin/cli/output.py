"""What every command shares: the global options, and one result printed for a program or for a person."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import click

from exf_weixin.base.home import Home
from exf_weixin.base.language import _, set_reader
from exf_weixin.base.presence import as_daemon_sees
from exf_weixin.base.text import CONTROLS, decode, fold, printable

_YES = ("y", "yes", "是", "是的", "好", "好的", "要")
_NO = ("n", "no", "否", "不", "不要", "不用")
_MOST_FOLDED_ROWS = 200
COMPLETION_VARIABLE = "_EXF_WEIXIN_COMPLETE"


class Invocation:
    """The global options of this run. They are accepted in any position, so every command fills them in."""

    def __init__(self) -> None:
        self.json = False
        self.verbose = False
        self.instance: str | None = None
        self.config: str | None = None

    @cached_property
    def home(self) -> Home:
        return as_daemon_sees(Home.locate(self.instance, self.config))

    @property
    def interactive(self) -> bool:
        return not self.json and sys.stdin.isatty() and sys.stdout.isatty()

    def confirm(self, question: str, *, default: bool) -> bool:
        """Takes what a Chinese input method makes of y and n too."""

        def read(typed: str) -> bool:
            if (word := fold(typed).strip(" .。")) not in ("", *_YES, *_NO):
                raise click.UsageError(_("Type y or n."))
            return word in _YES if word else default

        hint = _("Y/n") if default else _("y/N")
        return bool(click.prompt(f"{question} [{hint}]", "", show_default=False, value_proc=read))

    def emit(self, result: object, for_people: str | Callable[[], None]) -> None:
        if self.json:
            print_json(result)
        elif isinstance(for_people, str):
            echo(for_people)
        else:
            for_people()

    @contextmanager
    def spinner(self, what: str) -> Iterator[None]:
        if not self.interactive:
            yield
            return
        from rich.console import Console

        with Console().status(what):
            yield


pass_invocation = click.make_pass_decorator(Invocation, ensure=True)


def echo(text: str, *, err: bool = False) -> None:
    """Whatever may hold words from outside is printed with this, so that a terminal obeys none of them."""
    click.echo(printable(text), err=err)


def read_secret(prompt: str) -> str:
    """From a hidden prompt or stdin, so that it is in no shell's history and no list of processes."""
    if sys.stdin.isatty():
        return str(click.prompt(_("{prompt} (it is not shown)", prompt=prompt), hide_input=True, err=True))
    return decode(sys.stdin.buffer.read(10_000)) or ""


def print_json(value: object) -> None:
    # On Windows the reader may assume any code page, and ASCII is the same in all of them.
    text = json.dumps(value, ensure_ascii=sys.platform == "win32", indent=2)
    click.echo(CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    texts = [["" if cell is None else printable(str(cell)) for cell in row] for row in rows]
    # A pipe gets whole lines, so that a key can be copied from it. Folding thousands of rows would take seconds.
    if not sys.stdout.isatty() or len(texts) > _MOST_FOLDED_ROWS:
        _print_whole_lines([headers, *([re.sub(r"[\n\t]", " ", cell) for cell in row] for row in texts)])
        return
    from rich.console import Console
    from rich.table import Column, Table

    table = Table(*(Column(header, overflow="fold") for header in headers), box=None, pad_edge=False)
    for row in texts:
        table.add_row(*row)
    Console(markup=False, emoji=False, highlight=False).print(table)


def _print_whole_lines(rows: Sequence[Sequence[str]]) -> None:
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    click.echo("\n".join("  ".join(map(set_cell_size, row, widths)).rstrip() for row in rows))


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    if value not in (None, False) and option.name:
        setattr(context.ensure_object(Invocation), option.name, value)


def global_options(*, hidden: bool) -> list[click.Option]:
    shared: dict[str, Any] = {"expose_value": False, "callback": _remember, "hidden": hidden, "is_eager": True}
    return [
        click.Option(["--json"], is_flag=True, help="Print exactly one JSON value and never prompt.", **shared),
        click.Option(["--instance"], metavar="NAME", help="Use a separate home, for another account.", **shared),
        click.Option(["--config"], metavar="FILE", help="Read the settings from FILE.", **shared),
        click.Option(["-v", "--verbose"], is_flag=True, help="Log in more detail, to stderr too.", **shared),
    ]


class Command(click.Command):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.params += global_options(hidden=True)

    def invoke(self, ctx: click.Context) -> Any:
        run = ctx.ensure_object(Invocation)
        set_reader(is_person=not run.json, instance=run.instance)
        if run.verbose:
            from exf_weixin.daemon import logs

            logs.configure(verbose=True)
        return super().invoke(ctx)


class Group(Command, click.Group):
    command_class = Command
