import * as vscode from "vscode";
import { cursorMcp } from "./cursorMcp";
import { type InitReport, runInit } from "./init";
import { inert, reasonOf } from "./plainText";
import type { Server } from "./server";

const OFFERED = "offeredSetUp";
const SCOPES: Record<string, string[]> = { "This Repository": [], "All My Repositories": ["--user"] };

/** The command, and an offer of it that a user sees only once, whatever the answer. */
export function registerSetUp(
  server: Server,
  memory: vscode.Memento,
  log: vscode.LogOutputChannel,
): vscode.Disposable {
  function init(flags: string[]): Promise<InitReport> {
    const folder = currentFolder();
    if (server.state.phase !== "running" || !folder) {
      throw new Error(folder ? "Its server is not running." : "Open a folder first.");
    }
    return runInit(server.state.program, cursorMcp(vscode) ? "cursor" : "vscode", folder, flags);
  }

  async function setUp(scope: string | undefined): Promise<void> {
    const flags = scope === undefined ? undefined : SCOPES[scope];
    try {
      if (flags) {
        await show(await init(flags), log);
      }
    } catch (error) {
      await vscode.window.showErrorMessage(`Elbowroom could not set up agents. ${inert(reasonOf(error))}`);
    }
  }

  async function offer(): Promise<void> {
    const plans = await Promise.all(Object.values(SCOPES).map((flags) => init([...flags, "--dry-run"])));
    if (plans.every(({ changes }) => changes.length > 0) && !memory.get(OFFERED)) {
      await memory.update(OFFERED, true);
      const question = "Let Elbowroom guard your agents' edits? It adds hooks and tools to their settings.";
      await setUp(await vscode.window.showInformationMessage(question, ...Object.keys(SCOPES)));
    }
  }

  const listener = server.onDidChangeState(({ phase }) => {
    if (phase === "running" && currentFolder()) {
      listener.dispose();
      if (!memory.get(OFFERED)) {
        offer().catch((error: unknown) => {
          log.warn(`Could not look at the agents' settings: ${String(error)}`);
        });
      }
    }
  });
  const command = vscode.commands.registerCommand("elbowroom.setUpAgents", () => {
    void vscode.window.showQuickPick(Object.keys(SCOPES), { title: "Set up agents for" }).then(setUp);
  });
  return vscode.Disposable.from(listener, command);
}

function currentFolder(): string | undefined {
  const file = vscode.window.activeTextEditor?.document.uri;
  const folder = (file && vscode.workspace.getWorkspaceFolder(file)) ?? vscode.workspace.workspaceFolders?.[0];
  return folder?.uri.fsPath;
}

async function show({ changes, approvals, notices, problems }: InitReport, log: vscode.LogOutputChannel) {
  const changed = changes.map(({ action, path, about }) => `${action} ${path} (${about})`);
  for (const line of [...changed, ...notices, ...problems, ...approvals]) {
    log.info(line);
  }
  const done = changes.length ? "Elbowroom has set up your agents." : "Your agents were already set up.";
  const answer = problems.length
    ? vscode.window.showWarningMessage(`Elbowroom: ${inert(problems.join(". "))}`, "Show Log")
    : vscode.window.showInformationMessage(`${done} The log says what to approve in each.`, "Show Log");
  if (await answer) {
    log.show();
  }
}
