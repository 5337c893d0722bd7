"""From a seed to a schedule.

Each schedule has a theme and only some kinds of trouble, since a rare meeting of three things hardly ever comes up in
an even mix of thirty.
"""

from random import Random

from tests.simulation import steps
from tests.simulation.settings import EDITS
from tests.simulation.steps import (
    AGENTS,
    GUEST,
    MODEL,
    OWNER,
    SESSION_AGENTS,
    STEERED_AGENT,
    STRANGER,
    Act,
    Deed,
    Glitch,
    Use,
)

_ACTS = {
    Act.ANSWER_AT_LENGTH: 0.2,
    Act.ANSWER_BANNED: 1,
    Act.ASK: 2,
    Act.ASK_THRICE: 0.5,
    Act.ASK_NOW_AND_THEN: 0.3,
    Act.ASK_AND_GO_ON: 0.5,
    Act.OFFER_CHOICES: 0.5,
    Act.BE_DOWN: 2,
    Act.TURN_AWAY: 2,
    Act.REJECT: 2,
    Act.LOSE_PROMPT: 2,
    Act.LOSE_RECEIPT: 3,
    Act.GARBLE_RESULT: 2,
}
_COMMANDS = {
    "/retry": 4,
    "/retry all": 3,
    "/retry 1": 1,
    "重试": 1,
    "/skip": 2,
    "/skip 1": 1,
    "/cancel": 2,
    "/cancel all": 1,
    "停": 1,
    "/new": 1,
    "/more": 1,
    "/status": 0.5,
}
_DECISIONS = {"同意": 5, "好的": 3, "都同意": 1, "A": 2, "B": 1, "拒绝": 1, "/approve": 2, "/deny": 1}
_DECISIONS |= {"同意 {}": 2, "/approve {}": 2, "/approve {} always": 1, "/answer {} A": 1, "/deny {}": 1}
_DECISIONS |= {"同意 {} {}": 1.5, "都同意 {}": 1, "@dev 同意": 1.5, "同意，顺便更新文档": 1, "同意，但先备份": 1}
_THEMES = {"mixed": 18, "permissions": 12, "two requests": 6, "steering": 5, "team": 6, "schedules": 3, "long talk": 1}
_THEMES |= {"terminals": 14, "which one": 5, "a yes for the turn": 8, "retried asker": 6}
_THEMES |= {"night": 14, "tools": 14}
_USES = {Use.REMIND: 3, Use.REMEMBER: 3, Use.REPEAT: 2, Use.LIST: 1}
_MODEL_ACTS = {Act.LOSE_RECEIPT: 4, Act.TURN_AWAY: 2, Act.REJECT: 3, Act.BE_DOWN: 1, Act.GARBLE_RESULT: 1}
_NIGHT_ACTS = {Act.MEET_A_LIMIT: 6, Act.ASK: 4, Act.ASK_NOW_AND_THEN: 2, Act.LOSE_RECEIPT: 2, Act.LOSE_PROMPT: 1}
_NIGHT_ACTS |= {Act.ASK_FOR_A_PLAN: 1, Act.OFFER_CHOICES: 0.5, Act.ASK_AND_GO_ON: 0.5, Act.TURN_AWAY: 0.5}
_NIGHT_WORDS = {"继续": 6, "/continue": 1, "A": 3, "/answer {} A": 2, "/answer {} B": 2, "停": 1.5, "/retry": 1.5}
_NIGHT_WORDS |= {"同意 {}": 2, "拒绝 {}": 0.7, "/skip": 0.7}
_NIGHT_PAUSES = {0.1: 2, 2: 3, 8: 6, 700: 1, 900: 3, 8 * 3600: 0.3, steps.DAY + 60: 0.4}
_DESK_ACTS = {Act.ANSWER: 5, Act.ASK: 2, Act.ASK_THRICE: 1, Act.ASK_NOW_AND_THEN: 1}
_DEEDS = {Deed.TYPE: 6, Deed.WAKE_UP: 2, Deed.ANSWER: 2, Deed.ESCAPE: 0.7, Deed.CLOSE: 1}
_NAMES = {"shop": 6, "shop2": 2, "blog": 2}  # of terminals
_CHOICES = {"1": 4, "2": 3, "3": 1, "shop": 1, "ann": 1, steps.NEVER_MIND: 1}  # replies to "which one?"
# Around the daemon's own times: a send, a turn, a backoff, a request's timeout, a stale message.
_PAUSES = {0.01: 3, 0.1: 3, 0.4: 4, 1.5: 4, 6: 2, 25: 1, 130: 0.3}


def schedule_for(seed):
    return _Author(Random(seed)).write()


