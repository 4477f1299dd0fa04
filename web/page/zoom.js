// Lets a picture be zoomed, and dragged about.
import { button, html } from "./dom.js";

const STEP = 1.25;
const SMALLEST = 0.05;
const LARGEST = 2;
const LEAST_LEGIBLE = 0.65;
const LEGIBLE = 0.85;
const SCROLLBAR = 12; // pixels
const DRAG_PIXELS = 4;

/** @param {HTMLElement} scroller */
function allowDragging(scroller) {
  let travelled = 0;
  scroller.addEventListener("pointerdown", () => { travelled = 0; });
  scroller.addEventListener("pointermove", (event) => {
    if (event.buttons !== 1 || event.pointerType !== "mouse") return;
    travelled += Math.abs(event.movementX) + Math.abs(event.movementY);
    // The capture also keeps the end of a drag from counting as a click on what lies beneath.
    if (travelled > DRAG_PIXELS) scroller.setPointerCapture(event.pointerId);
    scroller.scrollBy(-event.movementX, -event.movementY);
  });
}

/**
 * @param {SVGSVGElement} picture
 * @param {number} width
 * @param {number} height
 */
export function zoomable(picture, width, height) {
  const scroller = html("div", { class: "scroller zoomable" }, picture);
  let scale = 0;

  /**
   * Keeps the middle of the view where it is.
   * @param {number} wanted
   */
  function zoomTo(wanted) {
    const { clientWidth, clientHeight, scrollWidth, scrollHeight } = scroller;
    const x = (scroller.scrollLeft + clientWidth / 2) / scrollWidth;
    const y = (scroller.scrollTop + clientHeight / 2) / scrollHeight;
    scale = Math.min(Math.max(wanted, SMALLEST), LARGEST);
    picture.style.width = `${Math.floor(width * scale)}px`;
    picture.style.height = `${Math.floor(height * scale)}px`;
    scroller.scrollTo(
      x * scroller.scrollWidth - clientWidth / 2, y * scroller.scrollHeight - clientHeight / 2);
  }

  const fitting = () => Math.min(scroller.clientWidth / width, scroller.clientHeight / height, 1);
  allowDragging(scroller);
  scroller.addEventListener("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    zoomTo(scale * STEP ** (-event.deltaY / 100));
  }, { passive: false });

  return {
    scroller,
    controls: html("span", { class: "controls" },
      button("−", "Zoom out", () => zoomTo(scale / STEP)),
      button("+", "Zoom in", () => zoomTo(scale * STEP)),
      button("Fit", "Show the whole graph", () => zoomTo(fitting()))),
    /** Chooses the first scale, once the picture is in the document. */
    fitOnce() {
      if (scale > 0) return;
      const across = (scroller.clientWidth - SCROLLBAR) / width;
      zoomTo(Math.max(fitting(), across < LEAST_LEGIBLE ? LEGIBLE : Math.min(across, LEGIBLE)));
    },
  };
}
