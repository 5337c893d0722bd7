"""What an agent starts as our MCP server: it only carries lines to the daemon, which speaks the protocol.

It is run by its path with `python -I -S`, for every session and each Codex turn, so it imports next to nothing.
"""

import _thread
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from exf_weixin.gate.client import Connection
elif __name__ == "__main__":
    sys.path.append(os.path.dirname(__file__))
    from client import Connection

TICKET = "EXF_WEIXIN_TICKET"


def main() -> None:
    try:
        daemon = Connection(os.environ[TICKET])
    except (KeyError, OSError):
        sys.exit("exf-weixin: this session has ended, so its tools are gone.")

    def to_daemon() -> None:
        try:
            for line in sys.stdin.buffer:
                if line.strip():
                    daemon.socket.sendall(line)
        finally:
            os._exit(0)

    _thread.start_new_thread(to_daemon, ())
    try:
        while line := daemon.receive_line():
            sys.stdout.buffer.write(line)
            sys.stdout.buffer.flush()
    finally:
        os._exit(0)  # the other thread is blocked in a read


if __name__ == "__main__":
    main()
