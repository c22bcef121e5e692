import {byId, populate} from "../../../shared/dom.js";
import {clamp} from "../../../shared/lists.js";

/** @typedef {import("../layout/layout.js").Box} Box */
/** @typedef {import("../layout/layout.js").Point} Point */
/** @typedef {import("./picture.js").Picture} Picture */

/** Below this scale text is too small to read. */
export const MIN_READABLE_SCALE = 0.75;
const MAX_FIT_SCALE = 1.2;
export const MAX_SCALE = 4;
export const ZOOM_STEP = 1.3;
const FIT_MARGIN = 16;
/** A press that moves no further than this is a click. */
const MAX_CLICK_PIXELS = 4;
const MAP_SIZE = 150;

/** @typedef {Point & {scale: number}} View the point of the picture in the middle of the canvas */

/** The part of the picture that is on screen, and the minimap that shows where that is. */
export class Viewport {
  /** @param {() => void} onMove */
  constructor(onMove) {
    this.canvas = byId("canvas");
    this.onMove = onMove;
    this.size = {width: 1, height: 1};
    /** @type {View} */
    this.view = {x: 0, y: 0, scale: 1};
    this.listenToPointers();
    this.listenToWheel();
    this.listenToMap();
    new ResizeObserver(() => this.moveTo(this.view)).observe(byId("stage"));
  }

  frame() {
    return this.canvas.getBoundingClientRect();
  }

  /** @param {Picture} picture */
  display(picture) {
    const {width, height} = this.size = picture;
    byId("world").replaceChildren(picture.element);
    byId("map-blocks").replaceChildren(...picture.minimapShapes());
    const scale = MAP_SIZE / Math.max(width, height / 1.5);
    populate(byId("map"), {viewBox: `0 0 ${width} ${height}`, width: width * scale, height: height * scale});
  }

  /** @param {View} view */
  moveTo({x, y, scale}) {
    const frame = this.frame();
    const view = this.view = {x: clamp(x, 0, this.size.width), y: clamp(y, 0, this.size.height), scale};
    const [width, height] = [frame.width / scale, frame.height / scale];
    const seen = {x: view.x - width / 2, y: view.y - height / 2, width, height};
    populate(byId("world"), {transform: `scale(${scale}) translate(${- seen.x} ${- seen.y})`});
    populate(byId("map-window"), seen);
    const seesAll =
      seen.x <= 0 && seen.y <= 0 && seen.x + width >= this.size.width && seen.y + height >= this.size.height;
    byId("map").classList.toggle("needed", !seesAll);
    this.onMove();
  }

  /** @param {{width: number, height: number}} size */
  fittingScale({width, height} = this.size) {
    const frame = this.frame();
    const scale = Math.min((frame.width - FIT_MARGIN) / width, (frame.height - FIT_MARGIN) / height, MAX_FIT_SCALE);
    return scale > 0 ? scale : 1;  // a hidden frame has no size
  }

  fit() {
    this.moveTo({x: this.size.width / 2, y: this.size.height / 2, scale: this.fittingScale()});
  }

  /**
   * Brings a point as near the middle as the picture's borders allow.
   * @param {Point} point
   * @param {number} scale
   */
  centreOn({x, y}, scale) {
    /** @type {(position: number, size: number, pixels: number) => number} */
    const within = (position, size, pixels) => {
      const margin = Math.min(pixels / scale, size) / 2;
      return clamp(position, margin, size - margin);
    };
    const frame = this.frame();
    this.moveTo({x: within(x, this.size.width, frame.width), y: within(y, this.size.height, frame.height), scale});
  }

  /** @param {Picture} picture is shown whole if its text stays readable; otherwise its hottest part is */
  open(picture) {
    if (this.fittingScale() >= MIN_READABLE_SCALE) {
      this.fit();
      return;
    }
    const frame = this.frame();
    const scale = clamp((frame.width - FIT_MARGIN) / picture.width, MIN_READABLE_SCALE, 0.9);
    this.centreOn(picture.hottestRegion(frame.width / scale, frame.height / scale), scale);
  }

