"""Writes the table of commands into the manual: python -m tests.chat.manual"""

import re
from pathlib import Path

from exf_weixin.engine.chat.commands import in_order

PAGE = Path(__file__).parents[2] / "references" / "chat.md"


def row(command):
    syntax = f"/{command.name} {command.arguments}".strip().replace("|", "\\|")
    others = ", ".join(f"`{spelling}`" for spelling in (*command.slashes, *command.all_words))
    effect = command.manual.rstrip(".") + (". Owner only." if command.owner_only else ".")
    return f"| `{syntax}` | {others} | {effect} |\n"


def wanted_page():
    table = "| Command | Also | Effect |\n|---|---|---|\n" + "".join(map(row, in_order()))
    page = PAGE.read_text(encoding="utf-8")
    return re.sub(r"(?s)(?<=tests.chat.manual -->\n).*(?=<!-- End of the table)", lambda _: f"\n{table}\n", page)


if __name__ == "__main__":
    PAGE.write_text(wanted_page(), encoding="utf-8", newline="\n")
