"""From a completion's chunks, or its one body, to an answer. No I/O."""

import re

from exf_weixin.agents.words import Words
from exf_weixin.model import Answer, Ending

_THOUGHT_CHARS = 8000
_FINISHED = ("stop", "eos", "end_turn", "stop_sequence", "normal", "tool_calls", "function_call")
# Some servers leave a reasoning model's thoughts at the start of its answer, with or without the opening tag.
_OPENED = re.compile(r"(?s)\s*<think>(.*?)(?:</think>\s*|$)")
_ONLY_CLOSED = re.compile(r"(?s)((?:(?!<think>).)*?)(?:(?:^|\n)[ \t]*</think>|(?<![`\s])</think>(?!`))\s*")


class Completion:
    def __init__(self) -> None:
        self.has_choice = False
        self.is_whole = False
        self._words, self._thinking, self._finish_reason = Words(), "", ""

    @property
    def overflowed(self) -> bool:
        return self._words.overflowed

    def add(self, chunk: object) -> None:
        match chunk:
            case {"choices": [dict(choice), *_]}:
                self.has_choice = True
            case _:
                return
        message = choice.get("delta") or choice.get("message")
        self._finish_reason = str(choice.get("finish_reason") or self._finish_reason)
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
        if self.overflowed or self._finish_reason == "length":
            return Answer(text, thinking, ending=Ending.CUT_SHORT)
        finished = self._finish_reason.lower() in _FINISHED if self._finish_reason else self.is_whole
        return Answer(text, thinking, ending=Ending.FINISHED if finished else Ending.BROKEN_OFF)
