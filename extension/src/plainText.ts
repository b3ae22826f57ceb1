/** Makes what a peer wrote safe to show. */

const MAX_LENGTH = 300;
const ZERO_WIDTH_SPACE = "\u200b";

/** One capped line, so that it cannot pose as a line of ours or reverse the text after it. */
export function oneLine(text: string): string {
  const characters = Array.from(text.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, " ").trim());
  return characters.slice(0, MAX_LENGTH).join("") + (characters.length > MAX_LENGTH ? "…" : "");
}

/**
 * Pick lists draw `$(icon)`, their hovers read Markdown, and notifications follow links. None has
 * an escape that the others hide, so icons, links and images are broken with an invisible space.
 */
export function inert(text: string): string {
  return oneLine(text).replace(/[$\]](?=\()|:(?=\/\/)|www(?=\.)|@/gi, `$&${ZERO_WIDTH_SPACE}`);
}

/** One line with nothing left out. What could not be seen is spelled out. */
export function inFull(text: string): string {
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (hidden) => `\\u{${(hidden.codePointAt(0) ?? 0).toString(16)}}`);
}

export function reasonOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
