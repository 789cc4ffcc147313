// A bed's own view. It is drawn at once from what the ward view knows, and again as the detail and the past arrive.

import { duration } from "./axes.js";
import { closeCloseUp, openStretch } from "./close-up.js";
import { box, byId, html, setText, text } from "./dom.js";
import { absentFigure, chip, colouring, figure, redraw, sharedSpan, showStatus, stretchesOf } from "./parts.js";
import { isLive, mostPressing, statusOf, usualCaption } from "./status.js";
import { eventList, lanesOnOneAxis } from "./timeline.js";
import { eventName, lagNote, listed, moment, roughly, technicalNote } from "./words.js";

let drawn = [];

/** Whose signals these are. Nothing of one patient may stay on the screen under the next. */
const patientOf = (signals) =>
  JSON.stringify([
    ...new Set(signals.filter(({ account }) => account).map(({ source, session }) => `${source} ${session}`)),
  ]);

/** `past` holds an account of the last `seconds` for each signal that has one, and is null until it has come. */
export function drawBed(source, signals, past, seconds, now) {
  if (patientOf(signals) !== patientOf(drawn)) closeCloseUp();
  drawn = signals;
  const lanes = signals.map((signal) => laneOf(signal, past ?? []));
  const charted = lanes.filter(({ account }) => account);
  const end = Math.max(...charted.map(({ window }) => window.end));
  const view = charted.length
    ? { start: Math.max(end - seconds, Math.min(...charted.map(({ account }) => account.start))), end }
    : null;
  const lag = lagNote(signals);

  setText(byId("bed-name"), source);
  redraw(byId("bed-facts"), view && text("", `signal up to ${moment(end, now)}`), lag && text("warn", lag));
  redraw(byId("now"), signals.length ? lanes.map(nowCard) : html("p", "quiet", {}, "Nothing has come from this bed."));
  redraw(byId("lanes"), view && [lanesOnOneAxis(charted, view, now), extent(view, past && seconds, now)]);
  redraw(
    byId("patterns"),
    charted.map((lane) => patternsCard(lane, now)),
  );
  redraw(byId("events"), eventList(lanes, view, now));
  byId("timeline").hidden = byId("glossary").hidden = !view;
  byId("events").hidden = !signals.some(({ events }) => events);
  refreshBed(now);
}

export function refreshBed(now) {
  const statuses = drawn.map((signal) => statusOf(signal, now));
  const pressing = statuses.length ? mostPressing(statuses) : { state: "stale", label: "Unknown" };
  showStatus(byId("bed-heading"), byId("bed-badge"), pressing, pressing.label);
  statuses.forEach((status, index) => {
    const card = byId("now").children[index];
    showStatus(card, card.querySelector(".status"), status, status.text);
    const caption = card.querySelector(".latest-caption");
    if (caption) setText(caption, isLive(status) ? "Latest" : "Last seen");
  });
  byId("bed").classList.toggle(
    "unsound",
    statuses.some(({ state }) => state === "unsound"),
  );
}

function laneOf(signal, past) {
  const history =
    signal.account && past.findLast((each) => ["channel", "session", "unit"].every((key) => each[key] === signal[key]));
  // The history's copy of an event wins, as its patterns' names are those of its account.
  const once = new Map([...(signal.events ?? []), ...(history?.events ?? [])].map((event) => [event.id, event]));
  const events = [...once.values()].sort((a, b) => a.time - b.time);
  if (!signal.account) return { ...signal, events, colourOf: colouring() };
  const account = history?.account ?? signal.account;
  const colourOf = colouring(signal.account, account);
  return {
    ...signal,
    window: signal.account,
    account,
    events,
    colourOf,
    stretches: stretchesOf(account, colourOf, signal.rate),
  };
}

function extent({ start, end }, searched, now) {
  const all = searched && end - start < 0.98 * searched ? ", which is all there is to show" : "";
  return html(
    "p",
    "extent quiet",
    {},
    `${moment(start, now)} to ${moment(end, start)}: ${roughly(end - start)}${all}.`,
  );
}

function nowCard(lane) {
  const { usual, latest, unit, colourOf, cause } = lane;
  const header = html("header", "", {}, html("h3", "", {}, html("bdi", "channel", {}, lane.channel)), text("status"));
  const note = cause && technicalNote(cause);
  const why = note && box("why", html("strong", "", {}, `${eventName(cause)}.`), html("p", "quiet", {}, note));
  if (!usual)
    return html(
      "section",
      "card signal",
      {},
      header,
      why,
      lane.account && box("absent quiet", "Too little unbroken signal."),
    );
  const span = sharedSpan(lane, usual, latest);
  const side = (caption, shown) =>
    figure({
      shown,
      heading: [caption, chip(shown.name, colourOf(shown.name))],
      colour: colourOf(shown.name),
      span,
      unit,
    });
  const newest = latest?.values.length
    ? side(text("latest-caption"), latest)
    : absentFigure(
        "Latest",
        latest ? "The analysis is of an older version, which does not send it." : "Too much of it is missing.",
      );
  return html("section", "card signal", {}, header, why, box("drawn pair", side(usualCaption(lane), usual), newest));
}

function patternsCard(lane, now) {
  const { account, colourOf, unit, snippets, usual } = lane;
  if (!account.examples?.length) return null;
  const patterns = account.patterns.map(({ name, share, spans }, index) => {
    const shown = account.examples[index];
    const difference = shown.differsIn.length
      ? `; differs from ${account.patterns[0].name} in ${listed(shown.differsIn)}`
      : "";
    const own = lane.stretches.filter((stretch) => stretch.name === name);
    const opener = {
      type: "button",
      "data-key": `pattern ${lane.channel} ${name}`,
      onclick: () => own.length && openStretch(lane, own.at(-1), now),
    };
    const heading = html(
      "button",
      "",
      opener,
      chip(name, colourOf(name)),
      html("b", "coverage", {}, share),
      shown.flat && text("quiet", shown.flat),
    );
    const time = duration(spans.reduce((sum, [start, end]) => sum + end - start, 0));
    const note = `${time} in ${spans.length > 1 ? `${spans.length} stretches` : "one stretch"}${difference}`;
    return figure({ shown, heading, colour: colourOf(name), span: sharedSpan(lane, shown, usual), unit, note });
  });
  const rest = [
    account.other.share && `${account.other.share} fits no pattern`,
    account.unanalysed && `${account.unanalysed} missing or too broken to read`,
  ];
  const snippetFigures = (snippets ?? []).map((shown) => {
    const heading = [`Snippet ${shown.name}`, text("quiet", `· ${shown.share} · ${moment(shown.start, now)}`)];
    return figure({ shown, heading, colour: "var(--quiet)", span: sharedSpan(lane, shown, usual), unit });
  });
  const title = html(
    "h3",
    "",
    {},
    html("bdi", "channel", {}, lane.channel),
    ` patterns over ${roughly(account.end - account.start)}`,
  );
  return html(
    "section",
    "card",
    {},
    html("header", "", {}, title, text("quiet", rest.filter(Boolean).join(" · "))),
    box("gallery drawn patterns", patterns),
    snippetFigures.length > 0 &&
      html("h4", "quiet", {}, `Snippets of the last ${roughly(lane.window.end - lane.window.start)}`),
    box("gallery drawn snippets", snippetFigures),
  );
}
