function start() {
  const library = new Library();
  const ramp = library.index.palette.map(({fill}) => fill).join();
  document.documentElement.style.setProperty("--ramp", `linear-gradient(to right,${ramp})`);
  if (library.index.live) byId("brand").append(html("a", {href: `dashboard${location.search}`}, "Dashboard"));
  const explorer = new Explorer(library);
  followKeys(explorer);
  followClicks(explorer);
  window.addEventListener("hashchange", () => explorer.follow());
  explorer.follow();
}

start();
