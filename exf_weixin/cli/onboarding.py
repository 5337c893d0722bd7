"""What `start` does at a terminal before the daemon starts: a login, and some agents."""

from contextlib import suppress

import click

from exf_weixin.admin.status import weixin_state
from exf_weixin.admin.storage import open_store
from exf_weixin.agents.openai.providers import PROVIDERS, Provider
from exf_weixin.agents.presets import PRESETS
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import Cause, UserError
from exf_weixin.base.keys import clean_key
from exf_weixin.base.presence import wake
from exf_weixin.base.text import fold, printable
from exf_weixin.cli import login
from exf_weixin.cli.output import Invocation, echo
from exf_weixin.config import load_config, roster
from exf_weixin.desk import installing
from exf_weixin.phrases.about_jobs import CAUSES

_DOORBELL_MENTIONED = "doorbell_named_at_start"
_DESK_OFFERED = "desk_offered"


def fill_gaps(run: Invocation, *, find_agents: bool) -> None:
    has_agents, state = bool(load_config(run.home).agents), weixin_state(run.home)
    expired = run.words(
        "WeChat no longer accepted the login when the daemon last ran. Scan again?",
        "上次运行时微信登录已失效。重新扫码吗？",
    )
    if not state["connected"] and (not state["account"] or run.confirm(expired, default=True)):
        login.scan(run)
        echo(run.words("WeChat is connected.\n", "微信已连接。\n"))
    if find_agents and not has_agents:
        _offer_exflower(run)
        _offer_programs(run)
        _offer_models(run)
        if not load_config(run.home).agents:
            roster.add(run.home, "echo", {"kind": "echo", "alias": "echo"})
            echo(
                run.words(
                    "With no other agent, @echo was added: it repeats "
                    "what you write. See `exf-weixin agents add --help`.",
                    "还没有别的助手，先加了一个只会复读的 @echo。以后可以用 `exf-weixin agents add` 添加。",
                )
            )


def offer_desk(run: Invocation) -> None:
    """Offers once to connect the terminals. Whoever says no can run `desk install` later."""
    names = ", ".join(plugin.name for plugin in installing.plugins(run.home) if plugin.program)
    with open_store(run.home) as store:
        if not names or run.home.desk_receipt.exists() or store.meta.get(_DESK_OFFERED):
            return
        question = run.words(
            f"Send requests that wait in your terminals ({names}) to your phone too?",
            f"终端（{names}）里等你答复的请求，也发到手机上吗？",
        )
        if run.confirm(question, default=True):
            installing.install(run.home)
            wake(run.home)
        with store.transaction():
            store.meta.set(_DESK_OFFERED, True)


def mention_doorbell(run: Invocation) -> None:
    with open_store(run.home) as store:
        if load_config(run.home).notify_url or store.meta.get(_DOORBELL_MENTIONED):
            return
        echo(
            run.words(
                "WeChat takes no replies after a day of your silence. `exf-weixin notify set` adds a doorbell.",
                "你一天不发消息，微信就不再接收回复。运行 `exf-weixin notify set` 设个门铃，到时会另外通知你。",
            )
        )
        with store.transaction():
            store.meta.set(_DOORBELL_MENTIONED, True)


def what_to_type(run: Invocation, added: AgentSpec | None) -> str:
    if added:
        return run.words(
            f"@{added.alias} works in {added.cwd} and is now your current agent. Write to it in WeChat.",
            f"@{added.alias} 在 {added.cwd} 工作，已设为当前助手。去微信里给它发消息吧。",
        )
    if not (aliases := [f"@{spec.alias}" for spec in load_config(run.home).agents.values()]):
        return "There are no agents yet. Add one with `exf-weixin agents add` or `exf-weixin agents sync`."
    return run.words(
        f"In WeChat, write to the bot: {aliases[0]} 你好\nYour agents: {', '.join(aliases)}. /help lists the commands.",
        f"现在去微信里给机器人发：{aliases[0]} 你好\n"
        f"你的助手：{'、'.join(aliases)}。发「帮助」看常用命令。这个窗口可以关了。",
    )


