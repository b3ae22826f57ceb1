import { ENTRIES, harmless, hook } from "./hook.js";
import { McpClient, textOf } from "./mcp_client.js";

const TOOL_PREFIX = "elbowroom_";

function ask(event, context, fields) {
  const session = { session_id: context.sessionManager.getSessionId(), cwd: context.cwd };
  return hook(event, { ...session, ...fields });
}

function callOf({ toolName, input, toolCallId }) {
  return { tool_name: toolName, tool_input: input, tool_use_id: toolCallId };
}

/** Pi has no MCP, so each of the server's tools becomes one of Pi's own. */
class Tools {
  async register(pi, folder) {
    // The user's copy of this file and a worktree's may both be loaded.
    if (!ENTRIES.server || pi.getAllTools().some(({ name }) => name.startsWith(TOOL_PREFIX))) return;
    this.folder = folder;
    const { tools, instructions } = await this.connect();
    if (tools.length === 0) this.client.close();
    for (const { name, description, inputSchema } of tools) {
      pi.registerTool({
        name: TOOL_PREFIX + name,
        label: `Elbowroom: ${name}`,
        description,
        parameters: inputSchema,
        promptGuidelines: instructions ? [instructions] : [],
        execute: (_id, args, signal) => this.call(name, args, signal),
      });
    }
  }

  connect() {
    this.client = new McpClient(ENTRIES.server, this.folder);
    this.greeted = this.client.greet("pi");
    return this.greeted;
  }

  /** Here an exception is how Pi learns that the call has failed. */
  async call(name, args, signal) {
    await (this.client.hasEnded ? this.connect() : this.greeted);
    const result = await this.client.request("tools/call", { name, arguments: args }, signal);
    const text = textOf(result.content);
    if (result.isError) throw new Error(text);
    return { content: [{ type: "text", text }], details: {} };
  }
}

export default function (pi) {
  const on = (event, handler) => pi.on(event, harmless(handler));
  const tools = new Tools();
  let summary; // Pi takes no text before the first prompt

  on("session_start", async ({ reason }, context) => {
    const source = ["resume", "reload"].includes(reason) ? "resume" : "startup";
    summary = (await ask("SessionStart", context, { source })).context;
    await tools.register(pi, context.cwd);
  });

  on("before_agent_start", async ({ prompt }, context) => {
    const answer = await ask("UserPromptSubmit", context, { prompt });
    const content = [summary, answer.context].filter(Boolean).join("\n");
    summary = undefined;
    return content ? { message: { customType: "elbowroom", content, display: false } } : undefined;
  });

  on("tool_call", async (call, context) => {
    if (call.toolName === "read") return;
    const { refusal } = await ask("PreToolUse", context, callOf(call));
    return refusal ? { block: true, reason: refusal } : undefined;
  });

  on("tool_result", async (call, context) => {
    if (call.toolName.startsWith(TOOL_PREFIX)) return;
    const event = call.isError ? "PostToolUseFailure" : "PostToolUse";
    const text = (await ask(event, context, callOf(call))).context;
    return text ? { content: [...call.content, { type: "text", text }] } : undefined;
  });

  on("agent_end", async ({ messages }, context) => {
    const last = messages.findLast((message) => message.role === "assistant");
    await ask("Stop", context, { last_assistant_message: textOf(last?.content) });
  });

  on("session_compact", async (_event, context) => {
    await ask("PreCompact", context);
  });

  on("session_shutdown", async ({ reason }, context) => {
    tools.client?.close();
    if (reason !== "reload") await ask("SessionEnd", context);
  });
}
