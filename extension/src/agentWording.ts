/** The editor's words for an agent's state and its turns. The states' names come from the server. */

import type { Agent, ChangedFile } from "./agentProtocol";

const ICONS: Record<Agent["state"], string> = {
  working: "circle-large-filled",
  permission: "shield",
  answer: "question",
  review: "git-pull-request",
  done: "check",
};

export function iconOf({ state, interrupted, checked }: Agent): string {
  return state === "done" && (interrupted || !checked) ? "debug-stop" : ICONS[state];
}

/** Whether it can do nothing more until the person answers. */
export function isBlocked({ needs }: Agent): boolean {
  return needs === "permission" || needs === "answer";
}

export function stateOf({ label, gone }: Agent): string {
  return gone ? `${label}, ended` : label;
}

/** Such as "+12 -3". Empty if no file has counts. */
export function lineCounts(files: ChangedFile[]): string {
  const sum = (side: "added" | "removed") => files.reduce((total, file) => total + file[side], 0);
  return [sum("added") ? `+${sum("added")}` : "", sum("removed") ? `-${sum("removed")}` : ""].filter(Boolean).join(" ");
}

/** When a note will be read. None wakes an agent, nor answers its dialog. Short, as a notification cuts its one line. */
export function whenHeard(agent: Agent | undefined): string {
  if (!agent || agent.gone) {
    return "It has ended, so its successor reads this.";
  }
  if (agent.state === "permission") {
    return "It reads this only after its dialog.";
  }
  return agent.state === "working" ? "It reads this at its next step." : "It reads this only at your next prompt.";
}
