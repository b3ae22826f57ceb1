import assert from "node:assert/strict";
import { test } from "node:test";
import { lossStatus } from "../src/lossWording";

const loss = (...paths: string[]) => ({ act: "1", cause: "claude-1's edit", paths, kept: true, home: "/app" });

test("the status bar names one lost file, and counts several", () => {
  assert.equal(lossStatus([]), undefined);
  assert.equal(lossStatus([loss("src/a.py"), loss("src/a.py")])?.text, "$(history) Work lost in a.py");
  const several = lossStatus([loss("a", "b", "c", "d"), { ...loss("a"), home: "/lib" }]);
  assert.equal(several?.text, "$(history) Work lost in 5 files");
  assert.match(several.tooltip, /^a, b, c and 1 more: lost to claude-1's edit\na: lost to/);
});

test("a file's name draws no icon", () => {
  assert.doesNotMatch(lossStatus([loss("$(zap).py")])?.text ?? "$(zap)", /(?<!\\)\$\(zap\)/);
});
