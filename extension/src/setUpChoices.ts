/** What Set Up Agents can be run for in a window, and what it says afterwards. */

import { existsSync, statSync } from "node:fs";
import path from "node:path";
import type { InitReport } from "./init";

export interface Folder {
  name: string;
  path: string;
}

export interface Choice {
  label: string;
  description: string;
  /** Such as "app and library". */
  subject: string;
  folders: Folder[];
  flags: string[];
}

export interface Outcome {
  folder: Folder;
  report: InitReport;
}

/**
 * The window's repositories, all of the user's, and then each folder alone if there are several.
 * `init` writes into a folder outside git, so one that stands beside a repository must be picked by name.
 */
export function choicesFor(folders: Folder[]): [here: Choice, everywhere: Choice, ...each: Choice[]] {
  const repositories = folders.filter((folder) => isInGit(folder.path));
  const chosen = repositories.length ? repositories : folders;
  const subject = listing(chosen.map(({ name }) => name));
  const [one, several] = repositories.length ? ["Repository", "Repositories"] : ["Folder", "Folders"];
  const label = chosen.length > 1 ? `These ${several}` : `This ${one}`;
  const each = folders.filter((folder) => chosen.length > 1 || !chosen.includes(folder));
  return [
    { label, description: subject, subject, folders: chosen, flags: [] },
    { label: "All My Repositories", description: "", subject: "all your repositories", folders: chosen, flags: ["--user"] },
    ...each.map((folder) => ({
      label: `Only ${folder.name}`,
      description: folder.path,
      subject: folder.name,
      folders: [folder],
      flags: [],
    })),
  ];
}

/** One sentence for each thing that went wrong, with its folder unless every folder has it. */
export function problemsOf(outcomes: Outcome[]): string[] {
  const problems = new Set(outcomes.flatMap(({ report }) => report.problems));
  return [...problems].map((problem) => {
    const names = outcomes.filter(({ report }) => report.problems.includes(problem)).map(({ folder }) => folder.name);
    return `${names.length < outcomes.length ? `In ${listing(names)}: ` : ""}${problem.replace(/\.$/, "")}.`;
  });
}

function isInGit(folder: string): boolean {
  const parent = path.dirname(folder);
  const git = path.join(folder, ".git");
  const isRoot = existsSync(path.join(git, "HEAD")) || (existsSync(git) && statSync(git).isFile());
  return isRoot || (parent !== folder && isInGit(parent));
}

function listing(names: string[]): string {
  return new Intl.ListFormat("en-GB").format(names);
}
