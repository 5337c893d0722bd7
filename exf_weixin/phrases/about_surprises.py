"""An agent has departed from undocumented behaviour that we rely on."""

from exf_weixin.base.text import excerpt
from exf_weixin.phrases import hint

_CANNOT_SEE = "看不出这个会话是不是还开在电脑的终端里。如果开着，两边会各说各的，有一边的对话会丢失。"
MAY_FORK = f"{_CANNOT_SEE}确定那边已经关掉，要继续吗？"


def unknown_mode_left(name: str) -> str:
    return f"（它启动时用的是没见过的模式 {excerpt(name, 60)}，已换成会先问你的模式。{_see_doctor()}）"


def _see_doctor() -> str:
    return f"详情请在电脑上运行 {hint('doctor')}。"


def may_have_forked() -> str:
    return f"（{_CANNOT_SEE}{_see_doctor()}）"


def request_refused() -> str:
    return f"发来一个看不懂的权限请求，已替你拒绝。{_see_doctor()}"


def options_left_out() -> str:
    return f"的权限请求里有看不懂的选项，这些选项不会列出，也不会被选中。{_see_doctor()}"


def sessions_left_out() -> str:
    return f"的会话列表没能读完，可能有会话没列出来。{_see_doctor()}"
