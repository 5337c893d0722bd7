"""What a reader notices beside the text."""

from dataclasses import dataclass, field

from exf_weixin.model.documents import Gap


@dataclass
class Findings:
    gaps: set[Gap] = field(default_factory=set)
    picture_pages: int = 0
    cut: bool = False  # the reader stopped before the end
    notices: list[str] = field(default_factory=list)
