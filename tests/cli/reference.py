"""Writes the second half of references/commands.md from `--help`: python -m tests.cli.reference"""

from pathlib import Path

import click

from exf_weixin.cli import root

PAGE = Path(__file__).parents[2] / "references" / "commands.md"
MARKER = "<!-- Generated from --help by `python -m tests.cli.reference`. -->\n"


def sections(command, name, parent=None):
    context = click.Context(command, parent, name, terminal_width=100, help_option_names=[])
    yield f"\n### {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    for child in command.list_commands(context) if isinstance(command, click.Group) else ():
        yield from sections(command.get_command(context, child), child, context)


def wanted_page():
    return PAGE.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER + "".join(sections(root, "exf-weixin"))


if __name__ == "__main__":
    PAGE.write_text(wanted_page(), encoding="utf-8")
