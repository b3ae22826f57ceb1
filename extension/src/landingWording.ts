/** What `land` and `tidy` answer, and the words in which the user is asked and told of it. */

import { inFull, oneLine } from "./plainText";
import { count } from "./wording";

const LISTED = 10;

export interface Forecast {
  /** For reading. What runs is `arguments`. */
  command: string;
  arguments: string[];
  test: string | null;
  order: string[];
}

export interface Plan {
  into: string;
  text: string;
  /** The worktree that it was made from. */
  home: string;
  land?: Forecast;
  /** In sentences. The first says what would land. */
  forecast: string[];
}

/** The last move that `land` made. */
export interface Landing {
  id: string;
  into: string;
  branches: string[];
  is_undo: boolean;
}

interface TidyItem {
  branch: string | null;
  worktree: string | null;
  reason?: string;
}

export type Tidied = Partial<Record<"remove" | "keep" | "restored" | "failed", TidyItem[]>> & { notes?: string };

/** The command is never cut, as its test is a program that the user agrees to run. */
export function landQuestion({ into, forecast }: Plan, { order, command, test }: Forecast): { question: string; detail: string } {
  const paragraphs = [
    inFull(command),
    firstFew(forecast.map(oneLine)).join("\n"),
    test ? "" : "No test will be run. To have one, set it with: git config elbowroom.test COMMAND",
    "Nothing is pushed, and you can undo it.",
  ];
  return {
    question: oneLine(`Land ${count(order.length, "branch", "branches")} on ${into}?`),
    detail: paragraphs.filter(Boolean).join("\n\n"),
  };
}

/** Empty if there are no items. Within one line, a branch stands for its worktree. */
export function tidyList(heading: string, items: TidyItem[], separator: "\n" | ", " = "\n"): string {
  const isBrief = separator !== "\n";
  const lines = items.map(({ branch, worktree, reason }) => {
    const name = branch && worktree && !reason && !isBrief ? `${branch} (${worktree})` : (branch ?? worktree ?? "");
    return oneLine(reason ? `${name}: ${reason}` : name);
  });
  const list = firstFew(lines).join(separator);
  return list && (isBrief ? `${heading} ${list}.` : `${heading}\n${list}`);
}

export function firstFew(lines: string[]): string[] {
  return lines.length > LISTED + 1 ? [...lines.slice(0, LISTED), `and ${lines.length - LISTED} more`] : lines;
}
