import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import fs from "node:fs/promises";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { pathToFileURL } from "node:url";
import { ensurePrivateCopy, type Installation } from "../src/privateCopy";
import { environmentProgram } from "../src/searchPath";
import { scratch, writeProgram } from "./support";

const DEVELOPMENT = path.resolve(__dirname, "../../.venv");
const MAKE_WHEEL = `
import json, sys, zipfile
file, name, version, files = sys.argv[1:]
info = f"{name}-{version}.dist-info/"
files = json.loads(files) | {
    info + "METADATA": f"Metadata-Version: 2.1\\nName: {name}\\nVersion: {version}",
    info + "WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any",
    info + "entry_points.txt": "[console_scripts]\\nelbowroom = elbowroom.cli:main" * (name == "elbowroom"),
}
files[info + "RECORD"] = "".join(f"{path},,\\n" for path in [*files, info + "RECORD"])
with zipfile.ZipFile(file, "w") as wheel:
    for path, text in files.items():
        wheel.writestr(path, text)
`;

type Setup = Installation & { steps: string[]; warnings: string[] };

function wheel(folder: string, name: string, version: string, files: Record<string, string>): string {
  mkdirSync(folder, { recursive: true });
  const file = path.join(folder, `${name}-${version}-py3-none-any.whl`);
  const python = environmentProgram(DEVELOPMENT, "python");
  execFileSync(python, ["-S", "-c", MAKE_WHEEL, file, name, version, JSON.stringify(files)]);
  return file;
}

/** Real wheels: a server, and a locked library that no other release has. The program prints `says`. */
function carry({ carried }: Installation, says: string, server = "") {
  const library = wheel(path.join(carried, "index"), says, "1.0", { [`${says}/__init__.py`]: `SAYS = "${says}"` });
  const hash = createHash("sha256").update(readFileSync(library)).digest("hex");
  const index = pathToFileURL(path.dirname(library)).href;
  const lock = `--no-index\n--find-links ${index}\n${says}==1.0 --hash=sha256:${hash}\n`;
  writeFileSync(path.join(carried, "server.lock"), lock);
  const own = wheel(carried, "elbowroom", "0.1.0", {
    "elbowroom/__init__.py": "",
    "elbowroom/cli.py": `import ${says}\ndef main(): print(${says}.SAYS)`,
    "elbowroom/lsp/server.py": server,
  });
  return { own, library };
}

function installation(t: TestContext, folders: string[]): Setup {
  const steps: string[] = [];
  const warnings: string[] = [];
  return {
    carried: path.join(scratch(t), "my extensions"),
    storage: path.join(scratch(t), "global storage"),
    folders,
    log: () => undefined,
    warn: (text) => warnings.push(text),
    withProgress: (work) => work((step) => steps.push(step)),
    steps,
    warnings,
  };
}

/** A search path that holds this one program. */
function only(t: TestContext, name: "uv" | "python3"): string[] {
  const folder = scratch(t);
  symlinkSync(environmentProgram(DEVELOPMENT, name), path.join(folder, name));
  return [folder];
}

function output(program: string, ...args: string[]): string {
  return execFileSync(program, args, { encoding: "utf8" }).trim();
}

function packages({ storage }: Installation): string {
  const python = environmentProgram(path.join(storage, "environment"), "python");
  return output(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))");
}

test("with uv, a release is installed once, and a failed upgrade leaves it working", async (t) => {
  const setup = installation(t, only(t, "uv"));
  carry(setup, "first");
  const [program, other] = await Promise.all([ensurePrivateCopy(setup), ensurePrivateCopy(setup)]);
  assert.equal(other, program);
  assert.equal(output(program), "first");
  assert.ok(setup.steps.includes("waiting for another window"));
  assert.equal(setup.steps.filter((step) => step === "unpacking the server").length, 1);

  setup.steps.length = 0;
  await ensurePrivateCopy(setup);
  assert.equal(setup.steps.length, 0);

  const failsWhile = async (step: string) => {
    assert.equal(await ensurePrivateCopy(setup), program);
    assert.equal(setup.steps.at(-1), step);
    assert.match(setup.warnings.pop() ?? "", /runs the previous one/);
    assert.equal(output(program), "first");
  };
  writeFileSync(carry(setup, "second").own, "damaged");
  await failsWhile("unpacking the server");
  rmSync(carry(setup, "second").library);
  await failsWhile("downloading its libraries");
  wheel(path.dirname(carry(setup, "second").library), "second", "1.0", { "second/__init__.py": "SAYS = 'unlocked'" });
  await failsWhile("downloading its libraries");
  carry(setup, "second", "import missing");
  await failsWhile("trying it");

  carry(setup, "second");
  assert.equal(await ensurePrivateCopy(setup), program);
  assert.equal(output(program), "second");
  assert.deepEqual(setup.warnings, []);
  assert.deepEqual(readdirSync(setup.storage), ["environment"]);
  assert.ok(!readdirSync(packages(setup)).some((name) => name.startsWith("first")));
});

