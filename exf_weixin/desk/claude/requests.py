"""From the input of a hook of Claude's to a question, and from the owner's word to the hook's output."""

import asyncio

from exf_weixin.agents import diffs, tool_input
from exf_weixin.agents.forms import ask_choices, fill_form
from exf_weixin.base.text import as_text
from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.engine.terminals.session import TerminalSession
from exf_weixin.model import Choice, Json, Question, Topic, Verdict
from exf_weixin.phrases import about_desk

_ONLY_HERE = {"destination": "session"}  # so that no settings file is written


async def hook_output(session: TerminalSession, event: Json) -> Json | None:
    """None leaves the dialog to the desk. A payload of another shape raises."""
    if event["hook_event_name"] == "Elicitation":
        message = f"{event['mcp_server_name']}: {event['message']}"
        form = await fill_form(session, message, event.get("requested_schema") or {})
        return None if form.action == "cancel" else form.as_json()
    decision = await _decide(session, event)
    return {"decision": decision} if decision else None


async def _decide(session: TerminalSession, event: Json) -> Json | None:
    tool, given = event["tool_name"], event["tool_input"]
    if tool == "AskUserQuestion":
        if answers := await ask_choices(session, given["questions"]):
            chosen = {
                each["question"]: ", ".join(answer) for each, answer in zip(given["questions"], answers, strict=True)
            }
            return {"behavior": "allow", "updatedInput": given | {"answers": chosen}}
        return _no("") if session.was_refused else None
    wider = [each for each in event.get("permission_suggestions") or () if _name_of(each) and tool != "ExitPlanMode"]
    choices = tuple(
        Choice(str(index), _name_of(each), about_desk.FOR_THIS_SESSION) for index, each in enumerate(wider[:10])
    )
    question = await asyncio.to_thread(_question, tool, given, event.get("cwd") or "")
    decision = await session.ask(question._replace(choices=choices, takes_reason=True))
    if decision.verdict is Verdict.CHOSEN:
        return {"behavior": "allow", "updatedPermissions": [wider[int(decision.choices[0])] | _ONLY_HERE]}
    if decision.verdict is Verdict.YES and tool == "ExitPlanMode":  # Claude ignores a bare yes to a plan
        asking = {"type": "setMode", "mode": "default", **_ONLY_HERE}
        return {"behavior": "allow", "updatedInput": {}, "updatedPermissions": [asking]}
    return {Verdict.YES: {"behavior": "allow"}, Verdict.NO: _no(decision.text)}.get(decision.verdict)


def _no(reason: str) -> Json:
    return {"behavior": "deny", "message": f"The user said no from their phone. {reason}".strip()}


def _question(tool: str, given: Json, cwd: str) -> Question:
    match tool, given:
        case "ExitPlanMode", _:
            return Question(Topic.PLAN, "", given.get("plan") or "", incomplete=not given.get("plan"))
        case "Edit", {"file_path": path, "old_string": old, "new_string": new}:
            everywhere = "\nreplace_all: true" if given.get("replace_all") else ""
            return Question(
                Topic.PERMISSION, path, diffs.editing(path, old, new, LocalWorkspace(cwd)) + everywhere, is_diff=True
            )
        case "Write", {"file_path": path, "content": content}:
            return Question(Topic.PERMISSION, path, diffs.overwriting(path, content, LocalWorkspace(cwd)), is_diff=True)
    command = isinstance(given, dict) and given.get("command")
    title = as_text(command) if tool == "Bash" and command else as_text(tool)
    detail = tool_input.describe(given) if tool == "Bash" else tool_input.listed(given)
    return Question(Topic.PERMISSION, title, detail, cwd, tool_input.purpose(given), incomplete=not given)


def _name_of(suggestion: Json) -> str:
    """Empty for a kind that we cannot spell out, which is then not offered."""
    match suggestion:
        case {"type": "addRules", "behavior": "allow", "rules": [*rules]}:
            named = (
                rule["toolName"] + (f"({rule['ruleContent']})" if rule.get("ruleContent") else "") for rule in rules
            )
            return about_desk.no_more_asking(", ".join(named))
        case {"type": "setMode", "mode": mode}:
            return about_desk.switch_mode(mode)
        case {"type": "addDirectories", "directories": [*directories]}:
            return about_desk.allow_access(", ".join(directories))
    return ""
