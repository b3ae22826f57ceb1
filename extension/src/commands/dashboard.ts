/** Opens the dashboard. */

import * as vscode from "vscode";
import type { Context, Subject } from "./context";

export function dashboard({ run, chooseFolder }: Context): Subject {
  async function openDashboard(): Promise<void> {
    const folder = await chooseFolder("Open Dashboard");
    if (!folder) {
      return;
    }
    const { url } = await run<{ url: string }>("dashboard", folder);
    const local = vscode.Uri.parse(url);
    // `openExternal` forwards a remote port by itself, but code-server then drops the query and its token.
    const inBrowser = vscode.env.uiKind === vscode.UIKind.Web;
    const address = inBrowser ? await vscode.env.asExternalUri(local) : local;
    await vscode.env.openExternal(address.with({ query: local.query }));
  }

  return { commands: { openDashboard } };
}
