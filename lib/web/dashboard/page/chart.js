import {byId, html, populate, svg} from "../../shared/dom.js";
import {clamp, sumOf} from "../../shared/lists.js";
import {rounded} from "../../shared/wording.js";

import {printable, timeText} from "./parts.js";
import {choose} from "./selection.js";

const MARGIN = {
  left: 40,
  right: 6,
  top: 8,
  bottom: 22
};
const TIME_STEPS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200, 86400, 604800, 2419200];
const TIME_LABEL_PIXELS = 90;
const MIN_DRAG_PIXELS = 6;

/** @typedef {{name: string, colour: string, cpus: number[]}} Series */

/** @param {number} place in the ranking */
export function seriesColour(place) {
  return `--colour:var(--series-${place})`;
}

/**
 * A series for each function that has a history, and one for all other functions.
 * @param {Ranking} ranking
 * @returns {Series[]}
 */
function seriesOf({times, build_history: history, functions}) {
  const busy = (/** @type {number[]} */ seconds) => seconds.map((each, i) => each / (times[i + 1] - times[i] || 1));
  const charted = functions.flatMap(
    (each, place) => each.history ?
      [{name: each.brief + printable(each.build_suffix), colour: seriesColour(place), cpus: busy(each.history)}] :
      []
  );
  const rest = busy(history).map((all, i) => Math.max(all - sumOf(charted, (each) => each.cpus[i]), 0));
  return [...charted, {name: "everything else", colour: "--colour:var(--rest)", cpus: rest}];
}

/** The chart of CPU use over time: a stacked column for each time step. A drag across it selects a time range. */
export class Chart {
  constructor() {
    this.canvas = byId("chart");
    this.band = svg("rect", {class: "band", y: MARGIN.top});
    /** @type {number[]} */
    this.times = [];
    /** @type {Series[]} */
    this.series = [];
    /** @type {number | null} */
    this.dragStart = null;
    this.width = 0;
    new ResizeObserver(() => this.draw()).observe(byId("plot"));
    this.canvas.addEventListener("pointerdown", (event) => {
      this.dragStart = this.pixelOf(event);
      this.canvas.setPointerCapture(event.pointerId);
    });
    this.canvas.addEventListener("pointermove", (event) => this.point(this.pixelOf(event)));
    this.canvas.addEventListener("pointerup", (event) => this.endDrag(this.pixelOf(event)));
    this.canvas.addEventListener("pointerleave", () => this.leave());
  }

  /** @param {Ranking} ranking */
  show(ranking) {
    this.times = ranking.times;
    this.series = seriesOf(ranking);
    this.leave();
    this.draw();
  }

  /** @param {string | null} colour of the one series that is not faded; null to fade none */
  emphasise(colour) {
    for (const path of this.canvas.querySelectorAll("path")) {
      path.classList.toggle("faded", colour !== null && path.getAttribute("style") !== colour);
    }
  }

  span() {
    return this.times[this.times.length - 1] - this.times[0];
  }

  /** @param {number} bound */
  x(bound) {
    return this.span() > 0 ? this.pixelAt(this.times[bound]) : MARGIN.left + bound * this.width;
  }

  /** @param {number} time */
  pixelAt(time) {
    return MARGIN.left + this.width * (time - this.times[0]) / (this.span() || 1);
  }

  /** @param {number} pixel */
  timeAt(pixel) {
    return this.times[0] + this.span() * (pixel - MARGIN.left) / this.width;
  }

  /** @param {PointerEvent} event */
  pixelOf(event) {
    return clamp(event.clientX - this.canvas.getBoundingClientRect().left, MARGIN.left, MARGIN.left + this.width);
  }

