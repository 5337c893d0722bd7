"""Words go where their writer sent them. Those that were kept go nowhere until the owner has said where."""

from collections import defaultdict
from itertools import pairwise

from tests.simulation import phone
from tests.simulation.steps import OWNER

_READING_SECONDS = 5.5  # the manual's 5, and the time that a receipt may take


def words_enter_a_terminal_once(seen):
    entries = defaultdict(list)
    for entry in seen.record.entries:
        entries[entry.message.key].append(entry)
    for key, repeats in entries.items():
        asked = seen.asked_again(OWNER, [key], "retry")
        for earlier, later in pairwise(repeats):
            seen.record.totals["prompts that entered a terminal again on request"] += 1
            if not any(earlier.at < word < later.at for word in asked):
                yield f"{later.terminal.id} got {later.message.words} again at {later.at.time:.3f}"


def words_go_where_they_were_sent(seen):
    record = seen.record
    arrivals = [(entry.message, _name_for(record, entry), entry.at, True) for entry in record.entries]
    arrivals += [(run.message, run.agent, run.at, False) for run in record.runs]
    for message, place, at, is_terminal in arrivals:
        if message.contact != OWNER or place in message.prompt.mentions:
            continue
        if place in _chosen(record, message.at, at):
            record.totals["prompts that went where the owner then chose"] += 1
        elif was_kept(seen, message):
            yield f"{message.words} was kept, and reached {place} unasked"
        elif message.terminal_name or message.prompt.mentions:
            if place != message.terminal_name:
                yield f"{message.text} reached {place}"
        elif (speaker := _terminal_replied_to(record, message)) and speaker != place:
            yield f"{message.words} replied to {speaker}, and reached {place}"
        elif is_terminal and place not in _named_before(record, message):
            yield f"{message.words} reached {place}, which the owner had never turned to"


def was_kept(seen, message):
    return any(phone.says_kept(bubble.text, message.words) for bubble in seen.record.bubbles)


def _name_for(record, entry):
    """Of a closed terminal's two names, the later one counts if the owner used it."""
    message = entry.message
    used = {message.terminal_name} if message.terminal_name else _named_before(record, message)
    used |= _chosen(record, message.at, entry.at)
    return entry.later_name if entry.later_name in used - {""} else entry.terminal.name


def _chosen(record, since, until):
    """The names that the owner picked in that time: by name, or by a number in a list that came after `since`."""
    lists = [phone.choices_in(bubble.text) for bubble in record.bubbles if bubble.at > since]
    picks = [each.text for each in record.messages if each.contact == OWNER and since < each.at < until]
    return {*picks, *(name for choices in lists for number, name in choices if number in picks)}


def _named_before(record, message):
    earlier = [each for each in record.messages if each.contact == OWNER and each.at < message.at]
    mentioned = {each.text.split()[0][1:] for each in earlier if each.text.startswith("@")}
    return mentioned | _chosen(record, (0, -1), message.at)


def _terminal_replied_to(record, message):
    """The name on a terminal's answer, if that is the last bubble, is news, and has been there long enough."""
    if message.injected:
        return None
    bubbles = [bubble for bubble in record.bubbles if bubble.contact == OWNER and bubble.at < message.stamped]
    if not bubbles or not phone.is_terminals_answer(bubbles[-1].text):
        return None
    last = bubbles[-1]
    earlier = [each for each in record.messages if each.contact == OWNER and each.stamped and each.at < message.at]
    is_news = all(each.stamped.time < last.sent_at for each in earlier)
    return phone.speaker_of(last.text) if is_news and last.at.time < message.at.time - _READING_SECONDS else None
