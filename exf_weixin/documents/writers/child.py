"""The process that writes one file: `WRITER SECONDS MEMORY` and text in; out, a line with any hindrance, then bytes."""

import importlib
import sys

from exf_weixin.documents import limits
from exf_weixin.model.documents import CannotWrite, Hindrance

_MODULES = {"WORD": "word", "EXCEL": "sheet", "PDF": "pdf", "DIFF": "diff"}  # each has `write(text) -> bytes`


def main(writer: str, seconds: str, memory: str) -> None:
    limits.hold_to(float(seconds), int(memory))
    hindrance, data = "", b""
    try:
        module = importlib.import_module(f"exf_weixin.documents.writers.{_MODULES[writer]}")
        data = module.write(sys.stdin.buffer.read().decode())
    except CannotWrite as error:
        hindrance = error.hindrance
    except MemoryError:
        hindrance = Hindrance.TOO_BIG
    except Exception:
        hindrance = Hindrance.FAILED
    sys.stdout.buffer.write(f"{hindrance}\n".encode() + data)


if __name__ == "__main__":
    main(*sys.argv[1:])
