// The handles between panes, which trade one's width for its neighbour's.
import { html } from "./dom.js";

const LEAST_PART = 0.1;

/**
 * The widths are variables of the root, so they last from one function to the next.
 * @param {HTMLElement} left
 * @param {HTMLElement} right
 * @param {number} x where they shall meet
 */
function divide(left, right, x) {
  const [start, end] = [left.getBoundingClientRect().left, right.getBoundingClientRect().right];
  const part = Math.min(Math.max((x - start) / (end - start), LEAST_PART), 1 - LEAST_PART);
  const both = Number(getComputedStyle(left).flexGrow) + Number(getComputedStyle(right).flexGrow);
  const { style } = document.documentElement;
  style.setProperty(`--${left.dataset.pane}-width`, String(both * part));
  style.setProperty(`--${right.dataset.pane}-width`, String(both * (1 - part)));
}

/** @param {HTMLElement[]} panes */
export function withDividers(panes) {
  return panes.flatMap((right, index) => {
    const divider = html("div", { class: "divider", title: "Drag to resize" });
    divider.addEventListener("pointerdown", (event) => {
      event.preventDefault();
      divider.setPointerCapture(event.pointerId);
    });
    divider.addEventListener("pointermove", ({ pointerId, clientX }) => {
      const left = panes.slice(0, index).findLast((pane) => !pane.hidden);
      if (left && divider.hasPointerCapture(pointerId)) divide(left, right, clientX);
    });
    return index > 0 ? [divider, right] : [right];
  });
}
