// Pieces that several views are built from.
import { useAnswer } from "./api.js";
import { kindsOfLines } from "./diff.js";
import { ago, count } from "./format.js";
import { html, useEffect, useRef } from "./html.js";
import { Icon } from "./icons.js";
import { linkTo } from "./route.js";

const MOST_DIFF_LINES = 2000;
const TYPING_PAUSE_MS = 200;

export const Card = ({ title, aside, children }) => html`
  <section class="card" aria-label=${title}>
    <header><h2>${title}</h2><span class="quiet">${aside}</span></header>
    ${children}
  </section>
`;

export const Empty = ({ icon, title, children }) => html`
  <div class="empty">
    ${icon && html`<${Icon} name=${icon} />`}
    <strong>${title}</strong>
    <p>${children}</p>
  </div>
`;

// Messages put names between backticks.
export const withCode = (text) =>
  text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? html`<code>${part}</code>` : part));

export const Problem = ({ error }) =>
  error && html`<p class="problem" role="alert">${withCode(error.message)}</p>`;

// Its child is a function of the answer's data.
export function Loaded({ answer, children }) {
  if (answer.error) return html`<${Problem} error=${answer.error} />`;
  return answer.data ? children(answer.data) : html`<p class="loading">Loading…</p>`;
}

export const When = ({ time }) =>
  html`<time class="quiet" title=${new Date(time).toLocaleString()}>${ago(time)}</time>`;

export const Branch = ({ name }) =>
  html`<span class="branch"><${Icon} name="branch" />${name ?? "no branch"}</span>`;

export function Avatar({ name, colour }) {
  const initials = [...name].slice(0, 2).join("");
  const style = { "--tone": `var(--peer-${colour})` };
  return html`<span class="avatar" style=${style} aria-hidden="true">${initials}</span>`;
}

export function Diff({ lines }) {
  const hidden = lines.length - MOST_DIFF_LINES;
  const shown = lines.slice(0, MOST_DIFF_LINES);
  if (hidden > 0) shown.push(`… ${count(hidden, "more line")}`);
  const kinds = kindsOfLines(shown);
  const rows = shown.map((line, at) => html`<span class=${kinds[at]}>${line || " "}</span>`);
  return html`<pre class="diff">${rows}</pre>`;
}

export function SearchBox({ label, value = "", onSearch }) {
  const box = useRef(null);
  const timer = useRef(0);
  useEffect(() => () => clearTimeout(timer.current), []);
  useEffect(() => {
    if (!timer.current) box.current.value = value;
  }, [value]);
  function typed() {
    clearTimeout(timer.current);
    timer.current = setTimeout(() => {
      timer.current = 0;
      onSearch(box.current.value);
    }, TYPING_PAUSE_MS);
  }
  return html`
    <label class="search">
      <${Icon} name="search" />
      <input ref=${box} type="search" aria-label=${label} placeholder=${label} onInput=${typed} />
    </label>
  `;
}

// Options are [value, label]. One that is chosen but unknown is listed too.
export function Picker({ label, title, value = "", options, onPick }) {
  const known = options.some(([each]) => each === value);
  return html`
    <select aria-label=${label} title=${title} value=${value} onChange=${(event) => onPick(event.target.value)}>
      ${(known ? options : [...options, [value, value]]).map(
        ([each, name]) => html`<option key=${each} value=${each}>${name}</option>`,
      )}
    </select>
  `;
}

// Bars beside names, each a link. Rows are [name, number, address].
export function Ranking({ rows }) {
  const row = ([name, number, href]) => html`
    <li>
      <a href=${href}>
        <span class="name" title=${name}>${name}</span>
        <span class="bar"><i style=${{ width: `${(100 * number) / rows[0][1]}%` }}></i></span>
        <span class="number">${number.toLocaleString()}</span>
      </a>
    </li>
  `;
  return html`<ol class="ranking">${rows.map(row)}</ol>`;
}

export function NoEvents() {
  const stats = useAnswer("stats").data;
  if (!stats) return html`<p class="loading">Loading…</p>`;
  const { agentsHere: here, hasTurns } = stats;
  if (!here.length && !hasTurns) {
    return html`
      <${Empty} icon="timeline" title="Nothing has happened yet">
        Run <code>elbowroom init</code>, then start an agent. Its edits appear here by themselves.
      <//>
    `;
  }
  const who = here.length === 1 ? `${here[0]} is` : `${count(here.length, "agent")} are`;
  return html`
    <${Empty} icon="timeline" title="No edit or command has been logged yet">
      ${here.length > 0 && html`<a href=${linkTo("now")}>${who} here</a>. `}
      ${hasTurns && html`<a href=${linkTo("timeline", { turns: "1" })}>See prompts, commits and stops</a>.`}
    <//>
  `;
}
