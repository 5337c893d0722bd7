"""`doctor --live`: tries on the owner's phone what could only be guessed about WeChat, and each model's search."""

import asyncio
import io
import platform
import tempfile
from collections.abc import Iterator
from pathlib import Path

import segno

from exf_weixin import __version__
from exf_weixin.admin.check import Check
from exf_weixin.admin.confirm import Confirmation
from exf_weixin.admin.notes import send_note
from exf_weixin.admin.storage import open_store
from exf_weixin.agents.base import Searches, Surroundings
from exf_weixin.agents.source import Agents
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import AgentError, UserError
from exf_weixin.base.home import Home
from exf_weixin.base.language import N_, _, translate
from exf_weixin.base.presence import daemon_runs
from exf_weixin.channels.weixin.quoting import LAST_QUOTE
from exf_weixin.channels.weixin.shaping import room_in_a_bubble
from exf_weixin.config import load_config
from exf_weixin.phrases import about_live_check as words

_ANSWER_SECONDS = 300
_QUERY = "北京天气"
_REPORT_IT = N_("No setting changes this. Please put this report in a bug report.")


def probes(home: Home) -> Iterator[Check]:
    """Each waits for the owner's answer."""
    if not daemon_runs(home):
        raise UserError("not_running", "The owner's answers need the daemon. Run `exf-weixin start` first.")
    chars = load_config(home).bubble_chars
    smaller = _('Set "bubbleChars" to {chars} in config.json, and try again.', chars=max(min(chars // 2, 2000), 500))
    yield _probe(home, "longest bubble", words.SEES_THE_END, smaller, text=words.longest(room_in_a_bubble(chars)))
    with tempfile.TemporaryDirectory() as folder:
        segno.make_qr("exf-weixin").save(picture := io.BytesIO(), kind="png", scale=10)
        (path := Path(folder, "test.png")).write_bytes(picture.getvalue())
        yield _probe(home, "picture", words.SEES_THE_PICTURE, _REPORT_IT, file=path)
        (path := Path(folder, words.FILE_NAME)).write_text(words.FILE_TEXT, encoding="utf-8-sig")
        yield _probe(home, "file", words.READS_THE_FILE, _REPORT_IT, file=path)
    yield _quote(home)
    yield from searches(home)


def searches(home: Home) -> Iterator[Check]:
    """One search on each key whose provider has the service. Personas share their model's."""
    by_key = {spec.key_name: spec for spec in load_config(home).agents.values() if spec.can_search}
    for spec in by_key.values():
        name = f"search with {spec.title}"
        try:
            count = asyncio.run(_count_hits(home, spec))
        except AgentError as error:
            fix = _("See in the provider's console that web search is switched on and paid for.")
            yield Check(
                name,
                False,
                _("Nothing was searched ({code}: {detail}).", code=error.cause.code, detail=error.detail),
                fix,
            )
        else:
            yield Check(name, count > 0, _("It gave {count} results.", count=count), None if count else _REPORT_IT)


async def _count_hits(home: Home, spec: AgentSpec) -> int:
    session = await Agents("doctor/search").open(spec, Surroundings(home=home))
    try:
        return len(await session.search(_QUERY)) if isinstance(session, Searches) else 0
    finally:
        await session.close()


def heading(home: Home) -> str:
    config = load_config(home)
    return (
        f"exf-weixin {__version__}, {platform.system()} {platform.release()}, Python {platform.python_version()}, "
        f"weixinVersion {config.weixin_version}, bubbleChars {config.bubble_chars}"
    )


def _probe(
    home: Home, name: str, question: str, fix: str, *, text: str | None = None, file: Path | None = None
) -> Check:
    try:
        sent = asyncio.run(send_note(home, text=text, file=file))
    except UserError as error:
        if error.code != "undeliverable":
            raise
        return Check(name, False, _("WeChat refused it."), fix)
    if not sent["accepted"]:
        return Check(
            name,
            False,
            _("It was not sent, and waits for {what}.", what=translate(sent["waitsFor"])),
            _("Write to the bot and try again. If this lasts: {fix}", fix=translate(fix)),
        )
    answer = _ask(home, question, words.YES, words.NO)
    receipt = _("without a message id") if sent["unconfirmed"] else _("with a message id")
    if answer is None:
        return Check(
            name,
            False,
            _("WeChat took it {receipt}, but the owner did not answer.", receipt=receipt),
            _("Try again with the phone at hand."),
        )
    ok = answer == words.YES
    return Check(
        name,
        ok,
        _("WeChat took it {receipt}, and it arrived whole.", receipt=receipt)
        if ok
        else _("WeChat took it {receipt}, and it did not arrive whole.", receipt=receipt),
        None if ok else fix,
    )


def _quote(home: Home) -> Check:
    with open_store(home) as store, store.transaction():
        store.meta.set(LAST_QUOTE, "")
    _ask(home, words.QUOTE_THIS, words.QUOTED)
    with open_store(home) as store:
        how = store.meta.get(LAST_QUOTE)
    if how in ("", "not found"):
        return Check(
            "quote", False, _("The quoted bubble was not found.") if how else _("No quote arrived."), _REPORT_IT
        )
    return Check("quote", True, _("The quoted bubble was found by its {how}.", how=how))


def _ask(home: Home, question: str, *choices: str) -> str | None:
    try:
        with Confirmation(home, question, choices, _ANSWER_SECONDS) as confirmation:
            return str(confirmation.wait()["answer"])
    except UserError as error:
        if error.code not in ("denied", "no_answer"):
            raise
    return None
