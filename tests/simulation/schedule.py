"""From a seed to a schedule.

Each schedule has a theme and only some kinds of trouble, since a rare meeting of three things hardly ever comes up in
an even mix of thirty.
"""

from random import Random

from tests.simulation import steps
from tests.simulation.settings import EDITS
from tests.simulation.steps import AGENTS, GUEST, OWNER, SESSION_AGENTS, STRANGER, Act, Glitch

_ACTS = {
    Act.ANSWER_AT_LENGTH: 0.2,
    Act.ANSWER_BANNED: 1,
    Act.ASK: 2,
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
    "/new": 1,
    "/more": 1,
    "/status": 0.5,
}
_DECISIONS = {"同意": 4, "/approve": 2, "/approve {}": 4, "/approve {} always": 1, "/deny": 1, "/deny {}": 1, "拒绝": 1}
# Around the daemon's own times: a send, a turn, a backoff, a request's timeout, a stale message.
_PAUSES = {0.01: 3, 0.1: 3, 0.4: 4, 1.5: 4, 6: 2, 25: 1, 130: 0.3}


def schedule_for(seed):
    return _Author(Random(seed)).write()


class _Author:
    def __init__(self, random):
        self._random = random
        self._theme = self._pick({"mixed": 25, "permissions": 8, "two requests": 6, "long talk": 1})
        asking = self._theme in ("permissions", "two requests")
        self._agents = SESSION_AGENTS if asking else random.sample(AGENTS, random.randint(1, 3))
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
        }
        self._kinds = {kind: weight for kind, weight in troubles.items() if random.random() < 0.5}
        self._kinds |= {self._say: 3, self._command: 1.5 if asking else 3, self._decide: 6 if asking else 0.5}

    def write(self):
        random, schedule = self._random, []
        if self._theme == "long talk":  # enough to fill a history and to spend a budget
            schedule += [steps.Say(OWNER, (self._agents[0],), seconds=random.choice((0, 0.2)))] * 14
        if self._theme == "two requests":  # one on the phone for a while, and perhaps about to lapse, then another
            for agent, seconds in zip(SESSION_AGENTS, (random.choice((1, 17, 19)), 1), strict=True):
                contact = random.choice((OWNER, GUEST)) if agent == "dev" else OWNER
                schedule += [steps.Say(contact, (agent,), (Act.ASK,)), steps.Wait(seconds)]
        opening = () if schedule else (self._say, self._say)
        for kind in (*opening, *(self._pick(self._kinds) for _ in range(random.randint(3, 10)))):
            schedule.append(kind())
            if random.random() < 0.6:
                schedule.append(steps.Wait(self._pick(_PAUSES)))
        return schedule

    def _pick(self, weights):
        return self._random.choices(tuple(weights), weights.values())[0]

    def _say(self):
        random = self._random
        count = min(self._pick({0: 1, 1: 7, 2: 1}), len(self._agents))
        acts = tuple(self._pick(_ACTS) for _ in range(self._pick({0: 4, 1: 4, 2: 1, 3: 1})))
        if self._theme == "permissions" and random.random() < 0.8:
            acts = (Act.ASK, *acts[1:])
        mentions, seconds = tuple(random.sample(self._agents, count)), random.choice((0, 0, 0.2, 1, 3))
        return steps.Say(self._pick(self._contacts), mentions, acts, seconds, banned=random.random() < 0.03)

    def _command(self):
        return steps.Command(self._pick(self._contacts), self._pick(_COMMANDS))

    def _decide(self):
        return steps.Decide(self._pick(self._contacts), self._pick(_DECISIONS), self._pick({0: 5, -1: 2, 1: 2}))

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
