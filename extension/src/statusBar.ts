import * as vscode from "vscode";
import { lossStatus } from "./lossWording";
import type { Server } from "./server";
import type { ServerState } from "./state";
import { isAlone, status } from "./wording";

const HAD_COMPANY = "hadCompany";

export function showStatusBar(server: Server, memory: vscode.Memento): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "Elbowroom";
  item.command = "elbowroom.showPeers";
  const draw = (state: ServerState) => {
    const isNew = !memory.get(HAD_COMPANY);
    if (isNew && state.phase === "running" && !isAlone(state.report)) {
      void memory.update(HAD_COMPANY, true);
    }
    const { text, tooltip, alarm } = status(state, isNew);
    item.text = text;
    item.tooltip = tooltip;
    item.backgroundColor = alarm && new vscode.ThemeColor(`statusBarItem.${alarm}Background`);
  };
  draw(server.state);
  item.show();
  return vscode.Disposable.from(item, server.onDidChangeState(draw), showLosses(server));
}

/** A pop-up hides itself. This stays until the work is restored or dismissed. */
function showLosses(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("lost", vscode.StatusBarAlignment.Left, 1);
  item.name = "Elbowroom: Lost Work";
  item.command = "elbowroom.showLostWork";
  item.backgroundColor = new vscode.ThemeColor("statusBarItem.errorBackground");
  const draw = (state: ServerState) => {
    const status = state.phase === "running" ? lossStatus(state.report.lost) : undefined;
    if (status) {
      Object.assign(item, status).show();
    } else {
      item.hide();
    }
  };
  return vscode.Disposable.from(item, server.onDidChangeState(draw));
}
