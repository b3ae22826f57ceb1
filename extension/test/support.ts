import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import type { TestContext } from "node:test";
import type { Agent } from "../src/agentProtocol";
import type { Collision, Omission, Peer, Report, Worktree } from "../src/protocol";
import type { ServerState } from "../src/state";
import { isUrgent } from "../src/wording";

export function scratch(t: TestContext): string {
  const folder = realpathSync(mkdtempSync(path.join(tmpdir(), "elbowroom-")));
  t.after(() => {
    rmSync(folder, { recursive: true });
  });
  return folder;
}

export function writeProgram(folder: string, name: string, script = ""): string {
  mkdirSync(folder, { recursive: true });
  const file = path.join(folder, name);
  writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return file;
}

export const mine: Worktree = {
  path: "/app",
  name: "app",
  branch: "main",
  repository: "app",
  machine: null,
  own: true,
  home: "/app",
  mute: null,
};
export const theirs: Worktree = { ...mine, path: "/app-2", name: "app-2", branch: "fix-login", own: false };

export function running(report: Partial<Report>): ServerState {
  const empty = { peers: [], agents: [], needs_you: "", collisions: [], problems: [], windows: [], worktrees: [mine], notes: [], older_notes: [], mutes: [], lost: [] };
  const outcome = report.collisions?.some(isUrgent) ? "collides" : report.reasons?.length ? "not-fully-checked" : "clear";
  return { phase: "running", program: "/opt/bin/elbowroom", report: { ...empty, outcome, reasons: [], left_out: [], ...report } };
}

export function omission(cause: Omission["cause"], message: string, worktree: string | null = null): Omission {
  return { cause, message, path: null, worktree };
}

export function peer(fields: Partial<Peer> = {}): Peer {
  return {
    id: "p1",
    name: "claude-2",
    kind: "agent",
    host: "claude",
    status: "active",
    branch: "fix-login",
    worktree: "/app-2",
    parent: null,
    doing: "",
    colour: 3,
    files: [],
    ...fields,
  };
}

export function agent(fields: Partial<Agent> = {}): Agent {
  const { id, name, branch, worktree, doing, colour } = peer();
  const state = { state: "review", label: "has work to review", needs: "review", since: new Date().toISOString() } as const;
  return { id, name, branch, worktree, doing, colour, ...state, question: null, gone: false, interrupted: false, checked: true, own_chat: false, home: "/app", revision: "", ...fields };
}

export function collision(fields: Partial<Collision> = {}): Collision {
  return {
    kind: "conflict",
    severity: "warning",
    label: "conflict",
    path: "auth.py",
    uri: "file:///app/auth.py",
    ranges: [[12, 14]],
    peer: peer(),
    message: "claude-2 changed these too.",
    ...fields,
  };
}
