import assert from "node:assert/strict";
import { test } from "node:test";
import type { PeerFile } from "../src/protocol";
import { type Node, tree } from "../src/tree";
import { turnRows } from "../src/turnRows";
import { badges } from "../src/wording";
import { agent, collision, mine, omission, peer, running, theirs } from "./support";

function file(path: string, mode: PeerFile["mode"] = "writing"): PeerFile {
  return { path, uri: `file:///app/${path}`, mode, announced: false, unsaved: false };
}

function outline(nodes: Node[], indent = ""): string[] {
  return nodes.flatMap(({ label, children = [] }) => [indent + label, ...outline(children, `${indent}  `)]);
}

function flat(nodes: Node[]): Node[] {
  return nodes.flatMap((node) => [node, ...flat(node.children ?? [])]);
}

test("alone, the view is empty, unless something could not be checked", () => {
  assert.deepEqual(tree(running({ worktrees: [mine] })), []);
  assert.deepEqual(outline(tree(running({ worktrees: [mine], reasons: [omission("error", "no git")] }))), ["Not fully checked", "  no git"]);
});

test("reasons and worktrees that are left out are listed, and a collision has the server's label", () => {
  const rows = tree(
    running({
      outcome: "not-fully-checked",
      collisions: [collision({ kind: "shared-file", severity: "notice", label: "not checked" })],
      reasons: [omission("file", "auth.py is too big")],
      left_out: [omission("dormant", "old is left out"), omission("muted", "noisy is left out")],
    }),
  );
  const groups = ["Not fully checked", "  auth.py is too big", "Collisions", "  auth.py:12-14"];
  assert.deepEqual(outline(rows), [...groups, "Left out", "  old is left out"]);
  assert.equal(rows[1]?.children?.[0]?.description, "claude-2 · not checked");
});

test("a subagent is under its parent, or else in its own worktree", () => {
  const peers = [
    peer(),
    peer({ id: "p2", name: "near", parent: "p1", files: [file("a.py")] }),
    peer({ id: "p3", name: "far", parent: "p1", worktree: "/app" }),
  ];
  const expected = ["main", "  far", "fix-login", "  claude-2", "    near", "      a.py"];
  assert.deepEqual(outline(tree(running({ peers, worktrees: [theirs, mine] }))), expected);
});

