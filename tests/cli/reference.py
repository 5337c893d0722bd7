"""Writes the second half of references/commands.md from `--help`: python -m tests.cli.reference"""

from pathlib import Path

import click

from exf_weixin.cli import root

PAGE = Path(__file__).parents[2] / "references" / "commands.md"
MARKER = "<!-- Generated from --help by `python -m tests.cli.reference`. -->\n"


def helps(command, name, parent):
    """The help of a command and of all below it. A group's list of commands would only repeat them."""
    context = click.Context(command, parent, name, terminal_width=120, help_option_names=[])
    yield command.get_help(context).partition("\n\nCommands:")[0].removeprefix("Usage: ").replace("\n\n", "\n")
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from helps(command.get_command(context, child), child, context)


def sections():
    context = click.Context(root, None, "exf-weixin", terminal_width=120, help_option_names=[])
    yield f"\n```text\n{root.get_help(context)}\n```\n"
    for name in root.list_commands(context):
        text = "\n\n".join(helps(root.get_command(context, name), name, context))
        yield f"\n### {name}\n\n```text\n{text}\n```\n"


def wanted_page():
    return PAGE.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER + "".join(sections())


if __name__ == "__main__":
    PAGE.write_text(wanted_page(), encoding="utf-8")
