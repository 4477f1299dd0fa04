// Shows the view that the address asks for.
import { data } from "./data.js";
import { button, html } from "./dom.js";
import { functionView } from "./function-view.js";
import { obeyKeys, showShortcuts } from "./keyboard.js";
import { overviewView } from "./overview-view.js";
import { followRoute, go } from "./route.js";

const overview = overviewView();

/**
 * The views besides the overview. One is chosen if the route has the first of its parameters, and
 * made anew when any of them changes.
 * @type {{parameters: string[], make: (route: URLSearchParams) => Promise<View>}[]}
 */
const VIEWS = [{ parameters: ["function", "nth"], make: functionView }];

let view = overview;
let viewIdentity = "";
let latestRoute = new URLSearchParams();
/** @type {Route} */
let overviewRoute = {};
let overviewScroll = 0;

function showOverview() {
  if (view !== overview) go(overviewRoute);
}

function startSearch() {
  showOverview();
  const box = /** @type {HTMLInputElement} */ (document.getElementById("search"));
  box.focus();
  box.select();
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

function showHelp() {
  showShortcuts(shortcuts());
}

/** @returns {Shortcut[]} */
function shortcuts() {
  return [
    ...view.shortcuts,
    { keys: ["/"], help: "Search", act: startSearch },
    { keys: ["o", "Escape"], help: "Overview", act: showOverview },
    { keys: ["t"], help: "Light or dark", act: switchTheme },
    { keys: ["?"], help: "This list", act: showHelp },
  ];
}

/** @param {URLSearchParams} route */
async function show(route) {
  latestRoute = route;
  const kind = VIEWS.find(({ parameters }) => route.has(parameters[0]));
  const identity = JSON.stringify(kind?.parameters.map((name) => [name, route.get(name)])) ?? "";
  const isNew = identity !== viewIdentity;
  if (isNew) {
    if (view === overview) overviewScroll = scrollY;
    const next = kind ? await kind.make(route) : overview;
    if (route !== latestRoute) return;
    view.element.replaceWith(next.element);
    [view, viewIdentity] = [next, identity];
  }
  if (!kind) overviewRoute = Object.fromEntries(route);
  document.title = `${view.title} · luacpi`;
  view.update(route);
  if (isNew) scrollTo(0, kind ? 0 : overviewScroll);
}

const { command, version, arch } = data.run;
history.scrollRestoration = "manual";
document.body.prepend(
  html("header", { class: "top" },
    html("a", { href: "#", class: "brand", title: `luacpi ${version}, on ${arch}` }, "luacpi"),
    html("code", { title: command }, command),
    button("Overview", "Overview (o)", showOverview),
    button("Search", "Search (/)", startSearch),
    button("Theme", "Light or dark (t)", switchTheme),
    button("Keys", "Keyboard shortcuts (?)", showHelp)),
  view.element);
obeyKeys(shortcuts);
followRoute(show);
