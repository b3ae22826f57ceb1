/** Turns the server's state into the words of the status bar, the pick list and the badges. */

import type { Agent } from "./agentProtocol";
import { iconOf, isBlocked, stateOf } from "./agentWording";
import { inert, oneLine } from "./plainText";
import type { Collision, Omission, Peer, Report } from "./protocol";
import { homeLabel, repositoryLabel } from "./repositories";
import type { ServerState } from "./state";

const TOOLTIP_ROWS = 8;
const NEXT_STEP = "Nobody else is here. Click to set up your agents, then start one, or open a second worktree.";
export const WARNING_COLOUR = "list.warningForeground";

const FIRST_STEPS: Row[] = [
  { label: "$(hubot) Set up agents", description: "so that their edits are seen", command: "elbowroom.setUpAgents" },
  { label: "$(book) Take the tour", command: "elbowroom.openWalkthrough" },
];

export interface Status {
  text: string;
  /** Plain text, never Markdown. */
  tooltip: string;
  alarm?: "warning" | "error";
}

export interface Row {
  label: string;
  description?: string;
  detail?: string;
  /** What picking the row does: open a place in a file, or run one of our commands. */
  place?: { uri: string; line: number };
  command?: string;
  /** Whom the command, and the row's buttons, are about. */
  agent?: Agent;
}

export interface Section {
  title: string;
  rows: Row[];
}

export interface Badge {
  badge: string;
  tooltip: string;
  colour: string;
  /** Whether the folders above show it too. */
  propagate: boolean;
}

/** `isNew` until the user has seen a peer or a second worktree, in any window. */
export function status(state: ServerState, isNew = false): Status {
  switch (state.phase) {
    case "untrusted":
      return {
        text: "$(shield) Elbowroom: off",
        tooltip: "No warnings, peers or agent tools in Restricted Mode, because Elbowroom runs git in this folder.",
      };
    case "starting":
      return { text: "$(loading~spin) Elbowroom", tooltip: "Elbowroom is starting." };
    case "failed":
      return {
        text: "$(error) Elbowroom: not running",
        tooltip: `${oneLine(state.reason)}\nNothing is being checked. Click for the log.`,
        alarm: "error",
      };
    case "running":
      return withoutRepository(state.report) ?? runningStatus(state.report, isNew);
  }
}

export function sections(state: ServerState): Section[] {
  if (state.phase === "untrusted") {
    const trust = { label: "$(shield) Manage workspace trust", command: "workbench.trust.manage" };
    return [{ title: "Off in Restricted Mode", rows: [trust] }];
  }
  const log = { label: "$(output) Show log", command: "elbowroom.showLog" };
  const restart = { label: "$(debug-restart) Restart server", command: "elbowroom.restart" };
  const problemRow = (problem: string) => ({ label: `$(error) ${inert(problem)}`, command: log.command });
  const reasonRow = ({ cause, message }: Omission) =>
    cause === "error" ? problemRow(message) : { label: `$(question) ${inert(message)}` };
  const found: Section[] = [];
  if (state.phase === "failed") {
    found.push({ title: "Not running", rows: [problemRow(state.reason)] });
  } else if (state.phase === "running") {
    const { report } = state;
    const { reasons, left_out } = report;
    const collisions = (urgent: boolean) =>
      report.collisions.filter((each) => isUrgent(each) === urgent).map((each) => collisionRow(each, report));
    const peers = withoutNeeds(report).map((peer) => peerRow(peer, report));
    const isEmpty = !report.peers.length && !report.agents.length;
    found.push(
      { title: "Need you", rows: inNeed(report).map((agent) => needRow(agent, report)) },
      { title: "Collisions", rows: collisions(true) },
      { title: "Not fully checked", rows: reasons.map(reasonRow) },
      { title: "Peers", rows: isEmpty ? [{ label: "Nobody else is here" }] : peers },
      { title: "Get started", rows: isEmpty ? FIRST_STEPS : [] },
      { title: "Nearby", rows: collisions(false) },
      { title: "Left out", rows: left_out.map(({ message }) => ({ label: `$(eye-closed) ${inert(message)}` })) },
    );
  }
  return [...found.filter(({ rows }) => rows.length), { title: "", rows: [log, restart] }];
}

