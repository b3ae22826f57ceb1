/** The server's messages about stopped writes, lost work and earlier versions. */

export const ALERT_NOTIFICATION = "elbowroom/alert";
export const KEPT_TEXT_REQUEST = "elbowroom/keptText";

export interface Alert {
  kind: "lost" | "stopped" | "passed";
  text: string;
  /** My worktree in that repository. */
  home: string;
  /** Absolute paths. */
  files: string[];
  agent: string | null;
  /** The id that restores what was lost. */
  act: string | null;
}

/** A text that the checkpoints hold. */
export interface Kept {
  id: string;
  /** What destroyed it. An ordinary version has none. */
  act: string | null;
  worktree: string;
  path: string;
  /** Who wrote a version, or destroyed a loss. */
  written_by: string;
  reason: string;
  /** In Unix seconds. */
  created_at: number;
  /** False if there is no copy of it. */
  kept: boolean;
  /** Whether a loss's lines are back in their file. */
  restored: boolean;
}

/** What one act destroyed in a worktree of mine, and I have neither restored nor dismissed. */
export interface OpenLoss {
  act: string;
  /** Such as "claude-1's `git reset --hard`". */
  cause: string;
  paths: string[];
  /** False if there is no copy of any of them. */
  kept: boolean;
  home: string;
}

export interface Restored {
  message: string;
  complete: boolean;
  undo: string | null;
  /** Whether it took a restore back. */
  is_undo: boolean;
  /** The files that were left alone for their unsaved changes. */
  unsaved: string[];
}
