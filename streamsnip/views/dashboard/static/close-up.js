// A stretch or a change, large, with what came before and after. It stays still while summaries come.

import { duration } from "./axes.js";
import { byId, setText, text } from "./dom.js";
import { absentFigure, chip, figure, sharedSpan } from "./parts.js";
import { eventName, moment } from "./words.js";

const NO_EXAMPLE = {
  other: "It fits none of the patterns, so no example of it was kept.",
  gap: "The signal was missing, or too broken to read.",
};

let opener = null;

export const stretchName = ({ kind, name }) => ({ pattern: `Pattern ${name}`, other: "No pattern", gap: "Gap" })[kind];
export const closeCloseUp = () => byId("close-up").close();

function isInside({ start, step, values }, stretch) {
  const middle = start + (step * values.length) / 2;
  return middle >= stretch.start && middle < stretch.end;
}

/** Samples of the stretch itself, if its pattern's example or a change has any. Otherwise its pattern's example. */
function exampleOf(lane, stretch) {
  const ofPattern = lane.account.examples?.find(({ name }) => name === stretch.name);
  const ofChanges = lane.events
    .flatMap(({ before, after }) => [before, after])
    .filter((side) => side && side.name === (stretch.name ?? null));
  return (
    [ofPattern, ...ofChanges].find((each) => each && stretch.kind !== "gap" && isInside(each, stretch)) ?? ofPattern
  );
}

export function openStretch(lane, stretch, now) {
  const place = lane.stretches.indexOf(stretch);
  const [before, after] = [lane.stretches[place - 1], lane.stretches[place + 1]];
  const sides = [
    ["Before", before],
    ["This stretch", stretch],
    ["After", after],
  ].filter(([, side]) => side);
  const span = sharedSpan(lane, ...sides.map(([, side]) => exampleOf(lane, side)));
  const figures = sides.map(([caption, side]) => {
    const shown = exampleOf(lane, side);
    const heading = [
      text("", caption),
      side.name && chip(side.name, side.colour),
      text("quiet", duration(side.end - side.start)),
    ];
    if (!shown) return absentFigure(heading, NO_EXAMPLE[side.kind] ?? "Its example has not been loaded.");
    const note = `${isInside(shown, side) ? "recorded" : "the same pattern, as recorded"} at ${moment(shown.start, now)}`;
    return figure({ shown, heading, colour: side.colour, span, unit: lane.unit, note });
  });
  figures[before ? 1 : 0].classList.add("subject");
  const time = `${moment(stretch.start, now)} to ${moment(stretch.end, stretch.start)}`;
  show(
    lane,
    stretchName(stretch),
    time,
    figures,
    [before, after].map((side) => side && (() => openStretch(lane, side, now))),
  );
}

export function openChange(lane, event, now) {
  const span = sharedSpan(lane, event.before, event.after);
  const figures = [
    ["Before", event.before],
    ["After", event.after],
  ].map(([caption, shown]) => {
    const colour = shown.name ? lane.colourOf(shown.name) : null;
    const heading = [text("", caption), shown.name && chip(shown.name, colour)];
    return figure({ shown, heading, colour, span, unit: lane.unit, note: `recorded at ${moment(shown.start, now)}` });
  });
  const changes = lane.events.filter((each) => each.before);
  const neighbours = [-1, 1].map((step) => changes[changes.indexOf(event) + step]);
  show(
    lane,
    eventName(event),
    moment(event.time, now),
    figures,
    neighbours.map((each) => each && (() => openChange(lane, each, now))),
  );
}

function show(lane, title, time, figures, [earlier, later]) {
  setText(byId("close-up-title"), `${lane.channel}: ${title}`);
  setText(byId("close-up-time"), `${lane.source} · ${time}`);
  byId("close-up-figures").replaceChildren(...figures);
  for (const [id, step] of Object.entries({ earlier, later })) {
    byId(id).onclick = step ?? null;
    byId(id).setAttribute("aria-disabled", !step);
  }
  if (byId("close-up").open) return;
  opener = document.activeElement.dataset.key;
  byId("close-up").showModal();
}

byId("close").onclick = closeCloseUp;
byId("close-up").onclick = ({ target, currentTarget }) => target === currentTarget && closeCloseUp();
byId("close-up").onkeydown = ({ key }) => byId({ ArrowLeft: "earlier", ArrowRight: "later" }[key])?.click();
// What opened it may have been redrawn since. This event comes late, so the reader may also have moved on.
byId("close-up").onclose = () => {
  if (!opener || document.activeElement.matches("#bed [data-key]")) return;
  document.querySelector(`[data-key="${CSS.escape(opener)}"]`)?.focus({ preventScroll: true });
};