  draw() {
    const frame = this.canvas.getBoundingClientRect();
    this.canvas.replaceChildren();
    this.width = frame.width - MARGIN.left - MARGIN.right;
    if (this.times.length < 2 || this.width <= 0) return;
    const floor = frame.height - MARGIN.bottom;
    const tops = this.times.slice(1).map(() => 0);
    const most = Math.max(...tops.map((_, i) => sumOf(this.series, (each) => each.cpus[i]))) || 1;
    const power = 10 ** Math.floor(Math.log10(most / 4));
    const tick = power * ([1, 2, 5].find((each) => each * power * 5 >= most) ?? 10);
    const ticks = Math.ceil(most / tick);
    const y = (/** @type {number} */ cpus) => floor - (floor - MARGIN.top) * cpus / (ticks * tick);
    for (let i = 0; i <= ticks; ++i) {
      const at = y(i * tick);
      const label = Number((i * tick).toPrecision(3));
      this.canvas.append(
        svg("line", {x1: MARGIN.left, x2: MARGIN.left + this.width, y1: at, y2: at}),
        svg("text", {x: MARGIN.left - 6, y: at + 4, "text-anchor": "end"}, rounded(label))
      );
    }
    for (const {colour, cpus} of this.series) {
      const columns = cpus.map((value, i) => {
        const bottom = y(tops[i]);
        tops[i] += value;
        return `M${this.x(i)} ${bottom}V${y(tops[i])}H${Math.max(this.x(i + 1) - 1, this.x(i))}V${bottom}Z`;
      });
      this.canvas.append(svg("path", {style: colour, d: columns.join("")}));
    }
    this.canvas.append(...this.timeLabels(floor + 16), populate(this.band, {height: floor - MARGIN.top}));
  }

  /** @param {number} y */
  timeLabels(y) {
    const least = this.span() * TIME_LABEL_PIXELS / this.width;
    const step = TIME_STEPS.find((each) => each >= least) ?? least;
    const zone = 60 * new Date(1000 * this.times[0]).getTimezoneOffset();
    const labels = [];
    for (let time = Math.ceil((this.times[0] - zone) / step) * step + zone; time < this.times[0] + this.span();
         time += step) {
      const text = timeText(time);
      const [day, clock] = [text.slice(0, -9), text.slice(-8, step < 60 ? undefined : -3)];
      const label = step >= 86400 || clock === "00:00" ? day : clock;
      const fits = this.pixelAt(time) + TIME_LABEL_PIXELS / 4 < MARGIN.left + this.width;
      labels.push(svg("text", {x: this.pixelAt(time), y, "text-anchor": fits ? "middle" : "end"}, label));
    }
    return labels;
  }

  /** @param {number} pixel */
  point(pixel) {
    if (this.times.length < 2) return;
    const step = this.times.slice(1, -1).filter((time) => time <= this.timeAt(pixel)).length;
    const [from, to] = this.dragStart === null ? [this.x(step), this.x(step + 1)] : [this.dragStart, pixel];
    populate(this.band, {x: Math.min(from, to), width: Math.abs(to - from)});
    const line = (/** @type {Series} */ {name, colour, cpus}) =>
      html("p", {style: colour}, html("i", {class: "swatch"}), html("code", {}, name), cpus[step].toFixed(2));
    const tip = byId("tip");
    const heading = html("small", {}, `${timeText(this.times[step])} to ${timeText(this.times[step + 1])}`);
    tip.replaceChildren(heading, ...this.series.map(line).reverse());
    tip.hidden = false;
    tip.style.left = `${Math.max(pixel > this.width / 2 ? pixel - tip.offsetWidth - 16 : pixel + 16, 0)}px`;
  }

  /** @param {number} pixel */
  endDrag(pixel) {
    const start = this.dragStart ?? pixel;
    this.leave();
    if (Math.abs(pixel - start) < MIN_DRAG_PIXELS) return;
    const [since, until] = [this.timeAt(Math.min(start, pixel)), this.timeAt(Math.max(start, pixel))];
    choose(["since", String(Math.floor(since))], ["until", String(Math.ceil(until))]);
  }

  leave() {
    this.dragStart = null;
    populate(this.band, {width: 0});
    byId("tip").hidden = true;
  }
}
