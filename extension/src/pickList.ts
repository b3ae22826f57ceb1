import * as vscode from "vscode";
import type { ServerState } from "./state";
import { type Row, sections } from "./wording";

export async function showPickList(state: ServerState): Promise<void> {
  const items = sections(state).flatMap(({ title, rows }): (Row & vscode.QuickPickItem)[] => [
    { label: title, kind: vscode.QuickPickItemKind.Separator },
    ...rows,
  ]);
  const picked = await vscode.window.showQuickPick(items, {
    title: "Elbowroom",
    placeHolder: "Filter by file, peer or branch",
    matchOnDescription: true,
    matchOnDetail: true,
  });
  if (picked?.command) {
    await vscode.commands.executeCommand(picked.command);
  } else if (picked?.place) {
    await vscode.commands.executeCommand("elbowroom.goTo", picked.place);
  }
}
