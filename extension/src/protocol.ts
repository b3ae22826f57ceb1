/** What `elbowroom lsp` adds to the Language Server Protocol. Any string may come from a peer. */

import type { Range } from "vscode-languageclient";
import type { Agent } from "./agentProtocol";
import type { OpenLoss } from "./alertProtocol";

export const PEERS_NOTIFICATION = "elbowroom/peers";
export const MARKS_NOTIFICATION = "elbowroom/marks";
export const NOTE_NOTIFICATION = "elbowroom/note";
export const KNOWLEDGE_NOTIFICATION = "elbowroom/knowledge";
export const THEIR_VERSION_REQUEST = "elbowroom/theirVersion";
export const COMMAND_PREFIX = "elbowroom.lsp.";
export const MCP_ENDPOINT_REQUEST = "elbowroom/mcpEndpoint";

/** An announced claim. Another machine's has no reason, and no end. */
export interface Claim {
  path: string;
  reason?: string;
  /** In Unix seconds. */
  until?: number | null;
}

/** A peer that holds files which I am about to claim. */
export interface Holder {
  peer: string;
  text: string;
}

export interface PeerFile extends Claim {
  /** That path in my worktree. A glob has none. */
  uri: string | null;
  mode: "reading" | "writing";
  announced: boolean;
  unsaved: boolean;
}

export interface Peer {
  id: string;
  name: string;
  kind: "window" | "agent";
  host: string;
  status: "active" | "idle";
  branch: string | null;
  worktree: string;
  parent: string | null;
  doing: string;
  colour: number;
  /** Such as "waits for a.py, held by claude-2", while it is in a `wait_for` call. */
  wait?: string;
  files: PeerFile[];
}

export interface Collision {
  kind: string;
  /** Only a warning calls for action. */
  severity: "warning" | "notice" | "info";
  /** Its kind, in words for the user. */
  label: string;
  path: string | null;
  uri: string | null;
  /** First and last line, counted from 1. */
  ranges: [number, number][];
  peer: Pick<Peer, "id" | "name" | "branch" | "worktree">;
  message: string;
  /** A conflict that `elbowroom resolve` would settle. It collides, but is no warning. */
  resolvable?: true;
  /** The other side's part in a break. A file that they deleted or moved has no line. */
  theirs?: { path: string; line: number | null };
  /** My worktree that it is in. */
  home?: string;
}

/** Something that was not compared. */
export interface Omission {
  cause:
    | ("error" | "operation" | "no-commit" | "sync-behind" | "file" | "starting")
    | ("skipped" | "syntax" | "uncertain" | "jujutsu" | "shallow")
    | ("muted" | "dormant" | "unrelated" | "no-default-branch" | "no-repository");
  message: string;
  path: string | null;
  /** The other side's, if it is about one. */
  worktree: string | null;
}

export interface Report {
  outcome: "clear" | "collides" | "not-fully-checked";
  /** Why there may be collisions that are not listed. A report that collides can have them too. */
  reasons: Omission[];
  /** Sides that are not meant to count. */
  left_out: Omission[];
  peers: Peer[];
  /** Those that need the person are first, the longest wait first. */
  agents: Agent[];
  /** Such as "2 need you". Empty if none does. */
  needs_you: string;
  collisions: Collision[];
  /** The newest first. */
  lost: OpenLoss[];
  /** What failed. Each is among the reasons. */
  problems: string[];
  /** This window, as a peer in each of its worktrees. */
  windows: (Pick<Peer, "id" | "name" | "worktree"> & { claimed: Claim[] })[];
  worktrees: Worktree[];
  notes: Note[];
  /** How many more hold, in each repository that has more. */
  older_notes: { home: string; count: number }[];
  mutes: { id: string; label: string; home?: string }[];
}

export interface McpEndpoint {
  url: string;
  token: string;
}

export interface Worktree {
  path: string;
  name: string;
  branch: string | null;
  /** A name that no other repository in this window has. */
  repository: string;
  /** Null for this one. */
  machine: string | null;
  own: boolean;
  /** My worktree in the same repository. */
  home: string;
  mute: string | null;
}

export interface Note {
  id: string;
  sender: string;
  recipient: string | null;
  body: string;
  /** In Unix seconds. */
  at: number;
  home?: string;
  /** Whether the sender, or the recipient, is the person at this window. */
  from_me?: boolean;
  to_me?: boolean;
}

export interface Mark {
  range: Range;
  peer: string;
  colour: number;
  conflict: boolean;
}

export interface Marks {
  uri: string;
  version: number;
  marks: Mark[];
}

export interface TheirVersion {
  title: string;
  path: string;
  text: string;
}

export interface Hit {
  kind: string;
  id: string;
  title: string;
  content: string;
  author: string | null;
  at: number;
  /** The best hit of a repository has 1. */
  score: number;
  /** Of knowledge or an event, such as "decision" or "prompt". */
  type?: string | null;
  /** What `readHit` takes. */
  number: number;
}

/** A remembered item, whole. */
export interface Page {
  title: string;
  text: string;
}

/** Knowledge about a file that was just opened. */
export interface Announcement extends Page {
  headline: string;
}

/** The decision that already has a title. */
export interface ExistingDecision {
  author: string;
  reason: string;
}
