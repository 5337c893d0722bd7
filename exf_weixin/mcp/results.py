"""The form of a tool's result."""

import json

from exf_weixin.base.text import well_formed


def as_json(value: object) -> str:
    return well_formed(json.dumps(value, ensure_ascii=False))