test("with pip, a copy is upgraded at its own path, and hashes are checked", async (t) => {
  const setup = installation(t, only(t, "python3"));
  const environment = path.join(setup.storage, "environment");
  const program = environmentProgram(environment, "elbowroom");
  output(environmentProgram(DEVELOPMENT, "python"), "-m", "venv", environment);
  const { own, library } = carry(setup, "first");
  output(environmentProgram(environment, "python"), "-m", "pip", "install", "--no-index", own, library);
  writeFileSync(path.join(environment, "wheel.sha256"), createHash("sha256").update(readFileSync(own)).digest("hex"));

  wheel(path.dirname(carry(setup, "second").library), "second", "1.0", { "second/__init__.py": "SAYS = 'unlocked'" });
  await ensurePrivateCopy(setup);
  assert.equal(setup.steps.at(-1), "downloading its libraries");
  assert.equal(output(program), "first");

  carry(setup, "second");
  assert.equal(await ensurePrivateCopy(setup), program);
  assert.equal(output(program), "second");
  assert.ok(existsSync(path.join(packages(setup), "pip", "__main__.py")));
  assert.ok(!existsSync(path.join(packages(setup), "first")));
});

test("files that cannot be deleted, as on Windows, are moved aside and go at a later start", async (t) => {
  const setup = installation(t, only(t, "uv"));
  carry(setup, "first");
  const program = await ensurePrivateCopy(setup);
  const loaded = ["first/__init__.py", "elbowroom/cli.py"].map((name) => path.join(packages(setup), name));
  const held = new Set(await Promise.all([program, ...loaded].map(async (file) => (await fs.stat(file)).ino)));
  const refuseIfHeld = async (file: string) => {
    if (existsSync(file) && held.has((await fs.stat(file)).ino)) {
      throw new Error(`EPERM: ${file}`);
    }
  };
  const { rename, unlink } = fs;
  t.mock.method(fs, "unlink", (file: string) => refuseIfHeld(file).then(() => unlink(file)));
  t.mock.method(fs, "rename", (from: string, to: string) => refuseIfHeld(to).then(() => rename(from, to)));

  carry(setup, "second");
  await ensurePrivateCopy(setup);
  assert.equal(output(program), "second");
  const left = await fs.readdir(path.join(setup.storage, "upgrade"), { recursive: true, withFileTypes: true });
  assert.equal(left.filter((entry) => entry.isFile()).length, loaded.length);

  held.clear();
  await ensurePrivateCopy(setup);
  assert.deepEqual(readdirSync(setup.storage), ["environment"]);
});

test("a swap that fails is undone, and is finished later without a download", async (t) => {
  const setup = installation(t, only(t, "uv"));
  carry(setup, "first");
  const program = await ensurePrivateCopy(setup);
  const listing = async () => (await fs.readdir(packages(setup), { recursive: true })).sort();
  output(program);
  const before = await listing();
  const { rename } = fs;
  const last = path.join(packages(setup), "elbowroom", "__init__.py");
  const refusal = t.mock.method(fs, "rename", (from: string, to: string) =>
    from === last ? Promise.reject(new Error("EBUSY")) : rename(from, to),
  );

  const { library } = carry(setup, "second");
  await ensurePrivateCopy(setup);
  assert.equal(output(program), "first");
  assert.deepEqual(await listing(), before);

  refusal.mock.restore();
  rmSync(library);
  await ensurePrivateCopy(setup);
  assert.equal(output(program), "second");
});

test("a first install that fails says at which step", async (t) => {
  const setup = installation(t, only(t, "uv"));
  rmSync(carry(setup, "first").library);
  await assert.rejects(ensurePrivateCopy(setup), /failed while downloading its libraries/);
});

test("with no Python, or none that passes the version check, it says what to install", async (t) => {
  const old = path.dirname(writeProgram(scratch(t), "python3", "exit 1"));
  for (const folders of [[], [old]]) {
    const setup = installation(t, folders);
    carry(setup, "unused");
    await assert.rejects(ensurePrivateCopy(setup), /Install uv, or Python 3\.11 or later/);
  }
});
