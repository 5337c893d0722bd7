"""A profile of each provider that can be added by name: all in which it differs from the others."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from exf_weixin.agents.openai.refusals import IN_A_STREAM, Objection, Sign
from exf_weixin.base.errors import Cause


class Provider(NamedTuple):
    title: str
    chinese_title: str
    url: str
    variable: str | None = None  # where its key usually is; None if it needs no key
    key_page: str = ""
    preferred: tuple[str, ...] = ()  # patterns for its everyday chat models, best first
    unlisted_model: str = ""  # used only if it gives no list of models
    lists_every_model: bool = True
    address: str = ""  # a pattern for the host and port by which a plain `baseUrl` is known to be this provider's
    signs: tuple[Sign, ...] = ()  # its errors that would mean something else from another server
    speaks_ollama: bool = False
    wants_all_thoughts: bool = False  # back with every earlier message, also those without a tool call
    top_up_page: str = ""
    search: str = ""  # its service in `search.py`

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
        preferred=("^deepseek-flash$", "flash", "chat"),
        search="deepseek",
        address=r"^api\.deepseek\.com$",
        wants_all_thoughts=True,
        top_up_page="https://platform.deepseek.com/top_up",
    ),
    "qwen": Provider(
        "Qwen",
        "通义千问",
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        "DASHSCOPE_API_KEY",
        "https://bailian.console.aliyun.com",
        preferred=(r"^qwen[\d.]+-flash$", r"^qwen[\d.]*-plus$", "^qwen.*(flash|plus)", "^qwen"),
        unlisted_model="qwen-plus",
        search="qwen",
        address=r"\bdashscope[\w-]*\.aliyuncs\.com$",
        signs=(Sign(Cause.RATE_LIMITED, "insufficient_quota", statuses=(IN_A_STREAM, 429)),),  # tokens a minute
        top_up_page="https://usercenter2.aliyun.com",
    ),
    "kimi": Provider(
        "Kimi",
        "Kimi",
        "https://api.moonshot.cn/v1",
        "MOONSHOT_API_KEY",
        "https://platform.moonshot.cn/console/api-keys",
        preferred=(r"^kimi-k2\.\d+$", r"^kimi-k[\d.]+$", "^kimi"),
        search="kimi",
        address=r"^api\.moonshot\.(cn|ai)$",
        signs=(Sign(Cause.NO_BALANCE, statuses=(403,)),),
        wants_all_thoughts=True,
        top_up_page="https://platform.moonshot.cn/console/pay",
    ),
    "zhipu": Provider(
        "Zhipu",
        "智谱",
        "https://open.bigmodel.cn/api/paas/v4",
        "ZHIPUAI_API_KEY",
        "https://open.bigmodel.cn/usercenter/apikeys",
        preferred=(r"^glm-[\d.]+-flash$", r"^glm-[\d.]+-(flashx|air)$", r"^glm-[\d.]+$", "^glm"),
        unlisted_model="glm-5.3-flash",
        lists_every_model=False,
        search="zhipu",
        address=r"^open\.bigmodel\.cn$",
        top_up_page="https://open.bigmodel.cn/finance/pay",
    ),
    "ollama": Provider(
        "Ollama (on this computer)",
        "Ollama（在这台电脑上运行）",
        "http://127.0.0.1:11434/v1",
        address=":11434$",
        # A shorter prompt asks for a smaller context, which takes less memory.
        signs=(Sign(Cause.REFUSED, "more system memory|out of memory|unable to allocate", objection=Objection.LENGTH),),
        speaks_ollama=True,
    ),
}
_ANY_OTHER = Provider("", "", "")

# Coding agents read these too, so they are not the connector's alone.
USUAL_VARIABLES = {provider.variable for provider in PROVIDERS.values() if provider.variable} | {
    f"{name}_API_KEY"
    for name in (
        *("OPENAI", "AZURE_OPENAI", "ANTHROPIC", "GEMINI", "GOOGLE", "OPENROUTER", "GROQ", "MISTRAL", "XAI"),
        *("TOGETHER", "FIREWORKS", "CEREBRAS", "KIMI", "ZHIPU", "ZAI", "MINIMAX", "SILICONFLOW", "ARK", "OLLAMA"),
    )
}
# Patterns for the names of models. They are compiled on use, since every command loads this file.
_NOT_FOR_CHAT = (
    r"(?i)embed|rerank|minilm|paraphrase|whisper|dall-e|moderation|realtime|cogview|cogvideo"
    r"|\b(bge|gte|e5|tts|asr|image)\b"
)
_SEEING = (
    r"(?i)\b(vl|vision|llava|pixtral)\b|deepseek-flash|qwen3\.[5-9]-(flash|plus)|qwen3\.[89]-max|kimi-k(2\.[5-9]|[3-9])"
    r"|glm-[\d.]+v\b|glm-5\.[3-9]-flash|gpt-(4o|4\.1|[5-9])|claude-|gemini-"
)
_SPECIALISED = r"(?i)\b(mt|ocr|audio|omni|math|coder?|character|guard)\b"


def profile_of(name: str | None, base_url: str) -> Provider:
    if name:
        return PROVIDERS[name]
    address = urlsplit(base_url).netloc.rpartition("@")[2].lower().removesuffix(":443")
    return next((each for each in PROVIDERS.values() if re.search(each.address, address)), _ANY_OTHER)


def chat_models(listed: Sequence[str]) -> list[str]:
    return [model for model in listed if not re.search(_NOT_FOR_CHAT, model)]


def named_as_seeing(model: str) -> bool:
    return bool(re.search(_SEEING, model)) and not re.search(_SPECIALISED, model)


def everyday_model(provider: Provider, models: Sequence[str]) -> str:
    """The newest of the most preferred family, or else the first."""
    models = [model for model in models if not re.search(_SPECIALISED, model)] or models
    for pattern in provider.preferred:
        if family := [model for model in models if re.search(pattern, model)]:
            return max(family, key=lambda model: [int(number) for number in re.findall(r"\d+", model)[:2]])
    return models[0]
