"""The tools as an agent's model reads of them."""

from exf_weixin.model import Json

SERVER = "weixin"
INSTRUCTIONS = (
    "Your user is on a phone, in a WeChat chat. They see your final answer and nothing of your terminal or files. "
    "Keep answers short, and use send_file for anything that they should open."
)


def _tool(name: str, description: str, required: tuple[str, ...] = (), **arguments: str) -> Json:
    properties = {key: {"type": "string", "description": meaning} for key, meaning in arguments.items()}
    return {
        "name": name,
        "description": description,
        "inputSchema": {"type": "object", "properties": properties, "required": required},
    }


TOOLS = (
    _tool(
        "send_file",
        "Send a file or picture to the user. They are on a phone and cannot open a path, so call this for any report, "
        "screenshot or document that they should see. Only files inside your working directory, and no hidden ones; "
        "up to 100 MiB each and 20 a turn.",
        ("path",),
        path="Absolute, or relative to your working directory.",
    ),
    _tool("list_agents", "List your teammates: the other agents that your user reaches from their phone with @name."),
    _tool(
        "ask_agent",
        "Give a teammate a task and wait for its answer. Call this when the user asks you to have @someone do or check "
        "something. The user is on a phone and gets only your final answer, so include what the teammate found. Unless "
        "they named that teammate, they are asked first, which can take minutes.",
        ("agent", "text"),
        agent="Its name, as in list_agents.",
        text="The whole task. The teammate is told your directory, and knows nothing else of this conversation.",
    ),
    _tool(
        "schedule",
        "Propose that you be given a prompt later or regularly, with the answer going to the user's phone. Call this "
        "for reminders and recurring reports. It exists only once the user has said yes. Give either cron or at.",
        ("text",),
        text="The prompt. It runs in a new conversation, so it must be complete in itself.",
        cron="Five fields in the computer's local time, such as '0 9 * * 1-5'.",
        at="One time: ISO 8601 such as 2027-03-01T09:00, or Chinese such as '明天 8:30' or '20 分钟后'.",
    ),
)
