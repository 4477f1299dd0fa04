// Builds elements. Strings always become text, and are never parsed as markup.

const CLEARANCE = 60; // pixels

/** @typedef {Record<string, string | number | boolean | undefined>} Attributes */

/**
 * @template {Element} Made
 * @param {Made} element
 * @param {Attributes} attributes those that are undefined or false are left out
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} label
 * @param {string} help
 * @param {() => void} act
 */
export function button(label, help, act) {
  const element = html("button", { type: "button", title: help }, label);
  element.addEventListener("click", act);
  return element;
}

/**
 * @param {string} name of a class
 * @returns {(elements: (Element | undefined)[]) => void} gives it to these, and to no earlier ones
 */
export function marker(name) {
  /** @type {(Element | undefined)[]} */
  let marked = [];
  return (elements) => {
    for (const element of marked) element?.classList.remove(name);
    marked = elements;
    for (const element of marked) element?.classList.add(name);
  };
}

/**
 * Scrolls an element to the middle, unless it is in sight already, and clear of the edges.
 * @param {HTMLElement} scroller
 * @param {Element | undefined} element
 */
export function reveal(scroller, element) {
  if (!element) return;
  const outer = scroller.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  if (inner.top < outer.top + CLEARANCE || inner.bottom > outer.bottom - CLEARANCE) {
    scroller.scrollTop += (inner.top + inner.bottom - outer.top - outer.bottom) / 2;
  }
  if (inner.width < outer.width && (inner.left < outer.left || inner.right > outer.right)) {
    scroller.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
  }
}

/**
 * The style that tints an element. The root lifts small shares into sight.
 * @param {number | undefined} part 0 to 1
 */
export function heat(part) {
  return part ? `--heat:${Math.sqrt(Math.min(part, 1)).toFixed(3)}` : undefined;
}
