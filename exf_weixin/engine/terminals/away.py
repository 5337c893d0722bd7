"""Whether the owner has said that they are away from the computer."""

from exf_weixin.engine.core.context import Context, Tx

AWAKE_SECONDS = 12 * 3600
_AWAY_SINCE = "away_since"


def set_away(tx: Tx, *, away: bool) -> None:
    tx.store.meta.set(_AWAY_SINCE, tx.now() if away else 0)


def away_since(context: Context) -> float | None:
    return float(context.store.meta.get(_AWAY_SINCE, 0)) or None
