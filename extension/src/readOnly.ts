import * as vscode from "vscode";

const SCHEME = "elbowroom";
/** A tab with several diffs can be known by its title alone. */
const TITLE_MARK = " · Elbowroom";

export type Pair = [file: vscode.Uri, before: vscode.Uri | undefined, after: vscode.Uri | undefined];

/** Documents that live in memory only: another peer's unsaved text must not reach a file. */
export class ReadOnlyTexts {
  private readonly texts = new Map<string, string>();
  private serial = 0;
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly listeners = vscode.Disposable.from(
    this.changed,
    vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: this.changed.event,
      provideTextDocumentContent: ({ query }) => this.texts.get(query) ?? "",
    }),
    vscode.workspace.onDidCloseTextDocument((document) => {
      // A change of language is reported as a close, too.
      if (document.uri.scheme === SCHEME && document.isClosed) {
        this.texts.delete(document.uri.query);
      }
    }),
  );

  /** Their texts went with the window's last run, so the editor would restore these tabs empty. */
  constructor() {
    const { tabGroups } = vscode.window;
    void tabGroups.close(tabGroups.all.flatMap(({ tabs }) => tabs.filter(isOurs)), true);
  }

  async showDiffs(title: string, pairs: Pair[]): Promise<void> {
    await vscode.commands.executeCommand("vscode.changes", title + TITLE_MARK, pairs);
  }

  /** The ending of `name` picks the syntax colours. */
  add(name: string, text: string): vscode.Uri {
    const query = String(++this.serial);
    this.texts.set(query, text);
    return vscode.Uri.from({ scheme: SCHEME, path: `/${name.replace(/^\/+/, "")}`, query });
  }

  replace(uri: vscode.Uri, text: string): void {
    if (this.texts.has(uri.query)) {
      this.texts.set(uri.query, text);
      this.changed.fire(uri);
    }
  }

  dispose(): void {
    this.listeners.dispose();
  }
}

function isOurs({ label, input, isDirty }: vscode.Tab): boolean {
  if (input instanceof vscode.TabInputText) {
    return input.uri.scheme === SCHEME;
  }
  if (input instanceof vscode.TabInputTextDiff) {
    return !isDirty && [input.original, input.modified].some(({ scheme }) => scheme === SCHEME);
  }
  return !isDirty && label.includes(`${TITLE_MARK} (`);
}
