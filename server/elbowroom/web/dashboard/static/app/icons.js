import { html } from "./html.js";

const PATHS = {
  now: "M3 12h4l3-7 4 14 3-7h4",
  changes: "M12 4v8M8 8h8M8 18h8",
  merge: "M7 4v16M7 6a7 7 0 007 7h6M17 10l3 3-3 3",
  overview: "M4 4h7v7H4zM14 4h6v4h-6zM14 11h6v9h-6zM4 14h7v6H4z",
  timeline: "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1",
  sessions: "M12 4l9 5-9 5-9-5zM3 14l9 5 9-5",
  insights: "M5 20v-7M12 20V4M19 20V9",
  memory: "M6 4h12v16l-6-4-6 4z",
  search: "M11 4a7 7 0 100 14 7 7 0 000-14zM16 16l4 4",
  export: "M12 4v11M7 10l5 5 5-5M5 20h14",
  theme: "M20 14A8 8 0 0110 4a8 8 0 1010 10z",
  branch: "M7 4v16M17 5v2a5 5 0 01-5 5H7",
  lock: "M6 11h12v9H6zM9 11V7a3 3 0 016 0v4",
};

export const Icon = ({ name }) =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
