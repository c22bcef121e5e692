// Checks that run inside an open explorer page, on the functions that it embeds. explorer_test.py bundles this module.

import {PageData} from "../../../lib/web/explorer/page/data.js";
import {planDrawing} from "../../../lib/web/explorer/page/graph/drawing.js";
import {Picture} from "../../../lib/web/explorer/page/graph/picture.js";
import {Profile} from "../../../lib/web/explorer/page/profile.js";
import {sumOf} from "../../../lib/web/shared/lists.js";

const faults = [];
let pictures = 0;
const overlap = (a, b) => a.x + 1 < b.x + b.width && b.x + 1 < a.x + a.width && a.y + 1 < b.y + b.height && b.y + 1 < a.y + a.height;
const holds = (a, b) => a.x <= b.x && a.y <= b.y && b.x + b.width <= a.x + a.width && b.y + b.height <= a.y + a.height;
const touches = (point, box, y) => Math.abs(point.y - y) < 0.01 && point.x > box.x && point.x < box.x + box.width;

function check(profile, steps, detail) {
  const picture = new Picture(profile, planDrawing(profile, steps), detail);
  const fault = (what) => faults.push(`${profile.data.name} (${detail}): ${what}`);
  const {nodes} = picture.drawing;
  const whole = {x: 0, y: 0, width: picture.width, height: picture.height};
  if (sumOf(nodes, (node) => node.members.length) !== profile.blocks.length) fault("blocks are missing");
  for (const node of nodes) {
    const box = picture.boxOf(node.id);
    if (!holds(whole, box)) fault(`${node.id} is off the picture`);
    if (nodes.some((other) => other !== node && overlap(box, picture.boxOf(other.id)))) fault(`${node.id} overlaps`);
    for (const [loop, outline] of picture.outlines) {
      const belongs = profile.loopsAround(node.block).includes(loop);
      if (belongs ? !holds(outline, box) : overlap(outline, box)) fault(`${node.id} is on the wrong side of a loop`);
    }
  }
  for (const {arrow, wire: {points, from, to}} of picture.arrows) {
    const name = `${arrow.from.id} -> ${arrow.to.id}`;
    if (!touches(points[0], from.box, from.box.y + from.box.height)) fault(`${name} starts in the air`);
    if (!touches(points.at(-1), to.box, to.box.y)) fault(`${name} ends in the air`);
    points.slice(1).forEach((b, i) => {
      const a = points[i];
      const run = {x: Math.min(a.x, b.x), y: Math.min(a.y, b.y), width: Math.abs(a.x - b.x), height: Math.abs(a.y - b.y)};
      if (Math.min(run.width, run.height) > 4) fault(`${name} slants`);
      if (nodes.some((node) => overlap(run, picture.boxOf(node.id)))) fault(`${name} runs through a node`);
    });
  }
  ++pictures;
}

function embeddedProfiles() {
  const page = new PageData();
  return Promise.all(page.index.embeddedKeys.map(async (key) => new Profile(await page.load(key), page)));
}

/** Lays every function out, folded and unfolded, and lists what is wrong with the pictures. */
export async function layoutFaults() {
  for (const profile of await embeddedProfiles()) {
    check(profile, [], "code");
    check(profile, ["more"], "brief");
  }
  return {pictures, faults: faults.slice(0, 20)};
}

export async function binaries() {
  return (await embeddedProfiles()).map((profile) => profile.data.binary);
}
