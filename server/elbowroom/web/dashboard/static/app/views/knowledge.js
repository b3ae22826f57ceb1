// One item of knowledge, which a person can correct, withdraw and restore.
import { useAnswer, useSending } from "../api.js";
import { discardDraft, named, setDraft, useDraft } from "../drafts.js";
import { html, useEffect, useRef, useState } from "../html.js";
import { offerUndo } from "../notices.js";
import { Picker, Problem, When } from "../parts.js";

const TONES = { decision: "accent", pitfall: "bad", constraint: "warn", convention: "good" };

const Words = ({ item }) => html`
  <p class="line">
    <span class="pill ${TONES[item.type]}">${item.type}</span>
    <strong>${item.title}</strong><span class="quiet">by ${item.author}</span>
    <${When} time=${item.updated_at * 1000} />
  </p>
  ${item.content !== item.title && html`<p class="prose">${item.content}</p>`}
`;

const File = ({ path, isGone }) =>
  html`<code>${path || "."}</code>${isGone && html`<span class="pill warn">gone</span>`}`;

const Files = ({ item: { paths, gone } }) =>
  html`<span class="named">${paths.map((path) => html`<${File} path=${path} isGone=${gone.includes(path)} />`)}</span>`;

const fieldsOf = ({ type, title, content, paths }) => ({
  type,
  title,
  content,
  files: paths.map((name) => name || ".").join("\n"),
});

function Correction({ item, project, draft, onClose }) {
  const { id, updated_at } = item;
  const { fields, since } = draft ?? { fields: fieldsOf(item), since: fieldsOf(item) };
  const isOvertaken = JSON.stringify(since) !== JSON.stringify(fieldsOf(item));
  const { run, error } = useSending((saved, send) => {
    setDraft(id, null);
    onClose();
    offerUndo(`Corrected ${named(saved.title)}.`, () =>
      send("knowledge/undo-correction", { ...item, saved }),
    );
  });
  const change = (name, value) =>
    setDraft(id, { project, name: item.title, since, fields: { ...fields, [name]: value } });
  const field = (name) => ({
    value: fields[name],
    onInput: (event) => change(name, event.target.value),
  });
  function save(event) {
    event.preventDefault();
    const files = fields.files.split("\n").map((name) => name.trim());
    run("knowledge/correct", { ...fields, id, updated_at, files: files.filter(Boolean) });
  }
  function discard() {
    discardDraft(id);
    onClose();
  }
  return html`
    ${
      isOvertaken &&
      html`
        <p class="problem warn">${item.author} has changed this since you began. It now reads:</p>
        <${Words} item=${item} /><${Files} item=${item} />
      `
    }
    <form onSubmit=${save} onKeyDown=${(event) => event.key === "Escape" && onClose()}>
      <label>Title<input required ...${field("title")} /></label>
      <label>Content<textarea rows="4" ...${field("content")} /></label>
      <label>Files, one on each line<textarea rows="2" ...${field("files")} /></label>
      <${Problem} error=${error} />
      <div class="buttons">
        <${Picker}
          label="Type"
          value=${fields.type}
          options=${Object.keys(TONES).map((type) => [type, type])}
          onPick=${(type) => change("type", type)}
        />
        <button class="button primary">${isOvertaken ? "Save over theirs" : "Save"}</button>
        <button class="button" type="button" onClick=${discard}>${draft ? "Discard" : "Cancel"}</button>
      </div>
    </form>
  `;
}

// The harmless button takes the place of Withdraw, and the focus, so a second press lands on it.
function Withdrawal({ item: { id, title }, onClose }) {
  const { run, error } = useSending((_, send) => {
    onClose();
    offerUndo(`Withdrew ${named(title)}.`, () => send("knowledge/restore", { id }));
  });
  return html`
    <span class="quiet">Agents will no longer be told this.</span>
    <span class="buttons">
      <button class="button danger" onClick=${() => run("knowledge/withdraw", { id })}>Withdraw it</button>
      <button class="button" onClick=${onClose}>Keep this item</button>
    </span>
    <${Problem} error=${error} />
  `;
}

export function Knowledge({ item, project }) {
  const draft = useDraft(item.id);
  const [step, setStep] = useState(draft ? "resumed" : null);
  const row = useRef(null);
  useEffect(() => {
    // A form that opens by itself must not take the focus, which may be in the search box.
    if (step && step !== "resumed") row.current.querySelector("input, button:not(.danger)").focus();
  }, [step]);
  const onClose = () => setStep("closed");
  if (step === "correct" || step === "resumed") {
    return html`<li class="entry" ref=${row}><${Correction} ...${{ item, project, draft, onClose }} /></li>`;
  }
  return html`
    <li class="entry" ref=${row}>
      <${Words} item=${item} />
      <div class="buttons">
        <${Files} item=${item} />
        ${
          step === "withdraw"
            ? html`<${Withdrawal} item=${item} onClose=${onClose} />`
            : html`
              ${draft && html`<span class="pill warn">unsaved correction</span>`}
              <button class="button" onClick=${() => setStep("correct")}>${draft ? "Resume" : "Correct"}</button>
              <button class="button" onClick=${() => setStep("withdraw")}>Withdraw</button>
            `
        }
      </div>
    </li>
  `;
}

function Restorable({ item }) {
  const { run, error } = useSending();
  return html`
    <li class="entry">
      <${Words} item=${item} />
      <div class="buttons">
        <${Files} item=${item} />
        <button class="button" onClick=${() => run("knowledge/restore", { id: item.id })}>Restore</button>
      </div>
      <${Problem} error=${error} />
    </li>
  `;
}

export function Withdrawn() {
  const items = useAnswer("knowledge/withdrawn").data ?? [];
  const [open, setOpen] = useState(false);
  if (!items.length) return null;
  const row = (item) => html`<${Restorable} key=${item.id} item=${item} />`;
  return html`
    <details class="card withdrawn" open=${open} onToggle=${(event) => setOpen(event.target.open)}>
      <summary>Lately withdrawn</summary>
      ${open && html`<ol class="rows">${items.map(row)}</ol>`}
    </details>
  `;
}
