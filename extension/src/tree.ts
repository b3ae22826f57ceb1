/** Turns the server's report into the rows of the Peers view. */

import type { Agent, Turn } from "./agentProtocol";
import { iconOf, isBlocked, stateOf } from "./agentWording";
import { termsOf } from "./claimWording";
import { correspondents } from "./noteWording";
import { inert } from "./plainText";
import type { Claim, Collision, Note, Omission, Peer, PeerFile, Report, Worktree } from "./protocol";
import { homeLabel, repositoryLabel } from "./repositories";
import type { ServerState } from "./state";
import { ago, count, isAlone, isUrgent, joined, location, peerColour, WARNING_COLOUR } from "./wording";

export interface Place {
  uri: string;
  /** Counted from 1. Without it, the first line that `peer` changed. */
  line?: number;
  peer?: string;
}

export interface Node {
  /** Unique among its siblings, and steady, so that a folded row stays folded. */
  id: string;
  label: string;
  description?: string;
  tooltip?: string;
  icon?: string;
  colour?: string;
  children?: Node[];
  isFolded?: boolean;
  /** Its children are that agent's turns, which are asked for when it is opened. */
  turnsOf?: Agent;
  click?: { command: string; arguments?: unknown[] };
  /** Picks the row's buttons in package.json. They act on `target`, in the repository of `home`. */
  menu?: "peer" | "peerAgent" | "peerAsking" | "turn" | "undoneTurn" | "note" | "worktree" | "muted" | "claim";
  target?: string;
  home?: string;
  note?: Note;
  agent?: Agent;
  turn?: Turn;
}

/** No rows means that the view shows a welcome text. */
export function tree(state: ServerState): Node[] {
  if (state.phase !== "running") {
    return [];
  }
  const { report } = state;
  const collisions = [...report.collisions].sort((a, b) => Number(isUrgent(b)) - Number(isUrgent(a)));
  const claims = report.windows.flatMap(({ claimed, worktree }) => claimed.map((claim) => claimNode(claim, worktree)));
  const placed = (node: Node) => ({ ...node, description: joined(homeLabel(report, node.home), node.description ?? "") });
  const worktrees = isAlone(report) ? [] : [...report.worktrees].sort(byRepositoryWithMineFirst);
  const homeless = report.agents.filter(({ worktree }) => !report.worktrees.some(({ path }) => path === worktree));
  return finished([
    ...group("Not fully checked", "question", report.reasons.map(reasonNode)),
    ...group("Collisions", "git-merge", collisions.map(collisionNode).map(placed)),
    ...worktrees.map((worktree) => worktreeNode(worktree, report)),
    ...group("Worktree removed", "git-branch", homeless.map((agent) => agentNode(agent, []))),
    // Muted worktrees are listed below, where they can be unmuted.
    ...group("Left out", "eye-closed", report.left_out.filter(({ cause }) => cause !== "muted").map(leftOutNode)),
    ...group("My claims", "bookmark", claims.map(placed)),
    ...notesGroup(report),
    ...group("Muted", "bell-slash", report.mutes.map(muteNode).map(placed)),
  ]);
}

function byRepositoryWithMineFirst(a: Worktree, b: Worktree): number {
  return a.repository.localeCompare(b.repository) || Number(b.own) - Number(a.own);
}

/** Every word of every row passes through here. */
export function finished(nodes: Node[], parent = ""): Node[] {
  const seen = new Map<string, number>();
  return nodes.map((node) => {
    const repeat = seen.get(node.id) ?? 0;
    seen.set(node.id, repeat + 1);
    const id = `${parent}/${encodeURIComponent(node.id)}#${repeat}`;
    return {
      ...node,
      id,
      label: inert(node.label),
      description: inert(node.description ?? ""),
      tooltip: inert(node.tooltip ?? joined(node.label, node.description ?? "")),
      children: finished(node.children ?? [], id),
    };
  });
}

function group(label: string, icon: string, children: Node[]): Node[] {
  return children.length ? [{ id: label, label, icon, description: String(children.length), children }] : [];
}

function goTo(place: Place): Node["click"] {
  return { command: "elbowroom.goTo", arguments: [place] };
}

function reasonNode({ cause, message }: Omission): Node {
  const row = { id: message, label: message };
  return cause === "error"
    ? { ...row, icon: "error", colour: "list.errorForeground", click: { command: "elbowroom.showLog" } }
    : { ...row, icon: "question", colour: WARNING_COLOUR };
}

function leftOutNode({ message }: Omission): Node {
  return { id: message, label: message, icon: "eye-closed" };
}

function collisionNode(collision: Collision): Node {
  const { kind, label, uri, ranges, peer, message, home } = collision;
  return {
    id: `${kind} ${uri ?? ""} ${peer.id}`,
    label: location(collision),
    description: joined(peer.name, label),
    tooltip: message,
    ...(isUrgent(collision) ? { icon: "warning", colour: WARNING_COLOUR } : { icon: "info" }),
    click: uri ? goTo({ uri, line: ranges[0]?.[0], peer: peer.name }) : undefined,
    home,
  };
}

