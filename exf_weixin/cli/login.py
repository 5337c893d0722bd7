"""`login`, `login-status` and `login-wait`."""

import asyncio
import time
from functools import partial

import click

from exf_weixin.admin.status import last_scanner, weixin_state
from exf_weixin.base.errors import UserError
from exf_weixin.base.presence import wake
from exf_weixin.channels.weixin.client import HOLD_SECONDS
from exf_weixin.channels.weixin.login import ANOTHER_PERSON, ENDED, Login, drawing
from exf_weixin.cli.output import Command, Invocation, echo, pass_invocation
from exf_weixin.model import Json

_WAIT_MILLISECONDS = 480_000
_QR_CODES = 3
_ONE_BRIDGE = "WeChat allows one bridge an account, so the scan cuts off any other that uses it."
_MEANINGS = {
    "wait": "Waiting for the scan.",
    "scaned": "Scanned. Confirm on the phone.",
    "scaned_but_redirect": "Scanned. Confirm on the phone.",
    "confirmed": "WeChat is connected.",
    "expired": "The QR code has expired. Run `exf-weixin login` for a new one.",
    "verify_code_blocked": "Too many wrong codes. Wait a little, then run `exf-weixin login` again.",
    "binded_redirect": "WeChat says that this account is already bound, and gave no new login. Nothing was changed.",
    ANOTHER_PERSON: "Another person scanned, so the old login and its owner stay. For a bot of their own, they can use "
    "`exf-weixin --instance NAME start`. To hand this one over, run `exf-weixin login --new-owner`.",
    "not_started": "No login is under way. Run `exf-weixin login`.",
    "timeout": "Nobody scanned in time. Run `exf-weixin login-wait` to go on waiting.",
}
_ENDINGS_IN_CHINESE = {
    "expired": "二维码过期了。请再运行一次 `exf-weixin start`。",
    "timeout": "一直没等到扫码。请再运行一次 `exf-weixin start`。",
    "verify_code_blocked": "数字输错的次数太多。请过一会儿再运行 `exf-weixin start`。",
    "binded_redirect": "微信说这个账号已经绑定过，没有给出新的登录，所以什么都没改。",
    ANOTHER_PERSON: "扫码的是另一个人，原来的登录和主人不变。",
}


@click.command(cls=Command)
@click.option("--no-wait", is_flag=True, help="Only make the QR code; follow with login-status or login-wait.")
@click.option("--relogin", is_flag=True, help="Scan again though connected. The old login works until then.")
@click.option("--new-owner", is_flag=True, help="Let another person's scan replace the owner.")
@pass_invocation
def login(run: Invocation, no_wait: bool, relogin: bool, new_owner: bool) -> None:
    """Connect WeChat by scanning a QR code."""
    if not relogin and not new_owner and (state := weixin_state(run.home))["connected"]:
        text = f"WeChat is already connected as {state['account']}. Add --relogin to scan again."
        run.emit({"status": "connected", **state}, text)
    elif no_wait:
        _new_code(run, new_owner)
        result = {
            "status": "waiting",
            "qrPngPath": str(run.home.qr_png),
            "qrTextPath": str(run.home.qr_text),
            "message": _ONE_BRIDGE,
        }
        run.emit(result, "Then run `exf-weixin login-wait`.")
    else:
        _report(run, scan(run, new_owner=new_owner))


@click.command("login-status", cls=Command)
@click.option("--code", help="The digits that the phone shows, when it asks for them.")
@pass_invocation
def login_status(run: Invocation, code: str | None) -> None:
    """Ask WeChat once how the login stands."""
    _report(run, _poll(run, code, HOLD_SECONDS))


@click.command("login-wait", cls=Command)
@click.option("--timeout", type=click.IntRange(1), default=_WAIT_MILLISECONDS, show_default=True, metavar="MS")
@pass_invocation
def login_wait(run: Invocation, timeout: int) -> None:
    """Wait until the login ends or needs a code."""
    _report(run, _wait(run, timeout / 1000))


