import assert from "node:assert/strict";
import { chmodSync, mkdirSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { findProgram } from "../src/program";
import { searchFolders } from "../src/searchPath";
import { scratch, writeProgram } from "./support";

const privateCopy = () => Promise.resolve("the private copy");

test("the setting wins over PATH, and PATH over the private copy", async (t) => {
  const configured = writeProgram(scratch(t), "my elbowroom");
  const folders = [scratch(t), scratch(t), scratch(t)];
  assert.equal(await findProgram("", folders, privateCopy), "the private copy");
  const [first] = folders.slice(1).map((folder) => writeProgram(folder, "elbowroom"));
  assert.equal(await findProgram("", folders, privateCopy), first);
  assert.equal(await findProgram(configured, folders, privateCopy), configured);
});

test("a wrong setting is reported, not passed over", async (t) => {
  const folder = scratch(t);
  writeProgram(folder, "elbowroom");
  await assert.rejects(findProgram("./elbowroom", [folder], privateCopy), /absolute path/);
  await assert.rejects(findProgram(path.join(folder, "gone"), [folder], privateCopy), /names no program/);
});

test("a folder or a plain file named elbowroom is not the program", async (t) => {
  const [one, two] = [scratch(t), scratch(t)];
  mkdirSync(path.join(one, "elbowroom"));
  chmodSync(writeProgram(two, "elbowroom"), 0o644);
  assert.equal(await findProgram("", [one, two], privateCopy), "the private copy");
});

test("relative and empty PATH entries are never searched", () => {
  assert.deepEqual(searchFolders([".", "", "node_modules/.bin", "/usr/bin"].join(path.delimiter)), ["/usr/bin"]);
});
