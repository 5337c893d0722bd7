"""News for the floors above."""

from collections.abc import Callable
from typing import Generic, ParamSpec

News = ParamSpec("News")


class Signal(Generic[News]):
    """Tells the floors above of something, without knowing them. Any number may listen, or none."""

    def __init__(self) -> None:
        self._listeners: list[Callable[News, object]] = []

    def connect(self, listener: Callable[News, object]) -> None:
        self._listeners.append(listener)

    def send(self, *args: News.args, **kwargs: News.kwargs) -> None:
        for listener in self._listeners:
            listener(*args, **kwargs)