def scan(run: Invocation, *, new_owner: bool = False) -> Json:
    """A whole login. At a terminal it asks for the verify code, and replaces a QR code that expires."""
    for attempt in range(_QR_CODES if run.interactive else 1):
        if attempt:
            echo(run.words("That QR code has expired. Here is a new one.", "刚才的二维码过期了，请扫这张新的。"))
        _new_code(run, new_owner)
        result = _wait(run, _WAIT_MILLISECONDS / 1000)
        while result["needsCode"] and run.interactive:
            code = click.prompt(
                run.words("The digits shown on your phone", "请输入手机上显示的数字"), value_proc=partial(_digits, run)
            )
            result = _wait(run, _WAIT_MILLISECONDS / 1000, code)
        if result["status"] != "expired":
            break
    if not _is_connected(result) and not result["needsCode"]:
        chinese = _ENDINGS_IN_CHINESE.get(result["status"], _meaning(result))
        raise UserError(result["status"], run.words(_meaning(result), chinese), **result)
    return result


def _digits(run: Invocation, typed: str) -> str:
    if not "".join(typed.split()).isdecimal():
        raise click.UsageError(run.words("Type only the digits.", "只输入数字就行。"))
    return typed


def _login(run: Invocation) -> Login:
    def may_replace_owner() -> bool:
        question = run.words(
            "Another person has scanned. Make them the owner, and drop the old login and its guests?",
            "扫码的是另一个人。要换成他当主人，并去掉原来的登录和访客吗？",
        )
        return run.interactive and run.confirm(f"\n{question}", default=False)

    return Login(run.home, last_scanner(run.home), may_replace_owner)


def _is_connected(result: Json) -> bool:
    return bool(result["status"] == "confirmed" or result.get("alreadyConnected"))


def _new_code(run: Invocation, new_owner: bool) -> None:
    code = asyncio.run(_login(run).begin(new_owner=new_owner))
    if run.interactive:
        click.echo(drawing(code))
    english = f"Scan the QR code with WeChat. It is saved as {run.home.qr_png}\n{_ONE_BRIDGE}"
    chinese = (
        f"请用微信扫描二维码（也存在 {run.home.qr_png}）。\n一个微信号只能接一个连接器，扫码后原来接的那个会断开。"
    )
    click.echo(run.words(english, chinese), err=run.json)


def _poll(run: Invocation, code: str | None, seconds: float) -> Json:
    result = asyncio.run(_login(run).poll(code, seconds))
    if result["status"] == "confirmed":
        wake(run.home)
    return result


def _wait(run: Invocation, seconds: float, code: str | None = None) -> Json:
    deadline, trouble = time.monotonic() + seconds, None
    unknown: Json = {}
    while (left := deadline - time.monotonic()) > 0:
        try:
            result, code, trouble = _poll(run, code, min(left, HOLD_SECONDS)), None, None
            if result["status"] in ENDED or result["needsCode"]:
                return result
            if result["status"] not in (*_MEANINGS, unknown.get("lastStatus")):
                unknown = {"lastStatus": result["status"]}
                echo(_meaning(result), err=True)
        except UserError as error:
            if error.code != "wechat_unreachable":
                raise
            trouble = error  # one failed poll must not cost the scan
        time.sleep(min(0.5, left))
    if trouble:
        raise trouble
    return {"status": "timeout", "needsCode": False} | unknown


def _meaning(result: Json) -> str:
    if result["needsCode"]:
        return "The phone shows some digits. Run `exf-weixin login-status --code DIGITS`."
    if result.get("alreadyConnected"):
        return "This account is connected already, and the stored login still works."
    return _MEANINGS.get(result["status"], f"WeChat reports {result['status']!r}, which this release does not know.")


def _report(run: Invocation, result: Json) -> None:
    then = " Next: `exf-weixin start`." if _is_connected(result) else ""
    run.emit(result | {"message": _meaning(result)}, _meaning(result) + then)