function worktreeNode(worktree: Worktree, report: Report): Node {
  const { path, name, branch, machine, own, home, mute } = worktree;
  const here = report.peers.filter((peer) => peer.worktree === path);
  const ended = report.agents.filter((agent) => agent.worktree === path && !here.some(({ id }) => id === agent.id));
  const peerNode = (peer: Peer): Node => {
    const children = [
      ...(peer.wait ? [{ id: "wait", label: peer.wait, icon: "watch" }] : []),
      ...here.filter(({ parent }) => parent === peer.id).map(peerNode),
      ...peer.files.map((file) => fileNode(file, peer)),
    ];
    const agent = report.agents.find(({ id }) => id === peer.id);
    if (agent) {
      return agentNode(peer.wait && !isBlocked(agent) ? { ...agent, label: "waiting" } : agent, children);
    }
    return {
      id: peer.id,
      label: peer.name,
      description: joined(peer.wait ? "waiting" : peer.status, peer.doing),
      icon: peer.status === "active" ? "circle-large-filled" : "circle-large-outline",
      colour: peerColour(peer),
      menu: "peer",
      target: peer.name,
      home,
      children,
    };
  };
  return {
    id: path,
    label: branch ?? name,
    description: joined(worktreeDescription(worktree, report), mute ? "muted" : ""),
    tooltip: path,
    icon: mute ? "bell-slash" : machine ? "vm" : "git-branch",
    menu: own ? undefined : mute ? "muted" : "worktree",
    target: mute ?? path,
    home,
    // A subagent in a worktree of its own is listed there.
    children: [...here.filter(({ parent }) => !here.some(({ id }) => id === parent)).map(peerNode), ...ended.map((agent) => agentNode(agent, []))],
  };
}

/** What it has in hand `now` is on show, so its turns are then folded away in a row of their own. */
function agentNode(agent: Agent, now: Node[]): Node {
  const { id, name, home, question, doing } = agent;
  const turns = { id: "turns", label: "Turns", icon: "history", turnsOf: agent };
  return {
    id,
    label: name,
    description: joined(stateOf(agent), question ?? doing),
    icon: iconOf(agent),
    colour: isBlocked(agent) ? WARNING_COLOUR : peerColour(agent),
    menu: isBlocked(agent) ? "peerAsking" : "peerAgent",
    target: name,
    home,
    agent,
    ...(now.length ? { children: [...now, turns] } : { turnsOf: agent }),
  };
}

function worktreeDescription({ path, name, branch, own }: Worktree, report: Report): string {
  const folder = branch ? name : own ? "" : "detached";
  if (report.worktrees.filter((each) => each.own).length === 1) {
    return own ? "this worktree" : folder;
  }
  const repository = repositoryLabel(report, path);
  const names = [...new Set([repository, folder])].filter((each) => branch !== null || each !== name);
  return joined(...names, own ? "open here" : "");
}

function fileNode(file: PeerFile, peer: Peer): Node {
  const { path, uri, mode, announced, unsaved } = file;
  return {
    id: path,
    label: path || "everything",
    description: joined(announced ? "claimed" : mode, unsaved ? "unsaved" : "", termsOf(file)),
    icon: announced ? "bookmark" : mode === "writing" ? "edit" : "eye",
    click: uri ? goTo({ uri, peer: peer.name }) : undefined,
  };
}

function claimNode(claim: Claim, home: string): Node {
  const { path } = claim;
  return { id: path, label: path || "everything", description: termsOf(claim), icon: "bookmark", menu: "claim", target: path, home };
}

function muteNode({ id, label, home }: Report["mutes"][number]): Node {
  return { id, label, icon: "bell-slash", menu: "muted", target: id, home };
}

/** Those for me lead, and then my own. */
function notesGroup(report: Report): Node[] {
  const rank = ({ to_me, from_me }: Note) => (to_me ? 0 : from_me ? 1 : 2);
  const listed = [...report.notes].sort((a, b) => rank(a) - rank(b)).map((note) => noteNode(note, report));
  const older = report.older_notes.map(({ home, count: amount }) => ({
    id: home,
    label: count(amount, "older note"),
    description: repositoryLabel(report, home),
    icon: "ellipsis",
    click: { command: "elbowroom.showOlderNotes", arguments: [home] },
  }));
  const total = report.older_notes.reduce((sum, each) => sum + each.count, listed.length);
  return group("Notes", "comment-discussion", [...listed, ...older]).map((node) => ({ ...node, description: String(total) }));
}

function noteNode(note: Note, report: Report): Node {
  const { id, sender, recipient, body, at, home } = note;
  return {
    id,
    label: correspondents(note),
    description: joined(repositoryLabel(report, home), body),
    tooltip: `${sender} to ${recipient ?? "everyone"}, ${ago(at)}: ${body}`,
    icon: "comment",
    click: { command: "elbowroom.openNote", arguments: [note] },
    menu: "note",
    note,
  };
}
