"""`login`, `login-status` and `login-wait`."""

import asyncio
import time

import click

from exf_weixin.admin.status import last_scanner, weixin_state
from exf_weixin.base.errors import UserError
from exf_weixin.base.language import N_, _, translate
from exf_weixin.base.presence import wake
from exf_weixin.channels.weixin.client import HOLD_SECONDS
from exf_weixin.channels.weixin.login import ANOTHER_PERSON, ENDED, Login, drawing
from exf_weixin.cli.output import Command, Invocation, echo, pass_invocation
from exf_weixin.model import Json

_WAIT_MILLISECONDS = 480_000
_QR_CODES = 3
_ONE_BRIDGE = N_("WeChat allows one bridge an account, so the scan cuts off any other that uses it.")
_MEANINGS = {
    "wait": N_("Waiting for the scan."),
    "scaned": N_("Scanned. Confirm on the phone."),
    "scaned_but_redirect": N_("Scanned. Confirm on the phone."),
    "confirmed": N_("WeChat is connected."),
    "expired": N_("The QR code has expired. Run `exf-weixin login` for a new one."),
    "verify_code_blocked": N_("Too many wrong codes. Wait a little, then run `exf-weixin login` again."),
    "binded_redirect": N_(
        "WeChat says that this account is already bound, and gave no new login. Nothing was changed."
    ),
    ANOTHER_PERSON: N_(
        "Another person scanned, so the old login and its owner stay. For a bot of their own, they can use "
        "`exf-weixin --instance NAME start`. To hand this one over, run `exf-weixin login --new-owner`."
    ),
    "not_started": N_("No login is under way. Run `exf-weixin login`."),
    "timeout": N_("Nobody scanned in time. Run `exf-weixin login-wait` to go on waiting."),
}
_WRONG_CODE = N_("Those digits were wrong.")


@click.command(cls=Command)
@click.option("--no-wait", is_flag=True, help="Only make the QR code; follow with login-status or login-wait.")
@click.option("--relogin", is_flag=True, help="Scan again though connected. The old login works until then.")
@click.option("--new-owner", is_flag=True, help="Let another person's scan replace the owner.")
@pass_invocation
def login(run: Invocation, no_wait: bool, relogin: bool, new_owner: bool) -> None:
    """Connect WeChat by scanning a QR code."""
    if not relogin and not new_owner and (state := weixin_state(run.home))["connected"]:
        text = _("WeChat is already connected as {account}. Add --relogin to scan again.", account=state["account"])
        run.emit({"status": "connected", **state}, text)
    elif no_wait:
        _new_code(run, new_owner)
        result = {
            "status": "waiting",
            "qrPngPath": str(run.home.qr_png),
            "qrTextPath": str(run.home.qr_text),
            "message": _ONE_BRIDGE,
        }
        run.emit(result, _("Then run `exf-weixin login-wait`."))
    else:
        _report(run, scan(run, new_owner=new_owner))


@click.command("login-status", cls=Command)
@click.option("--code", help="The digits that the phone shows, when it asks for them.")
@pass_invocation
def login_status(run: Invocation, code: str | None) -> None:
    """Ask WeChat once how the login stands."""
    result = _poll(run, code, HOLD_SECONDS)
    _report(run, result, code_was_wrong=bool(code and result["needsCode"]))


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
            echo(_("That QR code has expired. Here is a new one."))
        _new_code(run, new_owner)
        result = _wait(run, _WAIT_MILLISECONDS / 1000)
        while result["needsCode"] and run.interactive:
            code = click.prompt(_("The digits shown on your phone"), value_proc=_digits)
            result = _wait(run, _WAIT_MILLISECONDS / 1000, code)
            if result["needsCode"]:
                echo(translate(_WRONG_CODE))
        if result["status"] != "expired":
            break
    if not _is_connected(result) and not result["needsCode"]:
        raise UserError(result["status"], _meaning(result), **result)
    return result


def _digits(typed: str) -> str:
    if not "".join(typed.split()).isdecimal():
        raise click.UsageError(_("Type only the digits."))
    return typed


def _login(run: Invocation) -> Login:
    def may_replace_owner() -> bool:
        question = _("Another person has scanned. Make them the owner, and drop the old login and its guests?")
        return run.interactive and run.confirm(f"\n{question}", default=False)

    return Login(run.home, last_scanner(run.home), may_replace_owner)


def _is_connected(result: Json) -> bool:
    return bool(result["status"] == "confirmed" or result.get("alreadyConnected"))


def _new_code(run: Invocation, new_owner: bool) -> None:
    code = asyncio.run(_login(run).begin(new_owner=new_owner))
    if run.interactive:
        click.echo(drawing(code))
    scan_it = _("Scan the QR code with WeChat. It is saved as {path}", path=run.home.qr_png)
    echo(f"{scan_it}\n{translate(_ONE_BRIDGE)}", err=run.json)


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
                echo(translate(_meaning(result)), err=True)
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
        return N_("The phone shows some digits. Run `exf-weixin login-status --code DIGITS`.")
    if result.get("alreadyConnected"):
        return N_("This account is connected already, and the stored login still works.")
    return _MEANINGS.get(
        result["status"], N_(f"WeChat reports {result['status']!r}, which this release does not know.")
    )


def _report(run: Invocation, result: Json, *, code_was_wrong: bool = False) -> None:
    message = f"{_WRONG_CODE} {_meaning(result)}" if code_was_wrong else _meaning(result)
    then = _(" Next: `exf-weixin start`.") if _is_connected(result) else ""
    run.emit(result | {"message": message}, translate(message) + then)
