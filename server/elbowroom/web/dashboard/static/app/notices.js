// What was just done, with Undo, and what failed. They stay while the view changes.
import { html, useState } from "./html.js";
import { withCode } from "./parts.js";
import { shared } from "./shared.js";

const MOST_SHOWN = 3;
const notices = shared([]);
let lastId = 0;

const add = (notice) => notices.set([...notices.get(), { ...notice, id: ++lastId }]);
const dismiss = (id) => notices.set(notices.get().filter((each) => each.id !== id));

export const offerUndo = (text, undo) => add({ text, undo });
export const reportFailure = (text) => add({ text, hasFailed: true });

function Notice({ id, text, undo, hasFailed }) {
  const [{ busy, error }, setState] = useState({});
  async function undoOnce() {
    setState({ busy: true });
    try {
      await undo();
      dismiss(id);
    } catch (error) {
      setState({ error });
    }
  }
  return html`
    <li class=${hasFailed || error ? "bad" : ""}>
      <p role=${hasFailed || error ? "alert" : null}>${hasFailed ? withCode(text) : text}${error && withCode(` Not undone: ${error.message}`)}</p>
      ${undo && html`<button class="button" disabled=${busy} onClick=${undoOnce}>Undo</button>`}
      <button class="button" onClick=${() => dismiss(id)}>Dismiss</button>
    </li>
  `;
}

export function Notices() {
  const newest = notices.use().slice(-MOST_SHOWN);
  return html`
    <ol class="notices" aria-label="Notices" aria-live="polite">
      ${newest.map((each) => html`<${Notice} key=${each.id} ...${each} />`)}
    </ol>
  `;
}
