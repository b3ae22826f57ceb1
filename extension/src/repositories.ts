/** Tells apart the repositories of a window that has several folders. */

import type { Report } from "./protocol";

export interface Repository {
  name: string;
  /** A worktree of it that this window has open. */
  home: string;
}

export function repositories({ worktrees }: Report): Repository[] {
  const open = worktrees.filter(({ own }) => own).map((worktree) => ({ name: worktree.repository, home: worktree.home }));
  return open.filter(({ name }, index) => open.findIndex((each) => each.name === name) === index);
}

/** The repository of the worktree at `path`. Empty if the window has only one. */
export function repositoryLabel(report: Report, path: string | undefined): string {
  const worktree = report.worktrees.find((each) => each.path === path);
  return worktree && repositories(report).length > 1 ? worktree.repository : "";
}

/** The same for what belongs to one of my worktrees, which is named if I have two of its repository open. */
export function homeLabel(report: Report, home: string | undefined): string {
  const open = report.worktrees.filter(({ own }) => own);
  const mine = open.find(({ path }) => path === home);
  const hasSibling = mine && open.some((other) => other !== mine && other.repository === mine.repository);
  return hasSibling ? mine.name : repositoryLabel(report, home);
}
