/** Searching the memory, and announcing what it holds about a file that is opened. */

import * as vscode from "vscode";
import { inert } from "../plainText";
import type { Announcement, Hit, Page } from "../protocol";
import { repositories, type Repository } from "../repositories";
import { pickFromMemory } from "../searchMemory";
import type { Server } from "../server";
import { type Context, homeUri, reported, type Subject } from "./context";

export function memory({ server, run, read }: Context): Subject {
  async function searchMemory(): Promise<void> {
    const search = ({ home }: Repository, query: string) => run<Hit[]>("search", { uri: homeUri(home), query });
    const found = await pickFromMemory(withMemory(server), search);
    if (found) {
      const { number, id } = found.hit;
      const uri = homeUri(found.repository.home);
      const { title, text } = await run<Page>("readHit", { uri, number, id });
      await read(title, text);
    }
  }

  async function announce({ headline, title, text }: Announcement): Promise<void> {
    if (await vscode.window.showInformationMessage(inert(headline), "Open")) {
      await read(title, text);
    }
  }

  return { commands: { searchMemory }, subscriptions: [server.onKnowledge(reported(announce))] };
}

/** The window's repositories, of which there must be one. */
export function withMemory(server: Server): Repository[] {
  const found = repositories(server.report());
  if (!found.length) {
    throw new Error(server.report().problems[0] ?? "open a folder first");
  }
  return found;
}
