"""A terminal's answer, as all three agents' adapters report it."""

from exf_weixin.base.text import well_formed
from exf_weixin.model import Answer, Ending


def finished(said: str) -> Answer:
    return Answer(well_formed(said))


def broken_off(said: str, reason: str = "") -> Answer:
    """An agent may have put the reason into its words already."""
    text = said if reason in said else f"{said}\n\n{reason}".strip()
    return Answer(well_formed(text), ending=Ending.BROKEN_OFF)
