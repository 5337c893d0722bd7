// Connects this terminal to the owner's WeChat, in OpenCode 1 and 2. Written by `exf-weixin desk install`.
import { execFile, spawn } from "node:child_process";
import { writeFile } from "node:fs/promises";
import process from "node:process";
import { createInterface } from "node:readline";
import { promisify } from "node:util";

const OURS = {};
const SUBJECTS = ["command", "filePath", "path", "pattern", "url", "query", "description", "code"];
const EVENTS_1 = /^(session\.(status|deleted)|permission\.|question\.|todo\.updated)/;
const EVENTS_2 = /^(session\.(execution\.|deleted|step\.(started|ended))|permission\.|form\.)/;

export default { id: "exf-weixin", server: version1, setup: version2 };

async function version1({ client }) {
  if (process.env.EXF_WEIXIN_STARTED_BY || ["acp", "run"].includes(process.argv[2])) return {};
  const sessions = new Set();
  const request = (options) => client._client.request(options);
  const line = openLine([], async (order) => {
    if (!order.url) return [...sessions];
    const { data, error } = await request(order);
    if (error) throw error;
    return order.url.includes("/message?") ? data.map(withOnlyItsText) : data;
  });
  request({ method: "GET", url: "/global/health" }).then(({ data }) => noteLoaded(data.version)).catch(() => {});

  return {
    event: async ({ event }) => {
      if (event.type === "session.status") {
        sessions.delete(event.properties.sessionID); // so that the latest comes last
        sessions.add(event.properties.sessionID);
      }
      if (EVENTS_1.test(event.type)) line.report(event.type, event.properties);
    },
    "chat.message": async ({ sessionID }, { parts }) => {
      const typed = parts.filter((part) => !part.synthetic);
      const text = typed.map((part) => part.text ?? "").join("");
      line.report("prompted", { sessionID, text, byAgent: !typed.length });
    },
    "tool.execute.before": async ({ sessionID, tool }, { args }) => {
      line.report("step", { sessionID, tool, subject: subjectOf(args) });
    },
    "tool.execute.after": async ({ sessionID, tool, args }, output) => {
      const files = tool === "apply_patch" ? output?.metadata?.files?.map((file) => file.filePath) : [args?.filePath];
      if (/^(edit|write|apply_patch)$/.test(tool)) line.report("edited", { sessionID, files });
    },
    dispose: async () => line.close(),
  };
}

function withOnlyItsText({ info, parts }) {
  return { info, parts: parts.filter((part) => part.type === "text") };
}

