import * as vscode from "vscode";
import type { Gutter } from "./marks";
import { inert } from "./plainText";
import type { Server } from "./server";
import { type Node, type Place, tree } from "./tree";
import { count, isUrgent } from "./wording";

/** Often enough for the ages of notes. */
const REDRAW_MS = 60_000;

export function showPeersView(server: Server, gutter: Gutter): vscode.Disposable {
  const changed = new vscode.EventEmitter<undefined>();
  const view = vscode.window.createTreeView<Node>("elbowroom.peers", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: (node) => (node ? node.children : tree(server.state)),
      getTreeItem: itemFor,
    },
  });
  const draw = () => {
    const { state } = server;
    const urgent = state.phase === "running" ? state.report.collisions.filter(isUrgent).length : 0;
    view.badge = { value: urgent, tooltip: count(urgent, "collision") };
    void vscode.commands.executeCommand("setContext", "elbowroom.phase", state.phase);
    changed.fire(undefined);
  };
  draw();
  const timer = setInterval(draw, REDRAW_MS);
  return vscode.Disposable.from(
    new vscode.Disposable(() => {
      clearInterval(timer);
    }),
    view,
    changed,
    server.onDidChangeState(draw),
    vscode.commands.registerCommand("elbowroom.goTo", (place: Place) => goTo(place, gutter)),
  );
}

function itemFor({ id, label, description, tooltip, icon, colour, children, click, menu }: Node): vscode.TreeItem {
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  return Object.assign(new vscode.TreeItem(label, children?.length ? Expanded : None), {
    // The editor would keep a row folded that once had no children.
    id: children?.length ? `${id}/` : id,
    description,
    tooltip,
    iconPath: icon && new vscode.ThemeIcon(icon, colour ? new vscode.ThemeColor(colour) : undefined),
    command: click && { title: "Open", ...click },
    contextValue: menu,
  });
}

async function goTo(place: Place, gutter: Gutter): Promise<void> {
  const uri = vscode.Uri.parse(place.uri);
  const found = await vscode.workspace.fs.stat(uri).then(undefined, () => undefined);
  if (!found) {
    void vscode.window.showInformationMessage(`${inert(vscode.workspace.asRelativePath(uri))} is not in your worktree.`);
    return;
  }
  if (found.type & vscode.FileType.Directory) {
    await vscode.commands.executeCommand("revealInExplorer", uri);
    return;
  }
  await vscode.commands.executeCommand("vscode.open", uri);
  const line = place.line ?? (place.peer ? await gutter.firstLine(uri, place.peer) : undefined);
  const editor = vscode.window.activeTextEditor;
  if (line && editor?.document.uri.toString() === uri.toString()) {
    editor.selection = new vscode.Selection(line - 1, 0, line - 1, 0);
    editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
  }
}
