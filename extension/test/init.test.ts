import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { type TestContext, test } from "node:test";
import { runInit } from "../src/init";
import { scratch } from "./support";

function program(t: TestContext, body: string): string {
  const file = path.join(scratch(t), "my elbowroom");
  writeFileSync(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return file;
}

test("a report counts even when a file was left alone", async (t) => {
  const init = program(t, `echo "{\\"problems\\": [\\"$ELBOWROOM_EDITOR\\", \\"$2\\", \\"$5\\"]}"; exit 2`);
  const { problems } = await runInit(init, "cursor", "/my $app", ["--user"]);
  assert.deepEqual(problems, ["cursor", "/my $app", "--user"]);
});

test("without a report, the program's complaint is passed on", async (t) => {
  const init = program(t, "echo 'not a folder' >&2; exit 2");
  await assert.rejects(runInit(init, "vscode", "/gone", []), /not a folder/);
});
