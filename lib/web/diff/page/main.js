// Starts the flame graph of a diff's page. Its frames lead to the graphs further down.

import {FlameView} from "../../flame/page/view.js";
import {byId} from "../../shared/dom.js";
import {unpacked} from "../../shared/packed.js";

const headings = [...document.querySelectorAll("[data-function]")];
const links = new Map(headings.map((heading) => [heading.getAttribute("data-function"), `#${heading.id}`]));
const host = {
  linkTo: (/** @type {string} */ key) => links.get(key),
  whyNoLink: "This page has graphs only of the functions whose own code changed most. cfgprof report draws any.",
};
document.body.setAttribute("aria-busy", "true");
unpacked(byId("packed-flame").textContent ?? "").then((data) => {
  new FlameView(byId("flame"), data, host);
  document.body.setAttribute("aria-busy", "false");
});
