"""Leaving the computer, and coming back to it."""

from exf_weixin.engine.chat.commands.board import board
from exf_weixin.engine.chat.message import Message
from exf_weixin.engine.chat.services import Services
from exf_weixin.engine.chat.table import command
from exf_weixin.engine.terminals.away import set_away
from exf_weixin.phrases import about_desk


@command(
    "away",
    words=("我走了",),
    owner_only=True,
    daily=True,
    help="离开电脑，说「我走了」也行",
    manual="Forward everything from the desk at once",
)
def away(message: Message, argument: str, services: Services) -> None:
    message.require_fresh("away")
    set_away(message.tx, away=True)
    message.tx.after_commit(services.desk.look)
    message.say(about_desk.AWAY + ("" if message.tx.home.desk_receipt.exists() else about_desk.not_installed()))


@command(
    "back",
    words=("我回来了",),
    owner_only=True,
    help="回到电脑前",
    manual="Show the board, and forward only what has waited at the desk",
)
def back(message: Message, argument: str, services: Services) -> None:
    set_away(message.tx, away=False)
    message.tx.after_commit(services.desk.look)
    message.say(f"{about_desk.BACK}\n\n{board(message, services)}")
