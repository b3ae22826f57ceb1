/** Announces lost work, and agents' writes that were stopped for mine or passed over it. */

import * as vscode from "vscode";
import type { Alert } from "../alertProtocol";
import { inert } from "../plainText";
import { COMMAND_PREFIX } from "../protocol";
import { type Context, homeUri, reported, type Subject, unsavedAmong } from "./context";
import { restore } from "./versions";

type Buttons = Record<string, () => unknown>;

export function alerts(context: Context): Subject {
  const { server } = context;
  const asCodeAction = (name: string, argument: object) => server.onCommand?.(COMMAND_PREFIX + name, argument);

  function forLoss({ home, act }: Alert): Buttons {
    return {
      "Show Lost Work": () => vscode.commands.executeCommand("elbowroom.showLostWork", vscode.Uri.file(home)),
      ...(act ? { Restore: () => restore(context, homeUri(home), act) } : {}),
    };
  }

  function forWrite({ kind, home, files, agent }: Alert): Buttons {
    const unsaved = () => unsavedAmong(files);
    const file = unsaved()[0]?.uri ?? vscode.Uri.file(files[0] ?? home);
    const save = () => Promise.all(unsaved().map((document) => document.save()));
    return {
      // Once the write has passed, a save would undo it.
      ...(kind === "stopped" && unsaved().length > 0 ? { Save: save } : {}),
      Compare: () => asCodeAction("compare", { uri: file.toString(), version: kind === "stopped" ? "stopped" : "disk" }),
      "Leave a Note": () => asCodeAction("note", { uri: homeUri(home), to: agent }),
    };
  }

  /** Any button closes a message. It comes back after a look, and for as long as the agent waits for a save. */
  async function announce(alert: Alert, used: string[] = []): Promise<void> {
    const buttons = () => Object.entries(alert.kind === "lost" ? forLoss(alert) : forWrite(alert)).filter(([name]) => !used.includes(name));
    const offered = new Map(buttons());
    const pressed = await vscode.window.showWarningMessage(`Elbowroom: ${inert(alert.text)}`, ...offered.keys());
    if (!pressed) {
      return;
    }
    await offered.get(pressed)?.();
    const left = buttons().map(([name]) => name).filter((name) => name !== pressed);
    if (left.includes("Save") || (pressed === "Compare" && left.length > 0)) {
      await announce(alert, [...used, pressed]);
    }
  }

  return { commands: {}, subscriptions: [server.onAlert(reported(announce))] };
}
