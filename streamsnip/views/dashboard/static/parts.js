// The pieces that a tile, a bed's own view and a close-up share.

import { example, valueSpan } from "./charts.js";
import { box, html, setText, text } from "./dom.js";

const SLOTS = 8;
const OTHER = "var(--other)";
// Spans are rounded to a sample, so a narrower hole between two is no gap.
const LEAST_GAP_SAMPLES = 1.5;

export const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** A is 0 and AA is 26. An older daemon's snippets have numbers for names. */
const ordinal = (name) =>
  (Number(name) || [...name].reduce((sum, letter) => 26 * sum + (parseInt(letter, 36) - 9 || 0), 0)) - 1;

/**
 * A function from a pattern's name to its colour. Names last, so colours do; only a clash moves the later one on.
 * The `window`'s patterns choose first. Those of the `past` that find no colour left share a plain one.
 */
export function colouring(window, past) {
  const names = (account) => account?.patterns.map(({ name }) => name) ?? [];
  const free = new Set(Array(SLOTS).keys());
  const colours = new Map();
  for (const name of new Set([...names(window).sort((a, b) => ordinal(a) - ordinal(b)), ...names(past)])) {
    const slot = Array.from({ length: SLOTS }, (_, step) => Math.abs(ordinal(name) + step) % SLOTS).find((each) =>
      free.has(each),
    );
    colours.set(name, free.delete(slot) ? `var(--pattern-${slot})` : "var(--further)");
  }
  return (name) => colours.get(name) ?? OTHER;
}

/** An account's time from end to end, in order. A stretch's `kind` is pattern, other or gap. */
export function stretchesOf(account, colourOf, rate) {
  const each = (spans, fields) => spans.map(([start, end]) => ({ start, end, ...fields }));
  const known = [
    ...account.patterns.flatMap(({ name, spans }) => each(spans, { kind: "pattern", name, colour: colourOf(name) })),
    ...each(account.other.spans, { kind: "other", colour: OTHER }),
  ].sort((a, b) => a.start - b.start);
  return [...known, null].flatMap((stretch, index) => {
    const gap = { kind: "gap", start: known[index - 1]?.end ?? account.start, end: stretch?.start ?? account.end };
    return [(gap.end - gap.start) * rate > LEAST_GAP_SAMPLES && gap, stretch].filter(Boolean);
  });
}

/** The `spans` and `gaps` of a band. */
export const forBand = (stretches) => ({
  spans: stretches.filter(({ kind }) => kind !== "gap"),
  gaps: stretches.filter(({ kind }) => kind === "gap"),
});

export const chip = (name, colour) => html("b", "chip", { "--colour": colour }, name ?? "?");

export const unitLabel = (unit) => text("unit-label", html("bdi", "", {}, unit));

/** One axis for the examples that are to be compared. */
export const sharedSpan = (signal, ...examples) => valueSpan(examples.filter(Boolean), signal.leastHeight);

/** An example with both axes, under its `heading` and above its level and range. */
export function figure({ shown, heading, colour, span, unit, note }) {
  const measure = (name, value) => text("", `${name} `, html("b", "", {}, value), " ", html("bdi", "", {}, unit));
  return html(
    "figure",
    "",
    {},
    html("figcaption", "", {}, unitLabel(unit), heading),
    example({ values: shown.values, step: shown.step, colour, span, label: "An example of the signal" }),
    box("measures quiet", measure("level", shown.level), measure("range", shown.range), note && box("note", note)),
  );
}

export const absentFigure = (heading, reason) =>
  html("figure", "", {}, html("figcaption", "", {}, unitLabel(), heading), box("absent quiet", reason));

export function showStatus(element, words, { state }, wording) {
  if (element.dataset.state !== state) element.dataset.state = state;
  setText(words, wording);
}

/** Redraws `parent` without losing the keyboard's place, which is known by its `data-key`. */
export function redraw(parent, ...children) {
  const key = parent.contains(document.activeElement) && document.activeElement.dataset.key;
  parent.replaceChildren(...children.flat().filter(Boolean));
  if (key) parent.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}
