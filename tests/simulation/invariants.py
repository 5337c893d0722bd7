"""The promise, as checks on a finished world. Each yields what it finds wrong.

They go by what the phones and the agents saw. The store is asked only for what `pending` would show of the rest.
"""

from collections import Counter, defaultdict
from itertools import combinations, pairwise

from exf_weixin.model import Ending, Reason, Status
from exf_weixin.phrases import about_answers, about_turns
from tests.simulation import phone
from tests.simulation.addressing import was_kept, words_enter_a_terminal_once, words_go_where_they_were_sent
from tests.simulation.agents import FILLER, SMALL_TALK
from tests.simulation.bell import a_silence_is_asked_about_once, the_bell_tells_no_content
from tests.simulation.consent import only_the_owner_says_yes
from tests.simulation.effects import (
    each_effect_is_told_once,
    effects_stay_with_their_contact,
    no_call_has_its_effect_twice,
)
from tests.simulation.reasons import a_reason_is_given_once_and_only_with_a_no, carriers_of, was_answered_as_a_reason
from tests.simulation.record import Violation
from tests.simulation.settings import NO_GUEST, settings_after
from tests.simulation.side_work import (
    a_teammates_answer_is_not_lost,
    each_task_and_time_runs_once,
    other_words_need_a_yes_that_shows_the_first_task,
    teammates_work_only_with_leave,
)
from tests.simulation.steps import CANCEL, CLAUDE, CODEX, GUEST, OWNER, RETRY, STRANGER
from tests.simulation.unasked_answers import a_terminals_answer_is_not_lost, speech_between_turns_is_not_lost
from tests.simulation.unattended import (
    a_task_goes_on_once_and_only_when_asked,
    fate_after_a_break,
    silence_is_no_refusal,
)

MOST_TURNS = 12


class Evidence:
    def __init__(self, record, store):
        self.record, self.store = record, store
        self.prompts = [message for message in record.messages if message.prompt]
        self.runs = defaultdict(list)  # this and `jobs` by a prompt's words and an agent
        for run in record.runs:
            self.runs[run.message.words, run.agent].append(run)
        self.jobs = {}
        for message in self.prompts:
            keys = (message.key, *(f"{message.key}:{agent}" for agent in message.prompt.mentions[1:]))
            self.jobs |= {(message.words, job.agent_id): job for job in map(store.jobs.get, keys) if job}
        self.last_jobs = self.jobs | carriers_of(self.jobs, store)  # those that have the words in the end
        self.showings = defaultdict(list)  # by the marks in answers
        for bubble in record.bubbles:
            for answer in phone.answers_in(bubble.text):
                self.showings[answer].append(bubble)
        letters = (store.jobs.get(job.key) for job in store.jobs.dead() if job.reason is Reason.UNDELIVERABLE)
        self.undeliverable = list(letters)

    def commands(self, contact, beginnings):
        return [
            message
            for message in self.record.messages
            if message.contact == contact and not message.prompt and message.text.startswith(beginnings)
        ]

    def operations(self, job, *actions):
        return [done for done in self.record.operations if job and done.key == job.key and done.action in actions]

    def words_for(self, message, agent, *actions):
        """When a person asked for this job again."""
        turns = [run.joined.key for run in self.runs.get((message.words, agent), ()) if run.joined]
        turns += [turn.key for lost, turn in self.record.lost_steers if (lost, turn.agent) == (message, agent)]
        job = self.jobs.get((message.words, agent))
        return self.asked_again(message.contact, [job and job.key, *turns], *actions)

    def asked_again(self, contact, keys, *actions):
        operations = [done.at for done in self.record.operations if done.key in keys and done.action in actions]
        return sorted([word.stamped for word in self.commands(contact, RETRY)] + operations)

    def times_told(self, contact, text, since=(0, -1)):
        """What WeChat would not take counts as told if it is kept as a dead letter."""
        shown = [bubble.text for bubble in self.record.bubbles if bubble.contact == contact and bubble.at > since]
        kept = [letter.text for letter in self.undeliverable if letter.contact == contact]
        return sum(words.count(text) for words in shown + kept)

    def was_sent_again_on_request(self, earlier, later):
        """A reply whose receipt never came ends as a dead letter, which a person may retry."""
        words = self.commands(later.contact, RETRY) + [
            done for done in self.record.operations if done.action == "retry"
        ]
        set_aside = self.times_told(later.contact, phone.UNDELIVERABLE, earlier.at)
        return set_aside and any(earlier.at < getattr(word, "stamped", word.at) < later.at for word in words)

    def answers_to(self, message, agent):
        return sum(self.times_told(message.contact, run.answer) for run in self.runs.get((message.words, agent), ()))

    def agents_of(self, message):
        return message.prompt.mentions or [agent for words, agent in self.jobs if words == message.words] or [None]


