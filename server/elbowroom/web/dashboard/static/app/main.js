import { render } from "../vendor/preact.js";
import { useAnswer, useHeartbeat, useIsLate } from "./api.js";
import { UnsavedText } from "./drafts.js";
import { exportSpace } from "./export.js";
import { keepFocus } from "./focus.js";
import { shortName } from "./format.js";
import { html, useEffect, useState } from "./html.js";
import { Icon } from "./icons.js";
import { Notices } from "./notices.js";
import { Palette } from "./palette.js";
import { Empty, Picker, Problem } from "./parts.js";
import { go, linkTo, useRoute } from "./route.js";
import { followTheme, switchTheme } from "./theme.js";
import { Changes } from "./views/changes.js";
import { ConflictCount } from "./views/conflicts.js";
import { Insights } from "./views/insights.js";
import { Memory } from "./views/memory.js";
import { Merge } from "./views/merge.js";
import { Now } from "./views/now.js";
import { Overview } from "./views/overview.js";
import { Sessions } from "./views/sessions.js";
import { Timeline } from "./views/timeline.js";

const VIEWS = {
  now: { title: "Now", about: "Who needs you, who is where, and what would not merge", Body: Now },
  changes: { title: "Changes", about: "What each agent was asked, and what it changed", Body: Changes },
  merge: { title: "Merge", about: "What can land now, and in which order", Body: Merge },
  overview: { title: "Overview", about: "The work so far, in figures", Body: Overview },
  timeline: { title: "Timeline", about: "What everyone did, newest first", Body: Timeline },
  sessions: { title: "Sessions", about: "Named stretches of work", Body: Sessions },
  insights: { title: "Insights", about: "When work happens, and of what kind", Body: Insights },
  memory: { title: "Memory", about: "What agents are told, and yours to correct", Body: Memory },
};
const LATE = "No answer yet, so this may be out of date";
const CLOCK_MS = 30_000;

function usePalette() {
  const [open, setOpen] = useState(false);
  useEffect(() => {
    function pressed(event) {
      if (event.key !== "k" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      setOpen(true);
    }
    addEventListener("keydown", pressed);
    return () => removeEventListener("keydown", pressed);
  }, []);
  return [open, setOpen];
}

// Redraws now and then, so that "2m ago" moves on.
function useClock() {
  const [, setTime] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTime(Date.now()), CLOCK_MS);
    return () => clearInterval(timer);
  }, []);
}

function exportInstead(event) {
  event.preventDefault();
  if (event.detail <= 1) exportSpace();
}

// The second click of a double click lands on whichever button the first one brought there.
function ignoreSecondClick(event) {
  if (event.detail <= 1 || !event.target.closest("button.button, button.link")) return;
  event.preventDefault();
  event.stopPropagation();
}

const Sidebar = ({ view, project, projects, openPalette }) => html`
  <aside class="sidebar">
    <div class="brand"><img src="static/icon.png" alt="" />Elbowroom</div>
    <${Picker}
      label="Project"
      title=${project ?? projects[0]}
      value=${project ?? projects[0]}
      options=${projects.map((path) => [path, shortName(path, projects)])}
      onPick=${(picked) => go(view, { project: picked })}
    />
    <nav aria-label="Views">
      ${Object.entries(VIEWS).map(
        ([name, { title }]) => html`
          <a href=${linkTo(name)} aria-current=${name === view ? "page" : null}>
            <${Icon} name=${name} />${title}${name === "memory" && html`<${ConflictCount} />`}
          </a>
        `,
      )}
    </nav>
    <div class="tools">
      <button onClick=${openPalette}><${Icon} name="search" />Go to<kbd>Ctrl K</kbd></button>
      <a href="api/export" onClick=${exportInstead}><${Icon} name="export" />Export JSON</a>
      <button onClick=${switchTheme}><${Icon} name="theme" />Switch theme</button>
    </div>
  </aside>
`;

const Locked = () => html`
  <main class="locked">
    <${Empty} icon="lock" title="This page needs its token">
      Open the URL that <code>elbowroom ui</code> printed. Each start prints a new one.
    <//>
    <${UnsavedText} why="kept in this browser" />
  </main>
  <${Notices} />
`;

function App() {
  const route = useRoute();
  const failure = useHeartbeat();
  const isLate = useIsLate() && !failure;
  const projects = useAnswer("projects").data ?? [];
  const [paletteOpen, setPaletteOpen] = usePalette();
  useClock();
  const view = Object.hasOwn(VIEWS, route.view) ? route.view : "now";
  const { title, about, Body } = VIEWS[view];
  const project = route.project ?? projects[0];
  useEffect(() => {
    document.title = [title, project && shortName(project, projects), "Elbowroom"].filter(Boolean).join(" · ");
  });
  if (failure?.status === 401) return html`<${Locked} />`;
  return html`
    <${Sidebar}
      view=${view}
      project=${route.project}
      projects=${projects}
      openPalette=${() => setPaletteOpen(true)}
    />
    <main>
      <header>
        <div><h1>${title}</h1><p class=${isLate ? "late" : "quiet"}>${isLate ? LATE : about}</p></div>
        <span class="pill ${failure ? "bad" : isLate ? "warn" : "good"}" role="status">
          ${failure || isLate ? "Not live" : "● Live"}
        </span>
      </header>
      <${Problem} error=${failure} />
      ${failure && html`<${UnsavedText} why="kept in this browser" />`}
      <div class="view ${isLate ? "outdated" : ""}" hidden=${Boolean(failure)}>
        <${Body} key=${route.project} route=${route} project=${project} />
      </div>
    </main>
    <${Notices} />
    ${
      paletteOpen &&
      html`<${Palette} views=${VIEWS} projects=${projects} onClose=${() => setPaletteOpen(false)} />`
    }
  `;
}

history.replaceState(null, "", location.pathname + location.hash); // the cookie has the token now
addEventListener("click", ignoreSecondClick, { capture: true });
followTheme();
keepFocus();
render(html`<${App} />`, document.body);
