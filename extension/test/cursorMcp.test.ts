import assert from "node:assert/strict";
import { mkdirSync, symlinkSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { cursorMcp, CursorRegistration, type StdioServerConfig } from "../src/cursorMcp";
import { peer, running, scratch } from "./support";

/** Stands in for Cursor, by its documented API. */
function cursor() {
  const servers = new Map<string, StdioServerConfig["server"]>();
  const calls: string[] = [];
  const mcp = {
    registerServer({ name, server }: StdioServerConfig) {
      calls.push("register");
      servers.set(name, server);
    },
    unregisterServer(name: string) {
      calls.push("unregister");
      servers.delete(name);
    },
  };
  const api = cursorMcp({ cursor: { mcp } });
  assert.ok(api);
  return { servers, calls, registration: new CursorRegistration(api) };
}

const window = (id: string, worktree: string) => ({ id, name: "cursor", worktree, claimed: [] });

test("VS Code is not taken for Cursor", () => {
  assert.equal(cursorMcp({ lm: {} }), undefined);
});

test("Cursor gets a stdio command tied to this window, once the window is known", () => {
  const { servers, registration } = cursor();
  registration.update(running({}), ["/app"]);
  assert.equal(servers.size, 0);
  registration.update(running({ windows: [window("w0", "/ap"), window("w1", "/app")] }), ["/app"]);
  assert.deepEqual(Object.fromEntries(servers), {
    elbowroom: { command: "/opt/bin/elbowroom", args: ["-C", "/app", "mcp"], env: { ELBOWROOM_WINDOW: "w1" } },
  });
});

test("it registers again after a restart, but not when peers change", () => {
  const { servers, calls, registration } = cursor();
  registration.update(running({ windows: [window("w1", "/app")] }), ["/app"]);
  registration.update(running({ windows: [window("w1", "/app")], peers: [peer()] }), ["/app"]);
  registration.update({ phase: "starting" }, ["/app"]);
  registration.update(running({ windows: [window("w2", "/app")] }), ["/app"]);
  assert.deepEqual(calls, ["register", "unregister", "register"]);
  assert.deepEqual(servers.get("elbowroom")?.env, { ELBOWROOM_WINDOW: "w2" });
  registration.dispose();
  assert.equal(servers.size, 0);
});

test("a linked subfolder of a nested worktree belongs to that worktree", (t) => {
  const outer = scratch(t);
  const inner = path.join(outer, "trees", "fix");
  const link = path.join(scratch(t), "link");
  mkdirSync(path.join(inner, "src"), { recursive: true });
  symlinkSync(path.join(inner, "src"), link);
  const { servers, registration } = cursor();
  registration.update(running({ windows: [window("outer", outer), window("inner", inner)] }), [link]);
  assert.deepEqual(servers.get("elbowroom")?.env, { ELBOWROOM_WINDOW: "inner" });
});

test("every folder that is in a repository reaches the server", () => {
  const { servers, registration } = cursor();
  const windows = [window("w2", "/api"), window("w1", "/app")];
  registration.update(running({ windows }), ["/notes", "/app", "/api/src"]);
  assert.deepEqual(servers.get("elbowroom")?.args, ["-C", "/app", "mcp"]);
  assert.deepEqual(servers.get("elbowroom")?.env, {
    ELBOWROOM_WINDOW: "w1",
    ELBOWROOM_MORE_FOLDERS: '[{"folder":"/api/src","worktree":"/api","window":"w2"}]',
  });
});
