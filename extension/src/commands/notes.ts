/** Writing, reading and withdrawing notes, and announcing those that arrive. */

import * as vscode from "vscode";
import { whenHeard } from "../agentWording";
import { asDocument, correspondents, replyAddress } from "../noteWording";
import { inert, reasonOf } from "../plainText";
import type { Note } from "../protocol";
import { repositories, repositoryLabel } from "../repositories";
import { isOn } from "../settings";
import type { Node } from "../tree";
import { ago, joined } from "../wording";
import { type Argument, ask, type Context, homeUri, reported, type Subject } from "./context";

export function notes({ server, run, runAndTell, read }: Context): Subject {
  const repositoryOf = ({ home }: Note) =>
    server.state.phase === "running" ? repositoryLabel(server.state.report, home) : "";

  async function writeNote({ uri, to, body: value }: Argument): Promise<void> {
    const named = server.report().agents.filter(({ name }) => name === to);
    const agent = named.length > 1 ? named.find(({ home }) => homeUri(home) === uri) : named[0];
    const body = await ask(`Note for ${inert(to ?? "everyone")}`, agent ? whenHeard(agent) : "An agent reads it at its next step.", value);
    try {
      if (body?.trim()) {
        await runAndTell("note", { uri, to, body });
      }
    } catch (error) {
      if (await vscode.window.showErrorMessage(`Elbowroom: ${inert(reasonOf(error))}`, "Edit Note")) {
        await writeNote({ uri, to, body });
      }
    }
  }

  async function leaveNote(row?: Node): Promise<void> {
    if (row?.menu?.startsWith("peer")) {
      return writeNote({ uri: homeUri(row.home), to: row.target });
    }
    const report = server.report();
    const everyone = repositories(report).map(({ name, home }, _, all) => ({
      label: all.length > 1 ? `Everyone in ${inert(name)}` : "Everyone",
      note: { uri: homeUri(home) },
    }));
    if (!everyone.length) {
      throw new Error("open a repository first");
    }
    const peers = report.peers.map(({ name, branch, doing, worktree }) => ({
      label: inert(name),
      description: inert(joined(repositoryLabel(report, worktree), branch ?? "", doing)),
      note: { to: name, uri: homeUri(report.worktrees.find(({ path }) => path === worktree)?.home) },
    }));
    const options = { title: "Leave a note for", matchOnDescription: true };
    const picked = await vscode.window.showQuickPick([...everyone, ...peers], options);
    if (picked) {
      await writeNote(picked.note);
    }
  }

  function replyTo(note: Note): Promise<void> {
    const address = replyAddress(note);
    return address ? writeNote({ uri: homeUri(note.home), ...address }) : leaveNote();
  }

  async function openNote(note: Note): Promise<void> {
    await read(`Note from ${note.sender}`, asDocument(note, repositoryOf(note)));
    // The note is on show all the same, and the status bar says what is wrong.
    await run("readNote", { uri: homeUri(note.home), id: note.id }).catch(() => undefined);
  }

  async function showOlderNotes(home: string): Promise<void> {
    const listed = new Set(server.report().notes.map(({ id }) => id));
    const older = (await run<Note[]>("notes", { uri: homeUri(home) })).filter(({ id }) => !listed.has(id));
    const rows = older.map((note) => ({
      label: inert(note.body),
      detail: inert(joined(correspondents(note), ago(note.at))),
      note,
    }));
    const picked = await vscode.window.showQuickPick(rows, { title: "Older Notes", matchOnDetail: true });
    if (picked) {
      await openNote(picked.note);
    }
  }

  async function withdrawNote({ note }: Node): Promise<void> {
    if (!note) {
      return;
    }
    const detail = `“${inert(note.body)}”\n\nThose who have read it will be told that it no longer holds.`;
    const question = `Withdraw ${note.from_me ? "your" : `${inert(note.sender)}'s`} note?`;
    if (await vscode.window.showWarningMessage(question, { modal: true, detail }, "Withdraw")) {
      await runAndTell("withdrawNote", { uri: homeUri(note.home), id: note.id });
    }
  }

  async function announce(note: Note): Promise<void> {
    if (!isOn("noteNotifications")) {
      return;
    }
    const repository = repositoryOf(note);
    const about = `${note.sender}${note.recipient ? "" : " to everyone"}${repository ? ` in ${repository}` : ""}`;
    const text = `Note from ${inert(about)}: “${inert(note.body)}”`;
    const answer = await vscode.window.showInformationMessage(text, "Reply", "Open");
    if (answer) {
      await (answer === "Reply" ? replyTo(note) : openNote(note));
    }
  }

  const reply = ({ note }: Node) => (note ? replyTo(note) : leaveNote());
  return {
    commands: { leaveNote, reply, openNote, showOlderNotes, withdrawNote },
    stepsIn: { note: writeNote },
    subscriptions: [server.onNote(reported(announce))],
  };
}
