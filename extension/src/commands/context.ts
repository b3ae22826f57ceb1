/** What all commands share: running one on the server, asking the user, and showing text. */

import { existsSync, realpathSync } from "node:fs";
import * as vscode from "vscode";
import { inert, oneLine, reasonOf } from "../plainText";
import { ReadOnlyTexts } from "../readOnly";
import { repositories } from "../repositories";
import type { Server } from "../server";

const ANSWER_MS = 8000;
/** Plain text whose long lines wrap. package.json declares it. */
const WRAPPED_TEXT = "elbowroom-text";

export interface Argument {
  uri?: string;
  id?: string;
  to?: string;
  body?: string;
}

/** The commands about one subject. */
export interface Subject {
  /** By their names after `elbowroom.`. */
  commands: Record<string, (...parameters: never[]) => Promise<unknown>>;
  /** The server's commands that the extension carries out instead, when a code action names them. */
  stepsIn?: Record<string, (argument: Argument) => Promise<void>>;
  subscriptions?: vscode.Disposable[];
}

export class Context {
  readonly texts = new ReadOnlyTexts();

  constructor(readonly server: Server) {}

  run = <Answer>(name: string, argument: object) => this.server.run<Answer>(name, argument);

  runAndTell = async (name: string, argument: object): Promise<void> => {
    this.tell(await this.run<string>(name, argument));
  };

  tell = (answer: string): void => {
    vscode.window.setStatusBarMessage(`$(check) ${inert(answer)}`, ANSWER_MS);
  };

  read = async (title: string, text: string): Promise<vscode.Uri> => {
    const name = oneLine(title).replace(/[^\p{L}\p{N} -]/gu, "").slice(0, 60);
    const document = await vscode.workspace.openTextDocument(this.texts.add(`${name}.txt`, text));
    await vscode.window.showTextDocument(await vscode.languages.setTextDocumentLanguage(document, WRAPPED_TEXT));
    return document.uri;
  };

  /** The active file's folder, or else the repository that the user picks. Undefined if they cancel. */
  chooseFolder = async (title: string): Promise<{ uri?: string } | undefined> => {
    const choices = repositories(this.server.report()).map(({ name, home }) => ({ label: inert(name), home }));
    const uri = currentFolder();
    if (uri || choices.length < 2) {
      return { uri };
    }
    const picked = await vscode.window.showQuickPick(choices, { title, placeHolder: "Which repository?" });
    return picked && { uri: homeUri(picked.home) };
  };
}

/** The editor's own report of a failed command would follow links in the message. */
export function reported<Given extends unknown[]>(work: (...given: Given) => Promise<unknown>) {
  return (...given: Given) =>
    work(...given).catch((error: unknown) => {
      void vscode.window.showErrorMessage(`Elbowroom: ${inert(reasonOf(error))}`);
    });
}

export function ask(title: string, prompt: string, value?: string): Thenable<string | undefined> {
  return vscode.window.showInputBox({ title, prompt, value, ignoreFocusOut: true });
}

export function currentEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") {
    throw new Error("open a file of the repository first");
  }
  return editor;
}

export function currentFolder(): string | undefined {
  const file = vscode.window.activeTextEditor?.document.uri;
  return file && vscode.workspace.getWorkspaceFolder(file)?.uri.toString();
}

export function unsavedAmong(files: string[]): vscode.TextDocument[] {
  const wanted = files.map((file) => vscode.Uri.file(file).fsPath);
  // The server's paths have their links resolved.
  const names = (file: string) => (existsSync(file) ? [file, vscode.Uri.file(realpathSync(file)).fsPath] : [file]);
  return vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && names(uri.fsPath).some((name) => wanted.includes(name)));
}

export function homeUri(home: string | undefined): string | undefined {
  return home && vscode.Uri.file(home).toString();
}
