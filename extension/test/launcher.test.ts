import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import path from "node:path";
import { type TestContext, test } from "node:test";
import { writeLauncher } from "../src/launcher";
import { findProgram } from "../src/program";
import { scratch, writeProgram } from "./support";

async function launcher(t: TestContext) {
  const program = writeProgram(path.join(scratch(t), "Zoë's $(copy)"), "elbowroom", `printf '%s|' private "$@"; exit 3`);
  const folder = scratch(t);
  await writeLauncher(folder, program);
  return { program, folder };
}

function run(folders: string[], line = "elbowroom", cwd?: string) {
  return spawnSync("/bin/sh", ["-c", line], { env: { PATH: folders.join(":") }, cwd, encoding: "utf8" });
}

test("the launcher passes on arguments and the exit status, and brings nothing else", async (t) => {
  const { folder } = await launcher(t);
  const { stdout, status } = run([folder], "elbowroom commit -m 'a  * $b' ''");
  assert.deepEqual([stdout, status], ["private|commit|-m|a  * $b||", 3]);
  assert.deepEqual(readdirSync(folder), ["elbowroom"]);
});

test("it hides no elbowroom of the user's, and never calls another launcher", async (t) => {
  const [one, two, own] = [(await launcher(t)).folder, (await launcher(t)).folder, scratch(t)];
  writeProgram(own, "elbowroom", "echo own");
  assert.equal(run([one, two, own, one]).stdout, "own\n");
  assert.equal(run([one, two, one, two]).stdout, "private|");
  assert.equal(run([one, ".", ""], "elbowroom", own).stdout, "private|");
});

test("a wrapper of the user's may call it", async (t) => {
  const [{ folder }, own] = [await launcher(t), scratch(t)];
  writeProgram(own, "elbowroom", `exec ${folder}/elbowroom wrapped`);
  assert.equal(run([own, folder]).stdout, "private|wrapped|");
});

test("it says so when the copy is gone", async (t) => {
  const { program, folder } = await launcher(t);
  rmSync(program);
  const { stderr, status } = run([folder]);
  assert.match(stderr, /is gone\. Install the extension again/);
  assert.equal(status, 127);
});

test("it is not taken for the user's own program, or the private copy would never be upgraded", async (t) => {
  const { folder } = await launcher(t);
  for (const setting of ["", path.join(folder, "elbowroom")]) {
    assert.equal(await findProgram(setting, [folder], () => Promise.resolve("upgraded")), "upgraded");
  }
});
