// Puts what the owner writes in WeChat into this session, before Claude Code 2.1.341. Written by `exf-weixin desk install`.
const OURS = {};
let reports = Promise.resolve();

export const register = (on) => {
  let turnId;

  on("turn.start", ($, e, next) => {
    if (!e.agentId) {
      turnId = e.turnId;
      report($, { hook_event_name: "Began" });
    }
    return next(e);
  });

  on("turn.complete", ($, e, next) => {
    if (!e.agentId) report($, { hook_event_name: "Ended", reason: e.reason, answer: e.answer });
    return next(e);
  });

  on("session.start", async ($, e, next) => {
    const started = await next(e);
    if (e.isInteractive) listen($, () => turnId).catch(() => {});
    return started;
  });
};

async function listen($, turnId) {
  let rest = "";
  for await (const { stream, text } of $.process.spawn({ argv: OURS.line })) {
    if (stream !== "stdout") continue;
    const lines = (rest + text).split("\n");
    rest = lines.pop();
    for (const order of lines.map((line) => JSON.parse(line))) {
      if (order.abort) $.turn.abort({ turnId: turnId() }).catch(() => {});
      else void say($, order);
    }
  }
}

async function say($, { id, session, text }) {
  const result = { hook_event_name: "Said", id, at: Date.now() / 1000 };
  try {
    if ((await $.session.id()) !== session) result.drop = "another session";
    else result.drop = (await $.prompt.submit({ text, asUser: true, wait: false })).drop;
  } catch (error) {
    result.error = String(error);
  }
  report($, result);
}

// One at a time, so that a turn's end never overtakes the next one's start.
function report($, event) {
  const dated = { at: Date.now() / 1000, ...event };
  reports = reports
    .then(async () => $.process.run(OURS.hook, { stdin: JSON.stringify({ ...dated, session_id: await $.session.id() }) }))
    .catch(() => {});
}
