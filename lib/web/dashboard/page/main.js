// Starts the dashboard, and shows the overview of the selection.

import {askServer, failureNote, newRequestSignals, selection, waitingNote} from "../../shared/api.js";
import {byId, closestAttribute, html} from "../../shared/dom.js";
import {restoreTheme, toggleTheme} from "../../shared/theme.js";
import {grouped, rounded} from "../../shared/wording.js";

import {Chart} from "./chart.js";
import {askForComparison, clearComparison, isShown, showComparison, showSides} from "./compare.js";
import {showFlame, showLinkedFlames} from "./flames.js";
import {showFunctions} from "./functions.js";
import {groupCards, groupsOf} from "./groups.js";
import {overheadText, showHealth, troubleNote} from "./health.js";
import {omissionsIn} from "./omissions.js";
import {onClick, printable, secondsOf, secondsText, timeText, whileBusy} from "./parts.js";
import {choose, showSelection} from "./selection.js";

const MAX_LISTED_FUNCTIONS = "50";

const chart = new Chart();
const main = byId("main");
const newSignal = newRequestSignals();

/** @param {Overview} overview */
function totalFigure({measure, event, events, cpu_seconds, estimated_time}) {
  if (event !== undefined) return [printable(event), rounded(Math.round(events ?? 0)), "events, not time"];
  const notes = new Map([
    ["user-time", "kernel time was not recorded"],
    ["partly-user-time", "partly user time only: some runs did not record kernel time"],
  ]);
  const title = measure === "user-time" ? "User time only" : "CPU time";
  return [
    estimated_time ? `${title}, estimated from events` : title, secondsText(cpu_seconds),
    notes.get(measure) ?? "user and kernel"
  ];
}

/** @param {Overview} overview */
function figuresOf(overview) {
  const {window: span, samples, sources, collectors} = overview;
  if (!span) return [];
  const [start, end] = [secondsOf(span.start), secondsOf(span.end)];
  const figures = [
    ["Time covered", secondsText(end - start), `${timeText(start)} to ${timeText(end)}`],
    totalFigure(overview),
    ["Samples", rounded(samples), `source: ${sources.join(" and ")}`],
    ["Hosts", grouped(collectors.length), troubleNote(collectors)],
    ["Overhead", overheadText(collectors), "CPU time that collection added"],
  ];
  return figures.map(
    ([title, value, note]) =>
      html("div", {}, html("dt", {}, title), html("dd", {}, html("strong", {}, value), html("small", {}, note)))
  );
}

/** @param {Overview} overview */
function whyEmpty(overview) {
  const names = [...selection().keys()];
  if (overview.empty_database || names.length === 0) {
    return "There are no samples yet. Record some with cfgprof record, or start cfgprofd, and reload.";
  }
  const hasTime = names.includes("since") || names.includes("until");
  const hasFilter = names.some((name) => name !== "since" && name !== "until");
  if (!hasFilter) return "No samples match. Choose a longer time.";
  return `No samples match. ${hasTime ? "Choose a longer time, or remove" : "Remove"} a filter.`;
}

/** @param {Overview} overview */
function showOverview(overview) {
  const groups = groupsOf(overview);
  const isEmpty = overview.builds.length === 0;
  byId("notice").textContent = isEmpty ? whyEmpty(overview) : "";
  byId("omissions").replaceChildren(...omissionsIn(overview));
  byId("rate").textContent = overview.event === undefined ? "CPUs busy" : `${printable(overview.event)} a second`;
  byId("figures").replaceChildren(...figuresOf(overview));
  byId("groups").replaceChildren(...groupCards(groups));
  main.classList.toggle("empty", isEmpty);
  showHealth(overview);
  showSides(overview, groups);
}

/** @param {Error} error */
function showFailure(error) {
  byId("notice").replaceChildren(...failureNote(error.message, showAll));
  for (const id of ["omissions", "figures", "groups"]) byId(id).replaceChildren();
  byId("health").hidden = true;
  main.classList.add("empty");
}

async function showProfile() {
  const signal = newSignal();
  const fields = selection();
  const limited = new URLSearchParams([...fields, ["limit", MAX_LISTED_FUNCTIONS]]);
  const focused = document.activeElement?.getAttribute("data-field");
  main.classList.add("stale");
  byId("waiting").replaceChildren(waitingNote());
  const replies =
    await Promise.all([askServer("api/overview", fields, signal), askServer("api/functions", limited, signal)]
    ).catch((/** @type {Error} */ error) => error);
  if (signal.aborted) return;
  main.classList.remove("stale");
  byId("waiting").replaceChildren();
  if (replies instanceof Error) {
    showFailure(replies);
    return;
  }
  showOverview(replies[0]);
  chart.show(replies[1]);
  showFunctions(replies[1], chart);
  // The button that was pressed has been made anew.
  if (focused && document.activeElement === document.body) {
    const button = [...main.querySelectorAll("button")].find((each) => each.getAttribute("data-field") === focused);
    button?.focus({preventScroll: true});
  }
}

function showAll() {
  showSelection();
  whileBusy(Promise.all([showProfile(), showFlame(), showComparison()]));
}

byId("ranges").addEventListener("click", (event) => {
  const since = closestAttribute(event, "data-since");
  if (since !== null) choose(["since", since], ["until", ""]);
});
onClick(byId("reload"), showAll);
onClick(byId("theme"), toggleTheme);
onClick(byId("run"), askForComparison);
byId("sides").addEventListener("change", clearComparison);
window.addEventListener("popstate", () => isShown() ? showLinkedFlames() : showAll());
restoreTheme();
showAll();
