"""`scripts/lint`."""

import subprocess
import sys
from pathlib import Path

import click


@click.command()
@click.option("--fix", is_flag=True, help="Let ruff mend and format first.")
@click.option("--all", "everywhere", is_flag=True, help="Check the types for Linux, macOS and Windows.")
def main(fix, everywhere):
    """Run ruff on all code, and mypy and the import rules on the source."""
    mending = [["ruff", "check", "--fix-only"], ["ruff", "format"]] if fix else []
    checks = [
        ["ruff", "check"],
        ["ruff", "format", "--check"],
        *(["mypy", "--platform", each] for each in (("linux", "darwin", "win32") if everywhere else (sys.platform,))),
        ["lint-imports"],
    ]
    programs, root = Path(sys.executable).parent, Path(__file__).parents[1]
    failed = [name for name, *words in mending + checks if subprocess.call([programs / name, *words], cwd=root)]
    if failed:
        raise click.ClickException(f"Not clean: {', '.join(dict.fromkeys(failed))}.")


if __name__ == "__main__":
    main(prog_name="scripts/lint")
