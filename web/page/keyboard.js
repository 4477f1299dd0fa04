// Keyboard shortcuts, and the dialog that lists them.
import { button, html } from "./dom.js";

/** @type {Record<string, string>} */
const KEY_CAPS = { ArrowDown: "↓", ArrowUp: "↑", Escape: "Esc" };

/** @param {Shortcut[]} shortcuts */
export function showShortcuts(shortcuts) {
  const entries = shortcuts.flatMap(({ keys, help }) => [
    html("dt", {}, keys.map((key) => html("kbd", {}, KEY_CAPS[key] ?? key))),
    html("dd", {}, help),
  ]);
  const dialog = html("dialog", { class: "card", closedby: "any" },
    html("header", {}, html("h2", {}, "Keys"), button("Close", "", () => dialog.close())),
    html("dl", {}, entries));
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
}

/** @param {KeyboardEvent} event */
function isMeantForOthers({ key, target, ctrlKey, altKey, metaKey }) {
  const owners = key === "Enter" ? "input, dialog, a, button" : "input, dialog";
  return ctrlKey || altKey || metaKey || (target instanceof Element && target.closest(owners));
}

/** @param {() => Shortcut[]} current */
export function obeyKeys(current) {
  addEventListener("keydown", (event) => {
    const shortcut = current().find(({ keys }) => keys.includes(event.key));
    if (!shortcut || event.defaultPrevented || isMeantForOthers(event)) return;
    event.preventDefault();
    // Otherwise a link that was clicked earlier would take the next Enter.
    if (event.target instanceof HTMLAnchorElement && !event.target.closest(".rows")) {
      event.target.blur();
    }
    shortcut.act(event.key);
  });
}
