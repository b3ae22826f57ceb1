import * as vscode from "vscode";
import type { ServerState } from "./state";
import { type Row, sections } from "./wording";

const AGENT_BUTTONS = [
  { tooltip: "Reply", iconPath: new vscode.ThemeIcon("reply"), command: "elbowroom.replyToAgent" },
  { tooltip: "Review Changes", iconPath: new vscode.ThemeIcon("diff-multiple"), command: "elbowroom.reviewChanges" },
];

export function showPickList(state: ServerState): void {
  const list = Object.assign(vscode.window.createQuickPick<Row & vscode.QuickPickItem>(), {
    title: "Elbowroom",
    placeholder: "Filter by file, peer or branch",
    matchOnDescription: true,
    matchOnDetail: true,
  });
  list.items = sections(state).flatMap(({ title, rows }) => [
    { label: title, kind: vscode.QuickPickItemKind.Separator },
    ...rows.map((row) => ({ ...row, buttons: row.agent && AGENT_BUTTONS })),
  ]);
  const act = ({ command, place, agent }: Partial<Row> = {}) => {
    list.hide();
    if (command) {
      void vscode.commands.executeCommand(command, ...(agent ? [{ agent }] : []));
    } else if (place) {
      void vscode.commands.executeCommand("elbowroom.goTo", place);
    }
  };
  list.onDidAccept(() => {
    act(list.selectedItems[0]);
  });
  list.onDidTriggerItemButton(({ item, button }) => {
    act({ agent: item.agent, command: AGENT_BUTTONS.find((each) => each === button)?.command });
  });
  list.onDidHide(() => {
    list.dispose();
  });
  list.show();
}
