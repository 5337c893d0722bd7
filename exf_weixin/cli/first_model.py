"""The step of `start` that asks for a provider's key."""

import os
import sys

import click

from exf_weixin.agents.openai.kind import ModelSpec
from exf_weixin.agents.openai.providers import PROVIDERS, Provider
from exf_weixin.agents.spec import AgentSpec
from exf_weixin.base.errors import AgentError, Cause, UserError
from exf_weixin.base.home import Home
from exf_weixin.base.keys import clean_key
from exf_weixin.base.language import _, speaks_chinese, translate
from exf_weixin.base.text import fold
from exf_weixin.cli.output import Invocation, echo
from exf_weixin.config import load_config, roster
from exf_weixin.phrases import about_jobs

_OPEN = ("o", "0")  # they look alike


def offer(run: Invocation) -> AgentSpec | None:
    """One prompt takes a key or a provider's number, so that the usual case is a single paste."""
    names = list(PROVIDERS)
    echo(_("You can add a model with an API key:"))
    for number, provider in enumerate(PROVIDERS.values(), 1):
        echo(f"  {number}. {_title(provider)}")
    name = names[0]
    _name_key_page(PROVIDERS[name])
    while typed := _ask(
        PROVIDERS[name],
        _(
            "Paste a key for {title} (it is not shown), type another's number, or press Enter to skip",
            title=_title(PROVIDERS[name]),
        ),
    ):
        word = fold(typed).rstrip(".。")
        chosen = next((each for number, each in enumerate(names, 1) if word in (str(number), each)), None)
        if chosen and PROVIDERS[chosen].variable:
            name = chosen
            _name_key_page(PROVIDERS[name])
        elif not chosen and word.isdecimal() and len(word) < 3:
            echo(_("The numbers go from 1 to {last}.", last=len(names)))
        elif added := _add(run, chosen or name, None if chosen else typed):
            return added
    return None


def ask_for_missing_key(run: Invocation) -> None:
    """For a model that was added without one, if no other agent can answer. A service has variables of its own."""
    from exf_weixin.admin import models

    agents = load_config(run.home).agents.values()
    keyless = [spec for spec in agents if isinstance(spec, ModelSpec) and spec.provider and _lacks_key(run.home, spec)]
    if len(keyless) < len(agents) or run.home.service_env.exists():
        return
    spec = keyless[0]
    _name_key_page(spec.profile)
    while typed := _ask(
        spec.profile, _("Paste a key for {title} (it is not shown), or press Enter to skip", title=_title(spec.profile))
    ):
        try:
            with run.spinner(_("Checking")):
                models.set_key(run.home, spec.id, clean_key(typed))
            return
        except UserError as error:
            echo(_advice(error, spec.profile))


def _lacks_key(home: Home, spec: ModelSpec) -> bool:
    try:
        spec.check(home)
    except AgentError:
        return True
    return False


def _title(provider: Provider) -> str:
    return provider.chinese_title if speaks_chinese() else provider.title


def _has_browser() -> bool:
    """Without a desktop, a text browser would take over the terminal."""
    return sys.platform in ("darwin", "win32") or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))


def _name_key_page(provider: Provider) -> None:
    echo(_("{title} gives out keys at {page}", title=_title(provider), page=provider.key_page))
    if _has_browser():
        echo(_("Type o and Enter to open that page."))


def _ask(provider: Provider, question: str) -> str:
    while fold(typed := str(click.prompt(question, "", hide_input=True, show_default=False)).strip()) in _OPEN:
        import webbrowser

        if not (_has_browser() and webbrowser.open(provider.key_page)):
            echo(_("No browser could be opened. Copy the address into one."))
    return typed


def _add(run: Invocation, name: str, pasted: str | None) -> AgentSpec | None:
    from exf_weixin.admin import models

    id = name
    while roster.find_id(run.home, id):
        id += "-model"
    try:
        with run.spinner(_("Checking")):
            key = pasted and clean_key(pasted)
            spec = models.add(run.home, id, {"alias": id, "provider": name}, key, must_work=True)
    except UserError as error:
        echo(_advice(error, PROVIDERS[name]))
        return None
    echo(_("Added @{alias}, on {model}.", alias=spec.alias, model=spec.title) + "\n")
    return spec


def _advice(error: UserError, provider: Provider) -> str:
    cause, title = Cause.__members__.get(error.code.upper()), _title(provider)
    if not provider.variable:
        return _("Start Ollama first, and download a model.")
    if error.code == "bad_key":
        return _("That is not a key that {title} takes. Copy it again, whole.", title=title)
    if cause is Cause.UNREACHABLE:
        return _("Cannot reach {title}. Check the network, and paste the key again.", title=title)
    return about_jobs.trouble(cause) if cause and speaks_chinese() else translate(str(error))
