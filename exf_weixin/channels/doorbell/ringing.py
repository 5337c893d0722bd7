"""Rings through a process of its own, so that Apprise never enters the daemon's memory."""

import asyncio
import json
import subprocess
import sys
from contextlib import suppress

from exf_weixin.base.errors import UserError
from exf_weixin.phrases import about_delivery

UNKNOWN_URL_STATUS = 3
_MOST_SECONDS = 40


async def ring(url: str, text: str | None) -> None:
    """With no `text`, the URL is only checked. Raises UserError, which never holds the URL."""
    try:
        status = await _run_child(json.dumps({"url": url, "title": about_delivery.BELL_TITLE, "text": text}))
    except OSError:  # also a timeout
        status = 1
    if status == UNKNOWN_URL_STATUS:
        raise UserError(
            "bad_notify_url",
            "Apprise does not know this doorbell URL (notifyUrl). Give `exf-weixin notify set` one such as "
            "ntfys://HOST/TOPIC, barks://HOST/KEY or schan://KEY.",
        )
    if status:
        raise UserError(
            "notify_failed",
            "The doorbell (notifyUrl) did not ring: its service refused, or cannot be reached. "
            "Check the URL and the network, and try `exf-weixin notify test`.",
        )


async def _run_child(order: str) -> int | None:
    child = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "exf_weixin.channels.doorbell.child"),
        stdin=subprocess.PIPE,  # any user can read a process's arguments
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,  # Apprise's warnings quote the URL
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    try:
        async with asyncio.timeout(_MOST_SECONDS):
            await child.communicate(order.encode())
    finally:
        if child.returncode is None:
            with suppress(ProcessLookupError):
                child.kill()
            await child.wait()
    return child.returncode
