import {selection} from "../../shared/api.js";
import {byId, classes, closestAttribute, html, populate, setPressedButton} from "../../shared/dom.js";
import {clamp, maxBy, sortedDescending} from "../../shared/lists.js";
import {counted, grouped, percent} from "../../shared/wording.js";

import {flameLink, functionLink} from "./link.js";

/** @typedef {import("./data.js").PageData} PageData */

/** Rows are created in batches as the list is scrolled, since it can hold thousands. */
const ROWS_PER_BATCH = 100;

/**
 * How well a function that matches a search fits it: by its whole name, by the last part of that, by what its row
 * shows, or only by what was cut from the row.
 * @param {ListedFunction} listed
 * @param {string[]} words in lower case
 */
function closenessOf({name, brief = name, binary, suffix = "", calledAs = []}, words) {
  const shown = [brief, ...calledAs].map((each) => each.toLowerCase());
  const bare = [name.toLowerCase(), ...shown].flatMap((each) => [each, each.replace(/<…>|\(.*/g, "")]);
  const wanted = words.join(" ");
  if (bare.includes(wanted)) return 3;
  if (bare.some((each) => each.endsWith(`::${wanted}`) || each.endsWith(`.${wanted}`))) return 2;
  const row = `${shown.join(" ")} ${(binary + suffix).toLowerCase()}`;
  return words.every((word) => row.includes(word)) ? 1 : 0;
}

/** The searchable, sortable list of functions at the left of the page. */
export class FunctionList {
  /** @param {PageData} page */
  constructor(page) {
    this.page = page;
    this.list = byId("list");
    this.search = /** @type {HTMLInputElement} */ (byId("search"));
    this.hottest = maxBy(page.index.functions, (each) => each.share)?.share || 1;
    this.sort = "share";
    this.reversed = false;
    this.current = "";
    /** @type {ListedFunction[]} */
    this.matches = [];

    populate(
      byId("notes"), {}, page.index.notes.map((note) => html("p", {}, `${note[0].toUpperCase()}${note.slice(1)}.`))
    );
    if (!page.index.isTime) byId("sorting").querySelector("[data-sort=share]")?.replaceChildren("Events");

    this.search.addEventListener("input", () => this.refresh());
    this.list.addEventListener("scroll", () => {
      if (this.list.scrollTop + 2 * this.list.clientHeight > this.list.scrollHeight) this.extend();
    });
    byId("sorting"
    ).addEventListener("click", (event) => this.sortBy(closestAttribute(event, "data-sort") ?? this.sort));
    // The keys are then for the function that was opened.
    this.list.addEventListener("click", (event) => closestAttribute(event, "href") !== null && byId("canvas").focus());
    byId("functions").addEventListener("keydown", (event) => this.onKey(event));
    this.refresh();
  }

  /** @param {string} sort */
  sortBy(sort) {
    this.reversed = sort === this.sort && !this.reversed;
    this.sort = sort;
    this.refresh();
  }

  refresh() {
    const {functions, overview, unlisted} = this.page.index;
    const words = this.search.value.toLowerCase().trim().split(/\s+/);
    const matching = functions.filter(({name, brief, binary, suffix, calledAs = []}) => {
      const text = `${name} ${brief ?? ""} ${calledAs.join(" ")} ${binary}${suffix ?? ""}`.toLowerCase();
      return words.every((word) => text.includes(word));
    });
    this.matches = sortedDescending(matching, (each) => each.share);
    const {compare} = new Intl.Collator("en", {numeric: true});
    const {sort} = this;
    if (sort === "name" || sort === "binary") this.matches.sort((a, b) => compare(a[sort], b[sort]));
    if (this.reversed) this.matches.reverse();
    if (words[0]) {
      const closeness = new Map(matching.map((each) => [each, closenessOf(each, words)]));
      this.matches = sortedDescending(this.matches, (each) => closeness.get(each) ?? 0);
    }

    setPressedButton("data-sort", sort);
    byId("sorting").classList.toggle("ascending", (sort === "share") === this.reversed);
    const part = matching.length < functions.length ? `${grouped(matching.length)} of ` : "";
    const rest = unlisted > 0 ? ` (and ${grouped(unlisted)} colder ones that are not listed)` : "";
    const chosen = this.page.index.live ? [...selection()] : [];
    const only = chosen.length > 0 ? `. Filtered by ${chosen.map((field) => field.join(" ")).join(", ")}` : "";
    byId("overview").textContent = `${part}${counted(functions.length, "function")}${rest}. ${overview}${only}`;
    this.list.replaceChildren();
    this.list.scrollTop = 0;
    this.extend();
  }

  /**
   * Lets a search find what a function links to: the server lists only functions with samples, by their own names.
   * @param {Target[]} callees
   */
  include(callees) {
    const {functions} = this.page.index;
    const byKey = new Map(functions.map((each) => [each.key, each]));
    for (const {name, binary, key} of callees.filter((each) => this.page.has(each.key))) {
      const listed = byKey.get(key) ?? {name, binary, key, share: 0, samples: 0};
      if (!byKey.has(key)) functions.push(listed);
      byKey.set(key, listed);
      if (name !== listed.name) listed.calledAs = [...new Set([...listed.calledAs ?? [], name])];
    }
  }

  extend() {
    const first = this.list.childElementCount;
    this.list.append(...this.matches.slice(first, first + ROWS_PER_BATCH).map((each) => this.row(each)));
  }

  /** @param {ListedFunction} listed */
  row({name, brief, binary, suffix = "", key, share, samples}) {
    const {palette} = this.page.index;
    const part = share / this.hottest;
    const heat = Math.round((palette.length - 1) * clamp(1 + Math.log2(part) / 10, 0, 1));
    const callers = this.page.mayHaveFlame() ? flameLink({focus: name, in : binary + suffix}) : undefined;
    const attributes = {
      class: classes("row", !this.page.has(key) && "absent", name.startsWith(`${binary}+0x`) && "unnamed"),
      href: key ? functionLink(key) : callers,
      title: `${name}\n${binary}${suffix}, ${counted(samples, "sample")}`,
      style: `--heat:${palette[heat].fill};--part:${100 * part}%`,
      "data-key": key,
      "aria-current": String(key === this.current),
    };
    return html(
      "a", attributes, html("b", {}, brief ?? name), html("span", {}, percent(share)),
      html("small", {}, binary + suffix), html("i")
    );
  }

  /** @param {string} key */
  mark(key) {
    this.current = key;
    for (const row of this.list.children) {
      const isCurrent = row.getAttribute("data-key") === key;
      row.setAttribute("aria-current", String(isCurrent));
      if (isCurrent) row.scrollIntoView({block: "nearest"});
    }
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const stops = [this.search, ...this.list.querySelectorAll("a")].filter((stop) => stop.matches("input, [href]"));
    const at = stops.findIndex((stop) => stop === event.target);
    if (event.key === "ArrowDown" || event.key === "ArrowUp") {
      stops[at + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
    } else if (event.key === "Enter" && at >= 0) {
      stops[Math.max(at, 1)]?.click();
    } else if (event.key === "Escape") {
      byId("canvas").focus();
    } else {
      return;
    }
    event.preventDefault();
    event.stopPropagation();
  }
}
