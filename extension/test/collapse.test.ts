import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { collapse } from "../src/collapse";

test("requests made during a run share one more run, even if the first fails", async () => {
  const events: string[] = [];
  const later: Promise<void>[] = [];
  const request = collapse(async () => {
    events.push("start");
    const first = events.length === 1;
    if (first) {
      later.push(request(), request(), request());
    }
    await setImmediate();
    events.push("end");
    assert.ok(!first, "the first run fails");
  });
  await assert.rejects(request());
  await Promise.all(later);
  assert.deepEqual(events, ["start", "end", "start", "end"]);
});
