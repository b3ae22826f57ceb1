/** Runs `elbowroom init`, which decides everything. */

import { execFile } from "node:child_process";
import { childEnvironment } from "./searchPath";

const LIMIT_MS = 60_000;

export interface InitReport {
  changes: { path: string; action: string; about: string }[];
  approvals: string[];
  notices: string[];
  problems: string[];
}

/** The editor is named so that `init` sets up its agent, and adds no second server for it. */
export function runInit(program: string, editor: string, folder: string, flags: string[]): Promise<InitReport> {
  const env = { ...childEnvironment(), ELBOWROOM_EDITOR: editor };
  const options = { env, timeout: LIMIT_MS, windowsHide: true };
  return new Promise((resolve, reject) => {
    execFile(program, ["-C", folder, "init", "--json", ...flags], options, (error, stdout, stderr) => {
      // It exits with 2 when it left a file alone, and still reports on the others.
      try {
        resolve(JSON.parse(stdout) as InitReport);
      } catch {
        reject(new Error(stderr.trim() || (error?.message ?? "It gave no report.")));
      }
    });
  });
}
