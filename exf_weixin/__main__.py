"""Where the program starts."""

import gc

_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # with Python's 700, a short command spends a twentieth of its time on them


def main() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from exf_weixin import cli

    cli.main()


if __name__ == "__main__":
    main()
