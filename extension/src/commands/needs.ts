/** Agents that wait for the person: announcing them, and getting the person to where they can answer. */

import { setTimeout as pause } from "node:timers/promises";
import * as vscode from "vscode";
import type { Agent } from "../agentProtocol";
import { isBlocked, whenHeard } from "../agentWording";
import { inert, oneLine } from "../plainText";
import { isOn } from "../settings";
import type { ServerState } from "../state";
import { ask, type Context, homeUri, reported, type Subject } from "./context";

/** Only one window announces a question. The one that the person is using gets this much of a start. */
const HEAD_START_MS = 1500;
const OPEN_CHAT = "workbench.action.chat.open";

/** The agent as it stands now. Undefined if it has gone, and its work has landed. */
export function current({ server }: Context, { id }: Agent): Agent | undefined {
  return server.state.phase === "running" ? server.state.report.agents.find((each) => each.id === id) : undefined;
}

/** Where in this window the agent is prompted. Nothing is ever typed there: a dialog or a shell might take it. */
export async function promptOf({ run }: Context, agent: Agent): Promise<{ title: string; show: () => unknown } | undefined> {
  if (agent.own_chat) {
    const canOpen = (await vscode.commands.getCommands()).includes(OPEN_CHAT);
    return canOpen ? { title: "Show Chat", show: () => vscode.commands.executeCommand(OPEN_CHAT) } : undefined;
  }
  const pids = await run<number[]>("processes", { uri: homeUri(agent.home), agent: agent.id });
  // The id of a terminal that is still starting, or failed to, may never come.
  const ids = await Promise.all(vscode.window.terminals.map(async (terminal) => ({ terminal, pid: await Promise.race([terminal.processId, pause(500, undefined)]) })));
  const terminal = ids.find(({ pid }) => pid && pids.includes(pid))?.terminal;
  return terminal && { title: "Show Terminal", show: terminal.show.bind(terminal, false) };
}

export function needs(context: Context): Subject {
  const { server, run } = context;
  let waiting = new Set<string>();

  async function replyToAgent({ agent: given }: { agent: Agent }): Promise<void> {
    const agent = current(context, given) ?? given;
    const prompt = await promptOf(context, agent);
    if (prompt) {
      await prompt.show();
      return;
    }
    const name = inert(agent.name);
    if (agent.needs === "permission") {
      const detail = `Its terminal is not in this window, and a note cannot give permission. It works in ${oneLine(agent.worktree)}.`;
      void vscode.window.showInformationMessage(`Answer ${oneLine(agent.name)} where it runs.`, { modal: true, detail });
      return;
    }
    const asked = agent.question ? `“${inert(agent.question)}” ` : "";
    const body = await ask(`Note for ${name}`, `${asked}${agent.gone ? "" : `${name}'s terminal is not in this window. `}${whenHeard(agent)}`);
    if (body?.trim()) {
      await run("note", { uri: homeUri(agent.home), to: agent.name, body });
      void vscode.window.showInformationMessage(`Note left for ${name}. ${whenHeard(current(context, agent))}`);
    }
  }

  async function announce(agent: Agent): Promise<void> {
    if (!vscode.window.state.focused) {
      await pause(HEAD_START_MS);
    }
    const { id, name, home, since, branch, label, question, own_chat } = agent;
    const isStillAsking = current(context, agent)?.since === since;
    // The window's own chat is taken too, so that no other window speaks of what the person has before them.
    const isMine = isStillAsking && (await run<boolean>("takeQuestion", { uri: homeUri(home), agent: id, since }));
    if (isMine && !own_chat) {
      const text = `${inert(branch ? `${name} (${branch})` : name)} ${label}${question ? `: “${inert(question)}”` : "."}`;
      if (await vscode.window.showInformationMessage(text, "Reply")) {
        await replyToAgent({ agent });
      }
    }
  }

  function announceNew(state: ServerState): void {
    const blocked = state.phase === "running" && isOn("questionNotifications") ? state.report.agents.filter(isBlocked) : [];
    const keyOf = ({ id, since }: Agent) => `${id} ${since}`;
    for (const agent of blocked.filter((each) => !waiting.has(keyOf(each)))) {
      void reported(announce)(agent);
    }
    waiting = new Set(blocked.map(keyOf));
  }

  return { commands: { replyToAgent }, subscriptions: [server.onDidChangeState(announceNew)] };
}
