// Which worktrees would not merge, or would merge and break. A cell opens onto the lines.
import { useAnswer } from "../api.js";
import { html, useRef, useState } from "../html.js";
import { Card, Diff, Empty, Loaded, When, withCode } from "../parts.js";

const SEVERITY_TONES = { warning: "bad", notice: "warn", info: "accent", none: "" };
const OUTCOME_TONES = { clear: "good", collides: "bad", "not-fully-checked": "warn" };
const ROOMY_COLUMNS = 5;
const ROOMY_NAME_CHARS = 24;
const OMISSIONS_LISTED = 4;

const nameOf = ({ kind, name }) => (kind === "commits" ? `${name}’s commits` : name);

// The states come from the server, the worst first.
function pairsOf({ columns, rows, states }) {
  return rows.map((cells, y) =>
    cells.map((cell, x) => {
      const [row, column] = [columns[y], columns[x]];
      const title = x === y ? `Within ${row.name}` : `${row.name} and ${nameOf(column)}`;
      const rank = states.findIndex(({ name }) => name === cell.state);
      return { ...cell, key: `${row.key}\n${column.key}`, title, row, column, rank, look: states[rank] };
    }),
  );
}

const worstFirst = (pairs) => pairs.flat().sort((a, b) => a.rank - b.rank);

// Names are never cut, as those of worktrees often differ only at the end.
const RowHeading = ({ side, number }) => html`
  <th scope="row" title=${side.key}>
    <div>
      ${number && html`<b>${number}</b>`}
      <p>
        <span>${side.name}</span>
        <small>${side.branch ?? "no branch"}</small>
        ${side.uncommitted > 0 && html`<small class="uncommitted">${side.uncommitted} uncommitted</small>`}
      </p>
    </div>
  </th>
`;

const ColumnHeading = ({ side, number }) => html`
  <th scope="col" title=${nameOf(side)} aria-label=${nameOf(side)}>
    ${number || html`<span>${nameOf(side)}</span>`}
  </th>
`;

function Legend({ pairs, roomy }) {
  const used = new Set(worstFirst(pairs).map((pair) => pair.look));
  const signs = [...used].map(({ sign, label }) => html`<span>${sign} ${label}</span>`);
  return html`
    <p class="legend quiet">
      ${!roomy && signs}
      <span>Pick a cell to see its lines. The diagonal is for peers who share a worktree.</span>
    </p>
  `;
}

function Grid({ columns, pairs, roomy, chosen, choose }) {
  function cell(pair) {
    const isClear = pair.state === "clear";
    const partly = pair.outcome === "collides" && pair.reasons.length > 0;
    const label = `${pair.title}: ${pair.words}${partly ? ", not fully checked" : ""}`;
    return html`
      <td>
        <button
          class="cell ${isClear ? "calm" : SEVERITY_TONES[pair.look.severity]}"
          title=${label}
          aria-label=${label}
          aria-pressed=${pair === chosen}
          tabindex=${pair === chosen ? 0 : -1}
          onClick=${(event) => choose(pair.key, { reveal: event.isTrusted })}
        >
          ${roomy && !isClear ? pair.words : pair.look.sign}${partly && " ?"}
        </button>
      </td>
    `;
  }
  function pressed(event) {
    const steps = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
    const from = event.target.closest("td");
    if (!from || !steps[event.key]) return;
    event.preventDefault();
    const [down, right] = steps[event.key];
    const row = event.currentTarget.rows[from.parentElement.rowIndex + down];
    const button = row?.cells[from.cellIndex + right]?.querySelector("button");
    button?.focus();
    button?.click();
  }
  const number = (at) => !roomy && at < pairs.length && at + 1;
  return html`
    <div class="scrolls">
      <table class="matrix ${roomy ? "" : "dense"}" onKeyDown=${pressed}>
        <thead>
          <tr>
            <td></td>
            ${columns.map((side, x) => html`<${ColumnHeading} side=${side} number=${number(x)} />`)}
          </tr>
        </thead>
        <tbody>
          ${pairs.map(
            (row, y) =>
              html`<tr><${RowHeading} side=${columns[y]} number=${number(y)} />${row.map(cell)}</tr>`,
          )}
        </tbody>
      </table>
    </div>
    <${Legend} pairs=${pairs} roomy=${roomy} />
  `;
}

const Collision = ({ collision }) => html`
  <li class="entry">
    <p class="line">
      <span class="pill ${SEVERITY_TONES[collision.severity]}">${collision.label}</span>
      <code>${collision.place}</code>
    </p>
    <p>${withCode(collision.message)}</p>
    ${
      collision.uncommitted_in.length > 0 &&
      html`<p class="uncommitted">This file is uncommitted in ${collision.uncommitted_in.join(" and ")}.</p>`
    }
    ${collision.their_change.length > 0 && html`<${Diff} lines=${collision.their_change} />`}
  </li>
`;

