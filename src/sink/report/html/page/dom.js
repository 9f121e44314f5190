// Builds elements. Strings always become text nodes, so that nothing from a capture is read as markup.

/** @import { Row } from "./data.js" */
/** @typedef {Node | string | null | false | undefined} Child */

/**
 * @template {Element} E
 * @param {E} parent
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
function filled(parent, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    parent.setAttribute(name, String(value));
  }
  for (const child of children) {
    if (child) parent.append(child);
  }
  return parent;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, children = []) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, children = []) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} name
 * @param {string} text
 */
export function span(name, text) {
  return html("span", { class: name }, [text]);
}

/**
 * @param {string} text
 * @param {() => void} action
 * @param {string} name
 */
export function button(text, action, name = "chip") {
  const element = html("button", { type: "button", class: name }, [text]);
  element.addEventListener("click", action);
  return element;
}

/**
 * @param {string} id
 * @param {string} title
 * @param {string} about
 * @param {Child[]} children
 */
export function section(id, title, about, children) {
  return html("section", { id }, [
    html("h2", {}, [title]),
    about && html("p", { class: "about" }, [about]),
    ...children,
  ]);
}

/** @param {Row[]} rows */
export function facts(rows) {
  const pairs = rows.flatMap((row) => [
    html("dt", {}, [row.label]),
    html("dd", { "data-label": row.label }, [row.text]),
  ]);
  return html("dl", { class: "facts" }, pairs);
}

const GROUPED = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} value */
export function grouped(value) {
  return GROUPED.format(value);
}

/** @param {number} share */
export function percent(share) {
  return `${(100 * share).toFixed(1)} %`;
}

/** @param {number[]} values */
export function largest(values) {
  return values.reduce((most, value) => Math.max(most, value), 0);
}

/**
 * The root keeps small costs visible beside the largest.
 * @param {HTMLElement} cell
 * @param {number} share Of the costliest row.
 */
export function setHeat(cell, share) {
  cell.style.setProperty("--heat", Math.sqrt(share).toFixed(2));
}
