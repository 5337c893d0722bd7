"""The user's settings: `schema` says what they may be, `file` reads, follows and edits config.json."""

from exf_weixin.config.file import ConfigFollower, editing_config, load_config, read_raw_config
from exf_weixin.config.schema import Config, parse_config

__all__ = ["Config", "ConfigFollower", "editing_config", "load_config", "parse_config", "read_raw_config"]
