import { ENTRIES, harmless, hook } from "./hook.js";
import { McpClient, textOf, toolsAtOnce } from "./mcp_client.js";

const TOOL_PREFIX = "elbowroom_";
const TOOL_MILLISECONDS = 120_000;

// Cline gives a plugin's hook three seconds, and has no setting for that. It turns off a plugin
// that is often late. So we answer in time, and leave what is still running for later.
const HAS_MORE_TIME = ENTRIES.hook?.seconds > 3;
const HOOK_MILLISECONDS = HAS_MORE_TIME ? 2000 : 2800;
const STILL_CHECKING = "Elbowroom is still checking this call, so it has not run. Make it again.";

/** Gives undefined if the work is not done in time. */
function inTime(work) {
  let timer;
  const late = new Promise((resolve) => (timer = setTimeout(resolve, HOOK_MILLISECONDS)));
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}

function callOf({ toolCall, input }) {
  return { tool_name: toolCall.toolName, tool_input: input, tool_use_id: toolCall.toolCallId };
}

function mayWrite({ tool_name: name }) {
  return name !== "read_files" && !name.startsWith(TOOL_PREFIX);
}

/** The events that a finished call stands for. One call can read several files. */
function eventsAfter(call, { output, isError }) {
  if (call.tool_name === "read_files" && Array.isArray(output)) {
    const files = output.filter((file) => file.success);
    return files.map(({ query }) => ["PostToolUse", { ...call, tool_input: { query } }]);
  }
  if (!mayWrite(call)) return [];
  const hasFailed = isError || [output].flat().some((part) => part?.success === false);
  return [[hasFailed ? "PostToolUseFailure" : "PostToolUse", call]];
}

/** The session's own agent, or a subagent. Its hooks run one after another. */
class Agent {
  queue = Promise.resolve();
  unheard = [];
  lateVerdicts = new Map();
  skipped = new Set();
  lastStep; // the text of its prompt, or the id of its latest call

  constructor(identity) {
    this.identity = identity;
  }

  ask(event, fields) {
    this.queue = this.queue.then(async () => {
      const answer = await hook(event, { ...this.identity, ...fields });
      if (answer.context) this.unheard.push(answer.context);
      return answer;
    });
    return this.queue;
  }

  async news(step) {
    this.lastStep = step;
    await inTime(this.queue);
    return { appendContext: this.unheard.splice(0).join("\n") };
  }

  /** A verdict that comes too late is kept for a repeat of the call in the model's next answer. */
  async beforeTool(call, iteration) {
    if (!mayWrite(call)) return undefined;
    const keyIn = (step) => JSON.stringify([step, call.tool_name, call.tool_input]);
    const verdict = this.lateVerdicts.get(keyIn(iteration)) ?? this.ask("PreToolUse", call);
    const answer = await inTime(verdict);
    const isHeld = !answer && HAS_MORE_TIME;
    if (isHeld) this.lateVerdicts.set(keyIn(iteration + 1), verdict);
    const reason = isHeld ? STILL_CHECKING : answer?.refusal;
    if (!reason) return undefined;
    this.skipped.add(call.tool_use_id);
    return { skip: true, reason };
  }

  afterTool(call, result) {
    const events = this.skipped.delete(call.tool_use_id) ? [] : eventsAfter(call, result);
    for (const [event, fields] of events) this.ask(event, fields);
    return this.news(call.tool_use_id);
  }

  wrote(messages) {
    const parts = messages.flatMap((message) => message.content);
    return this.lastStep && parts.some((part) => (part.tool_use_id ?? part.text) === this.lastStep);
  }
}

class Session {
  subagents = new Map();
  hasStarted = false;
  runningId; // of its own agent, during a turn

  constructor(id, folder) {
    this.own = new Agent({ session_id: id, cwd: folder });
  }

  agentOf({ agentId }) {
    return this.subagents.get(agentId) ?? this.own;
  }

