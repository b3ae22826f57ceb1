import * as vscode from "vscode";
import { showBadges } from "./badges";
import { registerCommands } from "./commands";
import { prepareLaunch } from "./launch";
import { Gutter, type Manifest } from "./marks";
import { registerMcp } from "./mcp";
import { showPeersView } from "./peersView";
import { showPickList } from "./pickList";
import { inert } from "./plainText";
import { SetupError } from "./program";
import { Server } from "./server";
import { registerSetUp } from "./setUpAgents";
import { showStatusBar } from "./statusBar";
import { openTour } from "./tour";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("Elbowroom", { log: true });
  const prepare = () =>
    prepareLaunch(context, log).catch((error: unknown) => {
      if (error instanceof SetupError) {
        void advise(error);
      }
      throw error;
    });
  const server = (running = new Server(prepare, log));
  const gutter = new Gutter(server, context.extension.packageJSON as Manifest);

  context.subscriptions.push(
    log,
    showStatusBar(server, context.globalState),
    gutter,
    showBadges(server),
    showPeersView(server, gutter),
    registerCommands(server),
    registerMcp(server),
    registerSetUp(server, context.globalState, log),
    vscode.commands.registerCommand("elbowroom.showPeers", () => {
      showPickList(server.state);
    }),
    vscode.commands.registerCommand("elbowroom.openWalkthrough", () => openTour(context.extension.id)),
    vscode.commands.registerCommand("elbowroom.restart", server.restart),
    vscode.commands.registerCommand("elbowroom.showLog", () => {
      log.show();
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(server.restart),
    vscode.workspace.onDidChangeConfiguration((change) => {
      const readAtStart = ["path", "tools", "against", "whyHover"];
      if (readAtStart.some((name) => change.affectsConfiguration(`elbowroom.${name}`))) {
        void server.restart();
      }
    }),
  );
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.close();
}

async function advise({ message }: SetupError): Promise<void> {
  if (await vscode.window.showErrorMessage(`Elbowroom cannot start. ${inert(message)}`, "Show Log")) {
    await vscode.commands.executeCommand("elbowroom.showLog");
  }
}
