"""From a completion's chunks, or its one body, to an answer. No I/O."""

import re
from typing import NamedTuple

from exf_weixin.agents.words import Words
from exf_weixin.model import Answer, Ending

_THOUGHT_CHARS = 8000
_FINISHED = ("stop", "eos", "end_turn", "stop_sequence", "normal")
# Some servers leave a reasoning model's thoughts at the start of its answer, with or without the opening tag.
_OPENED = re.compile(r"(?s)\s*<think>(.*?)(?:</think>\s*|$)")
_ONLY_CLOSED = re.compile(r"(?s)((?:(?!<think>).)*?)(?:(?:^|\n)[ \t]*</think>|(?<![`\s])</think>(?!`))\s*")


class Usage(NamedTuple):
    """In tokens, as the server has counted them. 0 if it has not."""

    prompt: int = 0
    answer: int = 0


class Completion:
    def __init__(self) -> None:
        self.has_choice = False
        self.is_whole = False
        self.finish_reason = ""
        self.usage = Usage()
        self._words, self._thinking = Words(), ""

    @property
    def overflowed(self) -> bool:
        return self._words.overflowed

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
            thought = str(message.get("reasoning_content") or message.get("reasoning") or "")
            self._thinking = (self._thinking + thought)[-_THOUGHT_CHARS:]

    def answer(self) -> Answer:
        text, thinking = str(self._words), self._thinking
        thought = _OPENED.match(text) or (not thinking and "</think>" in text and _ONLY_CLOSED.match(text))
        if thought and thought[1].count("```") % 2 == 0:
            text, thinking = text[thought.end() :], thinking or thought[1]
        if self.overflowed or self.finish_reason in ("length", "max_tokens"):
            return Answer(text, thinking, ending=Ending.CUT_SHORT)
        finished = self.finish_reason in _FINISHED if self.finish_reason else self.is_whole
        return Answer(text, thinking, ending=Ending.FINISHED if finished else Ending.BROKEN_OFF)

    def _count(self, holder: object) -> None:
        match holder:
            case {"usage": {"prompt_tokens": int(prompt)} as usage}:
                # Gateways to Anthropic count the cached part of a prompt apart from the rest.
                cached = (usage.get(f"cache_{use}_input_tokens") for use in ("read", "creation"))
                prompt += sum(count for count in cached if isinstance(count, int))
                answer = usage.get("completion_tokens")
                self.usage = Usage(prompt, answer if isinstance(answer, int) else 0)
