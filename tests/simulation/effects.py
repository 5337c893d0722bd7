"""The promise for a model's notes and reminders. Its tasks for teammates are judged with all others, in `side_work`."""

from collections import Counter
from itertools import pairwise

from tests.simulation import phone
from tests.simulation.database import witnessed
from tests.simulation.settings import NO_GUEST
from tests.simulation.steps import GUEST


def no_call_has_its_effect_twice(seen):
    for mark, times in Counter(mark for _, mark, _ in _effects(seen)).items():
        if times > 1:
            yield f"{mark} was stored {times} times"


def each_effect_is_told_once(seen):
    record = seen.record
    for contact, mark, note_number in _effects(seen):
        line = phone.confirmation_of(mark, note_number)
        bubbles = [bubble for bubble in record.bubbles for _ in range(bubble.text.count(line))]
        if not all(seen.was_sent_again_on_request(*pair) for pair in pairwise(bubbles)):
            yield f"{line} showed {len(bubbles)} times"
        if seen.times_told(contact, line):
            record.totals[f"effects told to the {contact}"] += 1
            record.totals["effects told with no answer"] += any(not phone.answers_in(each.text) for each in bubbles)
        elif contact != GUEST or NO_GUEST not in record.edits_ever:  # a stranger is told nothing
            yield f"{line} never showed"
    for mark in record.marks.keys() - {mark for _, mark, _ in _effects(seen)}:
        if any(mark in bubble.text for bubble in record.bubbles):
            yield f"{mark} showed, and was never stored"


def effects_stay_with_their_contact(seen):
    record = seen.record
    places = [(contact, mark) for contact, mark, _ in _effects(seen)]
    places += [(bubble.contact, bubble.text) for bubble in record.bubbles] + record.read_by_models
    for mark, whose in record.marks.items():
        yield from (f"{mark} reached the {contact}" for contact, text in places if contact != whose and mark in text)


def _effects(seen):
    marks = seen.record.marks
    stored = witnessed() if marks else ()
    return [(contact, mark, number) for contact, text, number in stored for mark in marks if mark in text]
