"""Reading, following and editing config.json."""

from collections.abc import Iterator
from contextlib import contextmanager

from exf_weixin.base.errors import UserError
from exf_weixin.base.files import read_json, stamp, write_json
from exf_weixin.base.home import Home
from exf_weixin.base.language import N_
from exf_weixin.config.schema import Config, parse_config
from exf_weixin.model import Json


def read_raw_config(home: Home) -> Json:
    return read_json(home.config, "bad_config", N_("Correct it and try again.")) or {}


def load_config(home: Home) -> Config:
    return parse_config(read_raw_config(home), home.config, home.root)


@contextmanager
def editing_config(home: Home) -> Iterator[Json]:
    """The file's JSON, to change in place. It is written back, unknown keys and all, only if it is then valid."""
    with home.editing():
        raw = read_raw_config(home)
        parse_config(raw, home.config, home.root)
        raw["agents"] = raw.get("agents") or {}
        yield raw
        parse_config(raw, home.config, home.root)
        write_json(home.config, raw)


class ConfigFollower:
    """The settings as last saved; after a bad edit, the last good ones and a `problem`."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._stamp = stamp(home.config)
        self._config = load_config(home)
        self.problem: str | None = None

    def current(self) -> Config:
        if (now := stamp(self._home.config)) != self._stamp:
            self._stamp = now
            try:
                # Editors save by deleting first, and "no agents" would turn every waiting message into a dead letter.
                self._home.config.stat()
                self._config, self.problem = load_config(self._home), None
            except (UserError, OSError) as error:
                if isinstance(error, OSError):
                    self._stamp = None  # look again: on Windows, a file that is being saved cannot be opened
                self.problem = N_(f"{error} The last good settings stay in use.")
        return self._config
