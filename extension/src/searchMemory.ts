import * as vscode from "vscode";
import { collapse } from "./collapse";
import { inert, reasonOf } from "./plainText";
import type { Hit } from "./protocol";
import { ago, joined } from "./wording";

/** Searches as the user types. The server ranks, so the list itself filters nothing out. */
export function pickFromMemory(search: (query: string) => Promise<Hit[]>): Promise<Hit | undefined> {
  const list = vscode.window.createQuickPick<vscode.QuickPickItem & { hit?: Hit }>();
  list.title = "Search Memory";
  list.placeholder = "Decisions, pitfalls, notes and past edits, in plain words";
  const remark = (label: string) => [{ label, alwaysShow: true }];
  const refresh = collapse(async () => {
    const query = list.value.trim();
    list.busy = true;
    try {
      const hits = query ? await search(query) : [];
      list.items = query && !hits.length ? remark("Nothing matches. Try other words.") : hits.map(itemFor);
    } catch (error) {
      list.items = remark(`$(error) ${inert(reasonOf(error))}`);
    }
    list.busy = false;
  });
  return new Promise((resolve) => {
    list.onDidChangeValue(refresh);
    list.onDidAccept(() => {
      const hit = list.selectedItems[0]?.hit;
      if (hit) {
        resolve(hit);
        list.hide();
      }
    });
    list.onDidHide(() => {
      resolve(undefined);
      list.dispose();
    });
    list.show();
  });
}

function itemFor(hit: Hit) {
  return {
    label: inert(hit.title || hit.content),
    description: inert(joined(hit.kind, hit.author ?? "", ago(hit.at))),
    detail: hit.title ? inert(hit.content) : undefined,
    alwaysShow: true,
    hit,
  };
}
