"""The user's processes on another computer."""

import re
from typing import NamedTuple

from exf_weixin.computers.hosts import Host
from exf_weixin.computers.scripts import words

_SECONDS = 10
_LISTING = """date +%s; echo $({marked})
LC_ALL= LC_CTYPE=C.UTF-8 ps -ww -U "$(id -u)" -o pid= -o ppid= -o stat= -o etime= -o args="""
_ROW = re.compile(r"\s*(\d+)\s+(\d+)\s+(\S+)\s+(?:(?:(\d+)-)?(\d+):)?(\d+):(\d+)\s+(.*)")


class Process(NamedTuple):
    parent: int
    started_at: int  # by that computer's clock, to a second
    line: str
    is_marked: bool = False  # or started by one that is


def listed(host: Host, mark: str = "") -> dict[int, Process]:
    """By id, and in one round trip. Empty where there is no `ps`. Blocks, and raises OSError."""
    script = _LISTING.format(marked=words("exf_marked", mark) if mark else ":")
    with host.beginning(lambda connection: connection.begin_call(script, b"")) as connection:
        now, marked, *rows = b"".join(connection.reply(_SECONDS)).decode(errors="replace").split("\n")
    found = {}
    for row in filter(None, map(_ROW.fullmatch, rows)):
        pid, parent, state, *age, line = row.groups("0")
        seconds = sum(int(count) * unit for count, unit in zip(age, (86_400, 3600, 60, 1), strict=True))
        if not state.startswith("Z"):
            found[int(pid)] = Process(int(parent), int(now) - seconds, line)
    family = set(map(int, marked.split()))
    while children := {pid for pid, each in found.items() if each.parent in family} - family:
        family |= children
    return {pid: each._replace(is_marked=pid in family) for pid, each in found.items()}
