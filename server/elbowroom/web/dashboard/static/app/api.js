// Asks the server, and asks again when the space changes. A hidden page asks nothing.
import { useEffect, useRef, useState } from "./html.js";
import { currentRoute } from "./route.js";
import { shared } from "./shared.js";

const BEAT_MS = 1000;
const REST_PER_WORK = 3;
const LATE_BEAT_MS = 4000;
const LATE_ANSWER_MS = 10_000;
const lateAnswers = shared(0);
const watchers = new Set();
let version = null;

function unanswered() {
  throw new Error("Elbowroom does not answer. Start `elbowroom ui` and open the URL it prints.");
}

async function respond(url, options) {
  const response = await fetch(url, options).catch(unanswered);
  if (response.ok) return response;
  const { error } = await response.json().catch(unanswered);
  throw Object.assign(new Error(error), { status: response.status });
}

const request = async (url, options) =>
  (await (await respond(url, options)).json().catch(unanswered)).data;

export const download = async (route) => (await respond(`api/${route}`)).blob().catch(unanswered);

async function send(project, route, fields) {
  const body = JSON.stringify({ project, ...fields });
  try {
    return await request(`api/${route}`, { method: "POST", body });
  } finally {
    for (const watcher of watchers) watcher({ atOnce: true });
  }
}

// Counts an answer as late from then on. Returns the function that ends the wait.
function awaitWithin(patience) {
  let isLate = false;
  const timer = setTimeout(() => {
    isLate = true;
    lateAnswers.set(lateAnswers.get() + 1);
  }, patience);
  return () => {
    clearTimeout(timer);
    if (isLate) lateAnswers.set(lateAnswers.get() - 1);
    isLate = false;
  };
}

// Whether the server hangs, as a whole or over something that the page shows.
export const useIsLate = () => lateAnswers.use() > 0;

// Returns the error, while the server cannot be asked.
export function useHeartbeat() {
  const [failure, setFailure] = useState(null);
  useEffect(() => {
    let timer;
    async function beat() {
      if (!document.hidden) {
        try {
          version = await request("api/version").finally(awaitWithin(LATE_BEAT_MS));
          setFailure(null);
          for (const watcher of watchers) watcher({});
        } catch (error) {
          setFailure(error);
        }
      }
      timer = setTimeout(beat, BEAT_MS);
    }
    beat();
    return () => clearTimeout(timer);
  }, []);
  return failure;
}

// `fromDisk` is for answers that can change while the space does not.
// After the parameters change, the last answer stays until the next comes, and `isOutdated`.
export function useAnswer(route, parameters = {}, { fromDisk = false } = {}) {
  const given = Object.entries({ project: currentRoute().project, ...parameters });
  const url = `api/${route}?${new URLSearchParams(given.filter(([, value]) => value))}`;
  const [answer, setAnswer] = useState({});
  useEffect(() => {
    let seen;
    let newest = 0;
    let restUntil = 0;
    let lastTook = BEAT_MS;
    let endWait = null;
    async function load({ atOnce }) {
      if (!atOnce && (Date.now() < restUntil || (seen === version && !fromDisk))) return;
      const [turn, started] = [++newest, Date.now()];
      [seen, restUntil] = [version, Infinity];
      endWait ??= awaitWithin(LATE_ANSWER_MS);
      const result = await request(url).then(
        (data) => ({ data }),
        (error) => ({ error }),
      );
      if (turn !== newest) return;
      if (result.error) seen = undefined;
      endWait();
      // One slow answer may have been a hang, which calls for no long rest.
      const took = Date.now() - started;
      restUntil = Date.now() + (fromDisk ? 0 : REST_PER_WORK * Math.min(took, lastTook));
      [lastTook, endWait] = [took, null];
      setAnswer({ ...result, url });
    }
    watchers.add(load);
    load({ atOnce: true });
    return () => {
      watchers.delete(load);
      endWait?.();
      newest++;
    };
  }, [url]);
  return { ...answer, isOutdated: answer.url !== url };
}

// For a form: `run` sends, one request at a time, and `error` says why that failed.
// `onDone` gets the answer, and a way to send to the same project later.
export function useSending(onDone = () => {}) {
  const [error, setError] = useState(null);
  const busy = useRef(false);
  async function run(route, fields) {
    if (busy.current) return;
    const sendThere = send.bind(null, currentRoute().project);
    busy.current = true;
    try {
      onDone(await sendThere(route, fields), sendThere);
      setError(null);
    } catch (error) {
      setError(error);
    }
    busy.current = false;
  }
  return { error, run };
}
