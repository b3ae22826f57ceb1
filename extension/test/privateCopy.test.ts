import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { ensurePrivateCopy, type Installation } from "../src/privateCopy";
import { searchFolders } from "../src/searchPath";
import { scratch, writeProgram } from "./support";

const WHEEL = "elbowroom-0.1.0-py3-none-any.whl";
const MAKE_WHEEL = `
import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as wheel:
    wheel.writestr("elbowroom.py", f"def main(): print({sys.argv[2]!r})")
    for name, text in {
        "METADATA": "Metadata-Version: 2.1\\nName: elbowroom\\nVersion: 0.1.0",
        "WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any",
        "entry_points.txt": "[console_scripts]\\nelbowroom = elbowroom:main",
        "RECORD": "",
    }.items():
        wheel.writestr("elbowroom-0.1.0.dist-info/" + name, text)
`;

/** A real wheel with no dependencies, whose program prints `says`. */
function carry({ carried }: Installation, says: string): void {
  execFileSync("python3", ["-c", MAKE_WHEEL, path.join(carried, WHEEL), says]);
}

function installation(t: TestContext, folders = searchFolders()): Installation & { steps: string[] } {
  const steps: string[] = [];
  return {
    carried: scratch(t),
    storage: path.join(scratch(t), "global storage"),
    folders,
    log: () => undefined,
    withProgress: (work) => work((step) => steps.push(step)),
    steps,
  };
}

function output(program: string): string {
  return execFileSync(program, { encoding: "utf8" }).trim();
}

test("a wheel is installed once, and its successor at the same path", async (t) => {
  const setup = installation(t);
  carry(setup, "first");
  const [program, other] = await Promise.all([ensurePrivateCopy(setup), ensurePrivateCopy(setup)]);
  assert.equal(other, program);
  assert.equal(output(program), "first");
  assert.ok(setup.steps.includes("waiting for another window"));
  assert.equal(setup.steps.filter((step) => step === "unpacking the server").length, 1);

  setup.steps.length = 0;
  await ensurePrivateCopy(setup);
  assert.equal(setup.steps.length, 0);

  writeFileSync(path.join(setup.carried, WHEEL), "damaged");
  await assert.rejects(ensurePrivateCopy(setup), /failed while unpacking the server/);

  carry(setup, "second");
  assert.equal(await ensurePrivateCopy(setup), program);
  assert.equal(output(program), "second");
});

test("with no Python, or none that passes the version check, it says what to install", async (t) => {
  const old = path.dirname(writeProgram(scratch(t), "python3", "exit 1"));
  for (const folders of [[], [old]]) {
    const setup = installation(t, folders);
    carry(setup, "unused");
    await assert.rejects(ensurePrivateCopy(setup), /Install uv, or Python 3\.11 or later/);
  }
});
