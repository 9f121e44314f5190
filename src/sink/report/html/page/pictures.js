// A kernel over time: one typical pass up close, the lengths of passes, and the waves on each CU.

/** @import { CloseUp, Kernel, Lengths, Picture, Residency } from "./data.js" */
import { grouped, html, largest, svg } from "./dom.js";
import { legend } from "./ledgers.js";

const WIDE = 1280;
const NARROW = 630;
const PLOT_HEIGHT = 200;
const LANE_HEIGHT = 26;
const LEFT = 84;
const RIGHT = 28;
const TOP = 8;
const AXIS_HEIGHT = 24;

/** A drawing with an axis of cycles below it. */
class Plot {
  /**
   * @param {Picture} picture
   * @param {number} width
   * @param {number} height Of the area within the axes.
   * @param {[from: number, to: number]} cycles
   */
  constructor(picture, width, height, [from, to]) {
    this.picture = picture;
    /** @param {number} time */
    this.x = (time) => LEFT + ((width - LEFT - RIGHT) * (time - from)) / (to - from || 1);
    const viewBox = `0 0 ${width} ${TOP + height + AXIS_HEIGHT}`;
    this.element = svg("svg", { viewBox, role: "img", "aria-label": `${picture.title}. ${picture.about}` }, [
      svg("rect", { class: "ground", x: LEFT, y: TOP, width: width - LEFT - RIGHT, height }),
      svg("text", { x: 0, y: TOP + height + 17 }, ["cycles"]),
    ]);
    for (const time of ticks(to, width / 120)) {
      this.element.append(
        svg("text", { x: this.x(time), y: TOP + height + 17, "text-anchor": "middle" }, [grouped(time)]),
      );
    }
  }

  /**
   * @param {number} y
   * @param {string} text
   */
  label(y, text) {
    this.element.append(svg("text", { x: LEFT - 8, y: TOP + y + 4, "text-anchor": "end" }, [text]));
  }

  /**
   * @param {[start: number, end: number]} cycles
   * @param {number} y
   * @param {number} height
   * @param {Record<string, string | number>} attributes
   * @param {string} tip
   */
  box([start, end], y, height, attributes, tip) {
    const place = { x: this.x(start), y: TOP + y, width: this.x(end) - this.x(start), height };
    const box = svg("rect", { ...place, ...attributes }, [svg("title", {}, [tip])]);
    this.element.append(box);
    return box;
  }

  /** @param {HTMLElement[]} below */
  figure(...below) {
    const caption = [html("h3", {}, [this.picture.title]), html("p", { class: "about" }, [this.picture.about])];
    return html("figure", {}, [html("figcaption", {}, caption), this.element, ...below]);
  }
}

/**
 * Round numbers from 0 on.
 * @param {number} last
 * @param {number} most
 */
function ticks(last, most) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(last / most)));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((length) => last / length <= most) ?? power;
  return Array.from({ length: Math.floor(last / step) + 1 }, (_, number) => number * step);
}

/**
 * @param {Kernel} kernel
 * @param {CloseUp} closeUp
 * @param {number} cycles The time that the whole width stands for, so that two drawings can share a scale.
 * @param {((instruction: number) => void) | null} goTo
 */
export function closeUpFigure(kernel, closeUp, cycles, goTo) {
  const [origin, spellEnd] = closeUp.spell;
  const height = LANE_HEIGHT * closeUp.lanes.length;
  const plot = new Plot(closeUp, WIDE, height, [-origin, cycles - origin]);
  /** @type {Record<string, string>} */
  const names = { ...kernel.causes, busy: "matrix pipe busy" };
  /** @type {Map<string, number>} */
  const byCause = new Map();
  closeUp.lanes.forEach((lane, row) => {
    plot.label(LANE_HEIGHT * (row + 0.5), lane.name);
    for (const [start, end, cause, position] of lane.bars) {
      const instruction = position === null ? undefined : kernel.code?.instructions[position];
      const key = lane.is_pipe ? "busy" : cause;
      const what = instruction ? `\n${instruction.address} ${instruction.text}` : "";
      byCause.set(key, (byCause.get(key) ?? 0) + end - start);
      const tip = `${names[key]}, ${grouped(end - start)} cycles${what}`;
      const box = plot.box(
        [start - origin, end - origin],
        LANE_HEIGHT * row + 2,
        LANE_HEIGHT - 4,
        { "data-key": key },
        tip,
      );
      if (goTo && position !== null) {
        box.classList.add("leads");
        box.addEventListener("click", () => goTo(position));
      }
    }
  });
  for (const x of [plot.x(0), plot.x(spellEnd - origin)]) {
    plot.element.append(svg("line", { class: "edge", x1: x, x2: x, y1: 0, y2: TOP + height + 4 }));
  }
  const causes = [...byCause].sort((a, b) => b[1] - a[1]).filter(([, time]) => time >= closeUp.cycles / 100);
  return plot.figure(legend(causes.map(([cause]) => [cause, names[cause]])));
}

/**
 * @param {Lengths} lengths
 * @param {number} cycles The least time that the axis covers.
 */
export function lengthsFigure(lengths, cycles) {
  const plot = new Plot(lengths, NARROW, PLOT_HEIGHT, [
    0,
    Math.max(cycles, largest(lengths.points.map(([start]) => start))),
  ]);
  const top = 1.05 * largest(lengths.points.map(([, length]) => length)) || 1;
  /** @param {number} length */
  const y = (length) => PLOT_HEIGHT * (1 - length / top);
  ticks(top, 5).forEach((length) => plot.label(y(length), grouped(length)));
  for (const [start, length] of lengths.points) {
    const tip = svg("title", {}, [`${grouped(length)} cycles, from ${grouped(start)} on`]);
    plot.element.append(svg("circle", { cx: plot.x(start), cy: TOP + y(length), r: 2.2 }, [tip]));
  }
  return plot.figure();
}

/**
 * @param {Residency} residency
 * @param {number} cycles The time that the whole width stands for.
 */
export function residencyFigure(residency, cycles) {
  const plot = new Plot(residency, NARROW, PLOT_HEIGHT, [0, cycles]);
  const height = PLOT_HEIGHT / residency.rows.length;
  let freeFrom = 0;
  residency.rows.forEach(([se, cu, shades], row) => {
    const y = row * height;
    if (se !== residency.rows[row - 1]?.[0] && y >= freeFrom) {
      plot.label(y + 6, `SE ${se}`);
      freeFrom = y + 20;
    }
    const part = residency.cycles / shades.length;
    for (const run of shades.matchAll(/([1-9])\1*/g)) {
      const shade = { class: "resident", "fill-opacity": 0.1 + Number(run[1]) / 10 };
      const drawn = height > 4 ? height - 1 : height;
      plot.box([run.index * part, (run.index + run[0].length) * part], y, drawn, shade, `SE ${se}, CU ${cu}`);
    }
  });
  return plot.figure();
}