/** By URI. A collision outranks a peer who is only writing the file. */
export function badges(state: ServerState): Map<string, Badge> {
  const found = new Map<string, Badge>();
  const add = (uri: string, words: string, look: Omit<Badge, "tooltip">) => {
    const known = found.get(uri);
    found.set(uri, { ...look, ...known, tooltip: inert(joined(known?.tooltip ?? "", words)) });
  };
  const { collisions = [], peers = [] } = state.phase === "running" ? state.report : {};
  for (const { uri, label, peer } of collisions.filter(isUrgent)) {
    if (uri) {
      add(uri, `${label} with ${peer.name}`, { badge: "!", colour: WARNING_COLOUR, propagate: true });
    }
  }
  for (const peer of peers) {
    for (const { uri, mode, announced } of peer.files) {
      if (uri && mode === "writing") {
        const words = `${peer.name} ${announced ? "claimed" : "is writing"} this`;
        add(uri, words, { badge: "◆", colour: peerColour(peer), propagate: false });
      }
    }
  }
  return found;
}

export function peerColour({ colour }: Peer | Agent): string {
  return `elbowroom.peer${colour}`;
}

/** Of Unix seconds, or of a time in ISO 8601. */
export function ago(moment: number | string): string {
  const unixSeconds = typeof moment === "string" ? Date.parse(moment) / 1000 : moment;
  const minutes = Math.floor((Date.now() / 1000 - unixSeconds) / 60);
  if (minutes < 60) {
    return minutes < 1 ? "just now" : `${minutes}m ago`;
  }
  return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h ago` : `${Math.floor(minutes / (24 * 60))}d ago`;
}

export function isAlone({ peers, agents, worktrees }: Report): boolean {
  return !peers.length && !agents.length && worktrees.every(({ own }) => own);
}

function withoutRepository({ worktrees, peers, outcome, left_out }: Report): Status | undefined {
  const plainFolders = left_out.filter(({ cause }) => cause === "no-repository");
  if (peers.length || outcome !== "clear" || plainFolders.length < worktrees.length) {
    return undefined;
  }
  const why = paragraph(plainFolders.map(({ message }) => message)) || "No folder is open, so nothing is being checked.";
  return { text: "$(circle-slash) Elbowroom: no repository", tooltip: `${why}\nOpen a git repository, or run git init.` };
}

function runningStatus(report: Report, isNew: boolean): Status {
  const { peers, collisions, outcome, reasons, left_out } = report;
  const urgent = collisions.filter(isUrgent);
  const resolvable = collisions.filter((each) => each.resolvable);
  const needsGuidance = isNew && isAlone(report) && outcome === "clear";
  const text = [
    `$(organization) Elbowroom: ${count(peers.length, "peer")}`,
    report.needs_you ? `$(bell-dot) ${report.needs_you}` : "",
    urgent.length ? `$(warning) ${count(urgent.length, "collision")}` : "",
    resolvable.length ? `$(git-merge) ${resolvable.length} resolvable` : "",
    needsGuidance ? "$(rocket) get started" : uncheckedWords(reasons.filter((each) => !isSyncBehind(each))),
    reasons.some(isSyncBehind) ? "$(sync-ignored) sync is behind" : "",
  ];
  const paragraphs = [
    inNeed(report).map((agent) => joined(`${agent.name} ${stateOf(agent)}`, agent.question ?? agent.doing)),
    [...urgent, ...resolvable].map((each) => joined(homeLabel(report, each.home), `${location(each)}: ${each.message}`)),
    reasons.map(({ cause, message }) => (cause === "error" ? `Could not check: ${message}` : message)),
    left_out.map(({ message }) => message),
    withoutNeeds(report).map((peer) => joined(`${peer.name} (${whereabouts(peer, report)})`, peer.wait ?? "", peer.doing)),
    isAlone(report) && outcome === "clear" ? [NEXT_STEP] : [],
  ].filter((lines) => lines.length);
  return {
    text: text.filter(Boolean).join("  "),
    tooltip: paragraphs.map(paragraph).join("\n\n") || "Nobody else is here.",
    alarm: alarmOf(report),
  };
}

function uncheckedWords(reasons: Omission[]): string {
  if (reasons.some(isMyOperation)) {
    return "$(debug-pause) conflict checks paused";
  }
  if (reasons.some(({ cause }) => cause !== "starting")) {
    return "$(question) not fully checked";
  }
  return reasons.length ? "$(loading~spin) checking" : "";
}

function isSyncBehind({ cause }: Omission): boolean {
  return cause === "sync-behind";
}

/** A merge, a rebase or the like in a worktree of this window. */
function isMyOperation({ cause, worktree }: Omission): boolean {
  return cause === "operation" && !worktree;
}

/** One unchecked file or a lagging sync can last all day, so they get words and no colour. */
function alarmOf({ collisions, reasons, agents }: Report): Status["alarm"] {
  if (collisions.some(isUrgent) || agents.some(isBlocked)) {
    return "warning";
  }
  if (reasons.some(({ cause }) => cause === "error")) {
    return "error";
  }
  return reasons.some(isMyOperation) ? "warning" : undefined;
}

export function paragraph(lines: string[]): string {
  const hidden = lines.length - TOOLTIP_ROWS;
  const shown = lines.slice(0, TOOLTIP_ROWS).map(oneLine);
  return [...shown, ...(hidden > 0 ? [`and ${hidden} more`] : [])].join("\n");
}

function collisionRow(collision: Collision, report: Report): Row {
  const { uri, ranges, label, message, home } = collision;
  return {
    label: `$(${isUrgent(collision) ? "warning" : "info"}) ${inert(location(collision))}`,
    description: inert(joined(homeLabel(report, home), label)),
    detail: inert(message),
    place: uri ? { uri, line: ranges[0]?.[0] ?? 1 } : undefined,
  };
}

export function inNeed({ agents }: Report): Agent[] {
  return agents.filter(({ needs }) => needs);
}

/** The peers that are not listed already as needing the person. */
function withoutNeeds(report: Report): Peer[] {
  return report.peers.filter((peer) => !inNeed(report).some(({ id }) => id === peer.id));
}

function needRow(agent: Agent, report: Report): Row {
  const { name, home, branch, since, question, doing } = agent;
  return {
    label: `$(${iconOf(agent)}) ${inert(name)}`,
    description: inert(joined(stateOf(agent), ago(since), repositoryLabel(report, home), branch ?? "")),
    detail: inert(question ?? doing) || undefined,
    command: isBlocked(agent) ? "elbowroom.replyToAgent" : "elbowroom.reviewChanges",
    agent,
  };
}

function peerRow(peer: Peer, report: Report): Row {
  const files = (mode: string) => {
    const paths = peer.files.filter((file) => file.mode === mode).map((file) => file.path);
    return paths.length ? `${mode} ${paths.join(", ")}` : "";
  };
  return {
    label: `$(${peer.kind === "agent" ? "hubot" : "window"}) ${inert(peer.name)}`,
    description: inert(whereabouts(peer, report)),
    detail: inert(joined(peer.wait ?? "", peer.doing, files("writing"), files("reading"))) || undefined,
  };
}

export function isUrgent({ severity }: Collision): boolean {
  return severity === "warning";
}

export function location({ path, ranges, peer }: Collision): string {
  const lines = ranges.map(([first, last]) => (first === last ? first : `${first}-${last}`));
  return [path ?? peer.branch ?? peer.name, lines.join(", ")].filter(Boolean).join(":");
}

function whereabouts({ id, status, branch, worktree }: Peer, report: Report): string {
  const state = report.agents.find((agent) => agent.id === id)?.label ?? status;
  return joined(repositoryLabel(report, worktree), branch ? `${state} on ${branch}` : state);
}

export function joined(...parts: string[]): string {
  return parts.filter(Boolean).join(" · ");
}

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}
