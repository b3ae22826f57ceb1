/** Lost work and a file's earlier versions: listing, comparing and restoring them. */

import { existsSync } from "node:fs";
import path from "node:path";
import * as vscode from "vscode";
import { type Kept, KEPT_TEXT_REQUEST, type OpenLoss, type Restored } from "../alertProtocol";
import { inert } from "../plainText";
import { count, joined } from "../wording";
import { type Argument, type Context, currentEditor, homeUri, type Subject, unsavedAmong } from "./context";

/** A kept text, and a place in the repository that keeps it. */
interface Found {
  kept: Kept;
  uri: string | undefined;
}

/** A row of a pick list. */
interface Choice extends vscode.QuickPickItem {
  run?: () => Promise<unknown>;
}

/** `earlier` has the ids that undo what the same restore did before it had to wait for a save. */
export async function restore(context: Context, uri: string | undefined, ids: string | string[], earlier: string[] = []): Promise<void> {
  const answers: Restored[] = [];
  for (const id of [ids].flat()) {
    answers.push(await context.run<Restored>("restore", { uri, id }));
  }
  const undoIds = [...answers.flatMap(({ undo }) => undo ?? []), ...earlier];
  const unsaved = answers.flatMap((answer) => answer.unsaved);
  const isUndo = answers.every(({ is_undo }) => is_undo);
  const [goOn, takeBack] = isUndo ? ["Save and Undo", "Redo"] : ["Save and Restore", "Undo"];
  const show = answers.every(({ complete }) => complete) ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
  const message = inert(answers.map((answer) => answer.message).join(" "));
  const pressed = await show(message, ...(unsaved.length > 0 ? [goOn] : []), ...(undoIds.length > 0 ? [takeBack] : []));
  if (pressed === goOn) {
    await Promise.all(unsavedAmong(unsaved).map((document) => document.save()));
    await restore(context, uri, [ids].flat().filter((_, at) => answers[at]?.unsaved.length), undoIds);
  } else if (pressed === takeBack) {
    await restore(context, uri, undoIds);
  }
}

export function versions(context: Context): Subject {
  const { server, run, texts } = context;
  /** By the address of the read-only text that shows each. */
  const shown = new Map<string, Found>();

  function inActiveTab(): Found | undefined {
    const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
    return input instanceof vscode.TabInputTextDiff ? shown.get(input.original.toString()) : undefined;
  }

  function offerRestore(): void {
    void vscode.commands.executeCommand("setContext", "elbowroom.showsVersion", Boolean(inActiveTab()));
  }

  async function compare(found: Found): Promise<void> {
    const { kept, uri } = found;
    const { text } = await server.request<{ text: string }>(KEPT_TEXT_REQUEST, { uri, id: kept.id });
    const earlier = texts.add(kept.path, text);
    const file = path.join(kept.worktree, kept.path);
    const [now, state] = existsSync(file) ? [vscode.Uri.file(file), "now"] : [texts.add(kept.path, ""), "deleted"];
    shown.set(earlier.toString(), found);
    await vscode.commands.executeCommand("vscode.diff", earlier, now, inert(`${path.basename(file)}: ${when(kept)} ↔ ${state}`));
    offerRestore();
  }

  async function pick(title: string, ifNone: string, items: Choice[]): Promise<void> {
    if (items.length === 0) {
      void vscode.window.showInformationMessage(ifNone);
      return;
    }
    const placeHolder = "Pick a file or version to see how it differs, and to restore it";
    const picked = await vscode.window.showQuickPick(items, { title, placeHolder, matchOnDescription: true, matchOnDetail: true });
    await picked?.run?.();
  }

  async function showVersions(given?: vscode.Uri): Promise<void> {
    const file = given ?? currentEditor().document.uri;
    const [uri, name] = [file.toString(), inert(path.basename(file.fsPath))];
    const items = (await run<Kept[]>("versions", { uri })).map((kept) => ({
      label: when(kept),
      description: kept.act || kept.written_by === "unknown" ? "" : inert(`by ${kept.written_by}`),
      detail: kept.act ? about(kept) : undefined,
      run: () => compare({ kept, uri }),
    }));
    await pick(`Earlier versions of ${name}`, `No earlier version of ${name} is kept. Git has the committed ones.`, items);
  }

  async function showLostWork(given?: unknown): Promise<void> {
    const homes = server.report().windows.map(({ worktree }) => worktree);
    const asked = given instanceof vscode.Uri ? [given.fsPath] : homes;
    const lists = asked.map(async (home) => {
      const uri = homeUri(home);
      return (await run<Kept[]>("versions", { uri, lost: true })).map((kept) => {
        const place = homes.length > 1 || kept.worktree !== home ? path.basename(kept.worktree) : "";
        return {
          label: `$(${kept.restored ? "check" : "file"}) ${inert(kept.path)}`,
          description: inert(joined(kept.restored ? "restored" : "", when(kept), place)),
          detail: about(kept),
          run: () => compare({ kept, uri }),
          kept,
        };
      });
    });
    // Two worktrees of one repository list the same losses.
    const items = new Map((await Promise.all(lists)).flat().map((item) => [item.kept.id, item]));
    const newestFirst = [...items.values()].sort((one, other) => other.kept.created_at - one.kept.created_at);
    const open = server.report().lost.filter(({ home }) => asked.includes(home));
    await pick("Lost work", "No lost work has been found.", [...waysOn(open), ...newestFirst]);
  }

  /** The rows that settle what the status bar shows. */
  function waysOn(open: OpenLoss[]): Choice[] {
    const restoring = open.filter(({ kept }) => kept).map(({ act, cause, paths, home }) => ({
      label: `$(discard) Restore ${paths.length > 1 ? count(paths.length, "file") : inert(paths.join())}`,
      description: inert(`lost to ${cause}`),
      run: () => restore(context, homeUri(home), act),
    }));
    const dismiss = {
      label: "$(bell-slash) Dismiss",
      description: "from the status bar; the copies stay in this list",
      run: () => Promise.all(open.map(({ act, home }) => run("dismissLoss", { uri: homeUri(home), id: act }))),
    };
    return open.length > 0 ? [...restoring, dismiss, { label: "", kind: vscode.QuickPickItemKind.Separator }] : [];
  }

  async function restoreVersion(): Promise<void> {
    const found = inActiveTab();
    if (!found) {
      throw new Error("open an earlier version first");
    }
    await restore(context, found.uri, found.kept.id);
  }

  const { tabGroups } = vscode.window;
  return {
    commands: { showVersions, showLostWork, restoreVersion },
    stepsIn: { restore: ({ uri, id }: Argument) => restore(context, uri, id ?? []) },
    subscriptions: [tabGroups.onDidChangeTabs(offerRestore), tabGroups.onDidChangeTabGroups(offerRestore)],
  };
}

function when({ created_at }: Kept): string {
  return new Date(created_at * 1000).toLocaleString(vscode.env.language, { dateStyle: "medium", timeStyle: "medium" });
}

function about({ reason, kept, written_by }: Kept): string {
  if (written_by === "rescue") {
    return "Before a restore, or its undoing.";
  }
  return inert(kept ? reason : `No copy was kept. ${reason}`);
}
