// Connects this terminal to the owner's WeChat. Written by `exf-weixin desk install`.
import { spawn } from "node:child_process";
import process from "node:process";
import { createInterface } from "node:readline";

const OURS = { line: [], hook: [] };
const WANTED = /^(session\.(status|error|deleted)|permission\.|question\.)/;

export const ExfWeixin = async ({ client }) => {
  if (process.env.EXF_WEIXIN_STARTED_BY || ["acp", "run"].includes(process.argv[2])) return {};
  const [program, ...args] = OURS.line;
  const line = spawn(program, args, { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
  for (const part of [line, line.stdin]) part.on("error", () => {});
  line.unref();
  const send = (message) => line.stdin.write(`${JSON.stringify(message)}\n`);
  const sessions = new Set();

  createInterface({ input: line.stdout }).on("line", async (text) => {
    const { id, ...request } = JSON.parse(text);
    if (!request.url) return send({ id, data: [...sessions] });
    const { data, error } = await client._client.request(request).catch((error) => ({ error: String(error) }));
    send({ id, data, error });
  });

  return {
    event: async ({ event }) => {
      if (!WANTED.test(event.type)) return;
      if (event.type === "session.status") sessions.add(event.properties.sessionID);
      send({ event });
    },
    dispose: async () => line.kill(),
  };
};
