/** The server's messages about supervising agents. Any string may come from an agent. */

/** One that is here, or has ended and left work that has not landed. */
export interface Agent {
  id: string;
  name: string;
  state: "working" | "permission" | "answer" | "review" | "done";
  /** Its state, in words for the user. */
  label: string;
  needs: "permission" | "answer" | "review" | null;
  /** When that state began, in ISO 8601. */
  since: string;
  question: string | null;
  gone: boolean;
  interrupted: boolean;
  /** False if git could not say what has landed. */
  checked: boolean;
  /** Whether it is the chat of this window. */
  own_chat: boolean;
  branch: string | null;
  worktree: string;
  doing: string;
  colour: number;
  /** My worktree in the same repository. */
  home: string;
  /** Changes whenever its turns may have. */
  revision: string;
}

export interface ChangedFile {
  worktree: string;
  path: string;
  old_path: string | null;
  status: "added" | "modified" | "deleted" | "renamed";
  /** Counts of lines. */
  added: number;
  removed: number;
  /** It changed during a command that does not name it. */
  probable: boolean;
  /** A sentence on why its text is not shown. */
  hidden: string | null;
}

export interface Turn {
  id: string;
  prompt: string;
  message: string;
  /** In ISO 8601. */
  at: string;
  undone: boolean;
  /** Whether some of its changes may have left the record. */
  expired: boolean;
  files: ChangedFile[];
}

export interface Turns {
  /** The newest first. */
  turns: Turn[];
  /** How many are left out. */
  older: number;
}

export interface FileTexts extends ChangedFile {
  /** Null where there is no file, or it is hidden. */
  before: string | null;
  after: string | null;
}

export interface Changes {
  files: FileTexts[];
  /** What the reader must know of them, in sentences. */
  remarks: string[];
}

/** Its files go from their texts now to their texts afterwards. */
export interface Undoing extends Changes {
  done: boolean;
  refusals: string[];
}
