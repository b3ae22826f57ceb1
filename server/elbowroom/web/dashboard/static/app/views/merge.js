// The merge plan: which branches can land now, in which order, and what blocks the rest.
import { useAnswer } from "../api.js";
import { count } from "../format.js";
import { html, useState } from "../html.js";
import { Card, Empty, Loaded, withCode } from "../parts.js";

const STATES = {
  ready: ["ready", "good"],
  waits: ["waiting", "warn"],
  conflict: ["conflict", "bad"],
  breaks: ["breaks", "bad"],
  unchecked: ["could not check", "warn"],
  skipped: ["skipped", ""],
};

const WITH_LAND = {
  merges: ["land can merge it now", "good"],
  resolves: ["land resolves it", "good"],
  tests: ["lands if the test passes", "good"],
  "needs a test": ["land needs a test", "warn"],
  skips: ["land skips it", ""],
};

const Uncommitted = ({ row }) => html`
  <p class="line">
    <span class="pill warn">uncommitted</span>
    ${row.uncommitted.map((path) => html`<code>${path}</code>`)}
    ${row.more > 0 && html`<span class="quiet">and ${count(row.more, "more file")}</span>`}
  </p>
`;

function Row({ row }) {
  const [label, tone] = STATES[row.state];
  const [landLabel, landTone] = WITH_LAND[row.with_land] ?? [];
  return html`
    <li class="entry landing">
      <span class="place">${row.place}</span>
      <p class="line">
        <strong>${row.branch}</strong>
        <span class="pill ${tone}">${label}</span>
        ${landLabel && html`<span class="pill ${landTone}">${landLabel}</span>`}
        <span class="quiet ahead">
          ${count(row.ahead, "commit")} ahead${row.has_worktree ? "" : " · no worktree"}
        </span>
      </p>
      ${row.reason && html`<p>${withCode(row.reason)}</p>`}
      ${row.details.map((line) => html`<p class="quiet">${withCode(line)}</p>`)}
      ${row.uncommitted.length > 0 && html`<${Uncommitted} row=${row} />`}
    </li>
  `;
}

function Commands({ title, text, children }) {
  const [copied, setCopied] = useState(null);
  const copy = () => navigator.clipboard.writeText(text).then(() => setCopied(text));
  const button = html`<button class="link" onClick=${copy}>${copied === text ? "Copied" : "Copy"}</button>`;
  return html`
    <${Card} title=${title} aside=${button}>
      <div class="entry">
        <pre class="commands">${text}</pre>
        ${children}
      </div>
    <//>
  `;
}

const Land = ({ command, lines, has_test }) => html`
  <${Commands} title="To land in one step" text=${command}>
    ${lines.map((line) => html`<p class="forecast">${withCode(line)}</p>`)}
    <p class="quiet">
      This page runs nothing.${" "}
      ${!has_test && html`To have the result tested, set <code>git config elbowroom.test COMMAND</code>.`}
    </p>
  <//>
`;

const ByHand = ({ commands, isStopped }) => html`
  <${Commands} title="To merge with plain git" text=${commands.join("\n")}>
    ${isStopped && html`<p>Git would refuse now, for the reason at the top.</p>`}
    <p class="quiet">
      Only commits were judged, and no test was run. For that, use${" "}
      <code>elbowroom plan --test COMMAND</code>.
    </p>
  <//>
`;

const Plan = ({ summary, branches, commands, land, hindrances, stops_git, notes }) => html`
  ${hindrances.map((line) => html`<p class="problem" role="alert">${withCode(line)}</p>`)}
  ${notes.map((note) => html`<p class="problem warn">${withCode(note)}</p>`)}
  <${Card} title=${summary}>
    <ol class="rows">
      ${branches.map((row) => html`<${Row} key=${row.branch} row=${row} />`)}
    </ol>
    ${
      branches.length === 0 &&
      html`
        <${Empty} icon="merge" title="No branch is ahead">
          A branch shows here once it has commits of its own, and a worktree or a commit of the last 7 days.
        <//>
      `
    }
  <//>
  ${land && html`<${Land} ...${land} />`}
  ${commands.length > 0 && html`<${ByHand} commands=${commands} isStopped=${stops_git} />`}
`;

const ADVICE = {
  repository: "Run `git init` and make a first commit. Branches that are ahead of it show here.",
  commit: "Make a first commit. Branches that are ahead of it show here.",
  "default branch": "Name the branch that work is merged into: `git config elbowroom.defaultBranch NAME`.",
};

const Lack = ({ lack }) => html`
  <section class="card">
    <${Empty} icon="merge" title="There is no ${lack} yet">${withCode(ADVICE[lack])}<//>
  </section>
`;

export function Merge() {
  const plan = useAnswer("plan", {}, { fromDisk: true });
  return html`<${Loaded} answer=${plan}>${(data) => html`<${data.lack ? Lack : Plan} ...${data} />`}<//>`;
}
