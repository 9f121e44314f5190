// A drawing with an axis of cycles below it.

/** @import { Picture } from "./data.js" */
import { grouped, html, svg } from "./dom.js";

const LEFT = 84;
const RIGHT = 28;
const TOP = 8;
const AXIS_HEIGHT = 24;

export class Plot {
  /** @type {Map<string, string>} The outlines of the boxes of each colour. Thousands of elements would be slow. */
  #boxes = new Map();

  /**
   * @param {Picture} picture
   * @param {number} width
   * @param {number} height Of the area within the axes.
   * @param {[from: number, to: number]} cycles
   */
  constructor(picture, width, height, [from, to]) {
    this.picture = picture;
    this.height = height;
    this.from = from;
    this.scale = (width - LEFT - RIGHT) / (to - from || 1);
    const viewBox = `${-LEFT} ${-TOP} ${width} ${TOP + height + AXIS_HEIGHT}`;
    this.element = svg("svg", { viewBox, role: "img", "aria-label": `${picture.title}. ${picture.about}` }, [
      svg("rect", { class: "ground", width: width - LEFT - RIGHT, height }),
      svg("text", { x: -LEFT, y: height + 17 }, ["cycles"]),
    ]);
    for (const time of ticks(to, width / 120)) {
      this.element.append(svg("text", { x: this.x(time), y: height + 17, "text-anchor": "middle" }, [grouped(time)]));
    }
  }

  /** @param {number} time */
  x(time) {
    return this.scale * (time - this.from);
  }

  /**
   * The time and the height that the pointer is at.
   * @param {MouseEvent} event
   */
  placeOf(event) {
    const toPlot = this.element.getScreenCTM()?.inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toPlot);
    return { time: this.from + x / this.scale, y };
  }

  /**
   * @param {number} y
   * @param {string} text
   */
  label(y, text) {
    this.element.append(svg("text", { x: -8, y: y + 4, "text-anchor": "end" }, [text]));
  }

  /**
   * @param {string} key This chooses the colour.
   * @param {[start: number, end: number]} cycles
   * @param {number} y
   * @param {number} height
   */
  box(key, [start, end], y, height) {
    const [left, right] = [this.x(start).toFixed(2), this.x(end).toFixed(2)];
    this.#boxes.set(key, `${this.#boxes.get(key) ?? ""}M${left} ${y}H${right}v${height}H${left}z`);
  }

  /**
   * @param {number[]} marks The times at which a line is drawn over the boxes.
   * @param {HTMLElement[]} below
   */
  figure(marks = [], below = []) {
    this.#boxes.forEach((outline, key) => this.element.append(svg("path", { "data-key": key, d: outline })));
    for (const x of marks.map((time) => this.x(time))) {
      this.element.append(svg("line", { class: "edge", x1: x, x2: x, y1: -TOP, y2: this.height + 4 }));
    }
    const caption = [html("h3", {}, [this.picture.title]), html("p", { class: "about" }, [this.picture.about])];
    return html("figure", {}, [html("figcaption", {}, caption), this.element, ...below]);
  }
}

/**
 * Round numbers from 0 on.
 * @param {number} last
 * @param {number} most
 */
export function ticks(last, most) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(last / most)));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((length) => last / length <= most) ?? power;
  return Array.from({ length: Math.floor(last / step) + 1 }, (_, number) => number * step);
}
