// Asks the server for changes each second, and shows the view that the address's fragment names.

import { localTime } from "./axes.js";
import { refreshBed } from "./bed.js";
import { closeCloseUp } from "./close-up.js";
import { byId, html, setText } from "./dom.js";
import { linkTo, route, wardLink } from "./route.js";
import { fetchNews, now, server } from "./server.js";
import { Visit } from "./visit.js";
import { refreshWard, tileOf, updateBeds } from "./ward.js";

const POLL_MS = 1000;
const HOURS = [1, 4, 12, 24];

let visit = null;
let wardScroll = 0;
/** The ward view's address, if it is one step back in the browser's history. */
let cameFrom = null;

async function poll() {
  try {
    const news = await fetchNews();
    server.lost = false;
    updateBeds(news.signals, news.whole);
    if (news.whole || news.signals.some(({ source }) => source === visit?.source)) visit?.outdate();
    setText(byId("title"), news.title);
    document.title = `${news.title} · streamsnip`;
    setText(byId("unreadable"), news.unreadable ? `Messages that could not be read: ${news.unreadable}` : "");
  } catch (error) {
    console.warn(error);
    server.lost = true;
  }
  setTimeout(poll, POLL_MS);
  visit?.catchUp();
  refresh();
}

function refresh() {
  const since = server.heardAt ? ` Nothing below has been updated since ${localTime.timeOfDay(server.heardAt)}.` : "";
  const problem = server.lost ? `Disconnected.${since} Trying again…` : server.problem;
  setText(byId("problem"), problem ?? "");
  byId("problem").hidden = !problem;
  document.body.classList.toggle("cut-off", Boolean(problem));
  setText(byId("date"), localTime.day(now()));
  setText(byId("clock"), localTime.timeOfDay(now()));
  refreshWard(now());
  if (visit) refreshBed(now());
}

function navigate(event) {
  const source = route().get("source");
  const hours = HOURS.find((count) => count === Number(route().get("hours"))) ?? HOURS[0];
  const left = visit?.source;
  if (!visit) wardScroll = byId("ward").scrollTop;
  byId("ward").hidden = byId("choices").hidden = source !== null;
  byId("bed").hidden = source === null;
  if (document.activeElement !== byId("filter")) byId("filter").value = route().get("filter") ?? "";
  byId("order").value = route().get("order") === "name" ? "name" : "";
  byId("back").href = wardLink();
  HOURS.forEach((count, index) => byId("lookback").children[index].setAttribute("aria-pressed", count === hours));

  if (source === (left ?? null)) visit?.lookBack(3600 * hours);
  else enter(source, hours, left === undefined ? event?.oldURL : null);
  visit?.catchUp();
  refresh();
  if (source === null && left !== undefined) {
    byId("ward").scrollTop = wardScroll;
    tileOf(left)?.focus({ preventScroll: true });
  }
}

function enter(source, hours, from) {
  closeCloseUp();
  visit?.end();
  visit = source === null ? null : new Visit(source, 3600 * hours);
  cameFrom = from;
  byId("bed").scrollTop = 0;
  byId("bed").focus({ preventScroll: true });
}

/** Adds no step to the browser's history, so that Back does not open the bed again. */
function leaveBed(event) {
  event.preventDefault();
  if (cameFrom) history.back();
  else location.replace(wardLink());
  cameFrom = null;
}

byId("lookback").append(
  ...HOURS.map((hours) =>
    html("button", "", { type: "button", onclick: () => location.replace(linkTo({ hours })) }, `${hours} h`),
  ),
);
byId("zone").textContent = `Times are in ${Intl.DateTimeFormat().resolvedOptions().timeZone}`;
byId("filter").oninput = ({ target }) => location.replace(linkTo({ filter: target.value }));
byId("order").onchange = ({ target }) => location.replace(linkTo({ order: target.value }));
byId("back").onclick = leaveBed;
addEventListener(
  "keydown",
  (event) => event.key === "Escape" && !event.repeat && visit && !byId("close-up").open && leaveBed(event),
);
addEventListener("hashchange", navigate);
addEventListener("resize", refresh);
await poll();
setInterval(refresh, POLL_MS); // also while a request hangs
navigate();
