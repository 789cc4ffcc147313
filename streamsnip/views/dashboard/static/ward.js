// The ward view: a tile for each bed, those that changed first, sized to fill the screen.

import { byId, html, setText, text } from "./dom.js";
import { byName } from "./parts.js";
import { linkTo, route, signalFilter, wardLink } from "./route.js";
import { mostPressing, statusOf, urgency } from "./status.js";
import { drawTile, MOST_TRACED, showTileStatus } from "./tile.js";

// Sizes in ems of the tile's own font, and the least font in pixels at which each form is readable.
const FULL = { width: 27, frame: 5, traced: 9.4, untraced: 2.6, leastFont: 11.5 };
const COMPACT = { width: 15.5, frame: 3, traced: 4.6, untraced: 2, leastFont: 10 };
const SCROLLING_FONT = 13;
const LARGEST_FONT = 30;

const COUNTED = {
  all: "all",
  flat: "flat",
  changed: "changed",
  unsound: "unreliable",
  stale: "not live",
  unjudged: "not judged",
  unchanged: "unchanged",
  ended: "ended",
};
const ALWAYS_COUNTED = ["all", "changed", "stale", "unchanged"];

/** By source: its signals by channel, its tile, and the signals that the tile has drawn. */
const beds = new Map();

export const signalsOf = (source) =>
  [...(beds.get(source)?.signals.values() ?? [])].sort((a, b) => byName(a.channel, b.channel));
export const tileOf = (source) => beds.get(source)?.tile;

/** With `whole`, what is not among `signals` is gone. */
export function updateBeds(signals, whole) {
  if (whole) beds.forEach((bed) => bed.signals.clear());
  for (const signal of signals) {
    if (!beds.has(signal.source)) beds.set(signal.source, { signals: new Map(), tile: html("a", "tile"), drawn: [] });
    beds.get(signal.source).signals.set(signal.channel, signal);
  }
  for (const [source, bed] of beds) if (bed.signals.size === 0) beds.delete(source);
}

/** Bring each bed's status up to `now`, count them, and show those that the route asks for. */
export function refreshWard(now) {
  const wanted = signalFilter([...beds.keys()]);
  const named = [...beds]
    .map(([source, bed]) => {
      const signals = signalsOf(source).filter(wanted);
      return { source, bed, signals, statuses: signals.map((signal) => statusOf(signal, now)) };
    })
    .filter(({ signals }) => signals.length);
  const chosen = Object.hasOwn(COUNTED, route().get("state")) ? route().get("state") : "all";
  showCounts(named, chosen);
  const shown = named.filter(({ statuses }) => isIn(chosen, statuses));
  showEmptiness(shown.length);
  if (byId("ward").hidden) return;

  const rank = route().get("order") === "name" ? () => 0 : ({ statuses }) => urgency(mostPressing(statuses));
  shown.sort((a, b) => rank(a) - rank(b) || byName(a.source, b.source));
  for (const { source, bed, signals, statuses } of shown) {
    if (signals.length !== bed.drawn.length || signals.some((signal, index) => signal !== bed.drawn[index])) {
      drawTile(bed.tile, (bed.drawn = signals), now);
    }
    showTileStatus(bed.tile, statuses);
    if (bed.tile.getAttribute("href") !== linkTo({ source })) bed.tile.setAttribute("href", linkTo({ source }));
  }
  arrange(shown.map(({ bed }) => bed.tile));
  fitTiles(shown.length, Math.max(0, ...shown.map(({ signals }) => signals.length)));
}

/** A bed is counted under each of its signals' states, but as unchanged or ended only if none is more pressing. */
function isIn(state, statuses) {
  if (state === "unchanged" || state === "ended") return mostPressing(statuses).state === state;
  return state === "all" || statuses.some((status) => status.state === state);
}

function showCounts(named, chosen) {
  const counts = byId("counts");
  if (!counts.children.length) {
    counts.append(
      ...Object.entries(COUNTED).map(([state, words]) =>
        html("a", "", { "data-state": state }, text("count"), ` ${words}`),
      ),
    );
  }
  for (const link of counts.children) {
    const { state } = link.dataset;
    const count = named.filter(({ statuses }) => isIn(state, statuses)).length;
    setText(link.firstChild, String(count));
    link.hidden = count === 0 && state !== chosen && !ALWAYS_COUNTED.includes(state);
    link.classList.toggle("none", count === 0);
    link.setAttribute("aria-current", state === chosen);
    link.setAttribute("href", wardLink({ state: state === "all" ? null : state }));
  }
}

/** Moves as few tiles as it can, since each must be laid out again, and keeps the keyboard's place. */
function arrange(tiles) {
  const ward = byId("ward");
  const focused = document.activeElement;
  const kept = new Set(tiles);
  for (const tile of [...ward.children]) if (!kept.has(tile)) tile.remove();
  tiles.forEach((tile, index) => {
    if (ward.children[index] !== tile && ward.children[index + 1] === tile) ward.children[index].remove();
    if (ward.children[index] !== tile) ward.insertBefore(tile, ward.children[index] ?? null);
  });
  if (kept.has(focused) && document.activeElement !== focused) focused.focus({ preventScroll: true });
}

function fitTiles(count, signals) {
  if (count === 0) return;
  const ward = byId("ward");
  const { offsetWidth: width, offsetHeight: height } = ward;
  const [full, compact] = [FULL, COMPACT].map((size) => largestFit(size, count, signals, width, height));
  const form =
    width <= 700
      ? "scrolling"
      : full.font >= FULL.leastFont
        ? "full"
        : compact.font >= COMPACT.leastFont
          ? "compact"
          : "scrolling";
  const scrolling = { columns: Math.max(1, Math.floor(width / (FULL.width * SCROLLING_FONT))), font: SCROLLING_FONT };
  const fit = { full, compact, scrolling }[form];
  if (ward.dataset.form !== form) ward.dataset.form = form;
  ward.style.setProperty("--columns", fit.columns);
  ward.style.setProperty("--font", `${Math.min(fit.font, LARGEST_FONT).toFixed(1)}px`);
  ward.style.setProperty("--tallest", `${(1.5 * (fit.tall ?? 0)).toFixed(1)}em`);
}

/** The number of columns that gives `count` tiles of that many `signals` the largest font without scrolling. */
function largestFit(size, count, signals, width, height) {
  const tall =
    size.frame + size.traced * Math.min(signals, MOST_TRACED) + size.untraced * Math.max(0, signals - MOST_TRACED);
  let best = { columns: 1, font: 0 };
  for (let columns = 1; columns <= Math.min(count, 40); columns++) {
    const font = Math.min(width / columns / size.width, height / Math.ceil(count / columns) / tall);
    if (font > best.font) best = { columns, font, tall };
  }
  return best;
}

function showEmptiness(shown) {
  const empty = byId("empty");
  const [heading, advice] = beds.size
    ? ["No bed matches", "Clear the search, or choose “all” above."]
    : ["No beds yet", "A bed appears here as soon as one of its signals has been summarised."];
  empty.hidden = shown > 0 || byId("ward").hidden;
  setText(empty.querySelector("h2"), heading);
  setText(empty.querySelector("p"), advice);
}