// A collision of this pair that is told once, in another cell.
function Pointer({ pointer: { severity, label, message, path, shown_at }, pairs, choose }) {
  const target = shown_at && pairs[shown_at[0]][shown_at[1]];
  const why = " One of them has its change from the default branch.";
  return html`
    <li class="entry">
      <p class="line"><span class="pill ${SEVERITY_TONES[severity]}">${label}</span><code>${path}</code></p>
      <p>${message}${target?.column.kind === "worktree" ? "" : why}</p>
      ${
        target
          ? html`<button class="link" onClick=${() => choose(target.key)}>See ${target.title}</button>`
          : html`<p class="quiet">Neither collides there with the default branch as it is now. Bring both up to date with it.</p>`
      }
    </li>
  `;
}

function whyClear({ row, column }, alone) {
  if (column.kind === "machine") return "This is its unpushed work, as sync last brought it.";
  if (!alone || row !== column) return "This is checked again as files change, saved or not.";
  return html`Give each agent a place of its own with <code>git worktree add</code>, and they are compared here.`;
}

const Lines = ({ pair, pairs, choose }) => html`
  <${Card} title=${pair.title} aside=${pair.collisions.length > 0 && `lines as in ${pair.row.name}`}>
    ${pair.reasons.filter(({ path }) => !path).map(({ message }) => html`<p class="problem warn">${withCode(message)}</p>`)}
    ${pair.left_out.map(({ message }) => html`<p class="problem aside">${withCode(message)}</p>`)}
    <ol class="rows">
      ${pair.collisions.map((collision) => html`<${Collision} collision=${collision} />`)}
      ${
        pair.more > 0 &&
        html`<li class="entry quiet">And ${pair.more} more: <code>elbowroom check</code> lists all.</li>`
      }
      ${pair.pointers.map((pointer) => html`<${Pointer} ...${{ pointer, pairs, choose }} />`)}
      ${pair.more_pointers > 0 && html`<li class="entry quiet">And ${pair.more_pointers} more like that.</li>`}
    </ol>
    ${pair.state === "clear" && html`<${Empty} title="Nothing collides">${whyClear(pair, pairs.length === 1)}<//>`}
  <//>
`;

// As `status` has it, with other machines. That leaves out dormant worktrees, whose cells may be red.
function Outcome({ matrix: { columns, whole, here }, worst }) {
  const omissions = [...whole.reasons, ...whole.left_out];
  const more = omissions.length - OMISSIONS_LISTED;
  const isPartial = whole.outcome === "clear" && worst.look.severity === "warning";
  return html`
    <div class="outcome" role="status">
      <p class="problem ${isPartial ? "aside" : OUTCOME_TONES[whole.outcome]}">
        <strong>${isPartial ? "Worktrees that count" : "All worktrees"}</strong> · ${whole.summary}
      </p>
      ${here.summary !== whole.summary && html`<p class="quiet">${columns[0].name} alone · ${here.summary}</p>`}
      ${omissions.slice(0, OMISSIONS_LISTED).map(({ message }) => html`<p class="quiet">${withCode(message)}</p>`)}
      ${more > 0 && html`<p class="quiet">And ${more} more: <code>elbowroom status --json</code> lists all.</p>`}
    </div>
  `;
}

function Compared({ matrix }) {
  const [key, setKey] = useState(null);
  const lines = useRef(null);
  const { columns } = matrix;
  const pairs = pairsOf(matrix);
  const roomy =
    columns.length <= ROOMY_COLUMNS && columns.every(({ name }) => name.length <= ROOMY_NAME_CHARS);
  const chosen = pairs.flat().find((pair) => pair.key === key) ?? worstFirst(pairs)[0];
  // Where the lines have no room beside the matrix they are below it, maybe out of sight.
  function choose(picked, { reveal } = {}) {
    setKey(picked);
    if (reveal) setTimeout(() => lines.current?.scrollIntoView({ block: "nearest" }));
  }
  return html`
    <div class="compared ${roomy ? "roomy" : ""}" style=${{ "--columns": String(columns.length) }}>
      <${Card} title="Collisions" aside=${html`checked <${When} time=${matrix.at * 1000} />`}>
        <${Grid} ...${{ columns, pairs, roomy, chosen, choose }} />
        <${Outcome} matrix=${matrix} worst=${worstFirst(pairs)[0]} />
      <//>
      <div class="lines" ref=${lines}><${Lines} pair=${chosen} pairs=${pairs} choose=${choose} /></div>
    </div>
  `;
}

export function Collisions() {
  const answer = useAnswer("matrix", {}, { fromDisk: true });
  return html`<${Loaded} answer=${answer}>${(matrix) => html`<${Compared} matrix=${matrix} />`}<//>`;
}
