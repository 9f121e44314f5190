// A long list of rows that scrolls by itself, and is one stop for the Tab key.

import { html } from "./dom.js";

/** The browser lays out only those groups of rows that are in view. */
const ROWS_PER_GROUP = 64;
/** @type {Record<string, number>} */
const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 20, PageUp: -20, End: Infinity, Home: -Infinity };

export class List {
  /** @type {Map<string, HTMLElement[]>} */
  #marked = new Map();
  current = -1;

  /**
   * @param {string} id
   * @param {string} label
   * @param {HTMLElement[]} rows
   * @param {Map<number, HTMLElement[]>} headings Those that stand before each row.
   */
  constructor(id, label, rows, headings) {
    this.rows = rows;
    this.element = html("div", { id, class: "list", role: "listbox", tabindex: 0, "aria-label": label });
    this.element.ariaMultiSelectable = "true";
    for (let first = 0; first < rows.length; first += ROWS_PER_GROUP) {
      const group = html("div", { class: "rows", role: "presentation" });
      rows.slice(first, first + ROWS_PER_GROUP).forEach((row, offset) => {
        Object.assign(row, { id: `${id}-${first + offset}`, role: "option" });
        row.dataset.position = String(first + offset);
        group.append(...(headings.get(first + offset) ?? []), row);
      });
      group.style.setProperty("--rows", String(group.childElementCount));
      this.element.append(group);
    }
  }

  /** @param {(position: number) => void} choose Is told of a click, and of a move by the keyboard. */
  onChoice(choose) {
    this.element.addEventListener("click", (event) => {
      const position = positionOf(event);
      if (position === null) return;
      // A row that is clicked must stay under the pointer.
      const scrolled = this.element.scrollTop;
      choose(position);
      this.element.scrollTop = scrolled;
    });
    this.element.addEventListener("keydown", (event) => {
      if (!(event.key in STEPS) || this.rows.length === 0) return;
      event.preventDefault();
      choose(Math.max(0, Math.min(this.rows.length - 1, this.current + STEPS[event.key])));
    });
  }

  /** @param {(position: number | null) => void} hover */
  onHover(hover) {
    this.element.addEventListener("pointerover", (event) => hover(positionOf(event)));
    this.element.addEventListener("pointerleave", () => hover(null));
  }

  /**
   * Gives just these rows an attribute.
   * @param {"aria-selected" | "data-linked" | "data-current"} attribute
   * @param {number[]} positions
   */
  mark(attribute, positions) {
    this.#marked.get(attribute)?.forEach((row) => row.removeAttribute(attribute));
    const rows = positions.map((position) => this.rows[position]);
    rows.forEach((row) => row.setAttribute(attribute, "true"));
    this.#marked.set(attribute, rows);
  }

  /**
   * Makes a row the current one, and scrolls this list alone until it is in view with some rows around it.
   * @param {number} position
   */
  moveTo(position) {
    this.current = position;
    this.mark("data-current", [position]);
    this.element.setAttribute("aria-activedescendant", this.rows[position].id);
    // A browser that prints the page, or takes a picture of all of it, leaves out the groups that it has not laid out.
    const group = Math.floor(position / ROWS_PER_GROUP);
    [...this.element.children].forEach((each, number) => each.classList.toggle("near", Math.abs(number - group) <= 1));
    const row = this.rows[position].getBoundingClientRect();
    const view = this.element.getBoundingClientRect();
    const margin = 3 * row.height;
    if (row.top < view.top + margin || row.bottom > view.bottom - margin) {
      this.element.scrollTop += row.top - view.top - view.height / 2;
    }
  }
}

/** @param {Event} event */
function positionOf(event) {
  const row = event.target instanceof Element ? event.target.closest("[data-position]") : null;
  return row instanceof HTMLElement ? Number(row.dataset.position) : null;
}

/**
 * @param {Map<number, HTMLElement[]>} headings
 * @param {number} position
 * @param {string} kind
 * @param {string} text
 */
export function addHeading(headings, position, kind, text) {
  const heading = html("div", { class: `heading ${kind}`, role: "presentation", title: text }, [text]);
  headings.set(position, [...(headings.get(position) ?? []), heading]);
}
