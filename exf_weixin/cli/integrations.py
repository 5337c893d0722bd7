"""`service`, `skill`, `mcp` and `completion`: the ways in which other programs take up this one."""

from pathlib import Path

import click
from click.shell_completion import get_completion_class

from exf_weixin.admin import service as services
from exf_weixin.admin import skill as skills
from exf_weixin.admin.control import becomes_ready
from exf_weixin.base.files import user_path
from exf_weixin.base.language import _, set_reader
from exf_weixin.cli.output import COMPLETION_VARIABLE, Command, Group, Invocation, pass_invocation


@click.group(cls=Group)
def service() -> None:
    """Start the daemon whenever you sign in to this computer."""


@service.command("install")
@pass_invocation
def install_service(run: Invocation) -> None:
    """Install and start a systemd user unit, a launchd agent or a Windows task.

    It takes this shell's PATH, proxies and API keys: run it again when they change.
    """
    plan = services.install(run.home)
    running = becomes_ready(run.home, seconds=5)
    result = {"status": "installed", "name": plan.name, "path": str(plan.path), "running": running}
    state = _("The daemon runs") if running else _("The daemon is not up yet: see `exf-weixin status` and `logs`")
    run.emit(result, _("Installed {path}, which starts whenever you sign in. {state}.", path=plan.path, state=state))


@service.command()
@pass_invocation
def uninstall(run: Invocation) -> None:
    """Stop and remove the service. The home is kept."""
    if services.uninstall(run.home):
        run.emit({"status": "uninstalled"}, _("Removed the service and stopped the daemon."))
    else:
        run.emit({"status": "not_installed"}, _("No service is installed for this home."))


@service.command("print")
@click.option("--system", type=click.Choice(services.SYSTEMS), help="Default: this computer's.")
@pass_invocation
def print_(run: Invocation, system: str | None) -> None:
    """Print the definition, and change nothing."""
    plan = services.plan(run.home, system or services.this_system())
    run.emit({"name": plan.name, "path": str(plan.path), "definition": plan.definition}, plan.definition.rstrip())


@click.group(cls=Group)
def skill() -> None:
    """Teach your agents to run this connector for you."""


@skill.command("install")
@click.option("--dir", "folder", type=click.Path(path_type=Path), help="Default: where the installed agents look.")
@pass_invocation
def install_skill(run: Invocation, folder: Path | None) -> None:
    """Copy the skill to DIR/weixin-connector."""
    folders = [user_path(folder).absolute()] if folder else skills.default_folders()
    installed = [str(skills.install(folder)) for folder in folders]
    run.emit(
        {"status": "installed", "paths": installed}, "\n".join(_("Installed {path}", path=path) for path in installed)
    )


@click.command(cls=Command)
@pass_invocation
def mcp(run: Invocation) -> None:
    """Serve Codex and WeChat as MCP tools on stdio."""
    from exf_weixin.daemon import logs
    from exf_weixin.mcp import serve

    set_reader(is_person=False)
    logs.configure(verbose=run.verbose)
    serve(run.home)


@click.command(cls=Command)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@pass_invocation
def completion(run: Invocation, shell: str) -> None:
    """Print the shell's completion script.

    For bash, add to ~/.bashrc: eval "$(exf-weixin completion bash)"
    """
    kind = get_completion_class(shell)
    assert kind
    script = kind(click.get_current_context().find_root().command, {}, "exf-weixin", COMPLETION_VARIABLE).source()
    run.emit({"script": script}, script)
