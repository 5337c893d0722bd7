"""The model providers that can be added by name."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple


class Provider(NamedTuple):
    title: str
    chinese_title: str
    url: str
    variable: str | None = None  # where its key usually is; None if it needs no key
    key_page: str = ""
    preferred: tuple[str, ...] = ()  # patterns for its everyday chat models, best first
    unlisted_model: str = ""  # used only if it gives no list of models

    @property
    def base_url(self) -> str:
        return os.environ.get("EXF_WEIXIN_PROVIDER_URL") or self.url


PROVIDERS = {
    "deepseek": Provider(
        "DeepSeek",
        "DeepSeek",
        "https://api.deepseek.com",
        "DEEPSEEK_API_KEY",
        "https://platform.deepseek.com/api_keys",
        ("flash", "chat"),
    ),
    "qwen": Provider(
        "Qwen",
        "通义千问",
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        "DASHSCOPE_API_KEY",
        "https://bailian.console.aliyun.com",
        ("^qwen-plus$", r"^qwen[\d.]*-plus$", "^qwen"),
        "qwen-plus",
    ),
    "kimi": Provider(
        "Kimi",
        "Kimi",
        "https://api.moonshot.cn/v1",
        "MOONSHOT_API_KEY",
        "https://platform.moonshot.cn/console/api-keys",
        (r"^kimi-k[\d.]+$", "^kimi"),
    ),
    "zhipu": Provider(
        "Zhipu",
        "智谱",
        "https://open.bigmodel.cn/api/paas/v4",
        "ZHIPUAI_API_KEY",
        "https://open.bigmodel.cn/usercenter/apikeys",
        (r"^glm-[\d.]+$", "^glm"),
        "glm-4-flash",
    ),
    "ollama": Provider("Ollama (on this computer)", "Ollama（在这台电脑上运行）", "http://127.0.0.1:11434/v1"),
}

# Coding agents read these too, so they are not the connector's alone.
USUAL_VARIABLES = {provider.variable for provider in PROVIDERS.values() if provider.variable} | {
    f"{name}_API_KEY"
    for name in (
        *("OPENAI", "AZURE_OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE", "OPENROUTER", "GROQ", "MISTRAL", "XAI"),
        *("TOGETHER", "FIREWORKS", "CEREBRAS", "KIMI", "ZHIPU", "ZAI", "MINIMAX", "SILICONFLOW", "ARK", "OLLAMA"),
    )
}
_NOT_FOR_CHAT = re.compile(r"embed|rerank|\bbge\b|whisper|\btts\b|\basr\b|dall-e|\bimage\b|moderation|realtime", re.I)


def chat_models(listed: Sequence[str]) -> list[str]:
    return [model for model in listed if not _NOT_FOR_CHAT.search(model)]


def everyday_model(provider: Provider | None, models: Sequence[str]) -> str:
    """The newest of the most preferred family, or else the first."""
    for pattern in provider.preferred if provider else ():
        if family := [model for model in models if re.search(pattern, model)]:
            return max(family, key=lambda model: [int(number) for number in re.findall(r"\d+", model)[:2]])
    return models[0]
