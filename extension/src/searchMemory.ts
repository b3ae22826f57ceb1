import * as vscode from "vscode";
import { collapse } from "./collapse";
import { inert, reasonOf } from "./plainText";
import type { Hit } from "./protocol";
import type { Repository } from "./repositories";
import { ago, joined } from "./wording";

const DIFF_HEADING = /^--- .*\n\+\+\+ .*\n@@.*\n/;

interface Found {
  hit: Hit;
  repository: Repository;
}

type Row = vscode.QuickPickItem & { found?: Found };
type Search = (repository: Repository, query: string) => Promise<Hit[]>;

/** Searches as the user types. The server ranks, so the list itself filters nothing out. */
export function pickFromMemory(repositories: Repository[], search: Search): Promise<Found | undefined> {
  const list = vscode.window.createQuickPick<Row>();
  list.title = repositories.length > 1 ? `Search Memory in ${repositories.length} repositories` : "Search Memory";
  list.placeholder = "Decisions, pitfalls, notes and past edits, in plain words";
  const refresh = collapse(async () => {
    const query = list.value.trim();
    list.busy = true;
    list.items = query ? await rowsFor(query, repositories, search) : [];
    list.busy = false;
  });
  return new Promise((resolve) => {
    list.onDidChangeValue(refresh);
    list.onDidAccept(() => {
      const found = list.selectedItems[0]?.found;
      if (found) {
        resolve(found);
        list.hide();
      }
    });
    list.onDidHide(() => {
      resolve(undefined);
      list.dispose();
    });
    list.show();
  });
}

/** A repository that cannot be searched gets a row that says why, and hides no other's hits. */
async function rowsFor(query: string, repositories: Repository[], search: Search): Promise<Row[]> {
  const nameOf = ({ name }: Repository) => (repositories.length > 1 ? name : "");
  const failures: Row[] = [];
  const searchIn = async (repository: Repository) => {
    try {
      return (await search(repository, query)).map((hit) => ({ hit, repository }));
    } catch (error) {
      const label = `$(error) ${inert(`Could not search ${repository.name}`)}`;
      failures.push({ label, detail: inert(reasonOf(error)), alwaysShow: true });
      return [];
    }
  };
  const found = (await Promise.all(repositories.map(searchIn))).flat().sort((one, other) => other.hit.score - one.hit.score);
  const rows = [...found.map((each) => rowFor(each, nameOf(each.repository))), ...failures];
  return rows.length ? rows : [{ label: "Nothing matches. Try other words.", alwaysShow: true }];
}

/** The repository leads the second line, where no long title can push it out of sight. */
function rowFor(found: Found, repository: string): Row {
  const { title, content, type, kind, author, at } = found.hit;
  const rest = content.startsWith(`${title}\n`) ? content.slice(title.length + 1) : content;
  return {
    label: inert(title || content),
    description: inert(joined(type ?? kind, author ?? "", ago(at))),
    detail: joined(repository && `$(repo) ${inert(repository)}`, title && content !== title ? inert(rest.replace(DIFF_HEADING, "")) : "") || undefined,
    alwaysShow: true,
    found,
  };
}
