"""The config, and the edits that a schedule can make to it."""

from functools import cache
from pathlib import Path

from exf_weixin.config.schema import parse_config
from exf_weixin.engine.core.settings import Settings
from tests.simulation.steps import GUEST, MODEL, OWNER

GRACE_SECONDS = 8
NO_GUEST, ALLOW_DEV = "no guest", "dev never asks"
EDITS = {
    NO_GUEST: lambda raw: raw.update(allowFrom=[]),
    ALLOW_DEV: lambda raw: raw["agents"]["dev"].update(permissions="allow"),
    "no bob": lambda raw: raw["agents"].pop("bob"),
    "dev is private": lambda raw: raw["agents"]["dev"].update(guests=False),
    "dev has moved": lambda raw: raw["agents"]["dev"].update(cwd="elsewhere"),
    "one session": lambda raw: raw.update(maxSessions=1),
    "little patience": lambda raw: raw.update(pendingMaxAgeHours=0.0005),
}
PATIENT = "no timeout"  # one more, which is never undone before the end


@cache
def settings_after(edits):
    session = {"kind": "acp", "command": ["never-started"], "cwd": "project"}
    raw = {
        "snapshots": False,  # they take real time
        "agents": {
            "ann": {},
            "bob": {},
            "dev": session | {"guests": True},
            "ops": session | {"cwd": "elsewhere"},  # it runs beside dev, and in turn once that has moved
            "pal": session | {"guests": True},
            MODEL: {"kind": "openai", "baseUrl": "http://127.0.0.1:9", "model": "never-called", "guests": True},
        },
        "defaultAgent": "ann",
        "allowFrom": [GUEST],
        "pendingMaxAttempts": 3,
        "staleAfterMinutes": 2,
        "approvalTimeoutSeconds": 20,
        "deskGraceSeconds": GRACE_SECONDS,
        "keepAwake": False,
        "notifyUrl": "json://never-called",
    }
    if PATIENT in edits:
        del raw["approvalTimeoutSeconds"]
    for edit in edits - {PATIENT}:
        EDITS[edit](raw)
    return Settings(parse_config(raw, Path("config.json"), Path()), OWNER)
