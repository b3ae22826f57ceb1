// Ctrl+K: go to any view, project or session, or search for what was typed.
import { useAnswer } from "./api.js";
import { exportSpace } from "./export.js";
import { sessionTitle, shortName } from "./format.js";
import { html, useEffect, useRef, useState } from "./html.js";
import { go } from "./route.js";
import { switchTheme } from "./theme.js";

const MOST_LISTED = 12;

function useCommands(views, projects, typed) {
  const sessions = useAnswer("sessions").data ?? [];
  const commands = [
    ...Object.entries(views).map(([name, view]) => [view.title, "View", () => go(name)]),
    ["Switch between light and dark", "Theme", switchTheme],
    ["Export as JSON", "Download", exportSpace],
    ...projects.map((project) => [shortName(project, projects), "Project", () => go("now", { project })]),
    ...sessions.map((s) => [sessionTitle(s), "Session", () => go("timeline", { session: s.id })]),
  ];
  const searches = [
    [`Search memory for “${typed}”`, "Search", () => go("memory", { query: typed })],
    [`Filter the timeline by “${typed}”`, "Search", () => go("timeline", { text: typed })],
  ];
  const matching = commands.filter(([name]) => name.toLowerCase().includes(typed.toLowerCase()));
  return [...matching.slice(0, MOST_LISTED), ...(typed ? searches : [])];
}

export function Palette({ views, projects, onClose }) {
  const dialog = useRef(null);
  const [typed, setTyped] = useState("");
  const [place, setPlace] = useState(0);
  const commands = useCommands(views, projects, typed.trim());
  useEffect(() => dialog.current.showModal(), []);

  function run(index) {
    dialog.current.close();
    commands[index]?.[2]();
  }
  function pressed(event) {
    const step = { ArrowDown: 1, ArrowUp: commands.length - 1 }[event.key];
    if (step !== undefined) setPlace((place + step) % commands.length);
    else if (event.key === "Enter") run(place);
    else return;
    event.preventDefault();
  }
  function changed(event) {
    setTyped(event.target.value);
    setPlace(0);
  }
  const option = ([name, kind], index) => html`
    <li role="option" id="command-${index}" aria-selected=${index === place} onClick=${() => run(index)}>
      <span>${name}</span><span class="quiet">${kind}</span>
    </li>
  `;
  return html`
    <dialog ref=${dialog} class="palette" aria-label="Commands" closedby="any" onClose=${onClose}>
      <input
        role="combobox"
        aria-label="Command"
        aria-expanded="true"
        aria-controls="commands"
        aria-activedescendant="command-${place}"
        placeholder="Go to a view or a session, or search"
        onInput=${changed}
        onKeyDown=${pressed}
      />
      <ul id="commands" role="listbox">${commands.map(option)}</ul>
    </dialog>
  `;
}
