import { spawn as spawnServer, spawnSync } from "node:child_process";
import { createInterface } from "node:readline";

const GREETING_MILLISECONDS = 20_000;

export function textOf(content = []) {
  return content.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n");
}

function greeting(name) {
  return { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name, version: "1" } };
}

function lineOf(message) {
  return `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
}

/** What `greet` gives, from a server that ends again at once. Undefined on any failure. */
export function toolsAtOnce({ command, args }, cwd, name, timeout) {
  const input = [
    { id: 1, method: "initialize", params: greeting(name) },
    { method: "notifications/initialized" },
    { id: 2, method: "tools/list" },
  ];
  const options = { cwd, timeout, killSignal: "SIGKILL", encoding: "utf8", windowsHide: true };
  try {
    const { stdout } = spawnSync(command, args, { ...options, input: input.map(lineOf).join("") });
    const answers = stdout.trim().split("\n").map((line) => JSON.parse(line));
    const resultOf = (id) => answers.find((answer) => answer.id === id).result;
    return { tools: [...resultOf(2).tools], instructions: resultOf(1).instructions };
  } catch {
    return undefined;
  }
}

/** As much of MCP as our own server needs. The file that `init` writes can import no package. */
export class McpClient {
  waiting = new Map();
  lastId = 0;
  hasEnded = false;

  constructor({ command, args }, cwd) {
    const stdio = ["pipe", "pipe", "ignore"];
    this.child = spawnServer(command, args, { cwd, stdio, windowsHide: true });
    this.child.on("error", () => this.onEnd()).on("close", () => this.onEnd());
    this.child.stdin.on("error", () => {}); // `close` follows
    createInterface({ input: this.child.stdout }).on("line", (line) => this.onLine(line));
  }

  /** Gives the server's tools, and its instructions for the model. */
  async greet(name) {
    const signal = AbortSignal.timeout(GREETING_MILLISECONDS);
    const { instructions } = await this.request("initialize", greeting(name), signal);
    this.send({ method: "notifications/initialized" });
    const { tools } = await this.request("tools/list", {}, signal);
    return { tools, instructions };
  }

  async request(method, params, signal) {
    signal?.throwIfAborted();
    const id = ++this.lastId;
    const answered = new Promise((resolve) => this.waiting.set(id, resolve));
    const cancel = () => {
      // The protocol forbids cancelling the handshake.
      if (method !== "initialize") {
        this.send({ method: "notifications/cancelled", params: { requestId: id } });
      }
      this.waiting.get(id)({ error: { message: "The call was cancelled." } });
    };
    signal?.addEventListener("abort", cancel);
    if (this.hasEnded) this.onEnd();
    else this.send({ id, method, params });
    const { result, error } = await answered;
    signal?.removeEventListener("abort", cancel);
    this.waiting.delete(id);
    if (error) throw new Error(error.message);
    return result;
  }

  send(message) {
    this.child.stdin.write(lineOf(message));
  }

  onLine(line) {
    try {
      const message = JSON.parse(line);
      if (!message.method) this.waiting.get(message.id)?.(message);
    } catch {
      // It is no answer of the server's.
    }
  }

  onEnd() {
    this.hasEnded = true;
    const error = { message: "Elbowroom's server has ended. Call the tool again to restart it." };
    for (const resolve of this.waiting.values()) resolve({ error });
  }

  close() {
    this.child.kill();
  }
}
