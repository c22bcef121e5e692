/** Browsers refuse to rewrite the address many times a second. */
const LINK_DELAY_MS = 150;

/** Keeps the picture, the panel and the address in step with one state. */
class Explorer {
  /** @param {Library} library */
  constructor(library) {
    this.library = library;
    this.state = stateOf("");
    /** @type {Picture | null} */
    this.picture = null;
    this.linkTimer = 0;
    this.list = new FunctionList(library);
    this.viewport = new Viewport(() => {
      clearTimeout(this.linkTimer);
      this.linkTimer = setTimeout(() => this.saveLink(), LINK_DELAY_MS);
    });
  }

  /** Shows what the address asks for. */
  async follow() {
    const state = this.state = stateOf(location.hash);
    state.key = state.key || this.library.firstKey();
    this.picture = null;
    this.list.mark(state.key);
    document.body.setAttribute("aria-busy", "true");
    const loaded = await this.library.load(state.key).catch((/** @type {Error} */ error) => error);
    if (state !== this.state) return;  // the reader has gone on
    if (loaded instanceof Error) {
      this.showFailure(loaded.message);
    } else {
      this.showFunction(new Profile(loaded, this.library));
    }
    document.body.setAttribute("aria-busy", "false");
  }

  /** @param {string} why */
  showFailure(why) {
    byId("name").textContent = this.library.index.functions.find((each) => each.key === this.state.key)?.name ?? "";
    for (const id of ["facts", "world", "details"]) byId(id).replaceChildren();
    byId("map").classList.remove("needed");
    byId("notice").textContent = `This function cannot be shown: ${why}.`;
  }

  /** @param {Profile} profile */
  showFunction(profile) {
    const {state, viewport} = this;
    const {name, brief} = profile.data;
    document.title = `${shortened(brief, 120)} · cfgprof`;
    filled(byId("name"), {title: name}).textContent = brief;
    if (state.block !== null && !(state.block in profile.blocks)) state.block = null;
    filled(byId("panel"), {"data-showing": state.tab});  // it decides the canvas's width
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
    const fullest = profile.data.lines.some((line) => line.text) ? "source" : "code";
    let picture =
      new Picture(profile, drawing, state.detail ?? (drawing.shown.size <= SMALL_FUNCTION ? fullest : "brief"));
    if (!state.detail && picture.detail !== "brief" && this.viewport.fittingScale(picture) < READABLE_SCALE / 2) {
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
    pressOnly("data-detail", picture.detail);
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

  /** @param {string} step as `shownBlocks` takes them */
  unfold(step) {
    const owner = step.startsWith("fold") ? Number(step.slice("fold".length)) : undefined;
    this.redraw({unfolded: [...this.state.unfolded, step]}, owner);
  }

  /** @param {number | null} block which is unfolded and brought into view, if need be */
  select(block) {
    const {state} = this;
    if (block !== null && !this.picture?.drawing.shown.has(block)) this.unfold(`B${block}`);
    state.block = block;
    if (state.tab === "function" || state.tab === "block") state.tab = block === null ? "function" : "block";
    this.showSelection();
    if (block !== null && this.picture) this.viewport.reveal(this.picture.boxOf(`B${block}`));
  }

  /** @param {Partial<State>} change which moves nothing in the picture */
  update(change) {
    Object.assign(this.state, change);
    this.showSelection();
  }

  showSelection() {
    if (!this.picture) return;
    const {block, tab, path} = this.state;
    const {profile} = this.picture;
    this.picture.select(block);
    byId("canvas").classList.toggle("with-path", path);
    byId("path").setAttribute("aria-pressed", String(path));
    pressOnly("data-tab", tab);

    const details = byId("details");
    const staysOnSource = tab === "source" && details.querySelector(".file") !== null;
    const scrolled = staysOnSource ? details.scrollTop : 0;
    filled(byId("panel"), {"data-showing": tab});
    details.replaceChildren();
    const panel = {block: blockPanel, source: sourcePanel, pipeline: pipelinePanel}[tab] ?? functionPanel;
    filled(details, {}, panel(profile, block)).scrollTop = scrolled;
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
    if (!this.picture || (stateOf(location.hash).key || this.library.firstKey()) !== this.state.key) return;
    history.replaceState(null, "", linkOf({...this.state, view: this.viewport.view}));
  }
}
