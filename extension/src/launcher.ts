/**
 * A folder that holds nothing but an `elbowroom` command, for the PATH of terminals. The program's own
 * folder would bring Python and pip along. `init` copies the script to ~/.local/bin (`setup/launcher.py`).
 */

import { readFileSync, statSync } from "node:fs";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { programIn } from "./searchPath";

const MARK = "# Elbowroom's launcher";
const MOST_BYTES = 64 * 1024;

export function launcherFolder(storage: string): string {
  return path.join(storage, "bin");
}

export function isLauncher(file: string): boolean {
  try {
    return statSync(file).size < MOST_BYTES && readFileSync(file, "utf8").startsWith(`#!/bin/sh\n${MARK}`);
  } catch {
    return false;
  }
}

export async function writeLauncher(folder: string, program: string): Promise<void> {
  // On Windows the program is itself a small launcher. A batch file would mangle its arguments.
  const content = process.platform === "win32" ? await readFile(program) : Buffer.from(script(program));
  const file = programIn(folder, "elbowroom");
  if ((await readFile(file).catch(() => undefined))?.equals(content)) {
    return;
  }
  const draft = `${file}.${String(process.pid)}.part`;
  await mkdir(folder, { recursive: true });
  try {
    await writeFile(draft, content, { mode: 0o755 });
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

function script(program: string): string {
  return `#!/bin/sh
${MARK}: it runs the editor's copy, unless you have installed your own.
elbowroom_program='${program.replaceAll("'", "'\\''")}'

# Prints the elbowroom that this file would hide, which comes later on PATH and is no launcher.
hidden() {
  set -f; IFS=:; passed=
  for folder in $PATH; do
    file=$folder/elbowroom
    case $file in /?*/*) [ -f "$file" ] && [ -x "$file" ] || continue ;; *) continue ;; esac
    [ "$file" -ef "$0" ] && passed=yes
    line=; { read -r line; read -r line; } 2>/dev/null <"$file"
    case $line in "${MARK}"*) ;; *) [ "$passed" ] && printf %s "$file" && return ;; esac
  done
}

elbowroom_own=$(hidden)
[ "$elbowroom_own" ] && exec "$elbowroom_own" "$@"
[ -x "$elbowroom_program" ] && exec "$elbowroom_program" "$@"
printf 'elbowroom: %s is gone. Install the extension again, or delete %s.\\n' "$elbowroom_program" "$0" >&2
exit 127
`;
}