class _Author:
    def __init__(self, random):
        self._random = random
        self._theme = self._pick(_THEMES)
        asking = self._theme in ("permissions", "two requests")
        sessions = (*SESSION_AGENTS, STEERED_AGENT)
        usual = {"steering": (STEERED_AGENT,), "team": sessions, "retried asker": sessions}.get(self._theme)
        usual = (random.choice(sessions),) if self._theme == "night" else usual
        usual = (MODEL,) if self._theme == "tools" else usual
        self._agents = SESSION_AGENTS if asking else usual or random.sample(AGENTS, random.randint(1, 3))
        self._contacts = {OWNER: 6, GUEST: random.choice((0, 3)), STRANGER: 0.5}
        troubles = {
            self._copy: 1,
            self._inject: 1,
            self._operate: 3,
            self._toggle: 1,
            self._disturb: 2,
            self._close_window: 1,
            self._lag: 1,
            self._fail_commits: 1,
            self._crash: 3,
            self._restart: 1,
            self._stamp_lag: 2,
            self._suspend: 0.7,
            self._log_in_again: 0.3,
        }
        self._kinds = {kind: weight for kind, weight in troubles.items() if random.random() < 0.5}
        self._kinds |= {self._say: 3, self._command: 1.5 if asking else 3, self._decide: 6 if asking else 0.5}
        self._kinds |= {"steering": {self._say: 9}, "team": {self._decide: 3}}.get(self._theme, {})
        if self._theme in ("terminals", "which one", "a yes for the turn"):
            self._kinds |= {self._at_the_desk: 7, self._tell: 4, self._open: 1, self._come_or_go: 1.5}
            self._kinds |= {self._say: 1, self._command: 2, self._decide: 3, self._choose: 1}
        if self._theme == "terminals" and random.random() < 0.5:
            self._kinds |= {self._crash: 5, self._restart: 3}
        if self._theme == "night":
            self._kinds |= {self._say: 1, self._command: 1, self._order: 2, self._night_word: 5, self._long_wait: 2}
        if self._theme == "tools":
            self._contacts[GUEST] = 4
            self._kinds |= {self._say: 0.5, self._errand: 3, self._forget: 1, self._decide: 2}
        if self._theme == "retried asker":
            self._kinds |= {self._say: 0.3, self._decide: 4}
        if self._theme == "schedules":
            self._kinds |= {self._plan: 2, self._minutes: 8, self._move_clock: 2, self._decide: 0, self._say: 0}

    def write(self):
        random, schedule = self._random, []
        if self._theme == "long talk":  # enough to fill a history and to spend a budget
            schedule += [steps.Say(OWNER, (self._agents[0],), seconds=random.choice((0, 0.2)))] * 14
        if self._theme == "two requests":  # one on the phone for a while, and perhaps about to lapse, then another
            for agent, seconds in zip(SESSION_AGENTS, (random.choice((1, 17, 19)), 1), strict=True):
                contact = random.choice((OWNER, GUEST)) if agent == "dev" else OWNER
                schedule += [steps.Say(contact, (agent,), (random.choice((Act.ASK, Act.ASK_THRICE)),))]
                schedule.append(steps.Wait(seconds))
            schedule += random.choice(([], [steps.Wait(6), self._decide()]))
        if self._theme == "permissions" and random.random() < 0.8:  # an owner who answers about when a request comes
            schedule += [self._stamp_lag(), self._say()._replace(contact=OWNER), steps.Wait(1)]
            for _ in range(random.randint(2, 6)):
                act = self._pick(
                    {self._decide: 8, self._say: 1, self._lag: 0.5, self._suspend: 0.3, self._stamp_lag: 1}
                )
                schedule += [steps.Wait(random.choice((0, 0.3, 1, 2, 3.5, 5.5, 5.5, 7))), act()]
        scenes = {
            "terminals": self._terminals,
            "which one": self._words_after_a_terminals_answer,
            "a yes for the turn": self._yes_for_the_turn,
            "retried asker": self._retried_asker,
            "night": self._night,
            "tools": self._errands,
        }
        if self._theme in scenes:
            schedule += scenes[self._theme]()
        if self._theme == "schedules":
            schedule.append(self._plan())
        opening = () if schedule else (self._say, self._say)
        for kind in (*opening, *(self._pick(self._kinds) for _ in range(random.randint(3, 10)))):
            schedule.append(kind())
            if random.random() < 0.6:
                schedule.append(steps.Wait(self._pick(_PAUSES)))
        return schedule

    def _terminals(self):
        opened = [self._open() for _ in range(self._pick({1: 3, 2: 2, 3: 1}))]
        return [steps.Command(OWNER, self._random.choice((steps.AWAY, "/status"))), *opened, steps.Wait(1)]

    def _words_after_a_terminals_answer(self):
        random = self._random
        scene = [*self._terminals(), random.choice((self._tell, self._say))(), steps.Wait(2)]
        scene += [steps.Command(OWNER, steps.AWAY), steps.Wait(1), steps.AtTheDesk(Deed.TYPE, random.randrange(3))]
        scene += [steps.Wait(random.choice((2, 7, 7, 7))), *[steps.Say(OWNER)] * random.choice((1, 1, 2))]
        return [*scene, *self._perhaps_trouble(), steps.Wait(1), self._choose(), steps.Wait(1)]

    def _yes_for_the_turn(self):
        """And then whatever may end it."""
        random, seconds = self._random, self._random.choice((1, 3))
        act = random.choice((Act.ASK_NOW_AND_THEN, Act.ASK))
        starts = (
            steps.Say(OWNER, (STEERED_AGENT,), (random.choice((act, Act.ASK_AND_GO_ON, Act.ASK_AND_GO_ON)),), seconds),
            steps.Tell("shop", (act,), seconds),
            steps.AtTheDesk(Deed.TYPE, 0, act, seconds),
        )
        scene = [steps.Command(OWNER, steps.AWAY), steps.Open("shop"), steps.Wait(2), start := random.choice(starts)]
        for _ in range(random.randint(2, 3)):
            word = self._pick({"都同意": 3, "都同意 {}": 3, "同意": 1, "同意，但先备份": 1})
            scene += [steps.Wait(seconds + 7), steps.Decide(OWNER, word), steps.Wait(random.choice((0.5, 2.5)))]
            scene += [*random.choice(([], [start], [start], [random.choice(starts)])), *self._perhaps_trouble()]
        return scene

    def _retried_asker(self):
        random = self._random
        asker, *others = random.sample(self._agents, 3)
        chain = (random.choice((*others, "ann")), "bob")[: self._pick({1: 4, 2: 1})]
        acts, theirs = (random.choice(((), (Act.LOSE_RECEIPT,), (self._pick(_ACTS),))) for _ in range(2))
        say = steps.Say(OWNER, (asker,), acts, 2, hands_to=chain, names_them=True, their_acts=theirs)
        scene = [say._replace(rewords=random.random() < 0.4), steps.Wait(random.choice((2.2, 3, 3, 4.6)))]
        scene += [random.choice((steps.Crash(random.randrange(6)), steps.Restart())), steps.Wait(4)]
        scene += [steps.Command(OWNER, random.choice(("/retry all", f"/retry {asker}", "/retry 1"))), steps.Wait(4)]
        return [*scene, *random.choice(([], [steps.Decide(OWNER, "同意 {}"), steps.Wait(1)]))]

    def _night(self):
        scene = [*[steps.BePatient()] * (self._random.random() < 0.8), *self._perhaps_trouble(), self._order()]
        for _ in range(self._random.randint(1, 4)):
            scene += [self._long_wait(), *self._perhaps_trouble(), self._night_word()]
        return [*scene, self._long_wait()]

    def _errands(self):
        scene = []
        for _ in range(self._random.randint(1, 2)):
            scene += [*self._perhaps_trouble(), self._errand(), steps.Wait(self._random.choice((0.05, 0.5, 1.5, 4)))]
            scene.append(self._pick(self._kinds)())
        return scene

    def _errand(self):
        """For the model, which may ask a teammate; or for a session, which asks the model."""
        random = self._random
        rounds = [[self._pick(_USES) for _ in range(random.randint(1, 2))] for _ in range(random.randint(1, 3))]
        acts, theirs = (tuple(self._pick(_MODEL_ACTS) for _ in range(random.randrange(most))) for most in (4, 2))
        first, *others = self._pick({(MODEL,): 4, (MODEL, "dev"): 2, (MODEL, "ann"): 1, ("dev", MODEL): 1})
        if first == MODEL and others:
            random.choice(rounds).append(Use.ASK_AGENT)
        say = steps.Say(self._pick(self._contacts), (first,), acts, random.choice((0, 0.2, 1)), their_acts=theirs)
        return say._replace(hands_to=tuple(others), names_them=random.random() < 0.8, rounds=tuple(map(tuple, rounds)))

    def _forget(self):
        return steps.Command(self._pick(self._contacts), self._random.choice(("/forget 1", "/memory", "/schedules")))

    def _order(self):
        acts = tuple(self._pick(_NIGHT_ACTS) for _ in range(self._random.randint(1, 3)))
        return steps.Say(OWNER, self._agents, acts, self._random.choice((0, 1, 5)), auto=self._random.random() < 0.5)

    def _night_word(self):
        return steps.Decide(self._pick(self._contacts), self._pick(_NIGHT_WORDS), times=self._pick({1: 4, 2: 1}))

    def _long_wait(self):
        return steps.Wait(self._pick(_NIGHT_PAUSES))

    def _perhaps_trouble(self):
        return [self._pick(self._kinds)()] if self._random.random() < 0.4 else []

    def _pick(self, weights):
        return self._random.choices(tuple(weights), weights.values())[0]

    def _say(self):
        random = self._random
        count = min(self._pick({0: 1, 1: 7, 2: 1}), len(self._agents))
        acts = tuple(self._pick(_ACTS) for _ in range(self._pick({0: 4, 1: 4, 2: 1, 3: 1})))
        if self._theme == "permissions" and random.random() < 0.8:
            acts = (self._pick({Act.ASK: 2, Act.ASK_THRICE: 3, Act.OFFER_CHOICES: 1, Act.ASK_AND_GO_ON: 1}), *acts[1:])
        mentions, seconds = tuple(random.sample(self._agents, count)), random.choice((0, 0, 0.2, 1, 3))
        say = steps.Say(self._pick(self._contacts), mentions, acts, seconds, banned=random.random() < 0.03)
        if self._theme == "steering":
            return say._replace(mentions=self._agents, seconds=random.choice((0, 0.2, 3, 8)))
        if self._theme == "team" and mentions:
            chain = tuple(random.choices(AGENTS, k=self._pick({1: 5, 2: 3, 3: 2})))  # circles too
            theirs = (self._pick(_ACTS),) * self._pick({0: 1, 1: 1})
            say = say._replace(hands_to=chain, names_them=random.random() < 0.7, their_acts=theirs)
            return say._replace(rewords=random.random() < 0.3)
        return say

    def _open(self):
        return steps.Open(self._pick({"shop": 3, "blog": 1}), self._random.choice((steps.CLAUDE, steps.CODEX)))

    def _at_the_desk(self):
        random = self._random
        return steps.AtTheDesk(self._pick(_DEEDS), random.randrange(3), self._pick(_DESK_ACTS), self._desk_seconds())

    def _tell(self):
        acts = _DESK_ACTS | {Act.TURN_AWAY: 1, Act.LOSE_PROMPT: 1, Act.LOSE_RECEIPT: 1.5}
        return steps.Tell(self._pick(_NAMES), (self._pick(acts),), self._desk_seconds())

    def _desk_seconds(self):
        return self._random.choice((0, 0.2, 1, 3, 12))

    def _come_or_go(self):
        return steps.Command(OWNER, self._pick({steps.AWAY: 2, steps.BACK: 1}))

    def _choose(self):
        return steps.Command(OWNER, self._pick(_CHOICES))

    def _plan(self):
        random = self._random
        acts = tuple(self._pick(_ACTS) for _ in range(random.randrange(3)))
        timing = random.choice((60, 90, "* * * * *", "*/2 * * * *"))
        return steps.Plan(random.choice(self._agents), timing, acts, random.choice((0, 3, 100)))

    def _minutes(self):
        return steps.Wait(self._random.choice((59.9, 61, 150)))

    def _move_clock(self):
        return steps.MoveClock(self._random.choice((-3600, -90, -1, 90, 3600)))

    def _stamp_lag(self):
        return steps.StampLag(self._random.choice((0, 0.5, 2, 4, 4)))

    def _suspend(self):
        return steps.Suspend(self._random.choice((1, 6, 30, 600, 8 * 3600)))

    def _log_in_again(self):
        return steps.LogInAgain()

    def _command(self):
        return steps.Command(self._pick(self._contacts), self._pick(_COMMANDS))

    def _decide(self):
        offset, times = self._pick({0: 8, -1: 2, 1: 1}), self._pick({1: 4, 2: 1})
        return steps.Decide(self._pick(self._contacts), self._pick(_DECISIONS), offset, times)

    def _copy(self):
        return steps.Copy(self._random.randrange(4))

    def _inject(self):
        return steps.Inject(self._say(), self._random.random() < 0.8)

    def _operate(self):
        action = self._pick({"retry": 3, "discard": 1, "recover": 2})
        return steps.Operate(action, self._random.randrange(4), self._random.random() < 0.8)

    def _toggle(self):
        return steps.Toggle(self._random.choice(tuple(EDITS)))

    def _disturb(self):
        glitches = tuple(self._random.choices(tuple(Glitch), k=self._random.randint(1, 3)))
        outage = (Glitch.HTTP_5XX,) * self._random.choice((11, 22)) if self._random.random() < 0.05 else ()
        return steps.Disturb(self._pick({"send": 2, "poll": 1}), glitches + outage)

    def _close_window(self):
        return steps.CloseWindow(self._pick(self._contacts))

    def _lag(self):
        return steps.Lag(self._random.choice((0.001, 0.3, 2, 7)))

    def _fail_commits(self):
        return steps.FailCommits(self._random.randrange(8), self._random.choice((1, 1, 2, 5)))

    def _crash(self):
        return steps.Crash(self._random.randrange(30), self._downtime())

    def _restart(self):
        return steps.Restart(self._downtime())

    def _downtime(self):
        return self._pick({0: 5, 2: 3, 30: 1, 200: 1})
