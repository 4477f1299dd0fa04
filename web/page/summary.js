// The figures at the head of a view.
import { data, isTimed } from "./data.js";
import { html } from "./dom.js";
import { duration, inFull, margin, markedCpi, ratio, short } from "./format.js";

/**
 * Nothing, if there is no value.
 * @param {string} label
 * @param {string | false | undefined} value
 * @param {string | false} [detail]
 * @param {string | false} [error]
 */
export function figure(label, value, detail, error) {
  return value && html("div", { class: "figure" },
    html("dt", {}, label),
    html("dd", { class: "value" }, value, error && html("small", {}, ` ${error}`)),
    detail && html("dd", { class: "detail" }, detail));
}

/**
 * @param {Costs} row
 * @param {string | false} [detail]
 */
export function cpiFigure(row, detail) {
  return figure("CPI", markedCpi(row), detail, margin(row.cpi_error ?? 0));
}

/** @param {Run} run */
function timedFigures(run) {
  const method = run.cycles_estimated
    ? `CPU time at ${((run.clock_hz ?? 0) / 1e9).toFixed(2)} GHz`
    : "counted by the hardware";
  const rate = run.frequency ? ` at ${inFull(run.frequency)} Hz` : "";
  const { wall_ns: wall, user_ns: user, system_ns: kernel } = run;
  return [
    figure("Cycles", short(run.cycles ?? 0), method),
    cpiFigure(run, run.cpi !== undefined && `IPC ${ratio(1 / run.cpi)}`),
    figure("Elapsed", wall !== undefined && duration(wall), user !== undefined &&
      kernel !== undefined && `${duration(user)} user, ${duration(kernel)} kernel`),
    figure("Samples", inFull(run.samples ?? 0), `by ${run.sampler}${rate}`),
    ...run.event_names.map((name, index) => figure(name, short(run.events?.[index] ?? 0))),
  ];
}

export function runSummary() {
  const { run } = data;
  const { executed, exit_status: status } = run;
  const notices = [...run.notices];
  if (status) notices.unshift({ label: "Exit status", text: String(status) });
  return html("section", { class: "summary" },
    html("dl", { class: "figures" },
      executed !== undefined &&
        figure("Instructions", short(executed), `exactly ${inFull(executed)}`),
      isTimed && timedFigures(run)),
    run.figures.length > 0 && html("dl", { class: "figures" },
      run.figures.map(({ label }, index) => figure(label, short(run.simulated?.[index] ?? 0)))),
    notices.length > 0 && html("dl", { class: "notices" },
      notices.flatMap(({ label, text }) => [html("dt", {}, label), html("dd", {}, text)])));
}
