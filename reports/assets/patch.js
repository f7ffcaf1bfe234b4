// Puts a newer copy of a page into the one on show, without disturbing the
// reader. A section that could not change without doing so waits.
//
// An element with `data-widget` belongs to its script, and only its `data-`
// attributes are updated. One with `data-added` is left where a script put it.
// The document gets the event `refreshed` after any change.

/* global Idiomorph */

/** What the server last sent for each section. @type {WeakMap<Element, string>} */
const servedSections = new WeakMap();
// What the reader or a script sets, and the server never does.
const readersAttributes = ["open", "style", "data-fit"];
let lastMadeUpId = 0;

/**
 * The element of a newer section that stands for the same thing.
 * @param {Element} element
 * @param {Element} old
 * @param {Element} fresh
 */
function counterpartOf(element, old, fresh) {
  /** @param {Element} other */
  const identity = (other) =>
    [
      ...["name", "aria-label"].map((name) => other.getAttribute(name)),
      other.getAttribute("href") ??
        (other.matches("button, summary") ? other.textContent : ""),
    ].join("\n");
  /** @param {Element} section */
  const alike = (section) =>
    [...section.querySelectorAll(element.localName)].filter(
      (other) => identity(other) === identity(element),
    );
  return alike(fresh)[alike(old).indexOf(element)];
}

/**
 * The focused element, if it is in the section and came from the server.
 * @param {Element} section
 */
function focusWithin(section) {
  const focused = section.querySelector(":focus");
  return focused?.closest("[data-widget], [data-added]") ? null : focused;
}

/**
 * Whether a row that the reader is about to tick or follow would move.
 * @param {Element} old
 * @param {Element} fresh
 */
function wouldMoveRow(old, fresh) {
  const inHand = ":is(tr:hover, tr:has(:focus-visible)) input, td a:hover";
  return [...old.querySelectorAll(inHand)].some(
    (target) =>
      target.closest("tr")?.rowIndex !==
      counterpartOf(target, old, fresh)?.closest("tr")?.rowIndex,
  );
}

/**
 * Why the section must stay as it is for now; empty if it need not.
 * @param {Element} old
 * @param {Element | undefined} fresh
 */
function reasonToHold(old, fresh) {
  const selection = getSelection();
  if (selection && !selection.isCollapsed && selection.containsNode(old, true))
    return "where text is selected";
  // A log's offset counts from its end.
  if ([...old.querySelectorAll(".log")].some((log) => log.scrollTop < -4))
    return "in the log, until it is scrolled to its end";
  if (fresh && wouldMoveRow(old, fresh))
    return "in the table, since the row that you are on would move";
  const focused = focusWithin(old);
  const inUse = focused?.matches(":focus-visible, select");
  if (focused && inUse && !(fresh && counterpartOf(focused, old, fresh)))
    return "where the keyboard’s focus is, since that would go";
  return "";
}

/**
 * @param {HTMLSelectElement} old
 * @param {HTMLSelectElement} fresh
 */
function patchMenu(old, fresh) {
  // It may be open.
  if (old === document.activeElement || old.innerHTML === fresh.innerHTML)
    return;
  const chosen = old.value;
  old.replaceChildren(...document.importNode(fresh, true).childNodes);
  if ([...old.options].some((option) => option.value === chosen))
    old.value = chosen;
}

/**
 * Updates what Idiomorph would reset, and returns whether it is to go on.
 * @param {Node} old
 * @param {Node} fresh
 */
function beforeNodeMorphed(old, fresh) {
  if (!(old instanceof HTMLElement && fresh instanceof HTMLElement))
    return true;
  if ("widget" in old.dataset) {
    Object.assign(old.dataset, fresh.dataset);
    return false;
  }
  if (old.getAttribute("name") !== fresh.getAttribute("name")) return true;
  if (old instanceof HTMLSelectElement && fresh instanceof HTMLSelectElement) {
    patchMenu(old, fresh);
    return false;
  }
  return !old.matches("textarea, input:not([type=hidden])");
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function patchSection(old, fresh) {
  // Idiomorph keeps an element by its id, and otherwise reuses it for anything.
  for (const added of old.querySelectorAll("[data-added]"))
    added.id ||= `added-${++lastMadeUpId}`;
  const focused = focusWithin(old);
  const successor = focused && counterpartOf(focused, old, fresh);
  const lent = focused && successor && !successor.id;
  if (lent) focused.id = successor.id = "in-focus";
  Idiomorph.morph(old, fresh, {
    restoreFocus: false,
    callbacks: {
      beforeNodeMorphed,
      beforeNodeRemoved: (node) =>
        !(node instanceof Element && node.hasAttribute("data-added")),
      beforeAttributeUpdated: (name) => !readersAttributes.includes(name),
    },
  });
  if (lent) focused.removeAttribute("id");
  if (successor && focused instanceof HTMLElement)
    focused.focus({ preventScroll: true });
}

/**
 * Returns a function that scrolls back to where it is now what the reader is
 * working with.
 */
function holdInView() {
  const inView = [...document.querySelectorAll("main :focus")].find((one) => {
    const { top, bottom } = one.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  });
  // The bar of ticked runs floats, so its place says nothing.
  const anchor = inView?.closest("#selection")
    ? null
    : (inView?.closest(".scroll") ?? inView);
  const top = anchor?.getBoundingClientRect().top ?? 0;
  return () => {
    if (anchor?.isConnected)
      scrollBy(0, anchor.getBoundingClientRect().top - top);
  };
}

/**
 * @param {Document} page
 * @returns {string} What is paused and why, or nothing.
 */
export function patchPage(page) {
  const parts = "#title, main > section";
  const shown = new Map(
    [...document.querySelectorAll(parts)].map((part) => [part.id, part]),
  );
  const restoreView = holdInView();
  const reasons = new Set([""]);
  let changed = false;
  /** @type {Element | undefined} */
  let previous;
  for (const fresh of page.querySelectorAll(parts)) {
    const html = fresh.outerHTML;
    let part = shown.get(fresh.id);
    shown.delete(fresh.id);
    if (!part) {
      part = document.importNode(fresh, true);
      if (previous) previous.after(part);
      else document.querySelector("main")?.prepend(part);
      servedSections.set(part, html);
      changed = true;
    } else if (html !== (servedSections.get(part) ?? part.outerHTML)) {
      const reason = reasonToHold(part, fresh);
      reasons.add(reason);
      if (!reason) {
        patchSection(part, fresh);
        servedSections.set(part, html);
        changed = true;
      }
    }
    if (part.id !== "title") previous = part;
  }
  for (const gone of shown.values()) {
    const reason = reasonToHold(gone, undefined);
    reasons.add(reason);
    if (!reason) gone.remove();
    changed ||= !reason;
  }
  if (changed) document.dispatchEvent(new Event("refreshed"));
  restoreView();
  reasons.delete("");
  return reasons.size > 0 ? `Paused ${[...reasons].join(", and ")}.` : "";
}