def _offer_exflower(run: Invocation) -> None:
    with suppress(UserError):
        names = printable(
            ", ".join(agent["name"] for agent in roster.exflower_agents(run.home).values() if agent["connected"])
        )
        if names and run.confirm(
            run.words(f"ExFlower has {names}. Add them?", f"ExFlower 里有 {names}。添加吗？"), default=True
        ):
            roster.sync(run.home)


def _offer_programs(run: Invocation) -> None:
    def directory(typed: str) -> str:
        try:
            return roster.directory(typed)
        except UserError:
            raise click.UsageError(run.words("That is not a directory.", "没有这个目录。")) from None

    cwd = roster.directory(None)
    for name, preset in PRESETS.items():
        question = run.words(f"Found {name}. Add it?", f"找到了 {name}。添加吗？")
        if preset.is_installed and not roster.find_id(run.home, name) and run.confirm(question, default=True):
            cwd = click.prompt(run.words("  Its working directory", "  它的工作目录"), cwd, value_proc=directory)
            roster.add(run.home, name, {"kind": preset.kind, "alias": name, "preset": name, "cwd": cwd})


def _offer_models(run: Invocation) -> None:
    """One prompt takes a key or a provider's number, so that the usual case is a single paste."""
    names = list(PROVIDERS)
    echo(run.words("You can add a model with an API key:", "有 API 密钥的话，可以添加一个大模型："))
    for number, provider in enumerate(PROVIDERS.values(), 1):
        echo(f"  {number}. {run.words(provider.title, provider.chinese_title)}  {provider.key_page}".rstrip())
    name = names[0]
    while typed := _ask_for_key(run, name):
        word = fold(typed).rstrip(".。")
        chosen = next((each for number, each in enumerate(names, 1) if word in (str(number), each)), None)
        if chosen and PROVIDERS[chosen].variable:
            name = chosen
        elif not chosen and word.isdecimal() and len(word) < 3:
            echo(run.words(f"The numbers go from 1 to {len(names)}.", f"序号是 1 到 {len(names)}。"))
        elif _add_model(run, chosen or name, None if chosen else typed):
            return


def _ask_for_key(run: Invocation, name: str) -> str:
    provider = PROVIDERS[name]
    question = run.words(
        f"Paste a key for {provider.title} (it is not shown), type another's number, or press Enter to skip",
        f"请粘贴 {provider.chinese_title} 的密钥（不会显示）后回车；用别家就先输入序号，不添加就直接回车",
    )
    return str(click.prompt(question, "", hide_input=True, show_default=False)).strip()


def _add_model(run: Invocation, name: str, pasted: str | None) -> bool:
    from exf_weixin.admin import models

    id = name if not roster.find_id(run.home, name) else f"{name}-model"
    try:
        with run.spinner(run.words("Checking", "正在验证")):
            spec = models.add(
                run.home, id, {"alias": id, "provider": name}, pasted and clean_key(pasted), must_work=True
            )
    except UserError as error:
        echo(run.words(str(error), f"没有添加：{_in_chinese(error, PROVIDERS[name])}。"))
        return False
    echo(run.words(f"Added @{spec.alias}, on {spec.title}.\n", f"已添加 @{spec.alias}，模型是 {spec.title}。\n"))
    return True


def _in_chinese(error: UserError, provider: Provider) -> str:
    cause = Cause.__members__.get(error.code.upper())
    if not provider.variable:
        return "请先启动 Ollama，并下载一个模型"
    if error.code == "bad_key":
        return f"这个密钥不对。请重新复制 {provider.chinese_title} 的完整密钥；如果是别家的，先输入那家的序号"
    if cause is Cause.UNREACHABLE:
        return f"连不上 {provider.chinese_title}，请检查网络后再粘贴一次"
    return CAUSES[cause] if cause else str(error).rstrip(".")
