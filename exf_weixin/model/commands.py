"""The chat commands by name, in the order of /help, each with its further spellings.

They stand apart from their handlers so that config.json can be checked without loading those.
"""

SPELLINGS: dict[str, tuple[str, ...]] = {
    "use": (),
    "new": ("/clear",),
    "more": (),
    "pass": (),
    "status": (),
    "log": (),
    "later": (),
    "cancel": ("/stop", "/acp-cancel"),
    "retry": (),
    "skip": (),
    "approve": (),
    "deny": (),
    "answer": (),
    "begin": ("/acp-prompt-start",),
    "done": ("/acp-prompt-done",),
    "cwd": (),
    "diff": (),
    "get": (),
    "agents": (),
    "add": (),
    "persona": (),
    "config": ("/acp-config",),
    "model": (),
    "mode": (),
    "compact": (),
    "usage": (),
    "every": (),
    "at": (),
    "schedules": (),
    "unschedule": (),
    "sessions": (),
    "away": (),
    "back": (),
    "codex": (),
    "help": (),
}
NAME_BY_SLASH = {slash: name for name, others in SPELLINGS.items() for slash in (f"/{name}", *others)}
