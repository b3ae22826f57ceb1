// An agent's turns, and the diff of one of them or of all.
import { useAnswer } from "../api.js";
import { count, lastPart } from "../format.js";
import { html, useRef } from "../html.js";
import { Card, Diff, Empty, Loaded, Picker, When } from "../parts.js";
import { go, linkTo } from "../route.js";

const Counts = ({ added, removed }) =>
  html`<span class="counts"><span class="good">+${added}</span> <span class="bad">−${removed}</span></span>`;

const Turn = ({ agent, turn, isChosen }) => html`
  <li>
    <a class="entry turn" href=${linkTo("changes", { agent, turn: turn.id })} aria-current=${isChosen || null}>
      <strong class="clipped">${turn.prompt || "No prompt is kept"}</strong>
      ${turn.message && html`<span class="quiet ${isChosen ? "prose" : "clipped"}">${turn.message}</span>`}
      <span class="line">
        <code class="quiet">${turn.id}</code>
        ${turn.files > 0 && html`<span class="quiet">${count(turn.files, "file")}</span><${Counts} ...${turn} />`}
        ${turn.undone && html`<span class="pill warn">undone</span>`}
        ${turn.expired && html`<span class="pill">expired</span>`}
        <${When} time=${turn.at * 1000} />
      </span>
    </a>
  </li>
`;

function Turns({ agent, chosen }) {
  const answer = useAnswer("turns", { agent });
  const list = ({ turns, more }) => html`
    <ol class="rows">
      <li>
        <a class="entry turn" href=${linkTo("changes", { agent })} aria-current=${!chosen || null}>
          <strong>All turns</strong>
        </a>
      </li>
      ${turns.map((turn) => html`<${Turn} key=${turn.id} agent=${agent} turn=${turn} isChosen=${turn.id === chosen} />`)}
      ${more > 0 && html`<li class="entry quiet">and ${count(more, "earlier turn")}</li>`}
    </ol>
  `;
  return html`<${Card} title="Turns"><${Loaded} answer=${answer}>${list}<//><//>`;
}

function File({ file, showsWorktree }) {
  const lines = file.diff?.replace(/\n$/, "").split("\n") ?? [];
  const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
  const aside = html`
    ${showsWorktree && html`<span class="pill">${lastPart(file.worktree)}</span>`}
    ${file.probable && html`<span class="pill warn" title="No command of the agent named this file">probably its work</span>`}
    ${file.status !== "modified" && html`<span class="pill">${file.status}</span>`}
    ${firstHunk >= 0 && html`<${Counts} ...${file} />`}
  `;
  const without = file.hidden ? `It is not shown, as it ${file.hidden}.` : file.binary ? "A binary file." : "No line has changed.";
  return html`
    <${Card} title=${file.old_path ? `${file.old_path} → ${file.path}` : file.path} aside=${aside}>
      ${firstHunk >= 0 ? html`<${Diff} lines=${lines.slice(firstHunk)} />` : html`<p class="entry quiet">${without}</p>`}
    <//>
  `;
}

function Files({ of }) {
  const answer = useAnswer("changes", { of });
  function list({ files, more, gaps, can_undo }) {
    const showsWorktree = new Set(files.map((file) => file.worktree)).size > 1;
    return html`
      ${gaps.map((gap) => html`<p class="problem warn">${gap}</p>`)}
      ${files.map((file) => html`<${File} file=${file} showsWorktree=${showsWorktree} />`)}
      ${!files.length && !gaps.length && html`<section class="card"><${Empty} icon="changes" title="No file has changed" /></section>`}
      ${
        files.length > 0 &&
        html`
          <p class="quiet">
            ${more > 0 && `And ${count(more, "more file")}. `}<code>elbowroom diff ${of}</code> prints all of this.${" "}
            ${can_undo && html`<code>elbowroom undo ${of}</code> takes it out.`}
          </p>
        `
      }
    `;
  }
  return html`<div class="view changed"><${Loaded} answer=${answer}>${list}<//></div>`;
}

function OfAgent({ names, route }) {
  const first = useRef(); // another agent's next call must not turn the page
  const agent = route.agent ?? (first.current ??= names[0]);
  if (!agent) {
    return html`
      <${Card} title="Turns">
        <${Empty} icon="changes" title="No agent has worked here yet">
          Run <code>elbowroom init</code>, then start an agent. Each of its turns appears here with its diff.
        <//>
      <//>
    `;
  }
  const of = route.turn ?? agent;
  return html`
    <div class="filters">
      <${Picker}
        label="Agent"
        value=${agent}
        options=${names.toSorted().map((name) => [name, name])}
        onPick=${(picked) => go("changes", { agent: picked })}
      />
    </div>
    <div class="reviewed">
      <${Turns} key=${agent} agent=${agent} chosen=${route.turn} />
      <${Files} key=${of} of=${of} />
    </div>
  `;
}

export function Changes({ route }) {
  const agents = useAnswer("agents");
  return html`<${Loaded} answer=${agents}>${(names) => html`<${OfAgent} names=${names} route=${route} />`}<//>`;
}
