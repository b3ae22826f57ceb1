/** Claiming files, and releasing them. */

import path from "node:path";
import * as vscode from "vscode";
import { termsOf } from "../claimWording";
import { inert } from "../plainText";
import type { Holder } from "../protocol";
import { homeLabel } from "../repositories";
import type { Node } from "../tree";
import { joined } from "../wording";
import { ask, type Context, currentEditor, homeUri, type Subject } from "./context";

export function claims({ server, run, runAndTell }: Context): Subject {
  /** True if nobody holds it, or the user wants it all the same. */
  async function isWanted(uri: string, title: string): Promise<boolean> {
    const holders = await run<Holder[]>("claim", { uri, dryRun: true });
    if (!holders.length) {
      return true;
    }
    const detail = [...holders.map(({ text }) => inert(text)), "Your claim would not end their hold."].join("\n");
    return Boolean(await vscode.window.showWarningMessage(`${title}?`, { modal: true, detail }, "Claim Anyway"));
  }

  async function claim(chosen?: unknown): Promise<void> {
    const uri = chosen instanceof vscode.Uri ? chosen : currentEditor().document.uri;
    const title = `Claim ${inert(vscode.workspace.asRelativePath(uri))}`;
    if (!(await isWanted(uri.toString(), title))) {
      return;
    }
    const reason = await ask(title, "What will you do there? Others see this.");
    if (reason !== undefined) {
      await runAndTell("claim", { uri: uri.toString(), reason });
    }
  }

  async function release(row?: Node): Promise<void> {
    const one = (home: string, claimed: string) => ({ uri: homeUri(path.join(home, claimed)) });
    if (row?.home) {
      return runAndTell("release", one(row.home, row.target ?? ""));
    }
    const report = server.report();
    const holders = report.windows.filter(({ claimed }) => claimed.length);
    if (!holders.length) {
      void vscode.window.showInformationMessage("You have claimed nothing.");
      return;
    }
    const all = { label: "All my claims", calls: holders.map(({ worktree }) => ({ uri: homeUri(worktree), all: true })) };
    const each = holders.flatMap(({ worktree, claimed }) =>
      claimed.map((held) => ({
        label: inert(held.path || "everything"),
        description: inert(joined(homeLabel(report, worktree), termsOf(held))),
        calls: [one(worktree, held.path)],
      })),
    );
    const picked = await vscode.window.showQuickPick([all, ...each], { title: "Release" });
    for (const argument of picked?.calls ?? []) {
      await runAndTell("release", argument);
    }
  }

  return { commands: { claim, release } };
}