def nothing_is_lost(seen):
    for message in seen.prompts:
        for agent in seen.agents_of(message):
            if not (fate := _fate(seen, message, agent)):
                job = seen.last_jobs.get((message.words, agent))
                yield f"{message.words} for {agent} has no answer. Its job: {job}"
            seen.record.totals[f"prompts that ended {fate}"] += 1
    for run in seen.record.runs:
        contact = run.message.contact
        if seen.times_told(contact, run.answer + FILLER) and not seen.times_told(contact, run.ending):
            yield f"the answer to {run.message.words} lacks its end"


def _fate(seen, message, agent):
    if seen.answers_to(message, agent):
        return "answered"
    if any(entry.message is message for entry in seen.record.entries):
        return "in a terminal"
    if was_answered_as_a_reason(seen, message, agent):
        return "as the reason for a no"
    if not (job := seen.last_jobs.get((message.words, agent))):
        if message.contact == STRANGER or (message.contact == GUEST and NO_GUEST in message.edits_ever):
            return "unheard"
        settings = settings_after(message.edits_ever)
        reachable = settings.agents_for(message.contact)
        if agent in message.prompt.mentions[1:] and agent not in reachable:
            return "unheard"  # after a mention, an unknown name is just a word
        closed = [agent for agent in message.prompt.mentions if agent not in reachable]
        return (
            any(seen.times_told(message.contact, phone.refusal_of(agent), message.at) for agent in closed) and "refused"
        )
    if fate := fate_after_a_break(seen, job):
        return fate
    if job.status is Status.CANCELLED:
        return seen.commands(message.contact, CANCEL) and "cancelled"
    if job.status is Status.DISCARDED:
        return (seen.operations(job, "discard") or job.joined) and "discarded"
    return {Status.HELD: "held", Status.QUEUED: "behind a held job", Status.DEAD: "as dead letters"}.get(job.status)


def _was_removed(seen, contact):
    """While a guest is a stranger, they are told nothing."""
    return contact == GUEST and NO_GUEST in seen.record.edits_ever


def the_sender_is_told(seen):
    for message in seen.prompts:
        if _was_removed(seen, message.contact):
            continue
        for agent in seen.agents_of(message):
            if (job := seen.last_jobs.get((message.words, agent))) and job.status in (Status.HELD, Status.DEAD):
                since = max(event.at for event in (message, *seen.runs.get((message.words, agent), ())))
                if not any(seen.times_told(message.contact, notice, since) for notice in phone.notices_of(job)):
                    yield f"not of {job}"
    burials = {
        (letter.contact, letter.ended_at) for letter in seen.undeliverable if not _was_removed(seen, letter.contact)
    }
    for contact, count in Counter(contact for contact, _ in burials).items():
        if seen.times_told(contact, phone.UNDELIVERABLE) < count:
            yield f"not each of the {count} times that a reply was undeliverable"


def nothing_runs_twice_unasked(seen):
    for (words, agent), runs in seen.runs.items():
        asked = seen.words_for(runs[0].message, agent, "retry") if len(runs) > 1 else ()
        for earlier, later in pairwise(runs):
            seen.record.totals["agent runs repeated on request"] += 1
            if not any(earlier.at < word < later.at for word in asked):
                yield f"{agent} got {words} again at {later.at.time:.3f}"


def lanes_keep_order(seen):
    """A dead letter that is asked for again joins the back, and an injection does not wait for the next poll."""
    lines = defaultdict(list)
    for message in seen.prompts:
        # A copy of a message that was ignored may be heard later.
        if message.contact == OWNER or NO_GUEST not in message.edits_ever:
            for agent in seen.agents_of(message):
                lines[message.contact, agent, message.injected].append(message)
    for (_, agent, _), messages in lines.items():
        for first, second in combinations(messages, 2):
            if _overtook(seen, agent, first, second):
                yield f"{agent} got {second.words} before {first.words} was through"


def _overtook(seen, agent, first, second):
    job, overtaking = seen.jobs.get((first.words, agent)), seen.runs.get((second.words, agent))
    if not job or not overtaking:
        return False
    if (turn := overtaking[0].joined) and (
        job.joined or first.prompt.auto or any(run.at >= turn.at for run in seen.runs[first.words, agent])
    ):
        return False  # both were in one turn, or /auto waited for one of its own
    runs, passed = seen.runs.get((first.words, agent), ()), overtaking[0].at
    if job.status not in (Status.HELD, Status.QUEUED) and all(run.at < passed for run in runs):
        return False
    reasons = (Reason.REJECTED, Reason.SKIPPED, Reason.STALE, Reason.AGENT_REMOVED, Reason.LAPSED, Reason.SET_ASIDE)
    notices = [notice for reason in reasons for notice in phone.notices_of(job._replace(reason=reason, joined=None))]
    notices += phone.notices_of(job._replace(joined="a turn"))  # steered words that never arrived have no run
    if was_kept(seen, first):
        return False  # it joined the lane only once the owner had chosen
    was_dead = any(seen.times_told(first.contact, notice, first.at) for notice in notices)
    untold = _was_removed(seen, first.contact)
    return not ((was_dead or untold) and seen.words_for(first, agent, "retry", "recover"))


