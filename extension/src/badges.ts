import * as vscode from "vscode";
import type { Server } from "./server";
import { isOn } from "./settings";
import { type Badge, badges } from "./wording";

/** Marks the files in the Explorer that collide, or that others are writing. */
export function showBadges(server: Server): vscode.Disposable {
  const changed = new vscode.EventEmitter<vscode.Uri[]>();
  let shown = new Map<string, Badge>();
  const update = () => {
    const before = shown;
    const wanted = isOn("explorerBadges") ? [...badges(server.state)] : [];
    // The server and the editor escape a URI differently.
    shown = new Map(wanted.map(([uri, badge]) => [vscode.Uri.parse(uri).toString(), badge]));
    const differing = [...new Set([...before.keys(), ...shown.keys()])].filter(
      (uri) => JSON.stringify(before.get(uri)) !== JSON.stringify(shown.get(uri)),
    );
    if (differing.length) {
      changed.fire(differing.map((uri) => vscode.Uri.parse(uri)));
    }
  };
  return vscode.Disposable.from(
    changed,
    server.onDidChangeState(update),
    vscode.workspace.onDidChangeConfiguration(update),
    vscode.window.registerFileDecorationProvider({
      onDidChangeFileDecorations: changed.event,
      provideFileDecoration(uri) {
        const found = shown.get(uri.toString());
        return found && decorationFor(found);
      },
    }),
  );
}

function decorationFor({ badge, tooltip, colour, propagate }: Badge): vscode.FileDecoration {
  const decoration = new vscode.FileDecoration(badge, tooltip, new vscode.ThemeColor(colour));
  decoration.propagate = propagate;
  return decoration;
}
