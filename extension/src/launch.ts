import { mkdir } from "node:fs/promises";
import path from "node:path";
import * as vscode from "vscode";
import { hostName } from "./cursorMcp";
import { isLauncher, launcherFolder, writeLauncher } from "./launcher";
import { ensurePrivateCopy } from "./privateCopy";
import { findProgram } from "./program";
import { environmentProgram, findPrograms, searchFolders } from "./searchPath";

export interface Launch {
  /** The `elbowroom` program, which `command` is too unless a debugger wraps it. */
  program: string;
  command: string;
  args: string[];
  cwd: string;
}

/** Decides how to start the server, and installs it first if need be. */
export async function prepareLaunch(
  context: vscode.ExtensionContext,
  log: vscode.LogOutputChannel,
): Promise<Launch> {
  const storage = context.globalStorageUri.fsPath;
  await mkdir(storage, { recursive: true });
  if (context.extensionMode === vscode.ExtensionMode.Development) {
    return fromCheckout(path.dirname(context.extensionPath), storage);
  }
  // A window that was opened from one of our terminals has our folder on its PATH.
  const folders = searchFolders().filter((folder) => folder !== launcherFolder(storage));
  const configured = vscode.workspace.getConfiguration("elbowroom").get<unknown>("path");
  const program = await findProgram(typeof configured === "string" ? configured : "", folders, () =>
    ensurePrivateCopy({
      carried: context.asAbsolutePath("dist"),
      storage,
      folders,
      log: (text) => {
        log.info(text);
      },
      warn: (text) => {
        void vscode.window.showWarningMessage(text);
      },
      withProgress,
    }),
  );
  if (findPrograms("elbowroom", folders).every(isLauncher)) {
    await addToTerminals(context, program).catch((error: unknown) => {
      log.warn(`Could not put elbowroom on the terminals' PATH: ${String(error)}`);
    });
  } else {
    context.environmentVariableCollection.clear();
  }
  return { program, command: program, args: ["lsp"], cwd: storage };
}

/** The editor's agent runs its commands in such a terminal too. */
async function addToTerminals(context: vscode.ExtensionContext, program: string): Promise<void> {
  const folder = launcherFolder(context.globalStorageUri.fsPath);
  await writeLauncher(folder, program);
  const variables = context.environmentVariableCollection;
  variables.description = "Adds the `elbowroom` command.";
  // So that `init` and `doctor` find this editor there, as they do when the extension runs them.
  variables.replace("ELBOWROOM_EDITOR", hostName(vscode));
  // It is added again after the shell's start-up files, as a login shell may set PATH anew.
  variables.append("PATH", path.delimiter + folder, { applyAtProcessCreation: true, applyAtShellIntegration: true });
}

/** For `scripts/run` and F5. The debugger's address comes from `.vscode/launch.json`. */
function fromCheckout(checkout: string, cwd: string): Launch {
  const environment = path.join(checkout, ".venv");
  const program = environmentProgram(environment, "elbowroom");
  const address = process.env.ELBOWROOM_DEBUGPY;
  if (!address) {
    return { program, command: program, args: ["lsp"], cwd };
  }
  const args = ["-Xfrozen_modules=off", "-m", "debugpy", "--connect", address, "-m", "elbowroom", "lsp"];
  return { program, command: environmentProgram(environment, "python"), args, cwd };
}

function withProgress(work: (announce: (step: string) => void) => Promise<void>): Thenable<void> {
  const options = { location: vscode.ProgressLocation.Notification, title: "Installing Elbowroom" };
  return vscode.window.withProgress(options, (progress) =>
    work((message) => {
      progress.report({ message });
    }),
  );
}
