// Connects this session to the owner's WeChat. Written by `exf-weixin desk install`.
const OURS = {};
const SUBJECTS = ["command", "file_path", "notebook_path", "pattern", "url", "query", "description", "subject"];
const EDITS = ["Edit", "Write", "NotebookEdit"];
const QUEUEING_MS = 150;

let line;
let sending = Promise.resolve();
let number = 0;
let turn;
let failure;
let hasEndedATurn = false;
let state = { status: "idle" };
let unconfirmed = []; // ends of turns that no daemon has heard of
let unconfirmedDrops = [];
let stopping; // of the running turn, by the phone
const held = []; // words for the running turn: once submitted, Claude would run them even after a stop
const asking = new Map();

export const register = (on) => {
  on("session.start", async ($, e, next) => {
    const started = await next(e);
    if (e.isInteractive) listen($).catch(() => {});
    return started;
  });

  on("classic.SessionStart", ($, e, next) => {
    if (!e.agent_id) report($, "SessionStart", { session_id: e.session_id });
    return next(e);
  });

  on("session.state", ($, e, next) => {
    state = report($, "Status", { status: e.status, waitingFor: e.waitingFor });
    return next(e);
  });

  on("prompt.submit", ($, e, next) => {
    if (e.origin?.name !== "exf-weixin") report($, "Prompted", { text: e.text, origin: e.origin?.kind });
    return next(e);
  });

  on("turn.start", ($, e, next) => {
    if (!e.agentId) {
      failure = undefined;
      turn = report($, "Began", { turnId: e.turnId, text: e.text });
    }
    return next(e);
  });

  on("classic.StopFailure", ($, e, next) => {
    if (!e.agent_id) failure = e.last_assistant_message || e.error;
    return next(e);
  });

  on("classic.PostToolBatch", async ($, e, next) => {
    if (!e.agent_id && held.length && !stopping) {
      release();
      await $.clock.sleep(QUEUEING_MS); // nothing says when they are queued, and the next model call must find them
    }
    return next(e);
  });

  on("turn.complete", ($, e, next) => {
    if (!e.agentId) {
      if (e.reason === "aborted" && !stopping) drop($, held.splice(0));
      const ended = report($, "Ended", { reason: e.reason, answer: e.answer, failure });
      unconfirmed = [...unconfirmed.slice(0, 1), ended]; // the phone may wait for the first, and wants the latest
      turn = undefined;
      hasEndedATurn = true;
      stopping?.done();
      stopping = undefined;
      release();
    }
    return next(e);
  });

  on("tool.check", async ($, e, next) => {
    const verdict = await next(e);
    if (verdict.decision === "ask" && e.tool_use_id) {
      const call = { call: e.tool_use_id, tool: e.tool, agent_id: e.agentId, input: e.input };
      asking.set(call.call, report($, "Asks", call));
    }
    return verdict;
  });

  on("tool.run", ($, e, next) => {
    const subject = SUBJECTS.map((key) => e[key]).find((value) => typeof value === "string") ?? "";
    asking.delete(e.tool_use_id);
    report($, "Runs", { call: e.tool_use_id, tool: e.tool, agent_id: e.agentId, subject: subject.slice(0, 4000) });
    return next(e);
  });

  on("tool.call", async ($, e, next) => {
    try {
      const outcome = await next(e);
      if (outcome.result?.backgroundedByTurnAbort) stopping?.commands.push(outcome.result.backgroundTaskId);
      if (!outcome.deny && !outcome.isError) reportEffect($, e);
      return outcome;
    } finally {
      if (asking.delete(e.tool_use_id)) report($, "Refused", { call: e.tool_use_id });
    }
  });
};

function reportEffect($, e) {
  if (EDITS.includes(e.tool)) report($, "Edited", { path: e.file_path ?? e.notebook_path });
  else if (!e.agentId && /^(TodoWrite|TaskCreate|TaskUpdate)$/.test(e.tool)) report($, "Planned", { todos: e.todos });
}

async function listen($) {
  const { token } = await $.process.open({ argv: [...OURS.line, "two-way"] });
  line = token;
  let rest = "";
  for (let piece = {}; !piece.exit; piece = await $.process.read({ token })) {
    if (piece.stream !== "stdout") continue;
    const lines = (rest + piece.text).split("\n");
    rest = lines.pop();
    for (const order of lines) obey($, JSON.parse(order)).catch(() => {});
  }
  line = undefined;
}

async function obey($, { id, ask, heard, abort, session, text }) {
  if (heard !== undefined) {
    unconfirmed = unconfirmed.filter((ended) => ended.number > heard);
    unconfirmedDrops = unconfirmedDrops.filter((dropped) => dropped.number > heard);
  } else if (ask) {
    const now = ask === "state" ? snapshot() : {};
    send($, (where) => ({ id, ...where, ...now }));
  } else if (abort) {
    if ((await $.session.id()) === session && turn && !stopping) await stop($);
  } else {
    const result = await say($, session, text).catch((error) => ({ error: String(error) }));
    send($, (where) => ({ id, ...where, ...result }));
  }
}

function snapshot() {
  return { number, state, turn, hasEndedATurn, unconfirmed, unconfirmedDrops, asking: [...asking.values()] };
}

// A plugin's abort, unlike Esc, only moves a running command to the background. An aborted turn can call no tool.
async function stop($) {
  const commands = [];
  const ended = new Promise((done) => (stopping = { commands, done }));
  drop($, held.splice(0));
  await $.turn.abort({ turnId: turn.turnId }).catch(() => (stopping = undefined));
  await ended;
  await Promise.all(commands.map((task_id) => $.tool.call({ tool: "TaskStop", task_id })));
}

async function say($, session, text) {
  if ((await $.session.id()) !== session) return { drop: "another session" };
  if (!turn) return submit($, session, text);
  void hold($, session, text);
  return {};
}

async function hold($, session, text) {
  await new Promise((enter) => held.push({ text, enter }));
  const result = await submit($, session, text).catch(() => ({ drop: "refused" }));
  if (result.drop) drop($, [{ text }]);
}

function release() {
  for (const { enter } of held.splice(0)) enter();
}

function drop($, words) {
  if (words.length) unconfirmedDrops.push(report($, "Dropped", { texts: words.map(({ text }) => text) }));
}

async function submit($, session, text) {
  if ((await $.session.id()) !== session) return { drop: "another session" };
  return { drop: (await $.prompt.submit({ text, asUser: true, wait: false })).drop };
}

function report($, name, details) {
  const event = { hook_event_name: name, number: ++number, at: Date.now() / 1000, ...details };
  // In place, since a kept event needs its session too.
  send($, (where) => ({ event: Object.assign(event, { ...where, ...details }) }));
  return event;
}

// In order, and never awaited: the desk must not wait for us.
function send($, compose) {
  if (!line) return;
  const where = Promise.all([$.session.id(), $.session.root()]);
  sending = Promise.all([where, sending])
    .then(([[session_id, root]]) => {
      return $.process.send({ token: line, text: `${JSON.stringify(compose({ session_id, root }))}\n` });
    })
    .catch(() => {});
}
