"""Which tool call a permission hook of Claude's is about."""

from exf_weixin.desk.claude.calls import Call, Calls


def hook(command, **more):
    return {"tool_name": "Bash", "tool_input": {"command": command}} | more


def waiting(*commands):
    calls, made = Calls(), [Call("Bash", None, {"command": command}) for command in commands]
    for number, call in enumerate(made):
        calls.add(str(number), call)
    return calls, made


def test_each_hook_gets_the_call_with_its_input_and_equal_calls_are_given_out_once():
    calls, (first, second, third) = waiting("ls", "rm x", "ls")
    assert calls.claim(hook("rm x")) is second and calls.claim(hook("ls")) is first
    assert calls.claim(hook("ls")) is third and calls.claim(hook("ls")) is None


def test_a_hook_that_comes_after_the_desks_answer_is_not_taken_for_the_next_dialog():
    calls, (answered, _) = waiting("ls", "rm x")
    calls.settle("0", allowed=True)
    assert calls.claim(hook("ls")) is answered


def test_a_changed_input_is_matched_only_if_one_call_of_that_agent_waits():
    calls, (_, second) = waiting("ls", "rm x")
    assert calls.claim(hook("other")) is None
    calls.settle("0", allowed=False)
    assert calls.claim(hook("rm x", agent_id="helper")) is None and calls.claim(hook("other")) is second
