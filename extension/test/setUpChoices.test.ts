import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { type TestContext, test } from "node:test";
import { choicesFor, type Folder, problemsOf } from "../src/setUpChoices";
import { scratch } from "./support";

function folder(t: TestContext, name: string, inGit = true): Folder {
  const root = scratch(t);
  writeFileSync(path.join(root, inGit ? ".git" : "other"), "gitdir: elsewhere");
  return { name, path: path.join(root, name) };
}

const offered = (folders: Folder[]) => choicesFor(folders).map(({ label, subject }) => `${label}: ${subject}`);
const EVERYWHERE = "All My Repositories: all your repositories";

test("one folder has two choices", (t) => {
  assert.deepEqual(offered([folder(t, "app")]), ["This Repository: app", EVERYWHERE]);
  assert.deepEqual(offered([folder(t, "drafts", false)]), ["This Folder: drafts", EVERYWHERE]);
});

test("repositories are set up together, and a plain folder beside them only by name", (t) => {
  const [app, drafts, lib] = [folder(t, "app"), folder(t, "drafts", false), folder(t, "lib")];
  assert.deepEqual(offered([drafts, app]), ["This Repository: app", EVERYWHERE, "Only drafts: drafts"]);
  const each = ["Only app: app", "Only drafts: drafts", "Only lib: lib"];
  assert.deepEqual(offered([app, drafts, lib]), ["These Repositories: app and lib", EVERYWHERE, ...each]);
});

test("a problem names its folder, unless all have it", () => {
  const outcome = (name: string, ...problems: string[]) => ({
    folder: { name, path: name },
    report: { changes: [], approvals: [], notices: [], problems },
  });
  const problems = problemsOf([outcome("app", "home is full"), outcome("lib", "home is full", "It is gone.")]);
  assert.deepEqual(problems, ["home is full.", "In lib: It is gone."]);
});
