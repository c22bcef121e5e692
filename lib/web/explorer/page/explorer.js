import {failureNote, waitingNote} from "../../shared/api.js";
import {byId, populate, setPressedButton} from "../../shared/dom.js";
import {counted, grouped, percent, shortened} from "../../shared/wording.js";

import {FlamePane} from "./flame_pane.js";
import {FunctionList} from "./function_list.js";
import {MAX_SMALL_FUNCTION_BLOCKS, planDrawing} from "./graph/drawing.js";
import {MAX_SHOWN} from "./graph/folding.js";
import {Picture} from "./graph/picture.js";
import {MIN_READABLE_SCALE, Viewport} from "./graph/viewport.js";
import {isFlameLink, linkOf, stateOf} from "./link.js";
import {blockPanel} from "./panels/block.js";
import {functionPanel} from "./panels/function.js";
import {pipelinePanel} from "./panels/pipeline.js";
import {sourcePanel} from "./panels/source.js";
import {Profile} from "./profile.js";

/** @typedef {import("./data.js").PageData} PageData */
/** @typedef {import("./link.js").State} State */

/** Browsers refuse to rewrite the URL many times a second, so it is updated once the view has stopped moving. */
const LINK_DELAY_MS = 150;

/** The page's controller: keeps the graph, the side panel and the URL in step with one State. */
export class Explorer {
  /** @param {PageData} page */
  constructor(page) {
    this.page = page;
    this.state = stateOf("");
    /** @type {Picture | null} */
    this.picture = null;
    this.linkTimer = 0;
    this.list = new FunctionList(page);
    this.flame = new FlamePane(page);
    this.viewport = new Viewport(() => {
      clearTimeout(this.linkTimer);
      this.linkTimer = setTimeout(() => this.saveLink(), LINK_DELAY_MS);
    });
  }

  /** Shows the flame graph or the function that the URL names, in the view that it names. */
  async showLinked() {
    const state = this.state = stateOf(location.hash);
    const isFlame = isFlameLink(location.hash);
    state.key = isFlame ? "" : state.key || this.page.firstKey();
    this.picture = null;
    this.list.mark(state.key);
    if (!isFlame) this.flame.hide();
    document.body.setAttribute("aria-busy", "true");
    if (this.page.index.live && !isFlame) this.showInstead([waitingNote()]);
    if (isFlame && !this.flame.data) this.flame.show([waitingNote()]);
    const loaded =
      await (isFlame ? this.flame.load() : this.page.load(state.key)).catch((/** @type {Error} */ error) => error);
    if (state !== this.state) return;  // the user has gone elsewhere meanwhile
    /** @param {string} message */
    const noteOn = (message) => this.page.index.live ? failureNote(message, () => this.showLinked()) : [`${message}.`];
    if (!loaded || isFlame) {
      this.flame.show(loaded instanceof Error ? noteOn(loaded.message) : null);
    } else if (loaded instanceof Error) {
      this.showInstead(noteOn(`This function cannot be shown: ${loaded.message}`));
    } else {
      this.showFunction(new Profile(loaded, this.page));
    }
    document.body.setAttribute("aria-busy", "false");
  }

  /** @param {(string | Node)[]} note takes the place of the function */
  showInstead(note) {
    const listed = this.page.index.functions.find((each) => each.key === this.state.key);
    populate(byId("name"), {title: ""}).textContent = listed?.brief ?? listed?.name ?? "";
    for (const id of ["facts", "world", "details"]) byId(id).replaceChildren();
    byId("map").classList.remove("needed");
    byId("notice").replaceChildren(...note);
  }

  /** @param {Profile} profile */
  showFunction(profile) {
    const {state, viewport} = this;
    const {name, brief} = profile.data;
    document.title = `${shortened(brief, 120)} · cfgprof`;
    populate(byId("name"), {title: name}).textContent = brief;
    this.list.include(profile.data.calls.flatMap((call) => call.targets));
    if (state.block !== null && !(state.block in profile.blocks)) state.block = null;
    populate(byId("panel"), {"data-showing": state.tab});  // it decides the canvas's width
    const picture = this.draw(profile);
    if (state.view) {
      viewport.moveTo(state.view);
    } else {
      viewport.open(picture);
    }
    this.showSelection();
    if (state.block !== null && !state.view) this.select(state.block);
  }