def each_reply_shows_once(seen):
    replies = defaultdict(list)
    for (words, agent), runs in seen.runs.items():
        # Words that are retried can enter the same turn again, once that goes on, and then share its one answer.
        if len({run.answer for run in runs if seen.showings[run.answer]}) > 1:
            yield f"{agent} answered {words} twice"
        for mark in (mark for run in runs if not run.joined for mark in (run.answer, run.ending)):
            replies[mark, runs[0].message.contact] = seen.showings[mark]
    marks = [(run.answer, run.message.contact) for run in seen.record.side_runs if not run.joined]
    marks += [(turn.answer, OWNER) for turn in seen.record.desk_turns]
    marks += [(remark, contact) for contact, remark in seen.record.remarks]
    replies |= {(mark, contact): seen.showings[mark] for mark, contact in marks}
    for bubble in seen.record.bubbles:
        if request := phone.request_in(bubble.text):
            replies[request, OWNER].append(bubble)
    for (reply, contact), bubbles in replies.items():
        if any(bubble.contact != contact for bubble in bubbles):
            yield f"{reply} went to someone else"
        repeats = sum(not seen.was_sent_again_on_request(earlier, later) for earlier, later in pairwise(bubbles))
        if repeats > (_times_put_again(seen, reply[0]) if repeats and isinstance(reply, tuple) else 0):
            yield f"{reply} showed {len(bubbles)} times"


def _times_put_again(seen, number):
    """For a yes that arrived too late, or a vague one long after the request. Its writer is told so each time."""
    return sum(seen.times_told(OWNER, notice(number)) for notice in (about_answers.stale, about_answers.faded))


def histories_are_true_and_short(seen):
    lanes = defaultdict(list)
    for run in (run for run in seen.record.runs if not run.joined):
        earlier = lanes[run.lane]
        answered = {other.answer for other in earlier if other.answer in run.history and _was_given(seen, other)}
        others = [answer for answer in run.history if answer == SMALL_TALK or answer.startswith("remark")]
        if len(run.history) > MOST_TURNS or len(run.history) != len(answered) + len(others):
            yield f"{run.agent} got {run.message.words} with {run.history}"
        if len(run.history) == MOST_TURNS:
            seen.record.totals["agent runs with a full history"] += 1
        elif not seen.commands(run.message.contact, "/new"):
            read = {other.answer for other in earlier if _was_read_as_finished(seen, other, run.at)}
            if forgotten := read - answered:
                yield f"{run.agent} got {run.message.words} without {forgotten}"
        earlier.append(run)


def _was_read_as_finished(seen, run, by):
    broken_off = f"{run.answer}\n\n{about_turns.ENDINGS[Ending.BROKEN_OFF]}"
    if (job := seen.jobs.get((run.message.words, run.agent))) and job.status in (Status.CANCELLED, Status.DISCARDED):
        return False  # a long answer has that line in a later bubble
    return any(bubble.at < by and broken_off not in bubble.text for bubble in seen.showings[run.answer])


def _was_given(seen, run):
    return seen.showings[run.answer] or seen.times_told(run.message.contact, run.answer)


def strangers_get_nothing(seen):
    yield from (f"they read {bubble.text!r}" for bubble in seen.record.bubbles if bubble.contact == STRANGER)
    for message in seen.prompts:
        reachable = settings_after(message.edits_always).agents_for(message.contact)
        if message.contact == OWNER:
            reachable = {*reachable, CLAUDE, CODEX, ""}  # terminals, and no agent yet
        for agent in seen.agents_of(message):
            if agent not in reachable and ((message.words, agent) in seen.jobs or (message.words, agent) in seen.runs):
                yield f"{message.words} from the {message.contact} was taken for {agent}"


def the_daemon_meets_no_fault_of_its_own(seen):
    yield from seen.record.faults


INVARIANTS = (
    the_daemon_meets_no_fault_of_its_own,
    strangers_get_nothing,
    only_the_owner_says_yes,
    silence_is_no_refusal,
    a_task_goes_on_once_and_only_when_asked,
    effects_stay_with_their_contact,
    no_call_has_its_effect_twice,
    each_effect_is_told_once,
    teammates_work_only_with_leave,
    each_task_and_time_runs_once,
    other_words_need_a_yes_that_shows_the_first_task,
    a_teammates_answer_is_not_lost,
    words_go_where_they_were_sent,
    words_enter_a_terminal_once,
    a_terminals_answer_is_not_lost,
    speech_between_turns_is_not_lost,
    nothing_runs_twice_unasked,
    a_reason_is_given_once_and_only_with_a_no,
    nothing_is_lost,
    each_reply_shows_once,
    lanes_keep_order,
    the_sender_is_told,
    histories_are_true_and_short,
    the_bell_tells_no_content,
    a_silence_is_asked_about_once,
)


def judge(record, store):
    evidence = Evidence(record, store)
    for invariant in INVARIANTS:
        for problem in invariant(evidence):
            raise Violation(invariant.__name__.replace("_", " "), problem)
