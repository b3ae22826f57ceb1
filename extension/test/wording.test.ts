import assert from "node:assert/strict";
import { test } from "node:test";
import { sections, status } from "../src/wording";
import { collision, peer, running } from "./support";

test("only conflicts and overwrites are counted and coloured", () => {
  const quiet = [collision({ kind: "shared-file" }), collision({ kind: "branch", path: null, uri: null })];
  const calm = status(running({ peers: [peer()], collisions: quiet }));
  assert.deepEqual([calm.text, calm.alarm], ["$(organization) 1 peer", undefined]);
  const loud = status(running({ collisions: [...quiet, collision(), collision({ kind: "overwrite" })] }));
  assert.deepEqual([loud.text, loud.alarm], ["$(organization) 0 peers  $(warning) 2 collisions", "warning"]);
});

test("what could not be checked never looks clear", () => {
  const { text, tooltip, alarm } = status(running({ problems: ["git is not installed"] }));
  assert.match(text, /not checked/);
  assert.match(tooltip, /git is not installed/);
  assert.equal(alarm, "error");
});

test("a crowd does not make the tooltip fill the screen", () => {
  const lines = status(running({ peers: Array.from({ length: 30 }, () => peer()) })).tooltip.split("\n");
  assert.deepEqual([lines.length, lines.at(-1)], [9, "and 22 more"]);
});

test("a peer's text makes no icon, link, image or line of its own", () => {
  const text = "$(zap) \\$(zap) [a](command:b) ![c](https://example.com)\n\u202e" + "x".repeat(5000);
  const files = [{ path: text, uri: null, mode: "writing" as const, announced: false, unsaved: false }];
  const state = running({
    peers: [peer({ name: text, branch: text, doing: text, files })],
    collisions: [collision({ path: text, message: text })],
    problems: [text],
  });
  const shown = sections(state).flatMap(({ rows }) => rows.flatMap((row) => [row.label, row.description, row.detail]));
  assert.equal(shown.filter((part) => part?.includes("zap")).length, 6);
  for (const part of shown) {
    assert.doesNotMatch(part ?? "", /\$\(zap|\]\(|:\/\/|\n|\u202e|x{301}/);
  }
  assert.equal(status(state).tooltip.split("\n").filter(Boolean).length, 3);
});

void test("the status bar says when sync is behind, and why", () => {
  const { text, tooltip } = status(running({ behind: ["Sync is behind: connection refused"] }));
  assert.match(text, /sync is behind$/);
  assert.match(tooltip, /connection refused/);
});
