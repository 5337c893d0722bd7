"""What a resumed chat may do unasked.

A chat remembers flags such as --dangerously-bypass-approvals-and-sandbox. One that is continued from afar gets the
stricter of its own settings and those of a new chat in its directory.
"""

import operator

from exf_weixin.model import Json

_REACH = {"readOnly": 0, "workspaceWrite": 1}  # any other sandbox confines nothing


def tightened(chat: Json, configured: Json) -> Json:
    """The settings to change. Each argument is Codex's answer to opening a chat."""
    changes: Json = {}
    if chat.get("approvalsReviewer", "user") != "user":
        changes["approvalsReviewer"] = "user"
    own, wanted = chat["approvalPolicy"], configured["approvalPolicy"]
    if own not in (wanted, "untrusted") and wanted != "never":
        changes["approvalPolicy"] = wanted
    sandbox, limit = chat["sandbox"], configured["sandbox"]
    if sandbox["type"] == "readOnly" and limit["type"] == "workspaceWrite":
        # Taking the network away must not grant writes.
        if _reaches_further(sandbox, limit):
            changes["sandboxPolicy"] = sandbox | {"networkAccess": False}
    elif _reaches_further(sandbox, limit):
        # A profile can hold rules that the summary in "sandbox" leaves out.
        profile = configured.get("activePermissionProfile")
        changes |= {"permissions": profile["id"]} if profile else {"sandboxPolicy": limit}
    return changes


def _reaches_further(sandbox: Json, limit: Json) -> bool:
    if limit["type"] not in _REACH:
        return False
    return (
        _REACH.get(sandbox["type"], len(_REACH)) > _REACH[limit["type"]]
        or bool(sandbox.get("networkAccess") and not limit.get("networkAccess"))
        or not set(sandbox.get("writableRoots", ())) <= set(limit.get("writableRoots", ()))
    )


def is_stricter(chat: Json, configured: Json) -> bool:
    """Whether the chat asks more, or reaches less, than a new one would."""
    asks_more = chat["approvalPolicy"] != configured["approvalPolicy"] and "approvalPolicy" not in tightened(
        chat, configured
    )
    reach = (_REACH.get(each["sandbox"]["type"], len(_REACH)) for each in (chat, configured))
    return bool(asks_more or operator.lt(*reach))