test("rows keep apart ids, and a peer's text makes no icon, link or line", () => {
  const text = "$(zap) [a](command:b)\n\u001b[2J\u202e";
  const state = running({
    peers: [peer({ name: text, doing: text, files: [file(text), file(text)] })],
    worktrees: [{ ...theirs, name: text, branch: text }],
    collisions: [collision({ path: text, message: text }), collision()],
    notes: [{ id: "n", sender: text, recipient: text, body: text, at: 0 }],
    mutes: [{ id: "m", label: text }],
  });
  const rows = flat(tree(state));
  assert.equal(new Set(rows.map(({ id }) => id)).size, 11);
  const words = [...rows.flatMap((row) => [row.label, row.description]), ...[...rows, ...badges(state).values()].map((row) => row.tooltip)];
  assert.doesNotMatch(words.join(" "), /\$\(|\]\(|\p{Cc}|\u202e/u);
});

test("a collision's badge outranks a writer's, and reading or a clean merge gets none", () => {
  const state = running({
    peers: [peer({ files: [file("auth.py"), file("cart.py"), file("docs.md", "reading")] })],
    collisions: [collision(), collision({ kind: "shared-file", severity: "info", uri: "file:///app/docs.md" })],
  });
  assert.deepEqual(
    [...badges(state)].map(([uri, { badge }]) => [uri, badge]),
    [
      ["file:///app/auth.py", "!"],
      ["file:///app/cart.py", "◆"],
    ],
  );
});

function described(nodes: Node[]): string[] {
  return flat(nodes).map(({ label, description }) => `${label} | ${description ?? ""}`);
}

test("with several repositories open, each row names its own", () => {
  const library = { ...mine, path: "/lib", name: "lib", home: "/lib", repository: "lib" };
  const state = running({
    worktrees: [library, { ...theirs, repository: "app" }, { ...mine, repository: "app" }],
    collisions: [collision({ home: "/app" })],
    windows: [{ id: "w", name: "vscode-1", worktree: "/lib", claimed: [{ path: "src" }] }],
    notes: [{ id: "n", sender: "claude-2", recipient: "user", to_me: true, body: "Done", at: 0, home: "/lib" }],
    mutes: [{ id: "m", label: "a.py with codex-1", home: "/app" }],
  });
  assert.deepEqual(described(tree(state)).filter((row) => !row.endsWith("| 1")), [
    "auth.py:12-14 | app · claude-2 · conflict",
    "main | app · open here",
    "fix-login | app · app-2",
    "main | lib · open here",
    "src | lib",
    "claude-2 to you | lib · Done",
    "a.py with codex-1 | app",
  ]);
});

test("with two worktrees of one repository open, a collision names its folder", () => {
  const worktrees = [mine, { ...theirs, own: true, home: "/app-2" }].map((each) => ({ ...each, repository: "app" }));
  const [, row] = described(tree(running({ worktrees, collisions: [collision({ home: "/app-2" })] })));
  assert.equal(row, "auth.py:12-14 | app-2 · claude-2 · conflict");
});

test("a peer that waits says for what", () => {
  const state = running({ worktrees: [mine, theirs], peers: [peer({ wait: "waits for a.py, held by codex-1" })] });
  assert.deepEqual(described(tree(state)).slice(2), ["claude-2 | waiting", "waits for a.py, held by codex-1 | "]);
});

test("an agent shows its state, and one that has ended stays, even without its worktree", () => {
  const agents = [
    agent({ state: "answer", label: "needs an answer", needs: "answer", question: "Which?" }),
    agent({ id: "p2", name: "codex-1", gone: true }),
    agent({ id: "p3", name: "codex-2", gone: true, worktree: "/removed" }),
  ];
  assert.deepEqual(described(tree(running({ worktrees: [mine, theirs], peers: [peer()], agents }))).slice(2), [
    "claude-2 | needs an answer · Which?",
    "codex-1 | has work to review, ended",
    "Worktree removed | 1",
    "codex-2 | has work to review, ended",
  ]);
});

test("only a turn with files can be undone, and one whose copies expired does not pass for empty", () => {
  const turn = { id: "t", prompt: "Fix it", message: "", at: new Date().toISOString(), undone: false, expired: false, files: [] };
  const changed = { worktree: "/app", path: "src/a.py", old_path: null, status: "added", added: 2, removed: 0, probable: false, hidden: null } as const;
  const rows = turnRows(agent(), { turns: [{ ...turn, files: [changed] }, turn, { ...turn, expired: true }], older: 3 }, "");
  assert.deepEqual(described(rows), [
    "Fix it | 1 file · +2 · just now",
    "a.py | +2 · src",
    "Fix it | no changes · just now",
    "Fix it | copies expired · just now",
    "3 older turns | elbowroom log lists them",
  ]);
  assert.deepEqual(rows.map(({ menu }) => menu), ["turn", undefined, undefined, undefined]);
});

test("a claim's row gives the time left and the reason, if they are known", () => {
  const after = (minutes: number) => Date.now() / 1000 + minutes * 60;
  const file = { uri: null, mode: "writing", announced: true, unsaved: false } as const;
  const files = [{ ...file, path: "b.py", reason: "Renaming", until: after(300) }, { ...file, path: "c.py", reason: "", until: null }];
  const windows = [{ id: "w", name: "vscode-1", worktree: "/app", claimed: [{ path: "a.py", reason: "Renumbering", until: after(25) }] }];
  const rows = described(tree(running({ worktrees: [mine, theirs], peers: [peer({ files })], windows })));
  assert.deepEqual(rows.filter((row) => row.includes(".py")), ["b.py | claimed · 5h left · Renaming", "c.py | claimed", "a.py | 25m left · Renumbering"]);
});

test("notes for me lead, then mine, and a row counts those that are not listed", () => {
  const note = { id: "n", sender: "claude-2", recipient: null, body: "Chatter", at: 0 };
  const notes = [note, { ...note, from_me: true, body: "Freeze" }, { ...note, to_me: true, body: "Which?" }];
  assert.deepEqual(described(tree(running({ notes, older_notes: [{ home: "/app", count: 5 }] }))), [
    "Notes | 8",
    "claude-2 to you | Which?",
    "You to everyone | Freeze",
    "claude-2 to everyone | Chatter",
    "5 older notes | ",
  ]);
});
