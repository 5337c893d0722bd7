"""The process that rings. Its order comes on stdin, and its exit status is its whole answer."""

import json
import sys

import truststore

from exf_weixin.channels.doorbell.ringing import UNKNOWN_URL_STATUS


def main() -> int:
    truststore.inject_into_ssl()  # the system's authorities, as for our other calls; it must precede Apprise
    from apprise import Apprise

    order, bell = json.load(sys.stdin), Apprise()
    if not bell.add(order["url"]) or not len(bell):
        return UNKNOWN_URL_STATUS
    return 0 if order["text"] is None or bell.notify(order["text"], order["title"]) else 1


if __name__ == "__main__":
    sys.exit(main())
