// A kernel over time: one typical pass up close, the lengths of passes, and the waves on each CU.

/** @import { CloseUp, Kernel, Lengths, Residency } from "./data.js" */
import { grouped, html, largest, svg } from "./dom.js";
import { legend } from "./ledgers.js";
import { Plot, ticks } from "./plot.js";

const WIDE = 1280;
const NARROW = 630;
const PLOT_HEIGHT = 200;
const LANE_HEIGHT = 26;

/**
 * @param {Kernel} kernel
 * @param {CloseUp} closeUp
 * @param {number} cycles The time that the whole width stands for, so that two drawings can share a scale.
 * @param {((instruction: number) => void) | null} goTo
 */
export function closeUpFigure(kernel, closeUp, cycles, goTo) {
  const [origin, spellEnd] = closeUp.spell;
  const plot = new Plot(closeUp, WIDE, LANE_HEIGHT * closeUp.lanes.length, [-origin, cycles - origin]);
  /** @type {Record<string, string>} */
  const names = { ...kernel.causes, busy: "matrix pipe busy" };
  /** @type {Map<string, number>} */
  const byKey = new Map();
  closeUp.lanes.forEach((lane, row) => {
    plot.label(LANE_HEIGHT * (row + 0.5), lane.name);
    for (const [start, end, key] of lane.bars) {
      byKey.set(key, (byKey.get(key) ?? 0) + end - start);
      plot.box(key, [start - origin, end - origin], LANE_HEIGHT * row + 2, LANE_HEIGHT - 4);
    }
  });

  /** @param {MouseEvent} event */
  const barAt = (event) => {
    const { time, y } = plot.placeOf(event);
    const bars = closeUp.lanes[Math.floor(y / LANE_HEIGHT)]?.bars;
    return bars?.find(([start, end]) => start <= origin + time && origin + time < end);
  };
  const hint = `Point at a bar to read it${goTo ? ", and click to go to its instruction" : ""}.`;
  const pointed = html("p", { class: "pointed" }, [hint]);
  plot.element.addEventListener("pointermove", (event) => {
    const bar = barAt(event);
    const instruction = kernel.code?.instructions[bar?.[3] ?? -1];
    const what = instruction ? `: ${instruction.address} ${instruction.text}` : "";
    pointed.textContent = bar ? `${grouped(bar[1] - bar[0])} cycles ${names[bar[2]]}${what}` : hint;
  });
  plot.element.addEventListener("click", (event) => {
    const position = barAt(event)?.[3];
    if (typeof position === "number") goTo?.(position);
  });

  const keys = [...byKey].sort((a, b) => b[1] - a[1]).filter(([, time]) => time >= closeUp.cycles / 100);
  return plot.figure([0, spellEnd - origin], [legend(keys.map(([key]) => [key, names[key]])), pointed]);
}

/**
 * @param {Lengths} lengths
 * @param {number} cycles The least time that the axis covers.
 */
export function lengthsFigure(lengths, cycles) {
  const last = Math.max(cycles, largest(lengths.points.map(([start]) => start)));
  const plot = new Plot(lengths, NARROW, PLOT_HEIGHT, [0, last]);
  const top = 1.05 * largest(lengths.points.map(([, length]) => length)) || 1;
  /** @param {number} length */
  const y = (length) => PLOT_HEIGHT * (1 - length / top);
  ticks(top, 5).forEach((length) => plot.label(y(length), grouped(length)));
  for (const [start, length] of lengths.points) {
    plot.element.append(svg("circle", { cx: plot.x(start), cy: y(length), r: 2.2 }));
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
  residency.rows.forEach(([se, , shades], row) => {
    const y = row * height;
    if (se !== residency.rows[row - 1]?.[0] && y >= freeFrom) {
      plot.label(y + 6, `SE ${se}`);
      freeFrom = y + 20;
    }
    const part = residency.cycles / shades.length;
    for (const { 0: run, 1: shade, index } of shades.matchAll(/([1-9])\1*/g)) {
      plot.box(`shade ${shade}`, [index * part, (index + run.length) * part], y, height > 5 ? height - 1 : height);
    }
  });
  const figure = plot.figure();
  for (const path of figure.querySelectorAll("path")) {
    path.style.fillOpacity = String(0.1 + Number(path.dataset.key?.at(-1)) / 10);
  }
  return figure;
}