  beforeRun({ snapshot }) {
    const { agentId, parentAgentId, messages } = snapshot;
    const typed = messages.findLast((message) => message.role === "user")?.content ?? [];
    const prompt = textOf(typed).replace(/<user_input[^>]*>([^]*)<\/user_input>/, "$1");
    // A teammate names no parent, and starts while the session's own agent is at work.
    if (!this.subagents.has(agentId) && (parentAgentId || (this.runningId ?? agentId) !== agentId)) {
      this.subagents.set(agentId, new Agent({ ...this.own.identity, agent_id: agentId }));
    }
    const agent = this.agentOf(snapshot);
    if (agent === this.own) this.startTurn(snapshot);
    agent.lateVerdicts.clear();
    agent.ask(agent === this.own ? "UserPromptSubmit" : "SubagentStart", { prompt });
    return agent.news(typed.find((part) => part.type === "text")?.text);
  }

  startTurn({ agentId, messages }) {
    this.runningId = agentId;
    if (this.hasStarted) return;
    this.hasStarted = true;
    const isResumed = messages.some((message) => message.role === "assistant");
    this.own.ask("SessionStart", { source: isResumed ? "resume" : "startup" });
  }

  async afterRun({ snapshot, result }) {
    const agent = this.agentOf(snapshot);
    if (agent === this.own) this.runningId = undefined;
    const said = { last_assistant_message: result.outputText };
    await inTime(agent.ask(agent === this.own ? "Stop" : "SubagentStop", said));
  }

  /** Cline waits a minute here, before each request to the model, and keeps nothing that we add. */
  async withLateNews(messages) {
    const agent = [this.own, ...this.subagents.values()].findLast((each) => each.wrote(messages));
    await agent?.queue;
    if (!agent?.unheard.length) return messages;
    const content = [{ type: "text", text: agent.unheard.join("\n") }];
    return [...messages, { role: "user", content }];
  }

  /** Cline's own MCP servers are not a session's, so each of our tools becomes a plugin's tool. */
  async callTool(name, args, { agentId, toolCallId, signal }) {
    const call = { tool_name: TOOL_PREFIX + name, tool_input: args, tool_use_id: toolCallId };
    await this.agentOf({ agentId }).ask("PreToolUse", call);
    if (!this.client || this.client.hasEnded) {
      this.client = new McpClient(ENTRIES.server, this.own.identity.cwd);
      this.greeted = this.client.greet("cline");
    }
    await this.greeted;
    const result = await this.client.request("tools/call", { name, arguments: args }, signal);
    // Cline counts an exception against the plugin, and a wrong argument is no fault of ours.
    return result.isError ? { error: textOf(result.content) } : textOf(result.content);
  }

  async end() {
    this.client?.close();
    if (this.hasStarted) await inTime(this.own.ask("SessionEnd"));
  }
}

/** Cline loads this file anew for each session, and reads `hooks` once `setup` has returned. */
function setup(api, { session: { sessionId } = {}, cwd, onDispose }) {
  if (!sessionId) return;
  // Cline allows this long for loading the file, and four seconds more for `setup`.
  const milliseconds = Number(process.env.CLINE_PLUGIN_IMPORT_TIMEOUT_MS) || 4000;
  const offer = ENTRIES.server && toolsAtOnce(ENTRIES.server, cwd, "cline", milliseconds);
  if (offer?.tools.length === 0) {
    // The repository is not set up. Under the same name, this would replace a worktree's own copy.
    plugin.name = "elbowroom-not-set-up";
    return;
  }
  const session = new Session(sessionId, cwd);
  const agentOf = ({ snapshot }) => session.agentOf(snapshot);
  plugin.hooks = {
    beforeRun: harmless((run) => session.beforeRun(run)),
    afterRun: harmless((run) => session.afterRun(run)),
    beforeTool: harmless((use) => agentOf(use).beforeTool(callOf(use), use.snapshot.iteration)),
    afterTool: harmless((use) => agentOf(use).afterTool(callOf(use), use.result)),
  };
  const build = harmless((messages) => session.withLateNews(messages));
  api.registerMessageBuilder({ name: "elbowroom", build });
  if (offer?.instructions) api.registerRule({ id: "elbowroom", content: offer.instructions });
  for (const { name, description, inputSchema } of offer?.tools ?? []) {
    const execute = (args, context) => session.callTool(name, args, context);
    const limits = { timeoutMs: TOOL_MILLISECONDS, retryable: false };
    api.registerTool({ name: TOOL_PREFIX + name, description, inputSchema, execute, ...limits });
  }
  onDispose?.(harmless(() => session.end()));
}

const manifest = { capabilities: ["hooks", "tools", "rules", "messageBuilders"] };
const plugin = { name: "elbowroom", manifest, setup, hooks: {} };

export default plugin;
