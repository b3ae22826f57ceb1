/** The rows for an agent's turns, which the Peers view asks for when their parent is opened. */

import type { Agent, ChangedFile, Turn, Turns } from "./agentProtocol";
import { lineCounts } from "./agentWording";
import { finished, type Node } from "./tree";
import { ago, count, joined } from "./wording";

const FILE_ICONS = { added: "diff-added", modified: "diff-modified", deleted: "diff-removed", renamed: "diff-renamed" };

/** The newest is first, and open. */
export function turnRows(agent: Agent, { turns, older }: Turns, parent: string): Node[] {
  const rows = turns.map((turn, index) => ({ ...turnNode(agent, turn), isFolded: index > 0 }));
  const rest = older ? [{ id: "older", label: count(older, "older turn"), description: "elbowroom log lists them" }] : [];
  return finished(rows.length ? [...rows, ...rest] : [{ id: "none", label: "No turn is recorded" }], parent);
}

export function failureRows(reason: string, parent: string): Node[] {
  return finished([{ id: "failure", label: reason, icon: "error", colour: "list.errorForeground" }], parent);
}

function turnNode(agent: Agent, turn: Turn): Node {
  const { id, prompt, message, at, files, undone, expired } = turn;
  const changed = files.length ? joined(count(files.length, "file"), lineCounts(files)) : expired ? "" : "no changes";
  const about = joined(changed, expired ? "copies expired" : "", ago(at));
  const read = { command: "elbowroom.read", arguments: [`Turn of ${agent.name}`, `Asked:\n${prompt}\n\n${agent.name} said:\n${message}\n`] };
  const said = { id: "said", label: message, icon: "quote", click: read };
  return {
    id,
    label: (undone ? "Undone: " : "") + (prompt || "No prompt is recorded"),
    description: about,
    tooltip: joined(about, prompt),
    icon: undone ? "discard" : "comment",
    menu: !files.length ? undefined : undone ? "undoneTurn" : "turn",
    agent,
    turn,
    children: [...(message ? [said] : []), ...files.map((file) => fileNode(agent, turn, file))],
  };
}

function fileNode(agent: Agent, turn: Turn, file: ChangedFile): Node {
  const { path, worktree, status, probable, hidden } = file;
  const cut = path.lastIndexOf("/");
  return {
    id: `${worktree} ${path}`,
    label: path.slice(cut + 1),
    description: joined(lineCounts([file]), path.slice(0, Math.max(cut, 0))),
    tooltip: joined(path, status, lineCounts([file]), probable ? "changed while its command ran" : "", hidden ?? ""),
    icon: FILE_ICONS[status],
    click: { command: "elbowroom.reviewChanges", arguments: [{ agent, turn, file }] },
  };
}
