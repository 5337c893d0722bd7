"""Where the program starts."""

import gc

_OBJECTS_BETWEEN_COLLECTIONS = 5000  # with Python's 700, every import and every message waits for one


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from exf_weixin import cli

    cli.main()


if __name__ == "__main__":
    main()
