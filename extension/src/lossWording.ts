/** The words of the status bar for work that is lost. */

import path from "node:path";
import type { OpenLoss } from "./alertProtocol";
import { inert } from "./plainText";
import { count, paragraph, type Status } from "./wording";

const NAMES_SHOWN = 3;
const LONGEST_NAME = 24;

export function lossStatus(lost: OpenLoss[]): Status | undefined {
  const files = new Set(lost.flatMap(({ home, paths }) => paths.map((each) => path.join(home, each))));
  const [name] = [...files].map((file) => path.basename(file));
  if (name === undefined) {
    return undefined;
  }
  const where = files.size === 1 && name.length <= LONGEST_NAME ? inert(name) : count(files.size, "file");
  const acts = lost.map(({ cause, paths }) => {
    const more = paths.length > NAMES_SHOWN ? ` and ${paths.length - NAMES_SHOWN} more` : "";
    return `${paths.slice(0, NAMES_SHOWN).join(", ")}${more}: lost to ${cause}`;
  });
  return { text: `$(history) Work lost in ${where}`, tooltip: `${paragraph(acts)}\n\nClick to see, restore or dismiss it.` };
}
