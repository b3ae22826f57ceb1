/** Undo Turn and Redo Turn: the preview, the question, and the reasons for a refusal. */

import * as vscode from "vscode";
import type { Agent, Turn, Turns, Undoing } from "../agentProtocol";
import { lineCounts } from "../agentWording";
import { firstFew } from "../landingWording";
import { inert, inFull, oneLine } from "../plainText";
import { ago, count, joined } from "../wording";
import { type Context, homeUri, type Subject } from "./context";
import { chooseAgent, nameOf, pairsOf, type Work } from "./review";

const { showInformationMessage: inform, showWarningMessage: warn, tabGroups } = vscode.window;
const SHORT_ID = 8;
const SHOW_DIFF = "Show Diff";
const UNDO = { redo: false, verb: "Undo", done: "undone" };
const REDO = { redo: true, verb: "Redo", done: "redone" };
const EFFECTS = { added: "Creates", modified: "Changes", deleted: "Deletes", renamed: "Renames" };

type Direction = typeof UNDO;

export function undoTurn(context: Context): Subject {
  const { run } = context;
  /** What Apply does, by the title of its tab. */
  const previews = new Map<string, () => Promise<void>>();

  async function chooseTurn({ name, home }: Agent): Promise<Turn | undefined> {
    const { turns } = await run<Turns>("turns", { uri: homeUri(home), of: name });
    const items = turns
      .filter(({ files, undone }) => files.length && !undone)
      .map((turn) => ({
        label: inert(turn.prompt) || "No prompt is recorded",
        description: joined(count(turn.files.length, "file"), lineCounts(turn.files), ago(turn.at)),
        turn,
      }));
    if (!items.length) {
      throw new Error(`${name} has no turn to undo`);
    }
    return (await vscode.window.showQuickPick(items, { title: "Undo Turn", placeHolder: "Which turn?" }))?.turn;
  }

  /** Undefined if it is refused, which the user is told. */
  async function attempt(agent: Agent, turn: Turn, { redo, done }: Direction, dryRun: boolean): Promise<Undoing | undefined> {
    if (!vscode.workspace.isTrusted) {
      throw new Error("this needs a trusted workspace");
    }
    const options = { location: vscode.ProgressLocation.Window, title: dryRun ? "Looking at the turn" : "Changing the files" };
    const answer = await vscode.window.withProgress(options, () => run<Undoing>("undoTurn", { uri: homeUri(agent.home), of: turn.id, redo, dryRun }));
    if (!answer.refusals.length) {
      return answer;
    }
    const detail = [...firstFew(answer.refusals.map(inFull)), "No file was changed."].join("\n\n");
    void warn(oneLine(`${nameOf(agent, turn)} cannot be ${done}.`), { modal: true, detail });
    return undefined;
  }

  async function offer(agent: Agent, turn: Turn, direction: Direction): Promise<void> {
    const plan = await attempt(agent, turn, direction, true);
    if (!plan) {
      return;
    }
    const [title, button] = [`${direction.verb} ${nameOf(agent, turn)}`, `${direction.verb} Turn`];
    const effects = plan.files.map((file) => oneLine(`${EFFECTS[file.status]} ${file.path} ${lineCounts([file])}`));
    const promise = `Others' changes stay, and ${oneLine(agent.name)} is told. You can take this back.`;
    const detail = [effects, plan.remarks.map(oneLine), [promise]].map((lines) => firstFew(lines).join("\n")).filter(Boolean).join("\n\n");
    const answer = await warn(oneLine(`${title}?`), { modal: true, detail }, button, SHOW_DIFF);
    if (answer === SHOW_DIFF) {
      const label = inert(`Preview of ${direction.verb}: ${agent.name}'s turn ${turn.id.slice(0, SHORT_ID)}`);
      previews.set(label, () => carryOut(agent, turn, direction));
      await context.texts.showDiffs(label, pairsOf(context, plan.files));
      offerApply();
    } else if (answer) {
      await carryOut(agent, turn, direction);
    }
  }

  function inActiveTab(): (() => Promise<void>) | undefined {
    return [...previews].find(([label]) => tabGroups.activeTabGroup.activeTab?.label.startsWith(label))?.[1];
  }

  function offerApply(): void {
    void vscode.commands.executeCommand("setContext", "elbowroom.showsPreview", Boolean(inActiveTab()));
  }

  async function applyPreview(): Promise<void> {
    const [apply, tab] = [inActiveTab(), tabGroups.activeTabGroup.activeTab];
    if (apply && tab) {
      await tabGroups.close(tab);
      await apply();
    }
  }

  async function carryOut(agent: Agent, turn: Turn, direction: Direction): Promise<void> {
    const result = await attempt(agent, turn, direction, false);
    const back = direction.redo ? UNDO : REDO;
    if (result && (await inform(inert(`${nameOf(agent, turn)} is ${direction.done}, in ${count(result.files.length, "file")}.`), back.verb))) {
      await carryOut(agent, turn, back);
    }
  }

  async function undo(given: Work = {}): Promise<void> {
    const agent = given.agent ?? (await chooseAgent(context, "Undo Turn"));
    const turn = agent && (given.turn ?? (await chooseTurn(agent)));
    if (agent && turn) {
      await offer(agent, turn, UNDO);
    }
  }

  return {
    commands: { undoTurn: undo, redoTurn: ({ agent, turn }: Required<Work>) => offer(agent, turn, REDO), applyPreview },
    subscriptions: [tabGroups.onDidChangeTabs(offerApply), tabGroups.onDidChangeTabGroups(offerApply)],
  };
}