  /** @param {Box} box */
  shows(box) {
    const {x, y, scale} = this.view;
    const frame = this.frame();
    return 2 * Math.abs(box.x + box.width / 2 - x) + box.width < frame.width / scale &&
      2 * Math.abs(box.y + box.height / 2 - y) + box.height < frame.height / scale;
  }

  /** @param {Box} box is brought on screen, at a readable size */
  reveal(box) {
    const {scale} = this.view;
    if (this.shows(box) && scale >= MIN_READABLE_SCALE) return;
    this.centreOn({x: box.x + box.width / 2, y: box.y + box.height / 2}, Math.max(scale, MIN_READABLE_SCALE));
  }

  /** @param {number} right @param {number} down pixels by which the picture moves */
  pan(right, down) {
    const {x, y, scale} = this.view;
    this.moveTo({x: x - right / scale, y: y - down / scale, scale});
  }

  /**
   * @param {number} factor
   * @param {Point} [pixel] the screen position that stays over the same point of the picture
   */
  zoom(factor, pixel) {
    const frame = this.frame();
    const {x, y, scale} = this.view;
    const wanted = clamp(scale * factor, Math.min(this.fittingScale() / 2, scale), MAX_SCALE);
    const shift = pixel ? 1 / scale - 1 / wanted : 0;
    const [right, down] = [(pixel?.x ?? 0) - frame.x - frame.width / 2, (pixel?.y ?? 0) - frame.y - frame.height / 2];
    this.moveTo({x: x + right * shift, y: y + down * shift, scale: wanted});
  }

  /** One pointer drags, and two pinch. */
  listenToPointers() {
    /** @type {Map<number, Point>} */
    const pressed = new Map();
    const {canvas} = this;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.classList.remove("dragged");
      if (event.button === 0) pressed.set(event.pointerId, {x: event.clientX, y: event.clientY});
    });
    window.addEventListener("pointermove", ({pointerId, clientX: x, clientY: y}) => {
      const last = pressed.get(pointerId);
      if (!last || (!canvas.classList.contains("dragged") && Math.hypot(x - last.x, y - last.y) <= MAX_CLICK_PIXELS))
        return;
      canvas.classList.add("dragged");
      const other = [...pressed.values()].find((each) => each !== last);
      if (other) {
        this.zoom(Math.hypot(x - other.x, y - other.y) / (Math.hypot(last.x - other.x, last.y - other.y) || 1), other);
      } else {
        this.pan(x - last.x, y - last.y);
      }
      pressed.set(pointerId, {x, y});
    });
    window.addEventListener("pointerup", (event) => pressed.delete(event.pointerId));
    window.addEventListener("pointercancel", (event) => pressed.delete(event.pointerId));
    canvas.addEventListener("dragstart", (event) => event.preventDefault());
    canvas.addEventListener("click", (event) => {
      if (!canvas.classList.contains("dragged")) return;
      event.preventDefault();
      event.stopPropagation();
    }, {capture: true});
  }

  listenToWheel() {
    this.canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      // A pinch on a touchpad arrives as small turns of the wheel, with Ctrl.
      const notch = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? (event.ctrlKey ? 30 : 100) : 3;
      this.zoom(ZOOM_STEP ** clamp(-event.deltaY / notch, -2, 2), {x: event.clientX, y: event.clientY});
    }, {passive: false});
  }

  listenToMap() {
    const map = byId("map");
    /** @param {PointerEvent} event */
    const follow = (event) => {
      if (event.type === "pointerdown") map.setPointerCapture(event.pointerId);
      if (!map.hasPointerCapture(event.pointerId)) return;
      const frame = map.getBoundingClientRect();
      const ratio = this.size.width / frame.width;
      this.centreOn({x: (event.clientX - frame.x) * ratio, y: (event.clientY - frame.y) * ratio}, this.view.scale);
    };
    map.addEventListener("pointerdown", follow);
    map.addEventListener("pointermove", follow);
  }
}
