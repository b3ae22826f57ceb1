/** Installs the wheel that the extension carries. Never by name: it is not ours on any registry. */

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import { lock } from "proper-lockfile";
import { SetupError } from "./program";
import { childEnvironment, environmentProgram, findPrograms, isProgram } from "./searchPath";

const PYTHON_NAMES = ["python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "py"];
const PYTHON_PROBE = "import ensurepip, sys, venv; sys.exit(sys.version_info < (3, 11))";
const STEP_LIMIT_MS = 10 * 60_000;

export interface Installation {
  /** The folder that holds the wheel. */
  carried: string;
  /** A folder that outlives upgrades of the extension. */
  storage: string;
  /** Where to look for uv and Python. */
  folders: string[];
  log: (text: string) => void;
  withProgress: (work: (announce: (step: string) => void) => Promise<void>) => PromiseLike<void>;
}

type Command = [program: string, ...args: string[]];

/** Returns the same path after every upgrade, so that other programs' settings can name it. */
export async function ensurePrivateCopy(installation: Installation): Promise<string> {
  const environment = path.join(installation.storage, "environment");
  const program = environmentProgram(environment, "elbowroom");
  const python = environmentProgram(environment, "python");
  const stamp = path.join(environment, "wheel.sha256");
  const wheel = await carriedWheel(installation.carried);
  const digest = createHash("sha256").update(await readFile(wheel)).digest("hex");
  const isCurrent = async () =>
    isProgram(program) && isProgram(python) && (await readFile(stamp, "utf8").catch(() => "")) === digest;

  if (!(await isCurrent())) {
    await installation.withProgress((announce) =>
      oneWindowAtATime(installation, announce, async () => {
        if (!(await isCurrent())) {
          await rm(stamp, { force: true });
          await install(installation, environment, wheel, announce);
          await writeFile(stamp, digest);
        }
      }),
    );
  }
  return program;
}

async function carriedWheel(folder: string): Promise<string> {
  const name = (await readdir(folder)).find((file) => file.endsWith(".whl"));
  if (name === undefined) {
    throw new SetupError("This build of the extension carries no server. Set elbowroom.path.");
  }
  return path.join(folder, name);
}

async function oneWindowAtATime(
  { storage, log }: Installation,
  announce: (step: string) => void,
  work: () => Promise<void>,
): Promise<void> {
  await mkdir(storage, { recursive: true });
  const options = {
    lockfilePath: path.join(storage, "install.lock"),
    stale: 30_000,
    onCompromised: (error: Error) => {
      log(`Lost the install lock: ${error.message}`);
    },
  };
  const release = await lock(storage, options).catch(() => {
    announce("waiting for another window");
    const retries = { retries: STEP_LIMIT_MS / 500, minTimeout: 500, factor: 1 };
    return lock(storage, { ...options, retries });
  });
  try {
    await work();
  } finally {
    await release().catch(options.onCompromised);
  }
}

async function install(
  installation: Installation,
  environment: string,
  wheel: string,
  announce: (step: string) => void,
): Promise<void> {
  const python = environmentProgram(environment, "python");
  const pip: Command = [python, "-I", "-m", "pip"];
  const step = async (title: string, command: Command) => {
    announce(title);
    if (!(await succeeds(installation, command))) {
      throw new SetupError(`The server's install failed while ${title}. The log has the details.`);
    }
  };

  // A working environment is upgraded in place, as other windows are running from it.
  const [uv] = findPrograms("uv", installation.folders);
  if (!isProgram(python) || !(await succeeds(installation, uv ? [python, "-V"] : [...pip, "-V"]))) {
    const create: Command = uv
      ? [uv, "venv", "--no-project", "--python", ">=3.11"]
      : [await findPython(installation), "-I", "-m", "venv"];
    await rm(environment, { recursive: true, force: true });
    await step("creating a Python environment", [...create, environment]);
  }
  const add: Command = uv
    ? [uv, "pip", "install", "--compile-bytecode", "--python", python]
    : [...pip, "install", "--no-input", "--disable-pip-version-check"];
  // Two builds can share a version number, which an installer takes for "already there".
  await step("unpacking the server", [...add, "--force-reinstall", "--no-deps", wheel]);
  await step("downloading its libraries", [...add, wheel]);
}

async function findPython(installation: Installation): Promise<string> {
  for (const python of PYTHON_NAMES.flatMap((name) => findPrograms(name, installation.folders))) {
    if (await succeeds(installation, [python, "-I", "-c", PYTHON_PROBE])) {
      return python;
    }
  }
  throw new SetupError(
    "Install uv, or Python 3.11 or later (with python3-venv on Debian and Ubuntu), then restart the editor.",
  );
}

async function succeeds({ storage, log }: Installation, [program, ...args]: Command): Promise<boolean> {
  log([program, ...args].join(" "));
  // Not in the workspace, whose files could steer pyenv, uv or pip.
  const options = { cwd: storage, env: childEnvironment(), timeout: STEP_LIMIT_MS, windowsHide: true };
  try {
    await promisify(execFile)(program, args, options);
    return true;
  } catch (error) {
    log(String(error));
    return false;
  }
}
