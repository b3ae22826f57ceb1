import * as vscode from "vscode";
import type { Agent, Turns } from "./agentProtocol";
import type { Gutter } from "./marks";
import { inert, reasonOf } from "./plainText";
import type { Server } from "./server";
import { type Node, type Place, tree } from "./tree";
import { failureRows, turnRows } from "./turnRows";
import { count, inNeed, isUrgent, joined } from "./wording";

/** Often enough for the ages of notes. */
const REDRAW_MS = 60_000;

export function showPeersView(server: Server, gutter: Gutter): vscode.Disposable {
  const changed = new vscode.EventEmitter<undefined>();
  const turnsOf = turnLoader(server);
  const childrenOf = ({ id, children, turnsOf: agent }: Node) =>
    agent
      ? turnsOf(agent).then(
          (turns) => turnRows(agent, turns, id),
          (error: unknown) => failureRows(reasonOf(error), id),
        )
      : children;
  const view = vscode.window.createTreeView<Node>("elbowroom.peers", {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getChildren: (node) => (node ? childrenOf(node) : tree(server.state)),
      getTreeItem: itemFor,
    },
  });
  let drawn = "";
  const draw = () => {
    const { state } = server;
    const report = state.phase === "running" ? state.report : undefined;
    const urgent = report?.collisions.filter(isUrgent).length ?? 0;
    const tooltip = joined(report?.needs_you ?? "", urgent ? count(urgent, "collision") : "");
    view.badge = { value: urgent + (report ? inNeed(report).length : 0), tooltip };
    void vscode.commands.executeCommand("setContext", "elbowroom.phase", state.phase);
    // A button that is pressed during a redraw loses its row, so there is none without cause.
    const rows = JSON.stringify(tree(state));
    if (rows !== drawn) {
      drawn = rows;
      changed.fire(undefined);
    }
  };
  draw();
  const timer = setInterval(() => {
    drawn = "";
    draw();
  }, REDRAW_MS);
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

/** The view is drawn often, and turns are asked for only when they may have changed. */
function turnLoader(server: Server): (agent: Agent) => Promise<Turns> {
  const known = new Map<string, { revision: string; turns: Turns }>();
  return async ({ id, name, home, revision }) => {
    const last = known.get(id);
    if (last?.revision === revision) {
      return last.turns;
    }
    const turns = await server.run<Turns>("turns", { uri: vscode.Uri.file(home).toString(), of: name });
    known.set(id, { revision, turns });
    return turns;
  };
}

function itemFor({ id, label, description, tooltip, icon, colour, children, isFolded, turnsOf, click, menu }: Node): vscode.TreeItem {
  const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;
  const withChildren = isFolded ? Collapsed : Expanded;
  return Object.assign(new vscode.TreeItem(label, children?.length ? withChildren : turnsOf ? Collapsed : None), {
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
