import assert from "node:assert/strict";
import { test } from "node:test";
import { sections, status } from "../src/wording";
import { collision, mine, omission, peer, running, theirs } from "./support";

test("only conflicts, breaks and overwrites are counted and coloured", () => {
  const quiet = [collision({ severity: "info" }), collision({ severity: "notice", path: null, uri: null })];
  const calm = status(running({ peers: [peer()], collisions: quiet }));
  assert.deepEqual([calm.text, calm.alarm], ["$(organization) Elbowroom: 1 peer", undefined]);
  const urgent = [collision(), collision({ kind: "breaks" }), collision({ kind: "of a later release" })];
  const loud = status(running({ collisions: [...quiet, ...urgent] }));
  assert.deepEqual([loud.text, loud.alarm], ["$(organization) Elbowroom: 0 peers  $(warning) 3 collisions", "warning"]);
});

test("a merge in progress shows, also beside a collision", () => {
  const reasons = [omission("operation", "A merge is in progress")];
  const state = running({ outcome: "not-fully-checked", reasons, left_out: [] });
  assert.deepEqual(status(state), {
    text: "$(organization) Elbowroom: 0 peers  $(debug-pause) conflict checks paused",
    tooltip: "A merge is in progress",
    alarm: "warning",
  });
  assert.deepEqual(sections(state)[0], {
    title: "Not fully checked",
    rows: [{ label: "$(question) A merge is in progress" }],
  });
  const both = status(running({ outcome: "collides", collisions: [collision()], reasons, left_out: [] }));
  assert.match(both.text, /1 collision .* paused$/);
});

test("a rebase elsewhere and the first check get words, and no colour", () => {
  for (const [reason, words] of [
    [omission("operation", "A rebase is in progress in fix-login", "/app-2"), /not fully checked$/],
    [omission("starting", "The first check is still running."), / checking$/],
  ] as const) {
    const { text, alarm } = status(running({ outcome: "not-fully-checked", reasons: [reason], left_out: [] }));
    assert.match(text, words);
    assert.equal(alarm, undefined);
  }
});

test("a worktree that is left out is named, and the bar stays calm", () => {
  const left_out = [omission("dormant", "old is left out")];
  const state = running({ outcome: "clear", reasons: [], left_out, worktrees: [mine, theirs] });
  const text = "$(organization) Elbowroom: 0 peers";
  assert.deepEqual(status(state), { text, tooltip: "old is left out", alarm: undefined });
  assert.ok(sections(state).some(({ title }) => title === "Left out"));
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
    reasons: [omission("error", text)],
  });
  const shown = sections(state).flatMap(({ rows }) => rows.flatMap((row) => [row.label, row.description, row.detail]));
  assert.equal(shown.filter((part) => part?.includes("zap")).length, 6);
  for (const part of shown) {
    assert.doesNotMatch(part ?? "", /\$\(zap|\]\(|:\/\/|\n|\u202e|x{301}/);
  }
  assert.equal(status(state).tooltip.split("\n").filter(Boolean).length, 3);
});

void test("the status bar says when sync is behind, and why", () => {
  const { text, tooltip } = status(running({ reasons: [omission("sync-behind", "Sync is behind: connection refused")] }));
  assert.match(text, /0 peers {2}\S+ sync is behind$/);
  assert.match(tooltip, /connection refused/);
});

test("a new user who is alone is told what to do next", () => {
  assert.match(status(running({}), true).text, /Elbowroom: 0 peers .* get started$/);
  assert.match(status(running({})).text, /0 peers$/);
  assert.match(status(running({})).tooltip, /set up your agents/);
  assert.match(status(running({ reasons: [omission("error", "no git")] }), true).text, /not fully checked$/);
  assert.ok(sections(running({})).some(({ rows }) => rows[0]?.command === "elbowroom.setUpAgents"));
});

test("a window without a repository does not look as if it were checked", () => {
  const left_out = [omission("no-repository", "app is not a git repository")];
  const plain = running({ outcome: "clear", reasons: [], left_out });
  for (const state of [plain, running({ worktrees: [] })]) {
    assert.match(status(state).text, /Elbowroom: no repository$/);
  }
  const mixed = status(running({ outcome: "clear", reasons: [], left_out, worktrees: [mine, { ...theirs, own: true }] }));
  assert.match(mixed.text, /0 peers$/);
  assert.match(mixed.tooltip, /app is not a git repository/);
});

test("a resolvable conflict is counted apart, and raises no alarm", () => {
  const hint = collision({ severity: "info", resolvable: true, message: "Carry on." });
  assert.deepEqual(status(running({ outcome: "collides", collisions: [hint] })), {
    text: "$(organization) Elbowroom: 0 peers  $(git-merge) 1 resolvable",
    tooltip: "auth.py:12-14: Carry on.",
    alarm: undefined,
  });
});
