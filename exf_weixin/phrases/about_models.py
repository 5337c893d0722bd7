"""Models, and what they were not given."""

TURNS_DROPPED = "（模型的上下文满了，较早的对话这次没有带上。）"
NOT_ASKED = "这条消息没有交给模型。"


def did_not_fit(name: str, chars: int) -> str:
    return f"模型一次装不下「{name}」的全文，这次只给它看了开头约 {chars:,} 字。"


def cannot_see(name: str) -> str:
    return f"看不了图片「{name}」，只收到了你的文字。"
