import { setTimeout as sleep } from "node:timers/promises";
import * as vscode from "vscode";

const POLL_MS = 50;
/** The editor waits for up to 5 seconds before it registers a walkthrough. */
const PATIENCE_MS = 6000;

/**
 * The editor registers walkthroughs only once one is asked for, and shows its own meanwhile.
 * Resetting a step begins that, and fails until it is done. package.json has a hidden step for this.
 */
export async function openTour(extensionId: string): Promise<void> {
  const tour = `${extensionId}#start`;
  const isRegistered = () =>
    vscode.commands.executeCommand("welcome.markStepIncomplete", `${tour}#hidden`).then(
      () => true,
      () => false,
    );
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await isRegistered()) && Date.now() < deadline) {
    await sleep(POLL_MS);
  }
  await vscode.commands.executeCommand("workbench.action.openWalkthrough", tour);
}
