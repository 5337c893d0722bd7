"""The promise for answers that no job waits for: a terminal's, and what an agent says between turns."""

from exf_weixin.phrases import about_desk
from tests.simulation.record import End
from tests.simulation.settings import GRACE_SECONDS
from tests.simulation.steps import AWAY, BACK, GUEST, OWNER


def a_terminals_answer_is_not_lost(seen):
    record = seen.record
    for turn in record.desk_turns:
        if turn.end is End.STOPPED or not (why := _why_owed(seen, turn)):
            continue
        if seen.times_told(OWNER, turn.answer):
            record.totals[f"terminals' answers shown, {why}"] += 1
        elif not turn.terminal.is_open and not turn.end_heard:
            if turn.has_phones_words and not seen.times_told(OWNER, about_desk.CLOSED_MID_TURN, turn.began):
                yield f"the phone still waits for {turn.answer} though its terminal has closed"
        elif turn.end_heard or not turn.is_forgotten:
            yield f"{turn.answer} never showed, though {why}"


def _why_owed(seen, turn):
    if turn.phone_waits:
        return "the phone waited"
    met = seen.record.meetings.get(turn.terminal)
    if met and met < turn.ended and _was_away(seen, turn):
        return "the owner was away"
    followed_up = any(terminal is turn.terminal and at > turn.ended for terminal, at in seen.record.typed)
    if turn.begin_heard and turn.ended.time - turn.begin_heard.time > GRACE_SECONDS + 1 and not followed_up:
        return "it took long"
    return None


def _was_away(seen, turn):
    """From the confirmation of their last /away, and until the daemon could hear of the end."""
    said = [word for word in seen.commands(OWNER, (AWAY, BACK)) if not turn.end_heard or word.at < turn.end_heard]
    confirmed = sum(bubble.text.count(about_desk.AWAY) for bubble in seen.record.bubbles if bubble.at < turn.ended)
    return bool(said) and said[-1].text == AWAY and confirmed >= sum(word.text == AWAY for word in said)


def speech_between_turns_is_not_lost(seen):
    for contact, remark in seen.record.remarks:
        has_lost_the_agent = contact == GUEST and seen.record.edits_ever
        if not has_lost_the_agent and not seen.times_told(contact, remark):
            yield f"{remark} never showed"
