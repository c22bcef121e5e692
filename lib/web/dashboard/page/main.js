// Starts the dashboard, and shows the overview of the selection.

import {askServer} from "../../shared/api.js";
import {byId, closestAttribute, html, toggleTheme} from "../../shared/dom.js";
import {grouped, rounded} from "../../shared/wording.js";

import {Chart} from "./chart.js";
import {askForComparison, showComparison, showSides} from "./compare.js";
import {showFlame} from "./flames.js";
import {showFunctions} from "./functions.js";
import {groupCards, groupsOf} from "./groups.js";
import {healthOf, overheadText, showHealth} from "./health.js";
import {omissionsIn} from "./omissions.js";
import {onClick, printable, secondsOf, secondsText, timeText, whileBusy} from "./parts.js";
import {choose, selection, showSelection} from "./selection.js";

const MAX_LISTED_FUNCTIONS = "50";

const chart = new Chart();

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
  const unhealthy = healthOf(collectors).filter((host) => host.problem).length;
  const warning = html("span", {class: "warning"}, `▲ ${grouped(unhealthy)} silent or dropping samples`);
  const figures = [
    ["Time covered", secondsText(end - start), `${timeText(start)} to ${timeText(end)}`],
    totalFigure(overview),
    ["Samples", rounded(samples), `source: ${sources.join(" and ")}`],
    ["Hosts", grouped(collectors.length), unhealthy > 0 ? warning : "none silent or dropping samples"],
    ["Overhead", overheadText(collectors), "CPU time that collection added"],
  ];
  return figures.map(
    ([title, value, note]) =>
      html("div", {}, html("dt", {}, title), html("dd", {}, html("strong", {}, value), html("small", {}, note)))
  );
}

/** @param {Overview} overview */
function showOverview(overview) {
  const groups = groupsOf(overview);
  const isEmpty = overview.builds.length === 0;
  byId("notice").textContent = isEmpty ? "No samples match. Choose a longer time, or remove a filter." : "";
  byId("omissions").replaceChildren(...omissionsIn(overview));
  byId("rate").textContent = overview.event === undefined ? "CPUs busy" : `${printable(overview.event)} a second`;
  byId("figures").replaceChildren(...figuresOf(overview));
  byId("groups").replaceChildren(...groupCards(groups));
  document.querySelector("main")?.classList.toggle("empty", isEmpty);
  showHealth(overview.collectors);
  showSides(overview, groups);
}

/** @param {Error} error */
function showFailure(error) {
  byId("notice").textContent = error.message;
  for (const id of ["omissions", "figures", "groups"]) byId(id).replaceChildren();
  byId("health").hidden = true;
  document.querySelector("main")?.classList.add("empty");
}

async function showProfile() {
  const fields = selection();
  const limited = new URLSearchParams([...fields, ["limit", MAX_LISTED_FUNCTIONS]]);
  const replies = await Promise.all([askServer("api/overview", fields), askServer("api/functions", limited)]
  ).catch((/** @type {Error} */ error) => error);
  if (String(fields) !== String(selection())) return;  // the user has changed the selection meanwhile
  if (replies instanceof Error) {
    showFailure(replies);
    return;
  }
  showOverview(replies[0]);
  chart.show(replies[1]);
  showFunctions(replies[1], chart);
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
window.addEventListener("popstate", showAll);
showAll();
