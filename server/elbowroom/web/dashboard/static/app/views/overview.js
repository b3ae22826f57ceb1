import { useAnswer } from "../api.js";
import { EventList } from "../events.js";
import { html } from "../html.js";
import { Card, Empty, Loaded, NoEvents, Ranking } from "../parts.js";
import { linkTo } from "../route.js";

const RECENT = 8;
const RANKED = 8;

const Figure = ({ name, number, view }) => html`
  <a class="card figure" href=${linkTo(view)}>
    <span class="quiet">${name}</span><strong>${number?.toLocaleString() ?? "…"}</strong>
  </a>
`;

function Ranked({ title, counts, column, filter, children }) {
  const rows = counts
    .slice(0, RANKED)
    .map((row) => [row[column], row.count, linkTo("timeline", { [filter]: row[column] })]);
  return html`
    <${Card} title=${title}>
      ${rows.length ? html`<${Ranking} rows=${rows} />` : html`<${Empty} title="None yet">${children}<//>`}
    <//>
  `;
}

const Rankings = ({ stats }) => html`
  <div class="halves">
    <${Ranked} title="Actions" counts=${stats.actionTypes} column="action" filter="action">
      Agents record commands, tests and decisions with <code>log</code>.
    <//>
    <${Ranked} title="Most edited files" counts=${stats.files} column="file_path" filter="file">
      Files are counted as agents edit them.
    <//>
  </div>
`;

export function Overview() {
  const stats = useAnswer("stats");
  const recent = useAnswer("events", { limit: RECENT });
  return html`
    <div class="figures">
      <${Figure} name="Events" number=${stats.data?.totalEvents} view="timeline" />
      <${Figure} name="Sessions" number=${stats.data?.totalSessions} view="sessions" />
      <${Figure} name="Active sessions" number=${stats.data?.activeSessions} view="sessions" />
      <${Figure} name="Agents" number=${stats.data?.allAgents.length} view="insights" />
    </div>
    <${Card} title="Recent events" aside=${html`<a href=${linkTo("timeline")}>See all</a>`}>
      <${Loaded} answer=${recent}>
        ${(events) => (events.length ? html`<${EventList} events=${events} />` : html`<${NoEvents} />`)}
      <//>
    <//>
    <${Loaded} answer=${stats}>${(data) => html`<${Rankings} stats=${data} />`}<//>
  `;
}
