import * as vscode from "vscode";
import { hostName } from "./cursorMcp";
import { runInit } from "./init";
import { inert, reasonOf } from "./plainText";
import type { Server } from "./server";
import { type Choice, choicesFor, type Folder, type Outcome, problemsOf } from "./setUpChoices";

const OFFERED = "offeredSetUp";

/** The command, and an offer of it that a user sees only once, whatever the answer. */
export function registerSetUp(
  server: Server,
  memory: vscode.Memento,
  log: vscode.LogOutputChannel,
): vscode.Disposable {
  /** One folder at a time, as they share the user's settings. A failure in one stops no other. */
  async function init({ folders, flags }: Choice, ...more: string[]): Promise<Outcome[]> {
    const { state } = server;
    if (state.phase !== "running") {
      throw new Error("Its server is not running.");
    }
    const outcomes = [];
    for (const folder of folders) {
      const report = await runInit(state.program, hostName(vscode), folder.path, [...flags, ...more]).catch(
        (error: unknown) => ({ changes: [], approvals: [], notices: [], problems: [reasonOf(error)] }),
      );
      outcomes.push({ folder, report });
    }
    return outcomes;
  }

  async function setUp(choice: Choice | undefined): Promise<void> {
    try {
      if (choice) {
        await show(choice, await init(choice), log);
      }
    } catch (error) {
      await vscode.window.showErrorMessage(`Elbowroom could not set up agents. ${inert(reasonOf(error))}`);
    }
  }

  async function offer(): Promise<void> {
    const [here, everywhere] = choicesFor(openFolders());
    const plans = await Promise.all([here, everywhere].map((choice) => init(choice, "--dry-run")));
    if (plans.every(hasChanges) && !memory.get(OFFERED)) {
      await memory.update(OFFERED, true);
      const question = `Let Elbowroom guard your agents' edits in ${inert(here.subject)}? It adds hooks and tools to their settings.`;
      const answer = await vscode.window.showInformationMessage(question, here.label, everywhere.label);
      await setUp([here, everywhere].find(({ label }) => label === answer));
    }
  }

  async function ask(): Promise<void> {
    const folders = openFolders();
    if (!folders.length) {
      await vscode.window.showErrorMessage("Elbowroom could not set up agents. Open a folder first.");
      return;
    }
    const items = choicesFor(folders).map((choice) => ({
      label: inert(choice.label),
      description: inert(choice.description),
      choice,
    }));
    await setUp((await vscode.window.showQuickPick(items, { title: "Set up agents for" }))?.choice);
  }

  const listener = server.onDidChangeState(({ phase }) => {
    if (phase === "running" && openFolders().length) {
      listener.dispose();
      if (!memory.get(OFFERED)) {
        offer().catch((error: unknown) => {
          log.warn(`Could not look at the agents' settings: ${String(error)}`);
        });
      }
    }
  });
  const command = vscode.commands.registerCommand("elbowroom.setUpAgents", () => {
    void ask();
  });
  return vscode.Disposable.from(listener, command);
}

function openFolders(): Folder[] {
  const onDisk = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === "file");
  return onDisk.map(({ name, uri }) => ({ name, path: uri.fsPath }));
}

function hasChanges(outcomes: Outcome[]): boolean {
  return outcomes.some(({ report }) => report.changes.length > 0);
}

async function show({ subject }: Choice, outcomes: Outcome[], log: vscode.LogOutputChannel) {
  for (const { folder, report } of outcomes) {
    const changed = report.changes.map(({ action, path, about }) => `${action} ${path} (${about})`);
    for (const line of [...changed, ...report.notices, ...report.problems]) {
      log.info(`${folder.name}: ${line}`);
    }
  }
  for (const line of new Set(outcomes.flatMap(({ report }) => report.approvals))) {
    log.info(line);
  }
  const problems = problemsOf(outcomes);
  const done = hasChanges(outcomes) ? "Elbowroom has set up your agents" : "Your agents were already set up";
  const answer = problems.length
    ? vscode.window.showWarningMessage(`Elbowroom could not set up everything. ${inert(problems.join(" "))}`, "Show Log")
    : vscode.window.showInformationMessage(`${done} in ${inert(subject)}. The log says what each agent asks of you.`, "Show Log");
  if (await answer) {
    log.show();
  }
}
