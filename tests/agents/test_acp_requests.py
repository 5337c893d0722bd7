"""What each ACP agent's way of asking becomes on the phone, and which of its options an answer picks."""

from types import SimpleNamespace

import pytest

from exf_weixin.agents.acp.calls import Call, Edit
from exf_weixin.agents.acp.dialects import dialect_of
from exf_weixin.agents.acp.kind import AcpSpec
from exf_weixin.agents.acp.permissions import is_our_tool, option_for, question_for
from exf_weixin.agents.acp.sdk import schema
from exf_weixin.agents.base import ToolServer
from exf_weixin.computers.local import LocalWorkspace
from exf_weixin.model import Decision, Option, Topic, Verdict


def options(**kinds):
    return [schema.PermissionOption(option_id=id, name=id.title(), kind=kind) for id, kind in kinds.items()]


USUAL = options(server="allow_always", tool="allow_always", never="reject_always", yes="allow_once", no="reject_once")
SEVERAL = options(red="allow_once", blue="allow_once", no="reject_once")


@pytest.mark.parametrize(
    ("verdict", "offered", "picked"),
    [
        (Verdict.YES, USUAL, "yes"),
        (Verdict.NO, USUAL, "no"),
        (Verdict.UNANSWERED, USUAL, "no"),
        (Verdict.YES, USUAL[:3], None),
        (Verdict.NO, USUAL[:4], None),
    ],
)
def test_a_yes_or_no_is_never_for_more_than_once(verdict, offered, picked):
    assert option_for(Decision(verdict), offered) == picked


def test_a_command_is_whole_with_its_directory_and_wider_options_by_name(tmp_path):
    command = "echo " + "x" * 5000 + "\nrm -r build"
    question = question_for(Call("echo…", "execute", {"command": command}), "", USUAL, LocalWorkspace(tmp_path))
    assert (question.topic, question.detail, question.directory) == (Topic.PERMISSION, command, str(tmp_path))
    assert [choice.name for choice in question.choices] == ["Server", "Tool"] and not question.incomplete
    assert option_for(Decision(Verdict.CHOSEN, (question.choices[1].id,)), USUAL) == "tool"


def test_streamed_arguments_are_shown_and_missing_ones_are_said_to_be():
    assert (
        question_for(Call("Bash", streamed='{"command": "make all"}'), "make…", USUAL, LocalWorkspace("/")).detail
        == "make all"
    )
    assert question_for(Call("Bash", streamed='{"command": "ma'), "ma…", USUAL, LocalWorkspace("/")).incomplete


def test_an_edit_is_its_diff_and_hides_no_command():
    edit = Call("Edit", "edit", {"replace_all": True}, edits=(Edit("a.py", "old\n", "new\n"),))
    question = question_for(edit, "", USUAL, LocalWorkspace("/"))
    assert question.is_diff and question.detail.endswith("-old\n+new\nreplace_all: true")
    assert (
        "rm -r build"
        in question_for(edit._replace(given={"command": "rm -r build"}), "", USUAL, LocalWorkspace("/")).detail
    )


@pytest.mark.parametrize(
    "call",
    [Call("Ready?", "switch_mode", {"plan": "1. Dig"}), Call("exit_plan_mode"), Call("?", "", {"plan": "1. Dig"})],
)
def test_a_plan_is_readable_and_no_permission(call):
    question = question_for(call, "1. Dig", USUAL, LocalWorkspace("/"))
    assert (question.topic, question.detail) == (Topic.PLAN, "1. Dig")


def test_several_yeses_are_a_choice_that_a_bare_yes_cannot_answer():
    question = question_for(Call("Colour?"), "", SEVERAL, LocalWorkspace("/"))
    assert (question.topic, question.takes_yes, len(question.choices)) == (Topic.CHOICE, False, 2)


@pytest.mark.parametrize(
    ("call", "ours"),
    [
        (Call("mcp__weixin__send_file", "other", {"path": "a"}), True),
        (Call("weixin_send_file"), True),
        (Call("weixin_send_file", "execute"), False),
        (Call("weixin_send_file", "", {"command": "make"}), False),
        (Call("mcp__weixin__delete_all"), False),
    ],
)
def test_only_our_own_tools_need_no_permission(call, ours):
    assert is_our_tool(call, ToolServer("weixin", ("x",), {}, ("send_file",))) is ours


def test_a_mode_in_which_a_model_decides_is_left_only_if_the_user_chose_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))

    def change(name, value, **spec):
        mode = Option("mode", "Mode", value, ("auto", "default", "plan", "agent", "workspace-write"))
        process = SimpleNamespace(workspace=LocalWorkspace(tmp_path), variable=spec.get("env", {}).get)
        return dialect_of(name)(AcpSpec("dev", **spec), process).mode_that_asks(mode, str(tmp_path))

    assert (change("qwen", "auto"), change("codex-acp", "agent")) == ({"mode": "default"}, {"mode": "workspace-write"})
    assert change("qwen", "plan") == change("qwen", "auto", command=("qwen", "--approval-mode", "auto")) == {}
    assert change("codex-acp", "agent", env={"INITIAL_AGENT_MODE": "agent"}) == {}
    (tmp_path / ".qwen").mkdir()
    (tmp_path / ".qwen" / "settings.json").write_text('{"tools": {"approvalMode": "auto"}}')
    assert change("qwen", "auto") == {}
