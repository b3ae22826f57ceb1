/** Gives Cursor's agent our tools. It gets a stdio command, as it may drop HTTP headers. */

import { realpathSync } from "node:fs";
import path from "node:path";
import type { Report } from "./protocol";
import type { ServerState } from "./state";

const NAME = "elbowroom";

export interface StdioServerConfig {
  name: string;
  server: { command: string; args: string[]; env: Record<string, string> };
}

/** The part of `vscode.cursor.mcp` that we use: https://cursor.com/docs/extension-api */
export interface CursorMcp {
  registerServer(config: StdioServerConfig): void;
  unregisterServer(name: string): void;
}

export function cursorMcp(editorApi: object): CursorMcp | undefined {
  return (editorApi as { cursor?: { mcp?: CursorMcp } }).cursor?.mcp;
}

/** The editor, as `init` names it. */
export function hostName(editorApi: object): "cursor" | "vscode" {
  return cursorMcp(editorApi) ? "cursor" : "vscode";
}

export class CursorRegistration {
  private registered?: string;

  constructor(private readonly cursor: CursorMcp) {}

  /** Registers again only on a change, since that restarts the agent's connection. */
  update(state: ServerState, folders: readonly string[]): void {
    const config = configFor(state, folders);
    const wanted = config && JSON.stringify(config);
    if (wanted !== this.registered) {
      this.dispose();
      if (config) {
        this.cursor.registerServer(config);
        this.registered = wanted;
      }
    }
  }

  dispose(): void {
    if (this.registered !== undefined) {
      this.cursor.unregisterServer(NAME);
      this.registered = undefined;
    }
  }
}

function configFor(state: ServerState, folders: readonly string[]): StdioServerConfig | undefined {
  if (state.phase !== "running") {
    return undefined;
  }
  const [first, ...more] = folders.flatMap((folder) => {
    const found = windowIn(state.report, folder);
    return found ? [{ folder, worktree: found.worktree, window: found.id }] : [];
  });
  if (first === undefined) {
    return undefined;
  }
  const env = {
    ELBOWROOM_WINDOW: first.window,
    ...(more.length > 0 ? { ELBOWROOM_MORE_FOLDERS: JSON.stringify(more) } : {}),
    ...(state.tools ? { ELBOWROOM_TOOLS: state.tools } : {}),
  };
  const server = { command: state.program, args: ["-C", first.folder, "mcp"], env };
  return { name: NAME, server };
}

/** The folder may be a link, or lie below its worktree. Of nested worktrees the innermost wins. */
function windowIn({ windows }: Report, folder: string): Report["windows"][number] | undefined {
  const holdsFolder = (worktree: string) => {
    const route = path.relative(resolved(worktree), resolved(folder));
    return route.split(path.sep)[0] !== ".." && !path.isAbsolute(route);
  };
  return windows
    .filter(({ worktree }) => holdsFolder(worktree))
    .sort((a, b) => b.worktree.length - a.worktree.length)[0];
}

function resolved(folder: string): string {
  try {
    return realpathSync(folder);
  } catch {
    return folder;
  }
}
