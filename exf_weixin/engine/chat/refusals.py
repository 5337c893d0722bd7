"""A message that is not carried out, and why."""

from exf_weixin.base.errors import UserError
from exf_weixin.base.language import N_
from exf_weixin.model import MAX_WAITING_PER_CONTACT, Lane, Offer


class Refused(Exception):
    """Undoes whatever the message has done so far. `phrase` tells the sender why."""

    def __init__(self, code: str, phrase: str, about: Lane | None = None, offer: Offer = Offer.NOTHING) -> None:
        super().__init__(code)
        self.code, self.phrase, self.about, self.offer = code, phrase, about, offer


def explained(code: str, aliases: list[str]) -> UserError:
    """A refusal that the phone would read in Chinese, for the command line."""
    known = N_(f"Start it with one of: {', '.join(f'@{alias}' for alias in aliases)}.") if aliases else None
    choose = known or N_("Add one with `exf-weixin agents add` or `exf-weixin agents sync`.")
    messages = {
        "unknown_agent": N_(f"The text names an agent that does not exist. {choose}"),
        "no_agent": N_(f"No agent is chosen for this text. {choose}"),
        "queue_full": N_(f"The limit of {MAX_WAITING_PER_CONTACT} waiting messages is reached. Wait, or discard some."),
        "owner_only": N_("Only the owner can give that command, in WeChat or in `exf-weixin chat` at a terminal."),
    }
    return UserError(code, messages.get(code, N_("That chat command was refused; `replies` says why.")))
