import { homedir } from "node:os";
import path from "node:path";
import { isLauncher } from "./launcher";
import { findPrograms, isProgram } from "./searchPath";

/** A failure that the user can mend. The message says how. */
export class SetupError extends Error {}

/**
 * The absolute path of the `elbowroom` to run:
 * 1. the `elbowroom.path` setting, with no fallback when it is wrong;
 * 2. the first one on PATH;
 * 3. the private copy.
 * One of our launchers counts as the private copy, which must go on being upgraded.
 */
export async function findProgram(
  configured: string,
  folders: string[],
  privateCopy: () => Promise<string>,
): Promise<string> {
  const found = configured.trim() ? [configuredProgram(configured.trim())] : findPrograms("elbowroom", folders);
  return found.find((program) => !isLauncher(program)) ?? (await privateCopy());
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
