/** Registers the commands. Each asks the user for what the server needs, and shows its answer. */

import * as vscode from "vscode";
import { COMMAND_PREFIX } from "../protocol";
import type { Server } from "../server";
import { alerts } from "./alerts";
import { claims } from "./claims";
import { collisions } from "./collisions";
import { type Argument, Context, reported, type Subject } from "./context";
import { dashboard } from "./dashboard";
import { decisions } from "./decisions";
import { landing } from "./landing";
import { memory } from "./memory";
import { needs } from "./needs";
import { notes } from "./notes";
import { review } from "./review";
import { undoTurn } from "./undoTurn";
import { versions } from "./versions";

export function registerCommands(server: Server): vscode.Disposable {
  const context = new Context(server);
  const subjects: Subject[] = [
    { commands: { read: context.read } },
    collisions(context),
    alerts(context),
    versions(context),
    claims(context),
    notes(context),
    needs(context),
    review(context),
    undoTurn(context),
    memory(context),
    decisions(context),
    landing(context),
    dashboard(context),
  ];
  const stepsIn = new Map(subjects.flatMap((subject) => Object.entries(subject.stepsIn ?? {})));
  server.onCommand = reported((command: string, argument: Argument) => {
    const name = command.slice(COMMAND_PREFIX.length);
    return stepsIn.get(name)?.(argument) ?? context.run(name, argument);
  });
  const commands = subjects.flatMap((subject) => Object.entries(subject.commands));
  return vscode.Disposable.from(
    context.texts,
    ...subjects.flatMap((subject) => subject.subscriptions ?? []),
    ...commands.map(([name, work]) => vscode.commands.registerCommand(`elbowroom.${name}`, reported(work))),
  );
}
