import * as vscode from "vscode";
import { type CursorMcp, cursorMcp, CursorRegistration } from "./cursorMcp";
import { MCP_ENDPOINT_REQUEST, type McpEndpoint } from "./protocol";
import type { Server } from "./server";

/** Offers the server's tools to the editor's own agent. */
export function registerMcp(server: Server): vscode.Disposable {
  // Cursor has VS Code's function too, but there it registers nothing.
  const cursor = cursorMcp(vscode);
  return cursor ? registerWithCursor(server, cursor) : registerWithVsCode(server);
}

function registerWithCursor(server: Server, cursor: CursorMcp): vscode.Disposable {
  const registration = new CursorRegistration(cursor);
  const listener = server.onDidChangeState((state) => {
    const folders = vscode.workspace.workspaceFolders ?? [];
    registration.update(state, folders.map(({ uri }) => uri.fsPath));
  });
  return vscode.Disposable.from(listener, registration);
}

function registerWithVsCode(server: Server): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  let running = false;
  // Each server process has its own port and token.
  const listener = server.onDidChangeState(({ phase }) => {
    if (running !== (phase === "running")) {
      running = !running;
      changed.fire();
    }
  });
  const provider = vscode.lm.registerMcpServerDefinitionProvider("elbowroom", {
    onDidChangeMcpServerDefinitions: changed.event,
    // The token goes in here, as Copilot may be handed a definition that was never resolved.
    async provideMcpServerDefinitions() {
      if (!running) {
        return [];
      }
      const { url, token } = await server.request<McpEndpoint>(MCP_ENDPOINT_REQUEST);
      const headers = { Authorization: `Bearer ${token}` };
      // Copilot names the tools after this label, and the hooks know them by that name.
      return [new vscode.McpHttpServerDefinition("elbowroom", vscode.Uri.parse(url), headers)];
    },
  });
  return vscode.Disposable.from(provider, listener, changed);
}
