// The view of one function: its figures, its relatives, and the linked panes.
import { assemblyPane, targetsOf } from "./assembly-pane.js";
import { codeOf } from "./code.js";
import { costOf, data, isTimed, partOf, sourceOf, totalOf } from "./data.js";
import { withDividers } from "./dividers.js";
import { html } from "./dom.js";
import { percent, short } from "./format.js";
import { graphPane } from "./graph-pane.js";
import { relatives } from "./relatives.js";
import { amend, functionIn, functionRoute, go } from "./route.js";
import { byHeat, chosenBy } from "./selection.js";
import { sourcePane } from "./source-pane.js";
import { cpiFigure, figure } from "./summary.js";

const PANES = [graphPane, assemblyPane, sourcePane];

/** @param {Func} func */
function heading(func) {
  const { name, executed, calls } = func;
  const total = totalOf(func);
  const place = [data.modules[func.module].name, `0x${func.address}`, sourceOf(func)];
  return html("header", { class: "heading" },
    html("div", { class: "names" },
      html("h1", { title: name }, name), html("p", {}, place.filter(Boolean).join("  ·  "))),
    html("dl", { class: "figures" },
      figure(isTimed ? "Cycles" : "Share", percent(partOf(costOf(func)))),
      figure("With callees", total !== undefined && percent(partOf(total))),
      cpiFigure(func),
      figure("Executed", executed !== undefined && short(executed)),
      figure("Calls", calls !== undefined && short(calls))));
}

/**
 * @param {string} title
 * @param {string} message
 * @param {Func} [func]
 * @returns {View}
 */
function viewWithoutCode(title, message, func) {
  const element = html("main", { class: "function" },
    func && heading(func), html("p", { class: "card excuse" }, message));
  return { title, element, shortcuts: [], update() {} };
}

/**
 * @param {number} func
 * @param {Code} code
 * @param {() => Instruction} cursor
 * @returns {Shortcut[]}
 */
function movements(func, code, cursor) {
  const ranked = byHeat(code.instructions);
  const select = (/** @type {Instruction | undefined} */ instruction) =>
    instruction && amend(functionRoute(func, { at: instruction.address }));
  const visit = (/** @type {Route | undefined} */ route) => route && go(route);
  return [
    {
      keys: ["j", "k", "ArrowDown", "ArrowUp"],
      help: "Next and previous instruction",
      act: (key) => select(code.instructions[cursor().index + (/j|Down/.test(key) ? 1 : -1)]),
    },
    {
      keys: ["n", "p"],
      help: "Next and previous instruction in order of cost",
      act: (key) => select(ranked[ranked.indexOf(cursor()) + (key === "n" ? 1 : -1)]),
    },
    { keys: ["h"], help: "Hottest instruction", act: () => select(ranked[0]) },
    {
      keys: ["Enter"],
      help: "Follow the branch or call",
      act: () => visit(targetsOf(func, cursor())[0]?.route),
    },
    {
      keys: ["u"],
      help: "Up to the main caller, at its call",
      act() {
        const caller = code.callers.find((call) => call.func !== func);
        visit(caller && functionRoute(caller.func, { calling: code.func.name }));
      },
    },
  ];
}

/**
 * @param {URLSearchParams} firstRoute
 * @returns {Promise<View>}
 */
export async function functionView(firstRoute) {
  const index = functionIn(firstRoute);
  if (index === undefined) {
    const name = firstRoute.get("function");
    return viewWithoutCode("Not found", `This profile has no function called ${name}.`);
  }
  const [func, code] = [data.functions[index], await codeOf(index)];
  if (!code?.instructions.length) {
    const cause = func.filtered ? "--filter" : "--instructions";
    return viewWithoutCode(func.name, `Its code was left out of this page by ${cause}.`, func);
  }
  const attempts = PANES.map((make) => make(index, code));
  const panes = attempts.filter((each) => typeof each !== "string");
  const excuses = attempts.filter((each) => typeof each === "string");
  if (func.cpi_withheld) excuses.unshift(`CPI withheld: ${func.cpi_withheld}`);
  let chosen = chosenBy(code, firstRoute);

  /** @type {Shortcut} */
  const togglePane = {
    keys: panes.map((_, position) => String(position + 1)),
    help: "Hide or show a pane",
    act(key) {
      const pane = panes[Number(key) - 1];
      pane.element.hidden = !pane.element.hidden;
      pane.show(chosen);
    },
  };
  return {
    title: func.name,
    element: html("main", { class: "function" },
      heading(func),
      relatives(code),
      html("div", { class: "panes" }, withDividers(panes.map((pane) => pane.element))),
      excuses.length > 0 &&
        html("p", { class: "excuse" }, excuses.map((text) => html("span", {}, text)))),
    shortcuts: [...movements(index, code, () => chosen.cursor), togglePane],
    update(route) {
      chosen = chosenBy(code, route);
      for (const pane of panes) pane.show(chosen);
    },
  };
}
