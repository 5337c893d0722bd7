"""Why a test cannot run on Windows."""

import sys

import pytest


def not_on_windows(reason):
    return pytest.mark.skipif(sys.platform == "win32", reason=reason)


needs_a_pty = not_on_windows("Windows has no pseudo-terminal that Python can open")
needs_file_modes = not_on_windows("Windows keeps files private by ACLs, and not by modes")
needs_links = not_on_windows("a symbolic link needs a privilege on Windows, and Wine makes none")
