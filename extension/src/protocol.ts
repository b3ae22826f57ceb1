/** What `elbowroom lsp` adds to the Language Server Protocol. Any string may come from a peer. */

import type { Range } from "vscode-languageclient";

export const PEERS_NOTIFICATION = "elbowroom/peers";
export const MARKS_NOTIFICATION = "elbowroom/marks";
export const NOTE_NOTIFICATION = "elbowroom/note";
export const THEIR_VERSION_REQUEST = "elbowroom/theirVersion";
export const COMMAND_PREFIX = "elbowroom.lsp.";
export const MCP_ENDPOINT_REQUEST = "elbowroom/mcpEndpoint";

export interface PeerFile {
  path: string;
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
  files: PeerFile[];
}

export interface Collision {
  kind: "conflict" | "overwrite" | "branch" | "shared-file";
  path: string | null;
  uri: string | null;
  /** First and last line, counted from 1. */
  ranges: [number, number][];
  peer: Pick<Peer, "id" | "name" | "branch" | "worktree">;
  message: string;
}

export interface Report {
  peers: Peer[];
  collisions: Collision[];
  /** Why something could not be checked. */
  problems: string[];
  /** Why other machines' work may be out of date. */
  behind?: string[];
  /** This window, as a peer in each of its worktrees. */
  windows: (Pick<Peer, "id" | "name" | "worktree"> & { claims: string[] })[];
  worktrees: Worktree[];
  notes: Note[];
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
}
