"use strict";

/** @typedef {{x: number, y: number}} Point */

/** Pixels for each of Graphviz's points: the least at which text reads, its natural size, and the most. */
const READABLE_SCALE = 0.8;
const NATURAL_SCALE = 4 / 3;
const MAX_SCALE = 6;
const ZOOM_STEP = 1.3;
const PAN_STEP = 80;
/** A press that moves no further than this is a click. */
const CLICK_PIXELS = 4;

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T}
 */
function element(selector, type) {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) throw new Error(`the page has no ${selector}`);
  return found;
}

/** The part of the graph that is on screen. */
class Viewport {
  /** @param {SVGSVGElement} svg */
  constructor(svg) {
    this.svg = svg;
    this.width = svg.viewBox.baseVal.width;
    this.height = svg.viewBox.baseVal.height;
    /** @type {Point} */
    this.centre = { x: 0, y: 0 };
    this.scale = 1;
  }

  apply() {
    const frame = this.svg.getBoundingClientRect();
    const width = frame.width / this.scale;
    const height = frame.height / this.scale;
    this.svg.setAttribute("viewBox", `${this.centre.x - width / 2} ${this.centre.y - height / 2} ${width} ${height}`);
  }

  fittingScale() {
    const frame = this.svg.getBoundingClientRect();
    // A hidden frame has no size, and a scale of 0 would never recover.
    return Math.min(frame.width / this.width, frame.height / this.height, NATURAL_SCALE) || 1;
  }

  fit() {
    this.scale = this.fittingScale();
    this.centre = { x: this.width / 2, y: this.height / 2 };
    this.apply();
  }

  /**
   * Moves the graph by so many pixels.
   * @param {number} right
   * @param {number} down
   */
  pan(right, down) {
    this.centre = { x: this.centre.x - right / this.scale, y: this.centre.y - down / this.scale };
    this.apply();
  }

  /**
   * @param {Point} pixel
   * @returns {Point}
   */
  pointAt(pixel) {
    return new DOMPoint(pixel.x, pixel.y).matrixTransform(this.svg.getScreenCTM()?.inverse());
  }

  /**
   * @param {number} factor
   * @param {Point} fixed the point of the graph that stays where it is
   */
  zoom(factor, fixed = this.centre) {
    const scale = Math.min(Math.max(this.scale * factor, this.fittingScale() / 2), MAX_SCALE);
    const ratio = this.scale / scale;
    this.centre = { x: fixed.x + (this.centre.x - fixed.x) * ratio, y: fixed.y + (this.centre.y - fixed.y) * ratio };
    this.scale = scale;
    this.apply();
  }

  /**
   * Brings a node as near the middle as the graph's borders allow, at a size that reads.
   * @param {Element} node
   */
  show(node) {
    const box = node.getBoundingClientRect();
    const target = this.pointAt({ x: box.x + box.width / 2, y: box.y + box.height / 2 });
    const frame = this.svg.getBoundingClientRect();
    if (this.scale < READABLE_SCALE) this.scale = 1;
    /** @type {(position: number, size: number, pixels: number) => number} */
    const within = (position, size, pixels) => {
      const margin = Math.min(pixels / this.scale, size) / 2;
      return Math.min(Math.max(position, margin), size - margin);
    };
    this.centre = { x: within(target.x, this.width, frame.width), y: within(target.y, this.height, frame.height) };
    this.apply();
  }
}

/**
 * Marks a node and its edges, or with null clears the marks.
 * @param {HTMLElement} canvas
 * @param {Element | null} node
 */
function pick(canvas, node) {
  canvas.classList.toggle("picking", node !== null);
  for (const each of canvas.querySelectorAll(".node")) each.classList.toggle("picked", each === node);
  for (const edge of canvas.querySelectorAll(".edge")) {
    const ends = (edge.getAttribute("data-ends") ?? "").split("->");
    edge.classList.toggle("picked", node !== null && ends.includes(node.id));
  }
}

/**
 * Graphviz names an edge's ends in a title, which a browser would show in place of the tooltip.
 * @param {HTMLElement} canvas
 */
function moveTitles(canvas) {
  for (const title of canvas.querySelectorAll("title")) {
    title.parentElement?.setAttribute("data-ends", title.textContent ?? "");
    title.remove();
  }
}

/**
 * @param {HTMLElement} canvas
 * @param {Viewport} view
 */
function followPointer(canvas, view) {
  /** @type {Point | null} */
  let last = null;
  canvas.addEventListener("pointerdown", (event) => {
    // A mouse that drags over a block's text selects it.
    const onText = event.pointerType === "mouse" && event.target instanceof SVGTextElement;
    last = event.button === 0 && !onText ? { x: event.clientX, y: event.clientY } : null;
  });
  window.addEventListener("pointermove", (event) => {
    if (!last) return;
    const right = event.clientX - last.x;
    const down = event.clientY - last.y;
    if (!canvas.classList.contains("dragging") && Math.hypot(right, down) <= CLICK_PIXELS) return;
    canvas.classList.add("dragging");
    view.pan(right, down);
    last = { x: event.clientX, y: event.clientY };
  });
  const release = () => {
    last = null;
    canvas.classList.remove("dragging");
  };
  canvas.addEventListener("pointerup", (event) => {
    if (canvas.classList.contains("dragging") || !(event.target instanceof Element)) return;
    pick(canvas, event.target.closest(".node"));
  });
  window.addEventListener("pointerup", release);
  window.addEventListener("pointercancel", release);
  canvas.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      const notches = event.deltaY / (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 100 : 3);
      view.zoom(ZOOM_STEP ** -notches, view.pointAt({ x: event.clientX, y: event.clientY }));
    },
    { passive: false },
  );
}

/**
 * @param {HTMLElement} canvas
 * @param {Viewport} view
 */
function followKeys(canvas, view) {
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    "+": () => view.zoom(ZOOM_STEP),
    "=": () => view.zoom(ZOOM_STEP),
    "-": () => view.zoom(1 / ZOOM_STEP),
    0: () => view.fit(),
    ArrowLeft: () => view.pan(PAN_STEP, 0),
    ArrowRight: () => view.pan(-PAN_STEP, 0),
    ArrowUp: () => view.pan(0, PAN_STEP),
    ArrowDown: () => view.pan(0, -PAN_STEP),
    Escape: () => pick(canvas, null),
  };
  window.addEventListener("keydown", (event) => {
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  });
}

/** @param {Element} button */
function blockOf(button) {
  return element(`#${button.getAttribute("data-block")}`, SVGGElement);
}

/**
 * @param {HTMLElement} canvas
 * @param {Viewport} view
 */
function followButtons(canvas, view) {
  element("#zoom-in", HTMLElement).addEventListener("click", () => view.zoom(ZOOM_STEP));
  element("#zoom-out", HTMLElement).addEventListener("click", () => view.zoom(1 / ZOOM_STEP));
  element("#fit", HTMLElement).addEventListener("click", () => view.fit());
  for (const button of document.querySelectorAll("[data-block]")) {
    button.addEventListener("click", () => {
      view.show(blockOf(button));
      pick(canvas, blockOf(button));
    });
  }
}

function start() {
  const canvas = element("#canvas", HTMLElement);
  canvas.classList.add("live");
  const view = new Viewport(element("#canvas svg", SVGSVGElement));
  moveTitles(canvas);
  followPointer(canvas, view);
  followKeys(canvas, view);
  followButtons(canvas, view);
  window.addEventListener("resize", () => view.apply());

  view.fit();
  if (view.scale < READABLE_SCALE) view.show(blockOf(element("[data-block]", HTMLElement)));
}

start();
