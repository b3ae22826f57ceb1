import { ENTRIES, harmless, hook } from "./hook.js";

// The user's copy of this file and a worktree's may both be loaded, and the later one's server wins.
const ourServers = (globalThis[Symbol.for("elbowroom.servers")] ??= new WeakSet());

function addServer(config) {
  const present = config.mcp?.elbowroom;
  if (!ENTRIES.server || (present && !ourServers.has(present))) return;
  const server = { type: "local", command: [ENTRIES.server.command, ...ENTRIES.server.args] };
  ourServers.add(server);
  config.mcp = { ...config.mcp, elbowroom: server };
}

/** The sessions of one folder. One with a parent is a subagent. */
class Sessions {
  parents = new Map();
  created = new Set();
  started = new Set();
  lastMessages = new Map();
  openCalls = new Map();
  dialogs = new Map();
  stops = new Map();
  // OpenCode does not wait for its event handlers, so later hooks wait for them here.
  earlierEvents = Promise.resolve();

  constructor(folder) {
    this.folder = folder;
  }

  payload(id, fields) {
    let root = id;
    while (this.parents.has(root)) root = this.parents.get(root);
    return { session_id: root, agent_id: root === id ? undefined : id, cwd: this.folder, ...fields };
  }

  async ask(event, id, fields) {
    await this.earlierEvents;
    return hook(event, this.payload(id, fields));
  }

  report(event, id, fields) {
    const send = harmless(() => hook(event, this.payload(id, fields)));
    this.earlierEvents = this.earlierEvents.then(send);
  }

  async onPrompt({ sessionID }, { message, parts }) {
    const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
    const prompt = typed.map((part) => part.text).join("\n");
    const isSubagent = this.parents.has(sessionID);
    const answers = [];
    if (!isSubagent && !this.started.has(sessionID)) {
      const source = this.created.has(sessionID) ? "startup" : "resume";
      answers.push(await this.ask("SessionStart", sessionID, { source }));
    }
    this.started.add(sessionID);
    this.stops.delete(sessionID);
    this.lastMessages.set(sessionID, "");
    const event = isSubagent ? "SubagentStart" : "UserPromptSubmit";
    answers.push(await this.ask(event, sessionID, { prompt }));
    const text = answers.flatMap((answer) => answer.context ?? []).join("\n");
    if (!text) return;
    // Parts are ordered by their ids, so this one comes last.
    const id = `${parts.at(-1)?.id ?? `prt_${message.id}`}e`;
    parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
  }

  async refusalOf({ tool, sessionID, callID }, { args }) {
    this.stops.delete(sessionID);
    if (tool === "read") return undefined;
    const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
    const { refusal } = await this.ask("PreToolUse", sessionID, call);
    if (!refusal) this.openCalls.set(callID, call);
    this.repeatState(sessionID);
    return refusal;
  }

  async afterTool({ tool, sessionID, callID, args }, result) {
    this.openCalls.delete(callID);
    if (tool.startsWith("elbowroom_")) return;
    const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
    const { context } = await this.ask("PostToolUse", sessionID, call);
    this.repeatState(sessionID);
    // The result of an MCP server's tool is still in that protocol's form.
    if (context && result.content) result.content.push({ type: "text", text: context });
    else if (context) result.output += `\n\n${context}`;
  }

  onEvent({ type, properties: { info, part, sessionID, ...dialog } }) {
    if (type === "session.created") this.created.add(info.id);
    if (type.startsWith("session.") && info?.parentID) this.parents.set(info.id, info.parentID);
    if (type === "message.part.updated") this.onPart(part);
    if (type === "permission.asked") {
      const call = this.openCalls.get(dialog.tool?.callID) ?? { tool_name: dialog.permission };
      this.dialogs.set(dialog.id, { sessionID, call });
      this.report("PermissionRequest", sessionID, call);
    }
    if (type === "permission.replied") {
      this.dialogs.delete(dialog.requestID);
      this.report("PermissionReply", sessionID);
      this.repeatState(sessionID);
    }
    if (type === "session.compacted") this.report("PreCompact", sessionID);
    if (type === "session.idle") this.stop(sessionID);
    if (type === "session.deleted") this.end(info.id);
  }

  /** A call may end beside another's dialog, or after an interruption, and would pass for work. */
  repeatState(id) {
    if (this.stops.has(id)) this.report(...this.stops.get(id));
    for (const { sessionID, call } of this.dialogs.values()) {
      if (sessionID === id) this.report("PermissionRequest", id, call);
    }
  }

  onPart({ type, sessionID, callID, state, text, time }) {
    if (type === "text" && time?.end) this.lastMessages.set(sessionID, text);
    // A tool that fails gets no `tool.execute.after`.
    if (type === "tool" && state.status === "error" && this.openCalls.has(callID)) {
      this.report("PostToolUseFailure", sessionID, this.openCalls.get(callID));
      this.openCalls.delete(callID);
      this.repeatState(sessionID);
    }
  }

  stop(id) {
    for (const [key, { sessionID }] of this.dialogs) if (sessionID === id) this.dialogs.delete(key);
    if (!this.lastMessages.has(id)) return;
    const said = { last_assistant_message: this.lastMessages.get(id) };
    this.lastMessages.delete(id);
    this.stops.set(id, [this.parents.has(id) ? "SubagentStop" : "Stop", id, said]);
    this.report(...this.stops.get(id));
  }

  end(id) {
    this.stop(id);
    this.stops.delete(id);
    if (this.started.delete(id) && !this.parents.has(id)) this.report("SessionEnd", id);
  }

  endAll() {
    for (const id of [...this.started].reverse()) this.end(id);
    return this.earlierEvents;
  }
}

async function server({ directory }) {
  const sessions = new Sessions(directory);
  const refusalOf = harmless((call, details) => sessions.refusalOf(call, details));
  return {
    config: harmless(addServer),
    event: harmless(({ event }) => sessions.onEvent(event)),
    dispose: harmless(() => sessions.endAll()),
    "chat.message": harmless((input, output) => sessions.onPrompt(input, output)),
    "tool.execute.after": harmless((call, result) => sessions.afterTool(call, result)),
    "tool.execute.before": async (call, details) => {
      const refusal = await refusalOf(call, details);
      if (refusal) throw new Error(refusal);
    },
  };
}

export default { id: "elbowroom", server };
