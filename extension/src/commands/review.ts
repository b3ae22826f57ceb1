/** Review Changes: an agent's or a turn's diff, whose comments go to that agent as notes. */

import { basename } from "node:path";
import * as vscode from "vscode";
import type { Agent, ChangedFile, Changes, FileTexts, Turn } from "../agentProtocol";
import { stateOf, whenHeard } from "../agentWording";
import { inert } from "../plainText";
import type { Pair } from "../readOnly";
import { joined } from "../wording";
import { type Context, homeUri, type Subject } from "./context";
import { current, promptOf } from "./needs";

const TITLE_CHARACTERS = 40;

/** What a row of the Peers view is about. */
export interface Work {
  agent?: Agent;
  turn?: Turn;
  file?: ChangedFile;
}

/** One side of a file's diff. */
interface Side {
  agent: Agent;
  review: Changes;
  file: FileTexts;
  isOld: boolean;
}

/** The texts are in memory, so it does not matter which worktree they are from. */
export function pairsOf({ texts }: Context, files: FileTexts[]): Pair[] {
  const areScattered = new Set(files.map(({ worktree }) => worktree)).size > 1;
  return files.map(({ worktree, path, old_path, status, before, after, hidden }) => {
    const side = (name: string, text: string | null) => (text === null ? undefined : texts.add(areScattered ? `${basename(worktree)}/${name}` : name, text));
    const isDeleted = status === "deleted";
    const old = side(old_path ?? path, hidden && status !== "added" ? (isDeleted ? hidden : "") : before);
    const now = side(path, hidden && !isDeleted ? hidden : after);
    return [now ?? old ?? texts.add(path, ""), old, now];
  });
}

export function nameOf({ name }: Agent, { prompt }: Turn): string {
  const characters = Array.from(prompt);
  return prompt ? `${name}'s turn “${characters.slice(0, TITLE_CHARACTERS).join("")}${characters.length > TITLE_CHARACTERS ? "…" : ""}”` : `${name}'s turn`;
}

export async function chooseAgent({ server }: Context, title: string): Promise<Agent | undefined> {
  const items = server.report().agents.map((agent) => ({
    label: inert(agent.name),
    description: inert(joined(stateOf(agent), agent.branch ?? "", agent.doing)),
    agent,
  }));
  if (!items.length) {
    throw new Error("no agent is here, and none has left work that has not landed");
  }
  return (await vscode.window.showQuickPick(items, { title, placeHolder: "Which agent?", matchOnDescription: true }))?.agent;
}

export function review(context: Context): Subject {
  const { run, texts } = context;
  /** By the address of its text. */
  const sides = new Map<string, Side>();
  const threads = new Set<vscode.CommentThread>();
  const advised = new WeakSet<Changes>();
  const comments = vscode.comments.createCommentController("elbowroom", "Elbowroom");
  comments.options = { prompt: "Tell the agent more", placeHolder: "A note for the agent. It is sent with this file and line." };
  // Set only during a review: to ask it about a file, VS Code may hold that file open for minutes.
  const ranges: vscode.CommentingRangeProvider = {
    provideCommentingRanges: ({ uri, lineCount }) => (sides.has(uri.toString()) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : []),
  };

  async function reviewChanges({ agent: given, turn, file }: Work = {}): Promise<void> {
    const agent = given ?? (await chooseAgent(context, "Review Changes"));
    if (!agent) {
      return;
    }
    const argument = { uri: homeUri(agent.home), of: turn?.id ?? agent.name };
    const options = { location: vscode.ProgressLocation.Window, title: "Collecting the changes" };
    const changes = await vscode.window.withProgress(options, () => run<Changes>("changes", argument));
    const files = changes.files.filter(({ path, worktree }) => !file || (file.path === path && file.worktree === worktree));
    const pairs = pairsOf(context, files);
    for (const [index, each] of files.entries()) {
      for (const [side, uri] of each.hidden ? [] : (pairs[index]?.slice(1).entries() ?? [])) {
        if (uri) {
          sides.set(uri.toString(), { agent, review: changes, file: each, isOld: side === 0 });
        }
      }
    }
    comments.commentingRangeProvider = sides.size ? ranges : undefined;
    const title = inert(turn ? nameOf(agent, turn) : `Changes by ${agent.name}`);
    const [first] = pairs;
    if (first && file && pairs.length === 1) {
      const [, before = texts.add(file.path, ""), after = texts.add(file.path, "")] = first;
      await vscode.commands.executeCommand("vscode.diff", before, after, `${inert(basename(file.path))} (${title})`);
    } else if (first) {
      await texts.showDiffs(title, pairs);
    }
    const remarks = [...(first ? [] : [`No change by ${agent.name} is left to show.`]), ...changes.remarks];
    if (remarks.length) {
      void vscode.window.showInformationMessage(remarks.map(inert).join(" "));
    }
  }

  async function sendComment({ thread, text }: vscode.CommentReply): Promise<void> {
    const side = sides.get(thread.uri.toString());
    if (!side || !thread.range) {
      throw new Error("open Review Changes again, and comment there");
    }
    const { agent, review, file, isOld } = side;
    const { start, end } = thread.range;
    const quote = (await vscode.workspace.openTextDocument(thread.uri)).lineAt(start.line).text;
    const place = { worktree: file.worktree, path: isOld ? (file.old_path ?? file.path) : file.path, first: start.line + 1, last: end.line + 1, quote, isOld };
    await run("comment", { uri: homeUri(agent.home), agent: agent.id, body: text, ...place });
    const now = current(context, agent);
    // A string is shown as it is. Markdown would be drawn.
    thread.comments = [...thread.comments, { author: { name: "You" }, body: text, mode: vscode.CommentMode.Preview }];
    thread.label = `Note left for ${inert(agent.name)}. ${whenHeard(now)}`;
    threads.add(thread);
    // Once for a review is enough, if the agent must be prompted before it hears.
    if (now?.state !== "working" && !advised.has(review)) {
      advised.add(review);
      const prompt = now && (await promptOf(context, now));
      void vscode.window.showInformationMessage(thread.label, ...(prompt ? [prompt.title] : [])).then((pressed) => pressed && prompt?.show());
    }
  }

  function forget({ uri, isClosed }: vscode.TextDocument): void {
    if (isClosed && sides.delete(uri.toString())) {
      for (const thread of [...threads].filter((each) => each.uri.toString() === uri.toString())) {
        threads.delete(thread);
        thread.dispose();
      }
      if (!sides.size) {
        comments.commentingRangeProvider = undefined;
      }
    }
  }

  return { commands: { reviewChanges, sendComment }, subscriptions: [vscode.Disposable.from(comments), vscode.workspace.onDidCloseTextDocument(forget)] };
}
