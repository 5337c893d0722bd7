"""Claude Code on another provider's key."""

import os
from typing import NamedTuple


class Endpoint(NamedTuple):
    url: str  # where it speaks Anthropic's protocol
    model: str = ""  # empty: it maps Claude's names to its own models
    needs_model: bool = False


ENDPOINTS = {
    "deepseek": Endpoint("https://api.deepseek.com/anthropic"),
    "qwen": Endpoint("https://dashscope.aliyuncs.com/apps/anthropic", "qwen-plus"),
    "kimi": Endpoint("https://api.moonshot.cn/anthropic", "kimi-k2.6"),
    "zhipu": Endpoint("https://open.bigmodel.cn/api/anthropic"),
    "ollama": Endpoint("http://127.0.0.1:11434", needs_model=True),
}
_MODEL_VARIABLES = (
    "ANTHROPIC_MODEL",
    "ANTHROPIC_SMALL_FAST_MODEL",
    "CLAUDE_CODE_SUBAGENT_MODEL",
    *(f"ANTHROPIC_DEFAULT_{family}_MODEL" for family in ("HAIKU", "SONNET", "OPUS")),
)
# Claude would send the first three to the provider as well; the others would send the provider's key elsewhere.
_OF_OTHER_SERVICES = (
    *("ANTHROPIC_API_KEY", "ANTHROPIC_CUSTOM_HEADERS", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_UNIX_SOCKET"),
    *(f"CLAUDE_CODE_USE_{cloud}" for cloud in ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS")),
)


def models_for(provider: str, model: str | None) -> dict[str, str]:
    """Empty names hide those that the user has set for another service."""
    return dict.fromkeys(_MODEL_VARIABLES, model or ENDPOINTS[provider].model)


def access_to(provider: str, base_url: str | None, key: str) -> dict[str, str]:
    """`key` must not be empty, or Claude sends its stored login in its place."""
    return dict.fromkeys(_OF_OTHER_SERVICES, "") | {
        "ANTHROPIC_BASE_URL": base_url or os.environ.get("EXF_WEIXIN_PROVIDER_URL") or ENDPOINTS[provider].url,
        "ANTHROPIC_AUTH_TOKEN": key,
        "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1",  # or the user's settings would replace the URL, and add keys
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",  # which goes to Anthropic
    }
