// Puts what the owner writes in WeChat into this session. Written by `exf-weixin desk install`.
const OURS = { line: [], hook: [] };

export const register = (on) => {
  let turnId;

  on("turn.start", ($, e, next) => {
    if (!e.agentId) turnId = e.turnId;
    return next(e);
  });

  on("turn.complete", ($, e, next) => {
    if (!e.agentId && e.reason === "aborted") void report($, { hook_event_name: "Aborted", answer: e.answer });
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
  await report($, result);
}

async function report($, event) {
  try {
    await $.process.run(OURS.hook, { stdin: JSON.stringify({ ...event, session_id: await $.session.id() }) });
  } catch {
    // The desk goes on without us.
  }
}
