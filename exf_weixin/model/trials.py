"""A task that is tried in a copy of a project."""

from typing import NamedTuple

from exf_weixin.model.conversations import Lane

MOST_TRIALS = 8


class Trial(NamedTuple):
    lane: Lane
    batch: str  # shared by those of one /try
    source_id: int  # the conversation whose directory is the project
    task: str
    is_compared: bool = False
    base: str = ""  # the snapshot from which its changes count; empty until the copy is whole
    top: str = ""  # the copy of the repository, where the project is only a subfolder of that
    top_base: str = ""
    refs: str = ""  # a digest of the copy's branches at the start
    keeping: int = 0  # the changeset of a /keep that has begun and not ended
    keeping_up_to: str = ""  # the snapshot that it merges


class TrialChanges(NamedTuple):
    """What has been done in a copy."""

    end: str  # its snapshot
    paths: list[str]
    added: int  # lines
    removed: int
    unmergeable: list[str]  # new ignored files, large ones, and changes outside the project's folder
    has_moved_refs: bool
    aside: list[str]  # the branches, tags and stash whose work is not among its files

    @property
    def is_empty(self) -> bool:
        return not (self.paths or self.unmergeable or self.has_moved_refs)
