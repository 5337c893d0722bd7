"""The command line: parse, call, print. A command's module is imported only when it is used."""

import atexit
import gc
import importlib
import io
import os
import sqlite3
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from exf_weixin import __version__
from exf_weixin.base.errors import UserError
from exf_weixin.base.language import N_, _, set_reader, translate
from exf_weixin.base.text import well_formed
from exf_weixin.cli.output import COMPLETION_VARIABLE, Invocation, echo, global_options, print_json

_MODULES = {
    "chat": ("chat", "ask"),
    "login": ("login", "login-status", "login-wait"),
    "daemon": ("start", "stop", "restart", "daemon"),
    "status": ("status",),
    "doctor": ("doctor",),
    "logs": ("logs",),
    "agents": ("agents",),
    "desk": ("desk", "away", "back"),
    "people": ("allow", "owner"),
    "messages": ("send", "confirm", "inject", "history"),
    "schedule": ("schedule",),
    "notify": ("notify",),
    "pending": ("pending", "recover"),
    "integrations": ("service", "skill", "mcp", "completion"),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _MODULES.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in _MODULES.items():
            if cmd_name in names:
                command: click.Command = getattr(
                    importlib.import_module(f"{__name__}.{module}"), cmd_name.replace("-", "_")
                )
                return command
        return None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if not ctx.resilient_parsing and not args[0].startswith("-") and args[0] not in self.list_commands(ctx):
            from difflib import get_close_matches

            close = get_close_matches(args[0], self.list_commands(ctx), 1)
            ctx.fail(N_(f"No such command {args[0]!r}.") + (" " + N_(f"Did you mean {close[0]!r}?") if close else ""))
        return super().resolve_command(ctx, args)


def _print_version(context: click.Context, option: click.Parameter, wanted: bool) -> None:
    if wanted:
        context.ensure_object(Invocation).emit({"version": __version__}, f"exf-weixin {__version__}")
        context.exit()


root = _Commands(
    "exf-weixin",
    help="Your whole team of AI agents in one WeChat chat.\n\n"
    "Try the router in this terminal with `exf-weixin chat`; connect WeChat with `exf-weixin start`.",
    params=[
        *global_options(hidden=False),
        click.Option(
            ["-V", "--version"], is_flag=True, expose_value=False, callback=_print_version, help="Print the version."
        ),
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def main(arguments: Sequence[str] | None = None) -> None:
    atexit.register(gc.freeze)  # or Python would look through all that it has loaded, just before it ends
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    if sys.platform == "win32":
        # An agent's npm launcher calls `node` by name, which cmd would look for in the project's folder first.
        os.environ.setdefault("NODEFAULTCURRENTDIRECTORYINEXEPATH", "1")
    arguments = [well_formed(argument) for argument in (sys.argv[1:] if arguments is None else arguments)]
    invocation = Invocation()
    try:
        root.main(arguments, "exf-weixin", COMPLETION_VARIABLE, standalone_mode=False, obj=invocation)
    except click.UsageError as error:
        # Parsing may have stopped before it came to the flag.
        invocation.json = "--json" in arguments
        if isinstance(error, click.exceptions.NoArgsIsHelpError) and not invocation.json:
            click.echo(error.format_message())
            return
        command = error.ctx.command_path if error.ctx else "exf-weixin"
        set_reader(is_person=not invocation.json, instance=invocation.instance)
        message = translate(error.format_message()) + _(" See `{command} --help`.", command=command)
        _fail(invocation, UserError("usage", message))
    except Exception as error:
        _fail(invocation, _explained(error, invocation))


def _explained(error: Exception, invocation: Invocation) -> UserError:
    if isinstance(error, UserError):
        return error
    if isinstance(error, click.Abort):
        return UserError("interrupted", "Interrupted.")
    from exf_weixin.store.faults import explain, fault_of

    if isinstance(error, sqlite3.Error) and fault_of(error):
        return UserError("storage", explain(error, invocation.home.database))
    if isinstance(error, OSError):
        path = os.fsdecode(error.filename) if isinstance(error.filename, str | bytes) else N_("a file")
        return UserError("io", f"Cannot use {path}: {error.strerror or error}.")
    if invocation.verbose:
        import traceback

        traceback.print_tb(error.__traceback__)
    return UserError("internal", f"exf-weixin hit a fault of its own ({type(error).__name__}). Add -v to see where.")


def _fail(invocation: Invocation, error: UserError) -> NoReturn:
    if invocation.json:
        print_json({"success": False, "error": str(error), "code": error.code, **error.extra})
    else:
        set_reader(is_person=True, instance=invocation.instance)
        echo(_("Error: {message}", message=translate(str(error))), err=True)
    sys.exit(1)
