const FUNCTION_ROWS = 12;

/**
 * @param {Ranking} ranking
 * @param {Chart} chart
 */
function showFunctions({functions}, chart) {
  const hottest = functions[0]?.share || 1;
  const namesakes = groupedBy(functions, (each) => baseName(each.binary));
  /** @param {Ranked} ranked */
  const row = (ranked) => {
    const {brief, binary, build, key, samples, share, history} = ranked;
    const colour = history ? seriesColour(functions.indexOf(ranked)) : null;
    const hasOtherBuilds = namesakes.get(baseName(binary))?.some((other) => other.build !== build);
    const attributes = {
      class: "row",
      href: key ? `./?${selection()}#${new URLSearchParams({f: key})}` : undefined,
      title: `${visible(ranked.function)}\n${visible(binary)}`,
      style: colour ?? undefined,
    };
    const element = html(
      "a", attributes, html("i", {class: "swatch"}), html("code", {}, brief),
      html(
        "span", {}, visible(baseName(binary)), " ", hasOtherBuilds && html("small", {}, build.slice(0, BUILD_DIGITS))
      ),
      numberCell(grouped(samples)), meter(share / hottest), numberCell(percent(share))
    );
    element.addEventListener("pointerenter", () => chart.emphasise(colour));
    element.addEventListener("pointerleave", () => chart.emphasise(null));
    return element;
  };
  byId("functions")
    .replaceChildren(
      headingRow(["", "Function (a click opens its graph)", "Binary"], ["Samples", "", "Time"]),
      ...firstRows(functions, FUNCTION_ROWS, row)
    );
}