  /** @param {Profile} profile */
  draw(profile) {
    const {state} = this;
    const drawing = planDrawing(profile, state.unfolded);
    const mostDetail = profile.data.lines.some((line) => line.text) ? "source" : "code";
    let picture = new Picture(
      profile, drawing, state.detail ?? (drawing.shown.size <= MAX_SMALL_FUNCTION_BLOCKS ? mostDetail : "brief")
    );
    if (!state.detail && picture.detail !== "brief" && this.viewport.fittingScale(picture) < MIN_READABLE_SCALE / 2) {
      picture = new Picture(profile, drawing, "brief");
    }
    state.detail = picture.detail;
    this.picture = picture;
    this.viewport.display(picture);

    const {binary, share, isStatic, blocks} = profile.data;
    const folded = blocks.length - drawing.shown.size;
    byId("facts").textContent = [
      binary,
      isStatic ? "static estimate" : `${percent(share)} of the profile`,
      counted(blocks.length, "block") + (folded > 0 ? `, ${grouped(folded)} folded` : ""),
    ].join(" · ");
    const isFull = folded > 0 && drawing.shown.size >= MAX_SHOWN;
    byId("notice").textContent =
      isFull ? `A graph shows at most ${MAX_SHOWN} blocks. Click Refold to open others.` : "";
    byId("more").toggleAttribute("disabled", folded === 0 || isFull);
    byId("refold").toggleAttribute("disabled", state.unfolded.length === 0);
    document.querySelector("[data-detail=source]")?.toggleAttribute("disabled", profile.data.lines.length === 0);
    setPressedButton("data-detail", picture.detail);
    return picture;
  }

  /**
   * Draws again after a change, and keeps one block where it is on the screen.
   * @param {Partial<State>} change
   * @param {number | null} anchor by default the selected block, else the hottest
   */
  redraw(change, anchor = this.state.block) {
    const before = this.picture;
    if (!before) return;
    Object.assign(this.state, change);
    const after = this.draw(before.profile);
    if (!after.drawing.shown.has(this.state.block ?? -1)) this.state.block = null;
    const id = `B${anchor ?? before.profile.hottestFirst[0]}`;
    if (before.cards.has(id) && after.cards.has(id)) {
      const {x, y, scale} = this.viewport.view;
      const [from, to] = [before.boxOf(id), after.boxOf(id)];
      this.viewport.moveTo({x: x + to.x + to.width / 2 - from.x - from.width / 2, y: y + to.y - from.y, scale});
    } else {
      this.viewport.open(after);
    }
    this.showSelection();
  }

  /** @param {string} step one of the steps that `shownBlocks` takes */
  unfold(step) {
    const owner = step.startsWith("fold") ? Number(step.slice("fold".length)) : undefined;
    const before = this.picture?.drawing.shown;
    this.redraw({unfolded: [...this.state.unfolded, step]}, owner);
    if (!this.picture || !before) return;
    const {picture, viewport} = this;
    const added = picture.profile.hottestFirst.filter((id) => picture.drawing.shown.has(id) && !before.has(id));
    const boxes = added.map((id) => picture.boxOf(`B${id}`));
    if (boxes.length > 0 && !boxes.some((box) => viewport.shows(box))) viewport.reveal(boxes[0]);
  }

  /** @param {number | null} block is unfolded and brought into view if necessary */
  select(block) {
    const {state} = this;
    if (block !== null && !this.picture?.drawing.shown.has(block)) this.unfold(`B${block}`);
    state.block = block;
    if (state.tab === "function" || state.tab === "block") state.tab = block === null ? "function" : "block";
    this.showSelection();
    if (block !== null && this.picture) this.viewport.reveal(this.picture.boxOf(`B${block}`));
  }

  /** @param {Partial<State>} change one that needs no new layout */
  update(change) {
    const {block} = this.state;
    const selected = block === null ? undefined : this.picture?.boxOf(`B${block}`);
    const wasShown = selected && this.viewport.shows(selected);
    Object.assign(this.state, change);
    this.showSelection();
    // A wider panel leaves less room.
    if (wasShown && !this.viewport.shows(selected)) this.viewport.reveal(selected);
  }

  showSelection() {
    if (!this.picture) return;
    const {block, tab, path} = this.state;
    const {profile} = this.picture;
    this.picture.select(block);
    byId("canvas").classList.toggle("with-path", path);
    byId("path").setAttribute("aria-pressed", String(path));
    setPressedButton("data-tab", tab);

    const details = byId("details");
    const staysOnSource = tab === "source" && details.querySelector(".file") !== null;
    const scrolled = staysOnSource ? details.scrollTop : 0;
    populate(byId("panel"), {"data-showing": tab});
    details.replaceChildren();
    /** @type {(profile: Profile, block: number | null, key: string) => import("../../shared/dom.js").Child[]} */
    const panel = {block: blockPanel, source: sourcePanel, pipeline: pipelinePanel}[tab] ?? functionPanel;
    populate(details, {}, panel(profile, block, this.state.key)).scrollTop = scrolled;
    const line =
      details.querySelector(block === null ? `.line[data-block="${profile.hottestFirst[0]}"]` : ".line.selected");
    const frame = details.getBoundingClientRect();
    const isSeen = [...details.querySelectorAll(".line.selected")].some((each) => {
      const {top, bottom} = each.getBoundingClientRect();
      return top >= frame.top && bottom <= frame.bottom;
    });
    if (!isSeen) line?.scrollIntoView({block: "center"});
    this.saveLink();
  }

  saveLink() {
    if (!this.picture || isFlameLink(location.hash)) return;
    if ((stateOf(location.hash).key || this.page.firstKey()) !== this.state.key) return;
    history.replaceState(null, "", linkOf({...this.state, view: this.viewport.view}));
  }
}
