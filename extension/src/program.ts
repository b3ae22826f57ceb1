import { homedir } from "node:os";
import path from "node:path";
import { findPrograms, isProgram } from "./searchPath";

/** A failure that the user can mend. The message says how. */
export class SetupError extends Error {}

/**
 * The absolute path of the `elbowroom` to run:
 * 1. the `elbowroom.path` setting, with no fallback when it is wrong;
 * 2. the first one on PATH;
 * 3. the private copy.
 */
export async function findProgram(
  configured: string,
  folders: string[],
  privateCopy: () => Promise<string>,
): Promise<string> {
  if (configured.trim()) {
    return configuredProgram(configured.trim());
  }
  return findPrograms("elbowroom", folders)[0] ?? (await privateCopy());
}

function configuredProgram(setting: string): string {
  const file = setting.replace(/^~(?=[/\\])/, () => homedir());
  if (!path.isAbsolute(file)) {
    throw new SetupError(`The elbowroom.path setting must be an absolute path, not "${setting}".`);
  }
  if (!isProgram(file)) {
    throw new SetupError(`The elbowroom.path setting names no program: ${file}`);
  }
  return file;
}
