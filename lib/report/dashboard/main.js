const LISTED_FUNCTIONS = "50";

const chart = new Chart();
let waitingFor = 0;

/** @param {Promise<unknown>} work */
async function whileBusy(work) {
  document.body.setAttribute("aria-busy", String(++waitingFor > 0));
  await work.finally(() => document.body.setAttribute("aria-busy", String(--waitingFor > 0)));
}

/** @param {Overview} overview */
function figuresOf({window: span, samples, cpu_seconds, estimated_time, sources, collectors}) {
  if (!span) return [];
  const [start, end] = [secondsOf(span.start), secondsOf(span.end)];
  const troubled = healthOf(collectors).filter((host) => host.trouble).length;
  const warning = html("span", {class: "warning"}, `▲ ${grouped(troubled)} in trouble`);
  const figures = [
    ["Time covered", secondsText(end - start), `${timeText(start)} to ${timeText(end)}`],
    [estimated_time ? "CPU time, estimated from events" : "CPU time", secondsText(cpu_seconds), "in user mode"],
    ["Samples", rounded(samples), sources.join(" and ")],
    ["Hosts", grouped(collectors.length), troubled > 0 ? warning : "none in trouble"],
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
  byId("notice").textContent =
    overview.samples > 0 ? "" : "No samples match. Choose a longer time, or remove a filter.";
  byId("figures").replaceChildren(...figuresOf(overview));
  byId("groups").replaceChildren(...groups.map(groupCard));
  document.querySelector("main")?.classList.toggle("empty", overview.samples === 0);
  showHealth(overview.collectors);
  showSides(overview, groups);
}

/** @param {Error} error */
function showFailure(error) {
  byId("notice").textContent = error.message;
  for (const id of ["figures", "groups"]) byId(id).replaceChildren();
  byId("health").hidden = true;
  document.querySelector("main")?.classList.add("empty");
}

async function showProfile() {
  const fields = selection();
  const limited = new URLSearchParams([...fields, ["limit", LISTED_FUNCTIONS]]);
  const replies = await Promise.all([ask("overview", fields), ask("functions", limited)]
  ).catch((/** @type {Error} */ error) => error);
  if (String(fields) !== String(selection())) return;  // the reader has gone on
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
  whileBusy(Promise.all([showProfile(), showComparison()]));
}

byId("ranges").addEventListener("click", (event) => {
  const since = attributeAt(event, "data-since");
  if (since !== null) choose(["since", since], ["until", ""]);
});
onClick(byId("reload"), showAll);
onClick(byId("theme"), toggleTheme);
onClick(byId("run"), askForComparison);
window.addEventListener("popstate", showAll);
showAll();
