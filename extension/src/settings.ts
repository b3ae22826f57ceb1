import * as vscode from "vscode";

export function isOn(setting: "gutterMarks" | "explorerBadges" | "noteNotifications" | "questionNotifications"): boolean {
  return vscode.workspace.getConfiguration("elbowroom").get(setting) !== false;
}

/** The value for `ELBOWROOM_TOOLS`, if the user chose any sets. */
export function toolSets(): string | undefined {
  const sets = vscode.workspace.getConfiguration("elbowroom").get<unknown>("tools");
  return Array.isArray(sets) && sets.length ? sets.join(",") : undefined;
}
