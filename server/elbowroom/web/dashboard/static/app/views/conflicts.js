// Two writes to one key of the shared memory, waiting for somebody to decide.
import { useAnswer, useSending } from "../api.js";
import { discardDraft, named, setDraft, useDraft } from "../drafts.js";
import { count, duration } from "../format.js";
import { html, useState } from "../html.js";
import { offerUndo } from "../notices.js";
import { Card, Problem, When } from "../parts.js";
import { linkTo } from "../route.js";

const Side = ({ heading, verb, onChoose, children }) => html`
  <div class="side">
    <span class="quiet">${heading}</span>
    ${children}
    <button class="button" onClick=${onChoose}>${verb}</button>
  </div>
`;

function expiryOf({ at, expires_at }) {
  if (!expires_at) return "Never expires";
  const left = expires_at * 1000 - Date.now();
  if (left > 0) return `Expires in ${duration(left)}`;
  return `Has expired; if chosen, it lasts another ${duration((expires_at - at) * 1000)}`;
}

const Value = ({ value }) => html`
  <pre>${value.json}</pre>
  <p class="line terms">
    <span class=${value.expires_at ? "expires" : "quiet"}>${expiryOf(value)}</span>
    ${value.tags.map((tag) => html`<span class="pill" title=${tag}>#${tag}</span>`)}
  </p>
`;

function Stored({ conflict: { stored, has_expired }, onChoose }) {
  if (stored) {
    const heading = `Stored, by ${stored.writer}`;
    return html`<${Side} heading=${heading} verb="Keep stored" onChoose=${onChoose}><${Value} value=${stored} /><//>`;
  }
  const state = has_expired ? "expired" : "deleted";
  return html`
    <${Side} heading="Nothing is stored" verb="Leave it ${state}" onChoose=${onChoose}>
      <p class="gone">The key ${has_expired ? "has expired" : "was deleted"} since this conflict.</p>
    <//>
  `;
}

function OwnValue({ conflict, project, draft, onStore, onClose }) {
  const { id, key, version, stored, incoming } = conflict;
  const { since, fields } = draft ?? { since: version, fields: { value: (stored ?? incoming).json } };
  const typed = (event) =>
    setDraft(id, { project, name: key, since, fields: { value: event.target.value } });
  function discard() {
    discardDraft(id);
    onClose();
  }
  return html`
    <label>Your value, as JSON<textarea rows="5" value=${fields.value} onInput=${typed} /></label>
    <p class="quiet">A new value gets the tags of both, and lasts as long as either.</p>
    ${
      since !== version &&
      html`<p class="problem warn">The key has changed since you began. Above is what it holds now.</p>`
    }
    <div class="buttons">
      <button class="button primary" onClick=${() => onStore(fields.value)}>Store this value</button>
      <button class="button" onClick=${discard}>${draft ? "Discard" : "Cancel"}</button>
    </div>
  `;
}

function Conflict({ conflict, project }) {
  const { id, key, version, incoming } = conflict;
  const draft = useDraft(id);
  const [opened, setOpened] = useState(false);
  const isWriting = opened || Boolean(draft);
  const { run, error } = useSending((settled, send) => {
    setDraft(id, null);
    offerUndo(`Settled ${named(key)}.`, async () => {
      await send("conflicts/undo", { settled });
      if (draft) setDraft(id, draft);
    });
  });
  const settle = (choice, value) => run("conflicts/settle", { id, version, choice, value });
  return html`
    <li class="entry">
      <p class="line">
        <span class="pill warn">pending</span><code>${key}</code>
        ${!isWriting && html`<button class="link" onClick=${() => setOpened(true)}>Write another value</button>`}
        <${When} time=${conflict.at * 1000} />
      </p>
      <div class="halves">
        <${Stored} conflict=${conflict} onChoose=${() => settle("stored")} />
        <${Side} heading="Incoming, by ${incoming.writer}" verb="Take incoming" onChoose=${() => settle("incoming")}>
          <${Value} value=${incoming} />
        <//>
      </div>
      ${
        isWriting &&
        html`<${OwnValue}
          ...${{ conflict, project, draft }}
          onStore=${(value) => settle("own", value)}
          onClose=${() => setOpened(false)}
        />`
      }
      <${Problem} error=${error} />
    </li>
  `;
}

export function Conflicts({ answer: { data = [], error }, query, project }) {
  const total = useAnswer("conflicts/count").data ?? 0;
  if (error || !(total || data.length)) return html`<${Problem} error=${error} />`;
  const some = query
    ? html`${data.length} of ${total} match · <a href=${linkTo("memory")}>See all</a>`
    : `the newest ${data.length} of ${total}`;
  const row = (each) => html`<${Conflict} key=${each.id} conflict=${each} project=${project} />`;
  return html`
    <${Card} title="Conflicts to settle" aside=${data.length < total ? some : "two peers wrote one key at once"}>
      <ol class="rows">${data.map(row)}</ol>
    <//>
  `;
}

// For the navigation, so that they are noticed from any view.
export function ConflictCount() {
  const total = useAnswer("conflicts/count").data;
  if (!total) return null;
  const words = `${count(total, "conflict")} to settle`;
  return html`<span class="pill warn" role="img" title=${words} aria-label=${words}>${total}</span>`;
}
