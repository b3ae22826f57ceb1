import * as vscode from "vscode";
import type { Server } from "./server";
import type { ServerState } from "./state";
import { status } from "./wording";

export function showStatusBar(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "Elbowroom";
  item.command = "elbowroom.showPeers";
  const draw = (state: ServerState) => {
    const { text, tooltip, alarm } = status(state);
    item.text = text;
    item.tooltip = tooltip;
    item.backgroundColor = alarm && new vscode.ThemeColor(`statusBarItem.${alarm}Background`);
  };
  draw(server.state);
  item.show();
  return vscode.Disposable.from(item, server.onDidChangeState(draw));
}
