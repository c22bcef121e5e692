// Starts the explorer.

import {selection} from "../../shared/api.js";
import {byId, html} from "../../shared/dom.js";
import {restoreTheme} from "../../shared/theme.js";

import {listenToClicks, listenToKeys} from "./controls.js";
import {PageData} from "./data.js";
import {Explorer} from "./explorer.js";
import {flameLink} from "./link.js";

restoreTheme();
const page = new PageData();
const ramp = page.index.palette.map(({fill}) => fill).join();
document.documentElement.style.setProperty("--ramp", `linear-gradient(to right,${ramp})`);
if (page.index.live) byId("brand").append(html("a", {href: `dashboard?${selection()}`}, "Dashboard"));
if (page.index.firstFlame && !location.hash) history.replaceState(null, "", flameLink(page.index.firstFlame));
document.body.classList.toggle("without-flame", !page.mayHaveFlame());
const explorer = new Explorer(page);
listenToKeys(explorer);
listenToClicks(explorer);
window.addEventListener("hashchange", () => explorer.showLinked());
explorer.showLinked();
