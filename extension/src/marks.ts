/** Draws the lines that others changed, in the gutter and the overview ruler. */

import * as vscode from "vscode";
import type { Mark, Marks } from "./protocol";
import type { Server } from "./server";
import { isOn } from "./settings";

const FIRST_MARKS_MS = 3000;

export interface Manifest {
  contributes: { colors: { id: string; defaults: { light: string; dark: string } }[] };
}

export class Gutter {
  private readonly latest = new Map<string, Marks>();
  private readonly styles;
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly server: Server,
    manifest: Manifest,
  ) {
    this.styles = manifest.contributes.colors.flatMap(({ id, defaults }, colour) =>
      [false, true].map((conflict) => ({
        fits: (mark: Mark) => mark.colour === colour && mark.conflict === conflict,
        type: vscode.window.createTextEditorDecorationType({
          light: { gutterIconPath: bar(defaults.light, conflict) },
          dark: { gutterIconPath: bar(defaults.dark, conflict) },
          gutterIconSize: "100% 100%",
          overviewRulerColor: new vscode.ThemeColor(id),
          overviewRulerLane: vscode.OverviewRulerLane.Center,
          rangeBehavior: vscode.DecorationRangeBehavior.ClosedClosed,
        }),
      })),
    );
    this.listeners = vscode.Disposable.from(
      ...this.styles.map(({ type }) => type),
      server.onMarks((marks) => {
        this.latest.set(vscode.Uri.parse(marks.uri).toString(), marks);
        this.draw();
      }),
      server.onDidChangeState(({ phase }) => {
        if (phase !== "running") {
          this.latest.clear();
          this.draw();
        }
      }),
      vscode.workspace.onDidCloseTextDocument(({ uri }) => this.latest.delete(uri.toString())),
      vscode.window.onDidChangeVisibleTextEditors(this.draw),
      vscode.workspace.onDidChangeConfiguration(this.draw),
    );
  }

  /** Where a peer's first change is, counted from 1. A file just opened has no marks yet. */
  async firstLine(uri: vscode.Uri, peer: string): Promise<number | undefined> {
    const known = () => this.latest.get(uri.toString());
    await new Promise<void>((resolve) => {
      const done = () => {
        listener.dispose();
        clearTimeout(timer);
        resolve();
      };
      const timer = setTimeout(done, known() ? 0 : FIRST_MARKS_MS);
      const listener = this.server.onMarks(() => {
        if (known()) {
          done();
        }
      });
    });
    const mark = known()?.marks.find((each) => each.peer === peer);
    return mark && mark.range.start.line + 1;
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private readonly draw = (): void => {
    const wanted = isOn("gutterMarks");
    for (const editor of vscode.window.visibleTextEditors) {
      const found = wanted ? this.latest.get(editor.document.uri.toString()) : undefined;
      // Marks for an older text would jump back. The editor moves the drawn ones until new ones come.
      if (!found || found.version === editor.document.version) {
        for (const { fits, type } of this.styles) {
          editor.setDecorations(type, (found?.marks ?? []).filter(fits).map(linesOf));
        }
      }
    }
  };
}

function linesOf({ range: { start, end } }: Mark): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

/** A conflict differs in shape, as the colour already says who. */
function bar(colour: string, conflict: boolean): vscode.Uri {
  const shape = conflict ? "M7 0h3v4l5 5-5 5v4H7z" : "M7 0h3v18H7z";
  const frame = 'xmlns="http://www.w3.org/2000/svg" viewBox="0 0 18 18" preserveAspectRatio="none"';
  const svg = `<svg ${frame}><path d="${shape}" fill="${colour}"/></svg>`;
  return vscode.Uri.parse(`data:image/svg+xml;base64,${Buffer.from(svg).toString("base64")}`);
}
