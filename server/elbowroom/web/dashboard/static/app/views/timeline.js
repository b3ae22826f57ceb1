import { useAnswer } from "../api.js";
import { EventList } from "../events.js";
import { count, sessionTitle } from "../format.js";
import { html } from "../html.js";
import { Empty, Loaded, NoEvents, Picker, SearchBox } from "../parts.js";
import { linkTo, refine, refineByTyping } from "../route.js";

const PAGE = 50;

// Counting is slow in a large space, so the choices are asked for once the events are shown.
function Pickers({ filters }) {
  const stats = useAnswer("stats").data;
  const tags = useAnswer("tags").data ?? [];
  const sessions = useAnswer("sessions").data ?? [];
  const choices = [
    ["Agent", stats?.allAgents.map((name) => [name, name]) ?? []],
    ["Action", stats?.actionTypes.map((row) => [row.action, row.action]) ?? []],
    ["Tag", tags.map((row) => [row.tag, row.tag])],
    ["Session", sessions.map((session) => [session.id, sessionTitle(session)])],
  ];
  return choices.map(([label, options]) => {
    const name = label.toLowerCase();
    return html`
      <${Picker}
        label=${label}
        value=${filters[name]}
        options=${[["", `All ${name}s`], ...options]}
        onPick=${(value) => refine({ [name]: value, before: "" })}
      />
    `;
  });
}

const PageLink = ({ name, to }) =>
  html`<a class="button" href=${linkTo("timeline", to)} onClick=${() => scrollTo(0, 0)}>${name}</a>`;

function Nothing({ filters, before }) {
  const { turns, ...narrowing } = filters;
  if (!before && !Object.values(narrowing).some(Boolean)) return html`<${NoEvents} />`;
  return html`
    <${Empty} icon="search" title="No event matches">
      Try fewer words, or <a href=${linkTo("timeline", { turns })}>clear the filters</a>.
    <//>
  `;
}

function tally({ total, newer }, shown) {
  const all = count(total, "event");
  const range = [newer + 1, newer + shown].map((number) => number.toLocaleString()).join("–");
  return total > shown ? `${range} of ${all}` : all;
}

function Page({ events, isOutdated, filters, before }) {
  const counting = useAnswer("events/count", { ...filters, before, limit: PAGE });
  const counted = isOutdated || counting.isOutdated ? null : counting.data;
  const shown = events.slice(0, PAGE);
  // The links stay while the next page loads, as one of them may have the focus.
  const pages = [
    counting.data?.newer_page && ["Newest", ""],
    counting.data?.newer > 0 && ["Newer", counting.data.newer_page],
    events.length > PAGE && ["Older", shown.at(-1).cursor],
  ].filter(Boolean);
  const link = ([name, start]) =>
    html`<${PageLink} key=${name} name=${name} to=${{ ...filters, before: start }} />`;
  return html`
    <header><h2 class="tally">${counted ? tally(counted, shown.length) : "Events"}</h2></header>
    <${EventList} events=${shown} />
    ${pages.length > 0 && html`<nav class="pager" aria-label="Pages">${pages.map(link)}</nav>`}
  `;
}

const FileFilter = ({ file }) => html`
  <p class="line">
    <span class="quiet">Edits of</span><code>${file}</code>
    <button class="link" onClick=${() => refine({ file: "", before: "" })}>Clear</button>
  </p>
`;

function TurnsSwitch({ turns }) {
  const switched = (event) => refine({ turns: event.target.checked && "1", before: "" });
  return html`
    <label class="switch">
      <input type="checkbox" checked=${Boolean(turns)} onChange=${switched} />Prompts, commits and stops
    </label>
  `;
}

export function Timeline({ route: { text, agent, action, tag, session, file, turns, before } }) {
  const filters = { text, agent, action, tag, session, file, turns };
  const answer = useAnswer("events", { ...filters, before, limit: PAGE + 1 });
  const { isOutdated } = answer;
  const listed = (events) =>
    html`<${events.length ? Page : Nothing} ...${{ events, isOutdated, filters, before }} />`;
  return html`
    <div class="filters">
      <${SearchBox} label="Filter by text" value=${text} onSearch=${(typed) => refineByTyping("text", typed)} />
      ${(answer.data || answer.error) && html`<${Pickers} filters=${filters} />`}
      <${TurnsSwitch} turns=${turns} />
    </div>
    ${file && html`<${FileFilter} file=${file} />`}
    <section class="card"><${Loaded} answer=${answer}>${listed}<//></section>
  `;
}
