/** Wraps `work` so that it never overlaps itself: all calls made during a run share one more run. */
export function collapse(work: () => Promise<void>): () => Promise<void> {
  let latest = Promise.resolve();
  let queued = false;
  const run = () => {
    queued = false;
    return work();
  };
  return () => {
    if (!queued) {
      queued = true;
      latest = latest.then(run, run);
    }
    return latest;
  };
}
