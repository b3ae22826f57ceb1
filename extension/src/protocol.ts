/** What `elbowroom lsp` adds to the Language Server Protocol. Any string may come from a peer. */

export const PEERS_NOTIFICATION = "elbowroom/peers";
export const MCP_ENDPOINT_REQUEST = "elbowroom/mcpEndpoint";

export interface PeerFile {
  path: string;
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
  /** This window, as a peer in each of its worktrees. */
  windows: Pick<Peer, "id" | "name" | "worktree">[];
}

export interface McpEndpoint {
  url: string;
  token: string;
}
