import re

from exf_weixin.agents.kinds import KINDS, kind_named
from exf_weixin.agents.presets import PRESETS
from exf_weixin.base.errors import Cause
from exf_weixin.config import schema
from exf_weixin.model import Reason
from tests.cli.reference import PAGE, wanted_page

ROOT = PAGE.parents[1]
PAGES = {path: path.read_text(encoding="utf-8") for path in (*ROOT.glob("*.md"), *PAGE.parent.glob("*.md"))}


def test_the_command_reference_is_what_help_prints():
    assert PAGES[PAGE] == wanted_page(), "run: .venv/bin/python -m tests.cli.reference"


def test_the_manual_names_every_setting_preset_and_reason():
    manual = "".join(PAGES.values())
    agent_settings = {key for name in KINDS for key in kind_named(name).rules()}
    names = [*schema._SETTINGS, *agent_settings, *PRESETS, *Reason, *(cause.code for cause in Cause)]
    assert [name for name in names if f"`{name}" not in manual] == []


def leads_somewhere(source, link):
    name, _, anchor = link.partition("#")
    page = (source.parent / name).resolve() if name else source
    headings = re.findall(r"(?m)^#+ (.+)", PAGES.get(page, ""))
    return page.exists() and anchor in (
        "",
        *(re.sub(r"[^\w -]", "", each).replace(" ", "-").lower() for each in headings),
    )


def test_every_link_between_pages_leads_somewhere():
    links = [(path, link) for path, text in PAGES.items() for link in re.findall(r"]\((?!https?:)([^)]+)", text)]
    assert links and [(path.name, link) for path, link in links if not leads_somewhere(path, link)] == []
