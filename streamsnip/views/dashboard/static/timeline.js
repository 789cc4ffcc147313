// All of a bed's signals on one time axis, and the list of what happened to them.

import { duration, localTime } from "./axes.js";
import { band, markRow, timeAt, timeAxis } from "./charts.js";
import { openChange, openStretch, stretchName } from "./close-up.js";
import { box, html, setText, text } from "./dom.js";
import { chip, forBand } from "./parts.js";
import { eventName, moment, technicalNote } from "./words.js";

const MOST_LISTED = 200;

/** A lane is a signal with the `stretches`, `events` and `colourOf` of the time in `view`. */
export function lanesOnOneAxis(lanes, view, now) {
  const cursor = html("div", "cursor", { hidden: "" }, text(""));
  const follow = ({ clientX, currentTarget }) => {
    const time = timeAt({ clientX }, currentTarget, view);
    cursor.hidden = time < view.start || time > view.end;
    cursor.style.setProperty("--part", (time - view.start) / (view.end - view.start));
    setText(cursor.firstChild, localTime.timeOfDay(time));
  };
  const handlers = { onpointermove: follow, onpointerleave: () => (cursor.hidden = true) };
  return html(
    "div",
    "lanes",
    handlers,
    lanes.map((lane) => laneRows(lane, view, now)),
    timeAxis({ ...view, clock: localTime }),
    cursor,
  );
}

function laneRows(lane, view, now) {
  const { channel, stretches, events } = lane;
  const marks = events
    .filter((event) => event.before)
    .map((event) => ({
      time: event.time,
      title: `${channel}: ${eventName(event)} at ${moment(event.time, now)}`,
      key: `mark ${channel} ${event.id}`,
      event,
    }));
  for (const stretch of stretches) {
    stretch.title = `${stretchName(stretch)}, ${moment(stretch.start, now)}, for ${duration(stretch.end - stretch.start)}`;
  }
  // The name is the keyboard's way in: it opens the newest stretch, from which the others are a step away.
  const opener = {
    type: "button",
    title: channel,
    "data-key": `lane ${channel}`,
    onclick: () => openStretch(lane, stretches.at(-1), now),
  };
  return html(
    "div",
    "lane",
    { "data-channel": channel },
    markRow({ marks, ...view, onPick: ({ event }) => openChange(lane, event, now) }),
    band({
      ...forBand(stretches),
      ...view,
      heading: html("button", "", opener, channel),
      onPick: (stretch) => openStretch(lane, stretch, now),
    }),
  );
}

/** Newest first. Those from before `view` come under a heading that says so. */
export function eventList(lanes, view, now) {
  const all = lanes
    .flatMap((lane) => lane.events.map((event) => ({ lane, event })))
    .sort((a, b) => b.event.time - a.event.time);
  const listed = all.slice(0, MOST_LISTED);
  const isEarlier = ({ event }) => view && (event.until ?? event.time) < view.start;
  const list = (className, entries) =>
    html(
      "ol",
      className,
      {},
      entries.map(({ lane, event }) => eventItem(lane, event, now)),
    );
  const [shown, earlier] = [listed.filter((entry) => !isEarlier(entry)), listed.filter(isEarlier)];
  return [
    html("header", "", {}, html("h3", "", {}, "What happened"), all.length > 1 && text("quiet", "newest first")),
    shown.length ? list("recent", shown) : html("p", "quiet", {}, "No change or break was noted in the time shown."),
    earlier.length > 0 && html("h4", "quiet", {}, "Before the time shown"),
    earlier.length > 0 && list("earlier", earlier),
    all.length > listed.length && html("p", "quiet", {}, `${all.length - listed.length} older ones are not listed.`),
  ];
}

function eventItem(lane, event, now) {
  const { before, after } = event;
  const named = before?.name && after.name && [before, after].map(({ name }) => chip(name, lane.colourOf(name)));
  const contents = [
    html("time", "quiet", {}, moment(event.time, now)),
    text("what", html("bdi", "channel", {}, lane.channel), " ", eventName(event)),
    named && text("names", named[0], "→", named[1]),
  ];
  const opener = {
    type: "button",
    "data-key": `event ${lane.channel} ${event.id}`,
    onclick: () => openChange(lane, event, now),
  };
  const note = technicalNote(event);
  return html(
    "li",
    "",
    {},
    before ? html("button", "event", opener, contents) : box("event", contents),
    note && html("p", "quiet", {}, note),
  );
}
