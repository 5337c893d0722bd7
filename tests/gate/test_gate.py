import asyncio
import subprocess
import sys

import pytest

from exf_weixin.gate.client import Connection
from exf_weixin.gate.server import Gate
from tests.support.marks import needs_file_modes

pytestmark = pytest.mark.anyio


@pytest.fixture
async def gate(tmp_path):
    gate = Gate(tmp_path / "tickets")
    yield gate
    await gate.close()


async def echo(caller):
    while (message := await caller.receive()) is not None:
        caller.send({"heard": message})


async def call(ticket, message, **options):
    def blocking():
        with Connection(ticket, **options) as connection:
            connection.send(message)
            return connection.receive()

    return await asyncio.to_thread(blocking)


async def test_a_ticket_reaches_its_service(gate):
    message = {"text": "你好\n\ud83d" + "x" * 1_000_000}
    assert await call(gate.offer("echo", echo), message) == {"heard": message}


@needs_file_modes
async def test_a_ticket_opens_no_other_service_and_none_once_withdrawn(gate):
    ticket = gate.offer("mine", echo)
    gate.offer("theirs", echo)
    written, copy = ticket.read_text(), ticket.with_name("copy")
    assert ticket.stat().st_mode & 0o077 == 0
    copy.write_text(written.replace("mine", "theirs"))
    with pytest.raises(ConnectionError):
        await call(copy, {})
    gate.withdraw("mine")
    copy.write_text(written)
    with pytest.raises(ConnectionError):
        await call(copy, {})
    assert not ticket.exists()


@pytest.mark.parametrize("answer", ["the daemon's own proof", "nothing", "too long"])
async def test_a_caller_without_the_secret_is_not_served(gate, answer):
    served = []

    async def serve(caller):
        served.append(caller)

    reader, writer = await asyncio.open_connection("127.0.0.1", int(gate.offer("echo", serve).read_text().split()[0]))
    writer.write(b"echo 00\n")
    shown = (await reader.readline()).split()[1]
    writer.write({"the daemon's own proof": shown, "nothing": b"", "too long": b"0" * 1000}[answer] + b"\n{}\n")
    assert await reader.read() == b""
    assert not served
    writer.close()


async def test_whoever_listens_on_a_dead_daemons_port_hears_nothing(gate):
    ticket = gate.offer("echo", echo)
    written = ticket.read_text()
    await gate.close()
    ticket.write_text(written)  # as a crash leaves it
    heard = asyncio.Future()

    async def pretend(reader, writer):
        writer.write(b"00 " + b"0" * 64 + b"\n")
        heard.set_result(await reader.read())
        writer.close()

    port, _, secret = written.split()
    async with await asyncio.start_server(pretend, "127.0.0.1", int(port)):
        with pytest.raises(ConnectionError):
            await call(ticket, {"text": "private"})
        assert b"private" not in await heard and secret.encode() not in heard.result()


async def test_a_stuck_daemon_is_given_up_on(gate):
    ticket = gate.offer("echo", echo)
    with pytest.raises(TimeoutError):
        Connection(ticket, seconds=0.05)  # blocks the loop that should answer


async def test_closing_hangs_up_on_a_caller_that_waits(gate):
    waiting = asyncio.Event()

    async def never(caller):
        await caller.receive()
        waiting.set()
        await asyncio.Future()

    reply = asyncio.create_task(call(gate.offer("never", never), {}))
    await waiting.wait()
    await gate.close()
    assert await reply is None


@pytest.mark.parametrize("ticket", ["", "port name secret", "99999999 name secret"])
def test_a_damaged_ticket_is_like_no_daemon(ticket, tmp_path):
    (tmp_path / "ticket").write_text(ticket)
    with pytest.raises(OSError, match="damaged"):
        Connection(tmp_path / "ticket")


def test_the_client_loads_nothing_else_of_ours():
    code = "import sys, exf_weixin.gate.client; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert {name for name in loaded if name.startswith("exf_weixin.")} == {"exf_weixin.gate", "exf_weixin.gate.client"}
    assert not loaded & {"asyncio", "click"}
