"""From one of Codex's approval requests to a question, and from the owner's word to Codex's answer."""

import shlex
from typing import NamedTuple

from exf_weixin.agents import diffs, tool_input
from exf_weixin.agents.codex.transcript import without_shell
from exf_weixin.base.text import as_text
from exf_weixin.computers.workspace import Workspace
from exf_weixin.model import Choice, Decision, Json, Question, Topic, Verdict
from exf_weixin.phrases import about_codex

COMMAND = "item/commandExecution/requestApproval"
FILES = "item/fileChange/requestApproval"
ACCESS = "item/permissions/requestApproval"
ELICITATION = "mcpServer/elicitation/request"
_SESSION = "session"


class Approval(NamedTuple):
    question: Question
    yes: Json
    no: Json
    wider: dict[str, Json]  # by the ids of the question's choices
    scope: str = ""  # what a yes for the session covers

    def result(self, decision: Decision) -> Json:
        if decision.verdict is Verdict.CHOSEN:
            return self.wider[decision.choices[0]]
        return self.yes if decision.verdict is Verdict.YES else self.no

    def lasts(self, decision: Decision) -> bool:
        return decision.choices == (_SESSION,)


def approval_for(
    method: str, params: Json, item: Json, workspace: Workspace, *, may_write_rules: bool
) -> Approval | None:
    """`item` is what was announced under the request's item id. None if the request is no approval.

    For FILES it reads what would be lost, so call it in a thread.
    """
    if method == COMMAND:
        return _command(params, item, may_write_rules)
    if method == FILES:
        return _files(params, item, workspace)
    if method == ACCESS:
        access = params["permissions"]
        question = _question("request_permissions", params, _terms(access=access))
        granted = {"permissions": access, "scope": "turn"}
        return Approval(question, granted, {"permissions": {}}, {})
    if method == ELICITATION and (meta := params.get("_meta") or {}).get("codex_approval_kind") == "mcp_tool_call":
        return _tool(params, meta)
    return None


def _question(title: str, params: Json, detail: str) -> Question:
    why = str(params.get("reason") or "")[:500]
    return Question(Topic.PERMISSION, title, detail, params.get("cwd") or "", why, incomplete=not detail)


def _terms(**terms: object) -> str:
    return "\n".join(f"{name}: {as_text(value)}" for name, value in terms.items() if value)


def _command(params: Json, item: Json, may_write_rules: bool) -> Approval:
    command = without_shell(params.get("command") or item.get("command") or "")
    terms = _terms(network=params.get("networkApprovalContext"), access=params.get("additionalPermissions"))
    question = _question(command or "shell", params, "\n".join(filter(None, (command, terms))))
    choices, wider = [], {}
    for number, decision in enumerate(params.get("availableDecisions") or () if may_write_rules else ()):
        match decision:
            case {"acceptWithExecpolicyAmendment": {"execpolicy_amendment": [*prefix]}} if (
                len(shlex.join(prefix)) < 300
            ):
                choices.append(
                    Choice(str(number), about_codex.prefix_rule(shlex.join(prefix)), about_codex.WRITES_A_RULE)
                )
            case {"applyNetworkPolicyAmendment": {"network_policy_amendment": {"host": host, "action": "allow"}}}:
                choices.append(Choice(str(number), about_codex.host_rule(host), about_codex.WRITES_A_RULE))
        wider[str(number)] = {"decision": decision}
    if question.detail and (not choices or "acceptForSession" in params["availableDecisions"]):
        choices.insert(0, Choice(_SESSION, about_codex.SAME_COMMAND))
        wider[_SESSION] = {"decision": "acceptForSession"}
    scope = f"{COMMAND} {params.get('kind')} {question.directory} {question.detail}"
    return Approval(
        question._replace(choices=tuple(choices)), {"decision": "accept"}, {"decision": "decline"}, wider, scope
    )


def _files(params: Json, item: Json, workspace: Workspace) -> Approval:
    changes, terms = item.get("changes") or (), _terms(write_access=params.get("grantRoot"))
    question = _question(
        changes[0]["path"] if changes else "apply_patch",
        params,
        "\n".join(filter(None, (*(_patch(change, workspace) for change in changes), terms))),
    )
    offered = (Choice(_SESSION, about_codex.SAME_FILES),) if changes else ()
    question = question._replace(is_diff=True, incomplete=not changes, choices=offered)
    scope = f"{FILES} {terms} {sorted((change['path'], change['kind'].get('move_path') or '') for change in changes)}"
    return Approval(
        question, {"decision": "accept"}, {"decision": "decline"}, {_SESSION: {"decision": "acceptForSession"}}, scope
    )


def _patch(change: Json, workspace: Workspace) -> str:
    """Codex calls it adding a file even if one is there."""
    path, kind, text = change["path"], change["kind"], change.get("diff") or ""
    if kind["type"] == "add":
        return diffs.overwriting(path, text, workspace)
    if kind["type"] == "delete":
        return diffs.deleting(path, text, workspace)
    return diffs.patching(path, text, workspace, kind.get("move_path"))


def _tool(params: Json, meta: Json) -> Approval:
    arguments = meta.get("tool_params")
    question = Question(Topic.PERMISSION, params["message"], tool_input.listed(arguments))
    offered = (Choice(_SESSION, about_codex.SAME_TOOL),) if _SESSION in (meta.get("persist") or ()) else ()
    yes: Json = {"action": "accept", "content": {}}
    scope = f"{ELICITATION} {params['serverName']} {params['message']}"
    question = question._replace(choices=offered, incomplete=arguments is None)
    return Approval(question, yes, {"action": "decline"}, {_SESSION: yes | {"_meta": {"persist": _SESSION}}}, scope)
