/** The merge plan, and its Land and Tidy. Those run the program itself, never the server. */

import { execFile } from "node:child_process";
import * as vscode from "vscode";
import { type Landing, landQuestion, type Plan, type Tidied, tidyList } from "../landingWording";
import { inert, inFull, reasonOf } from "../plainText";
import { runInTerminal } from "../programTerminal";
import { childEnvironment } from "../searchPath";
import { count } from "../wording";
import { type Context, homeUri, type Subject } from "./context";

const { showInformationMessage: inform, showWarningMessage: warn } = vscode.window;
const { Notification, Window } = vscode.ProgressLocation;

export function landing({ server, run, read, texts, chooseFolder }: Context): Subject {
  /** The worktree of each open plan, by the address of its text. */
  const shown = new Map<string, string>();

  function makePlan(folder: { uri?: string }): Thenable<Plan> {
    const options = { location: Window, title: "Planning the merges" };
    return vscode.window.withProgress(options, () => run<Plan>("plan", folder));
  }

  async function showMergePlan(): Promise<void> {
    const folder = await chooseFolder("Show Merge Plan");
    if (folder) {
      const { text, home } = await makePlan(folder);
      shown.set((await read("Merge plan", text)).toString(), home);
    }
  }

  /** Nothing waits for it, so that a slow or failing plan cannot cost the user their Undo. */
  function renewPlans(): void {
    for (const { uri } of vscode.workspace.textDocuments.filter((each) => shown.has(each.uri.toString()))) {
      void makePlan({ uri: homeUri(shown.get(uri.toString())) })
        .then(({ text }) => text, reasonOf)
        .then((text) => {
          texts.replace(uri, text);
        });
    }
  }

  /** The folder of the plan that is in view, or else the one that the user means. */
  async function folderFor(title: string, given: unknown): Promise<{ uri?: string } | undefined> {
    const document = given instanceof vscode.Uri ? given : vscode.window.activeTextEditor?.document.uri;
    const home = document && shown.get(document.toString());
    return home ? { uri: homeUri(home) } : chooseFolder(title);
  }

  function program(): string {
    if (!vscode.workspace.isTrusted || server.state.phase !== "running") {
      throw new Error("this needs a trusted workspace in which the server is running");
    }
    return server.state.program;
  }

  const lastLanding = (home: string) => run<Landing | null>("lastLanding", { uri: homeUri(home) });

  /** Also answers the move that the command made, if it made one. */
  async function runLand(home: string, title: string, location: vscode.ProgressLocation, command: string, args: string[]) {
    const job = { name: "Elbowroom: Land", heading: inFull(command), program: program(), args, cwd: home };
    const before = await lastLanding(home);
    const options = { location, title: inert(title), cancellable: true };
    const ending = await vscode.window.withProgress(options, (progress, cancel) =>
      runInTerminal(job, cancel, (step) => {
        progress.report({ message: inert(step) });
      }),
    );
    const after = await lastLanding(home);
    renewPlans();
    return { ...ending, move: after && after.id !== before?.id ? after : undefined };
  }

  async function land(given?: unknown): Promise<void> {
    const folder = await folderFor("Land Branches", given);
    if (!folder) {
      return;
    }
    const plan = await makePlan(folder);
    renewPlans();
    if (!plan.land?.order.length) {
      void inform(inert([`Nothing can land on ${plan.into} now.`, ...plan.forecast.slice(1)].join(" ")));
      return;
    }
    const { question, detail } = landQuestion(plan, plan.land);
    if (!(await inform(question, { modal: true, detail }, "Land"))) {
      return;
    }
    const { command, arguments: args } = plan.land;
    const { move, status, wasStopped } = await runLand(plan.home, `Landing on ${plan.into}`, Notification, command, args);
    if (!move || move.is_undo) {
      void warn(wasStopped ? "The landing was stopped. Nothing has landed." : "Nothing has landed. The terminal says why.");
      return;
    }
    const said = inert(`Landed ${count(move.branches.length, "branch", "branches")} on ${move.into}.`);
    const answer = await (status === 0 ? inform(said, "Tidy", "Undo") : warn(`${said} The terminal says what did not land.`, "Tidy", "Undo"));
    if (answer === "Tidy") {
      await tidyIn(plan.home);
    } else if (answer) {
      await undoLanding(plan.home, move);
    }
  }

  async function undoLanding(home: string, landed: Landing): Promise<void> {
    if ((await lastLanding(home))?.id !== landed.id) {
      throw new Error("that is no longer the last landing, so nothing was undone");
    }
    const { move } = await runLand(home, "Undoing the landing", Window, "elbowroom land --undo", ["land", "--undo"]);
    void (move?.is_undo ? inform(inert(`${move.into} is back where it was.`)) : warn("Nothing was undone. The terminal says why."));
  }

  function runTidy(home: string, title: string, ...flags: string[]): Thenable<Tidied> {
    const [file, options] = [program(), { env: childEnvironment(), windowsHide: true, maxBuffer: Infinity }];
    const work = new Promise<Tidied>((resolve, reject) => {
      execFile(file, ["-C", home, "tidy", "--json", ...flags], options, (error, stdout, stderr) => {
        // It exits with 1 when something could not be removed, and still reports on the rest.
        try {
          resolve({ ...(JSON.parse(stdout) as Tidied), notes: stderr.trim() });
        } catch {
          reject(new Error(stderr.trim().replace(/^elbowroom: /, "") || (error?.message ?? "tidy gave no report")));
        }
      });
    });
    // In the status bar: of a burst of notifications, VS Code hides the last, which here has the Undo.
    return vscode.window.withProgress({ location: Window, title }, () => work);
  }

  async function tidy(given?: unknown): Promise<void> {
    const folder = await folderFor("Tidy Landed Branches", given);
    const home = folder?.uri ? vscode.Uri.parse(folder.uri).fsPath : server.report().windows[0]?.worktree;
    if (folder && home) {
      await tidyIn(home);
    }
  }

  async function tidyIn(home: string): Promise<void> {
    const { remove: due = [], keep = [] } = await runTidy(home, "Looking for what has landed");
    const staying = tidyList("Stays:", keep);
    if (!due.length) {
      void inform("Nothing can go.", { modal: true, detail: staying });
      return;
    }
    const detail = [tidyList("Goes:", due), staying].filter(Boolean).join("\n\n");
    if (!(await inform("Remove these landed branches and their worktrees?", { modal: true, detail }, "Tidy"))) {
      return;
    }
    const { remove: gone = [], keep: left = [], notes } = await runTidy(home, "Tidying", "--yes");
    renewPlans();
    const failed = left.filter((one) => due.some(({ branch, worktree }) => (branch ? one.branch === branch : one.worktree === worktree)));
    const said = inert([tidyList("Removed:", gone, ", ") || "Nothing was removed.", tidyList("Not removed:", failed, ", "), notes].join(" "));
    if (await (failed.length ? warn : inform)(said, ...(gone.length ? ["Undo"] : []))) {
      await undoTidy(home);
    }
  }

  async function undoTidy(home: string): Promise<void> {
    const { restored = [], failed = [] } = await runTidy(home, "Undoing the tidy", "--undo");
    renewPlans();
    const said = `${tidyList("Brought back:", restored, ", ")} ${tidyList("Not brought back:", failed, ", ")}`;
    void (failed.length ? warn : inform)(inert(said) || "There is no tidy to undo.");
  }

  return { commands: { showMergePlan, land, tidy } };
}