// It runs once for each directory, in a service that outlives the windows, and hears the events of all directories.
async function version2(ctx) {
  if (!ctx.event?.subscribe) return; // version 1 calls this too
  if (process.env.EXF_WEIXIN_STARTED_BY || ctx.app.name === "acp") return;
  const { directory } = ctx.location;
  const events = ctx.event.subscribe();
  const sessions = new Set();
  const working = new Set();
  const calls = new Map();
  const requests = new Map();
  // The command reaches only the background service, and `ctx` cannot answer a form.
  const answersForms = process.argv.includes("--service");
  const api = (...args) => {
    const here = ["--header", `x-opencode-directory:${encodeURIComponent(directory)}`];
    return promisify(execFile)(process.execPath, ["api", ...args, ...here], { cwd: directory, windowsHide: true });
  };
  const orders = {
    state: () => ({ directory, sessions: [...sessions], working: [...working], requests: [...requests.values()] }),
    session: (given) => ctx.session.get(given),
    prompt: async (given) => void (await ctx.session.prompt(given)),
    interrupt: (given) => ctx.session.interrupt(given),
    permit: (given) => ctx.permission.reply(given),
    lastTurn: async ({ sessionID, endedBy }) => lastTurn(await ctx.session.context({ sessionID }), endedBy),
    fill: async ({ url, answer }) => void (await api("post", `${url}/reply`, "--data", JSON.stringify({ answer }))),
    dismiss: async ({ url }) => void (await api("delete", url)),
  };
  const line = openLine(["version-2"], async ({ order, given }) => orders[order](given));
  void noteLoaded(ctx.app.version);

  function hear({ type, data, location, created }) {
    const { sessionID } = data;
    if (location?.directory === directory) {
      if (sessionID?.startsWith("ses")) sessions.add(sessionID);
    } else if (location || !sessions.has(sessionID)) {
      sessions.delete(sessionID);
      return;
    }
    const report = (name, details) => line.report(name, details, created);
    if (type === "session.inbox.enqueued" && /^(user|synthetic)$/.test(data.item.type)) {
      report("prompted", { sessionID, text: data.item.payload.text, byAgent: data.item.type !== "user" });
    } else if (type === "session.tool.input.started") {
      calls.set(data.id, { sessionID, tool: data.name });
    } else if (type === "session.tool.called") {
      const call = { sessionID, tool: calls.get(data.id)?.tool ?? "", input: data.input };
      calls.set(data.id, call);
      report("step", { sessionID, tool: call.tool, subject: subjectOf(call.input) });
    } else if (type === "session.tool.success" || type === "session.tool.failed") {
      const { tool, input } = calls.get(data.id) ?? {};
      if (/^(edit|write)$/.test(tool) && !data.error) report("edited", { sessionID, files: [input.path] });
      calls.delete(data.id);
    } else if (type === "permission.asked" || type === "form.created") {
      const request = data.form ? describeForm(data.form) : { ...data, call: calls.get(data.source?.id) };
      requests.set(request.id, { type, properties: request });
      report(type, request);
    } else if (EVENTS_2.test(type)) {
      keepState(type, data);
      report(type, data);
    }
  }

  // An MCP server's form names no session.
  function describeForm(form) {
    const url = `/api/session/${form.sessionID}/form/${form.id}`;
    const likeliest = [...calls.values()].at(-1)?.sessionID ?? [...sessions].at(-1);
    const sessionID = sessions.has(form.sessionID) ? form.sessionID : likeliest;
    return { ...form, sessionID, url: answersForms ? url : undefined };
  }

  function keepState(type, { id, requestID, sessionID }) {
    if (/^(permission\.replied|form\.(replied|cancelled))$/.test(type)) requests.delete(requestID ?? id);
    if (type.endsWith(".started")) working.add(sessionID);
    if (!/\.(succeeded|failed|interrupted|deleted)$/.test(type)) return;
    working.delete(sessionID);
    for (const [key, call] of calls) if (call.sessionID === sessionID) calls.delete(key);
    for (const [key, { properties }] of requests) if (properties.sessionID === sessionID) requests.delete(key);
  }

  void (async () => {
    for await (const event of events) {
      try {
        hear(event);
      } catch {
        // One odd event must not cost those after it.
      }
    }
  })()
    .catch(() => {})
    .finally(line.close);
  return line.close;
}

// An `idle` message ends each turn.
function lastTurn(messages, endedBy) {
  const isEnd = (message) => message.type === "idle";
  const end = messages.findLastIndex((message) => isEnd(message) && message.time.created <= endedBy);
  const before = end < 0 ? [] : messages.slice(0, end);
  const replies = before.slice(before.findLastIndex(isEnd) + 1).filter((message) => message.type === "assistant");
  const textOf = ({ content }) => content.flatMap((part) => (part.type === "text" ? [part.text] : []));
  return { ...messages[end], replies: replies.map((reply) => ({ finish: reply.finish, texts: textOf(reply) })) };
}

function subjectOf(input) {
  return (SUBJECTS.map((key) => input?.[key]).find((value) => typeof value === "string") ?? "").slice(0, 4000);
}

function noteLoaded(version) {
  return writeFile(OURS.loaded, String(version), { mode: 0o600 }).catch(() => {});
}

function openLine(dialect, obey) {
  const [program, ...args] = [...OURS.line, ...dialect];
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
  for (const part of [child, child.stdin]) part.on("error", () => {});
  child.unref();
  const send = (message) => child.stdin.write(`${JSON.stringify(message)}\n`);
  createInterface({ input: child.stdout }).on("line", (text) => {
    const { id, ...order } = JSON.parse(text);
    obey(order).then(
      (data) => send({ id, data }),
      (error) => send({ id, error: error instanceof Error ? String(error) : error }),
    );
  });
  return {
    report: (type, properties, at = Date.now()) => send({ event: { type, properties, at: at / 1000 } }),
    close: () => void child.kill(),
  };
}
