"""From an ACP permission request to a question, and from the owner's word to one of the agent's options.

Options are chosen by their kind, never by position or id, and a yes for once never becomes a wider one.
"""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from os.path import normpath

from pydantic import ValidationError

from exf_weixin.agents import diffs, tool_input
from exf_weixin.agents.acp.calls import NEW_TEXT_KEYS, OLD_TEXT_KEYS, Call
from exf_weixin.agents.acp.sdk import schema
from exf_weixin.agents.base import ToolServer
from exf_weixin.agents.forms import MAX_CHOICES
from exf_weixin.computers.workspace import Workspace
from exf_weixin.model import Choice, Decision, Json, Question, Topic, Verdict

Options = Sequence[schema.PermissionOption]
_PLAN_TOOL = re.compile(r"exit_?plan_?mode", re.IGNORECASE)


def known_options(offered: object) -> tuple[Options, bool]:
    """Those that we can read, and whether that is all of them."""
    if not isinstance(offered, list):
        return (), False
    options = []
    for option in offered:
        with suppress(ValidationError):
            options.append(schema.PermissionOption.model_validate(option))
    return options, len(options) == len(offered)


def can_allow(options: Options) -> bool:
    return any(option.kind.startswith("allow") for option in options)


def question_for(call: Call, said: str, options: Options, workspace: Workspace) -> Question:
    """`said` is the text of the request itself. Reads the files that would be changed, so call it in a thread."""
    given, once = call.arguments, _of_kind(options, "allow_once")
    allowing = [option for option in options if option.kind.startswith("allow")][:MAX_CHOICES]
    title = call.title or call.kind or "?"
    if call.kind == "execute" and call.command and title.startswith(call.command):
        title = call.command  # Qwen adds the description, which is shown anyway
    wider = tuple(Choice(each.option_id, each.name) for each in allowing if len(once) > 1 or each.kind != "allow_once")
    question = Question(Topic.PERMISSION, title, choices=wider, takes_yes=len(once) == 1)
    plan = given.get("plan") if isinstance(given, dict) else None
    if call.kind == "switch_mode" or _PLAN_TOOL.fullmatch(title) or (plan and given.keys() == {"plan"}):
        text = plan if isinstance(plan, str) and plan else said
        return question._replace(topic=Topic.PLAN, title="" if text else title, detail=text)
    runs_something = call.kind == "execute" or (isinstance(given, dict) and given.get("command"))
    if len(once) > 1 and not runs_something and not call.edits:
        return question._replace(topic=Topic.CHOICE, detail=said)
    patch = _patch(call, workspace)
    if call.edits and not runs_something:
        everywhere = isinstance(given, dict) and (given.get("replace_all") or given.get("replaceAll"))
        return question._replace(detail=f"{patch}\nreplace_all: true" if everywhere else patch, is_diff=True)
    terms = given
    if patch and isinstance(given, dict):  # the patch shows these, as far as they may be shown
        terms = {key: value for key, value in given.items() if key not in (*OLD_TEXT_KEYS, *NEW_TEXT_KEYS, "diff")}
    described = tool_input.describe(terms) or said
    directory = workspace.directory / tool_input.directory(given)
    places = [place for place in call.places if place not in described]
    if runs_something:  # bare, it would read as a second line of the command
        tidy = posixpath.normpath if workspace.host else normpath
        places = [f"path: {place}" for place in places if not type(directory)(tidy(place)).is_relative_to(directory)]
    return question._replace(
        detail="\n".join(filter(None, (described, *places, patch))),
        directory=str(directory) if runs_something or not given else "",
        why=tool_input.purpose(given),
        incomplete=not given and not _title_is_the_command(call),
    )


def option_for(decision: Decision, options: Options) -> str | None:
    """None where the agent offers nothing that fits, which it then takes as cancelled."""
    if decision.verdict is Verdict.CHOSEN:
        return decision.choices[0]
    fitting = _of_kind(options, "allow_once") if decision.verdict is Verdict.YES else []
    return next((option.option_id for option in fitting or _of_kind(options, "reject_once")), None)


def answer_for(decision: Decision, options: Options) -> Json | None:
    option = option_for(decision, options)
    return None if option is None else {"outcome": {"outcome": "selected", "optionId": option}}


def is_our_tool(call: Call, tools: ToolServer | None) -> bool:
    """Whether the call is to a tool of ours, as any agent names it, and not a shell command with such a title."""
    if not tools or call.kind not in ("", "other") or call.edits or "command" in (call.arguments or ()):
        return False
    forms = ("{server}_{tool}", "mcp__{server}__{tool}", "{tool} ({server} MCP Server)")
    return call.title in {form.format(server=tools.name, tool=tool) for form in forms for tool in tools.tools}


def _patch(call: Call, workspace: Workspace) -> str:
    edits = call.edits or call.edits_in_arguments
    match call.arguments:
        case {"filepath": str(path), "diff": str(hunks)} if not edits:  # OpenCode 1
            return diffs.patching(path, hunks, workspace)
    return "\n".join(diffs.editing(edit.path, edit.old, edit.new, workspace) for edit in edits)


def _title_is_the_command(call: Call) -> bool:
    return call.kind == "execute" and " " in call.title and not call.title.endswith(("…", "..."))


def _of_kind(options: Options, kind: str) -> list[schema.PermissionOption]:
    return [option for option in options if option.kind == kind]
