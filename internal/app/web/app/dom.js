// Small helpers for the page. Text enters it only as text nodes.

/**
 * Returns the element that a selector names, which must exist and be of a type.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} [within]
 * @returns {T}
 */
export function find(selector, type, within = document) {
  const found = within.querySelector(selector);
  if (!(found instanceof type)) throw new TypeError(`${selector} is no ${type.name}`);
  return found;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[K]}
 */
export function make(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} selector
 * @param {string} text
 */
export function setText(selector, text) {
  const element = find(selector, HTMLElement);
  // A screen reader would repeat a text that was set again.
  if (element.textContent !== text) element.textContent = text;
}

/**
 * Sets the length of a bar.
 * @param {HTMLElement} bar
 * @param {number} share from 0 to 1
 */
export function setShare(bar, share) {
  bar.style.setProperty("--share", String(share));
}

/**
 * Puts children in order. Unless the order has changed they are left alone, so
 * that their bars slide; either way the keyboard stays where it was.
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children
 */
export function arrange(parent, children) {
  if (children.length === parent.children.length && children.every((child, i) => child === parent.children[i])) return;
  const focused = document.activeElement;
  parent.replaceChildren(...children);
  if (focused instanceof HTMLElement && parent.contains(focused)) focused.focus({ preventScroll: true });
}

/** @param {number} n */
export function int(n) {
  return n.toLocaleString("en-US");
}
