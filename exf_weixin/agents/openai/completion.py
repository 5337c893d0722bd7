"""From a completion's chunks, or its one body, to an answer. No I/O."""

import re

from exf_weixin.agents.openai.calls import Calls
from exf_weixin.agents.words import Words
from exf_weixin.base.text import well_formed
from exf_weixin.model import Answer, Ending, Json
from exf_weixin.model.usage import Usage

_THOUGHT_CHARS = 2_000_000  # more than any model thinks: providers want their thoughts back whole
_MOST_TOKENS = 10**9
_CALLING = ("tool_calls", "tool_use", "function_call")
_FINISHED = ("stop", "eos", "end_turn", "stop_sequence", "normal")
# Some servers leave a reasoning model's thoughts at the start of its answer, with or without the opening tag.
_OPENED = re.compile(r"(?s)\s*<think>(.*?)(?:</think>\s*|$)")
_ONLY_CLOSED = re.compile(r"(?s)((?:(?!<think>).)*?)(?:(?:^|\n)[ \t]*</think>|(?<![`\s])</think>(?!`))\s*")


class Completion:
    def __init__(self) -> None:
        self.has_choice = False
        self.is_whole = False
        self.finish_reason = ""
        self.usage = Usage()
        self.calls = Calls()
        self._words = Words()
        self._thoughts: list[str] = []
        self._room_for_thoughts = _THOUGHT_CHARS

    @property
    def overflowed(self) -> bool:
        return self._words.overflowed or self.calls.overflowed

    @property
    def ending(self) -> Ending:
        if self.overflowed or self.finish_reason in ("length", "max_tokens"):
            return Ending.CUT_SHORT
        endings = (*_FINISHED, *_CALLING) if self.calls else _FINISHED
        finished = self.finish_reason in endings if self.finish_reason else self.is_whole
        return Ending.FINISHED if finished else Ending.BROKEN_OFF

    @property
    def asks_for_tools(self) -> bool:
        """A call that was cut off is never made."""
        return bool(self.calls) and self.ending is Ending.FINISHED

    def add(self, chunk: object) -> None:
        self._count(chunk)
        match chunk:
            case {"choices": [dict(choice), *_]}:
                self.has_choice = True
            case _:
                return
        self._count(choice)  # where Kimi puts it
        message = choice.get("delta") or choice.get("message")
        self.finish_reason = str(choice.get("finish_reason") or self.finish_reason).lower()
        if isinstance(message, dict):
            content = message.get("content") or message.get("refusal") or ""
            parts = content if isinstance(content, list) else [{"text": content}]
            self._words.add("".join(str(part.get("text", "")) for part in parts if isinstance(part, dict)))
            self.calls.add(message.get("tool_calls"), are_whole=not choice.get("delta"))
            thought = str(message.get("reasoning_content") or message.get("reasoning") or "")
            if thought := thought[: self._room_for_thoughts]:
                self._thoughts.append(thought)
                self._room_for_thoughts -= len(thought)

    def answer(self) -> Answer:
        text, thinking = without_thoughts(str(self._words), self._thinking)
        return Answer(text, thinking, ending=self.ending)

    def message(self) -> Json:
        """With its calls, to be sent back as it came."""
        message = {"role": "assistant", "content": str(self._words), "tool_calls": self.calls.as_json()}
        return message | {"reasoning_content": self._thinking}

    @property
    def _thinking(self) -> str:
        return well_formed("".join(self._thoughts))

    def _count(self, holder: object) -> None:
        match holder:
            case {"usage": {"prompt_tokens": int()} as usage}:
                details = usage.get("prompt_tokens_details")
                cached = max(
                    _tokens(usage, "prompt_cache_hit_tokens"),
                    _tokens(usage, "cached_tokens"),
                    _tokens(details, "cached_tokens"),
                )
                # Gateways to Anthropic count the cached part of a prompt apart from the rest.
                read, written = (_tokens(usage, f"cache_{use}_input_tokens") for use in ("read", "creation"))
                prompt = _tokens(usage, "prompt_tokens") + read + written
                self.usage = Usage(prompt, _tokens(usage, "completion_tokens"), max(cached, read))


def without_thoughts(text: str, thinking: str = "") -> tuple[str, str]:
    """The words and the thoughts of a message whose server may have left the two together."""
    thought = _OPENED.match(text) or (not thinking and "</think>" in text and _ONLY_CLOSED.match(text))
    if thought and thought[1].count("```") % 2 == 0:
        return text[thought.end() :], thinking or thought[1]
    return text, thinking


def _tokens(counts: object, name: str) -> int:
    count = counts.get(name) if isinstance(counts, dict) else None
    return count if isinstance(count, int) and 0 < count < _MOST_TOKENS else 0
