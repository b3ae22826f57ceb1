import assert from "node:assert/strict";
import { test } from "node:test";
import { landQuestion, tidyList } from "../src/landingWording";

test("the question shows all of the command, and nothing in it can hide", () => {
  const command = `elbowroom land --test '${"x".repeat(900)}\n\u202erm\x1b[2J'`;
  const land = { command, arguments: [], test: "x", order: ["a", "b"] };
  const { question, detail } = landQuestion({ into: "main", text: "", home: "/app", forecast: [] }, land);
  assert.equal(question, "Land 2 branches on main?");
  assert.equal(detail.split("\n")[0], `elbowroom land --test '${"x".repeat(900)}\\u{a}\\u{202e}rm\\u{1b}[2J'`);
});

test("a long list of what goes is cut, and an empty one has no heading", () => {
  const items = Array.from({ length: 30 }, (_, number) => ({ branch: `b${String(number)}`, worktree: "/w" }));
  const lines = tidyList("Goes:", items).split("\n");
  assert.deepEqual([lines[1], lines.at(-1)], ["b0 (/w)", "and 20 more"]);
  assert.equal(tidyList("Stays:", []), "");
});
