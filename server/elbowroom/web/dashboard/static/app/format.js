const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
];

export function ago(time) {
  const elapsed = Date.now() - time;
  const [unit, size] = UNITS.find(([, size]) => elapsed >= size) ?? [];
  return unit ? relative.format(-Math.floor(elapsed / size), unit) : "just now";
}

export function duration(span) {
  const [unit, size] = UNITS.find(([, size]) => span >= 1.5 * size) ?? ["second", 1000];
  return count(Math.round(span / size), unit);
}

export const count = (number, noun) =>
  `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

export const lastPart = (path) => path.split(/[\\/]/).findLast(Boolean) ?? path;

// A folder's name, with as many of the folders above it as tell it from the others.
export function shortName(path, paths) {
  const ending = (each, size) => each.split(/[\\/]/).slice(-size).join("/");
  for (let size = 1; ending(path, size) !== ending(path, size + 1); size++) {
    const name = ending(path, size);
    if (paths.every((other) => other === path || ending(other, size) !== name)) return name;
  }
  return path;
}

export const sessionTitle = (session) => session.name || session.id.slice(0, 8);

export const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
