import {NO_STACKS} from "../../flame/page/parts.js";
import {FlameView} from "../../flame/page/view.js";
import {byId, populate} from "../../shared/dom.js";

import {flameLink, functionLink} from "./link.js";

/** The flame graph, which takes the place of a function's graph and panels. */
export class FlamePane {
  /** @param {import("./data.js").PageData} page */
  constructor(page) {
    this.page = page;
    /** @type {FlameData | null} */
    this.data = null;
    /** @type {FlameView | null} */
    this.view = null;
    /** Where the user left it, which a hidden element forgets. */
    this.left = {link: "", scrollTop: 0};
  }

  async load() {
    this.data = this.data ?? await this.page.loadFlame();
  }

  /** @param {(string | Node)[] | null} note takes the place of a graph that is not loaded */
  show(note) {
    document.body.classList.add("on-flame");
    byId("to-flame").setAttribute("href", flameLink());
    document.title = "Flame graph · cfgprof";
    populate(byId("name"), {title: ""}).textContent = "Flame graph";
    byId("facts").textContent = "Who called what, and how much of the profile that took";
    if (!this.data) {
      byId("flame").replaceChildren(...note ?? [NO_STACKS]);
      return;
    }
    populate(byId("search"), {placeholder: "Search functions"});
    if (!this.view) byId("flame").replaceChildren();
    this.view?.showLinked();
    this.view = this.view ?? new FlameView(byId("flame"), this.data, {
                  linkTo: (key) => this.page.has(key) ? functionLink(key) : undefined,
                  whyNoLink: this.page.whyAbsent(),
                });
    const {scroller, picture} = this.view.parts;
    if (this.left.link === flameLink(this.view.state)) scroller.scrollTop = this.left.scrollTop;
    picture.focus({preventScroll: true});
  }

  /** Null unless the flame graph is on view. */
  searchBox() {
    return this.view && document.body.classList.contains("on-flame") ? this.view.parts.search : null;
  }

  hide() {
    if (this.view && document.body.classList.contains("on-flame")) {
      this.left = {link: flameLink(this.view.state), scrollTop: this.view.parts.scroller.scrollTop};
      byId("to-flame").setAttribute("href", this.left.link);
    }
    document.body.classList.remove("on-flame");
    populate(byId("search"), {placeholder: "Search functions  /"});
  }
}
