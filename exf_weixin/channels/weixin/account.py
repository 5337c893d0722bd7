"""The login and the settings as they are now, and the WeChat client that goes with them."""

from contextlib import suppress

from exf_weixin.base.credentials import load_credentials, require_credentials
from exf_weixin.base.errors import UserError
from exf_weixin.base.files import stamp
from exf_weixin.base.home import Home
from exf_weixin.channels.weixin.client import ILink
from exf_weixin.config import ConfigFollower
from exf_weixin.engine.core.settings import Settings


class Account:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._stamp = stamp(home.credentials)
        self._credentials = require_credentials(home)
        self.config = ConfigFollower(home)
        self._connect()

    def settings(self) -> Settings:
        if (now := stamp(self._home.credentials)) != self._stamp:
            with suppress(UserError, OSError):  # the login that works stays in use
                self._credentials, self._stamp = load_credentials(self._home) or self._credentials, now
        return Settings(self.config.current(), self._credentials.owner)

    @property
    def outdated(self) -> bool:
        return self._wanted() != self._connected_with

    def reconnect(self) -> ILink:
        """Returns the client that it replaces, for the caller to close."""
        old = self.client
        self._connect()
        return old

    def _wanted(self) -> tuple[str | None, ...]:
        config = self.settings().config
        return self._credentials.base_url, self._credentials.token, config.weixin_proxy, config.weixin_version

    def _connect(self) -> None:
        self._connected_with = self._wanted()
        self.client = ILink(self._credentials.base_url, self._credentials.token, self.config.current())
        self.bot_id, self.scanner = self._credentials.bot_id, self._credentials.scanner
