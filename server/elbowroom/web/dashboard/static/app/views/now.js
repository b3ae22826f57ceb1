import { useAnswer } from "../api.js";
import { count } from "../format.js";
import { html } from "../html.js";
import { Avatar, Branch, Card, Empty, Loaded, When, withCode } from "../parts.js";
import { linkTo } from "../route.js";
import { Collisions } from "./matrix.js";

const FILES_LISTED = 5;

function File({ file }) {
  const state = file.unsaved ? "unsaved" : file.announced ? "claims" : file.mode;
  const tone = { unsaved: "warn", writing: "accent", claims: "accent" }[state] ?? "";
  return html`<li><span class="pill ${tone}">${state}</span><code>${file.path || "."}</code></li>`;
}

function Need({ agent }) {
  const files = [...new Set([...agent.uncommitted, ...agent.committed])];
  const more = files.length - FILES_LISTED;
  return html`
    <li class="peer">
      <${Avatar} name=${agent.name} colour=${agent.colour} />
      <div>
        <p class="line">
          <strong>${agent.name}</strong>
          <span class="pill ${agent.needs === "review" ? "accent" : "warn"}">${agent.label}</span>
          ${agent.asker && html`<span class="quiet">for ${agent.asker}</span>`}
          ${agent.gone && html`<span class="quiet">ended</span>`}
          <${Branch} name=${agent.branch} />
          ${agent.since && html`<${When} time=${Date.parse(agent.since)} />`}
        </p>
        ${agent.question && html`<q class="prose">${agent.question}</q>`}
        ${
          files.length > 0 &&
          html`
            <p class="line unlanded">
              <a href=${linkTo("changes", { agent: agent.name })}>Review changes</a>
              ${files.slice(0, FILES_LISTED).map((path) => html`<code>${path}</code>`)}
              ${more > 0 && html`<span class="quiet">and ${count(more, "more file")}</span>`}
            </p>
          `
        }
      </div>
    </li>
  `;
}

function Needs({ agents }) {
  const waiting = agents.filter((agent) => agent.needs);
  return (
    waiting.length > 0 &&
    html`
      <${Card} title="${waiting.length} ${waiting.length === 1 ? "needs" : "need"} you">
        <ol class="needs">${waiting.map((agent) => html`<${Need} key=${agent.id} agent=${agent} />`)}</ol>
      <//>
    `
  );
}

// A window has no standing: it is active or idle.
function statusOf(peer, standing) {
  if (peer.waits_for) return ["waiting", "waiting"];
  if (!standing) return [peer.status, peer.status];
  return [standing.label, { working: "active", permission: "waiting", answer: "waiting" }[standing.state]];
}

function Peer({ peer, parent, standing }) {
  const files = peer.files.toSorted((a, b) => (a.mode === "reading") - (b.mode === "reading"));
  const more = files.length - FILES_LISTED;
  const role = parent ? `with ${parent.name}` : peer.kind === "window" ? "editor" : "agent";
  const [status, look] = statusOf(peer, standing);
  return html`
    <li class="peer">
      <${Avatar} name=${peer.name} colour=${peer.colour} />
      <div>
        <p class="line">
          <strong>${peer.name}</strong><span class="quiet">${role}</span>
          <span class="status ${look}">${status}</span>
        </p>
        ${peer.doing && html`<q>${peer.doing}</q>`}
        ${peer.waits_for && html`<p class="waits">${peer.waits_for}</p>`}
        <ul class="files">
          ${files.slice(0, FILES_LISTED).map((file) => html`<${File} file=${file} />`)}
          ${more > 0 && html`<li class="quiet">and ${count(more, "more file")}</li>`}
        </ul>
      </div>
    </li>
  `;
}

function Places({ worktrees, peers, agents }) {
  if (!peers.length) {
    return html`
      <${Card} title="Who is here">
        <${Empty} icon="now" title="Nobody is here">
          Open this repository in an editor that has Elbowroom, or run <code>elbowroom init</code>
          ${" "}and start an agent.
        <//>
      <//>
    `;
  }
  const byId = new Map(peers.map((peer) => [peer.id, peer]));
  const standings = new Map(agents.map((agent) => [agent.id, agent]));
  function place({ root, name, branch, machine }) {
    const rows = peers
      .filter((peer) => peer.worktree === root)
      .map((peer) => html`<${Peer} key=${peer.id} peer=${peer} parent=${byId.get(peer.parent)} standing=${standings.get(peer.id)} />`);
    const aside = html`${machine && html`<span class="pill">other machine</span>`}<${Branch} name=${branch} />`;
    return rows.length > 0 && html`<${Card} title=${name} aside=${aside}><ul>${rows}</ul><//>`;
  }
  const far = peers.filter((peer) => peer.machine);
  const remote = new Map(far.map((peer) => [peer.worktree, { ...peer, root: peer.worktree, name: peer.worktree }]));
  return html`<div class="places">${[...worktrees, ...remote.values()].map(place)}</div>`;
}

const Note = ({ note }) => html`
  <li class="entry">
    <p class="line">
      <strong>${note.sender}</strong><span class="quiet">to ${note.recipient ?? "everyone"}</span>
      <${When} time=${note.created_at * 1000} />
    </p>
    <p class="prose">${note.body}</p>
  </li>
`;

export function Now() {
  const present = useAnswer("peers", {}, { fromDisk: true });
  const { notes = [], lag } = present.data ?? {};
  return html`
    ${lag && html`<p class="problem warn" role="status">${withCode(lag)} Other machines may have peers and work that are not shown.</p>`}
    <${Loaded} answer=${present}>${(data) => html`<${Needs} ...${data} /><${Places} ...${data} />`}<//>
    <${Collisions} />
    ${
      notes.length > 0 &&
      html`
      <${Card} title="Latest notes">
        <ol class="rows">${notes.map((note) => html`<${Note} note=${note} />`)}</ol>
      <//>
    `
    }
  `;
}
