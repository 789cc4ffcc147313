// One bed at a glance: for each signal, the usual beside the newest, above a band of when each pattern held.

import { localTime } from "./axes.js";
import { band, markRow, timeAxis, trace } from "./charts.js";
import { box, html, text } from "./dom.js";
import { chip, colouring, forBand, sharedSpan, showStatus, stretchesOf, unitLabel } from "./parts.js";
import { mostPressing, statusOf, urgency, usualCaption } from "./status.js";
import { eventName, isDistant, lagNote } from "./words.js";

export const MOST_TRACED = 3;
const LONGEST_NAME = 60;
const LONGEST_BAND = 1.05 * 3600;
const MOST_SHARES = 3;

/** Names of beds mostly differ at their ends, so a very long one loses its middle. */
const shortened = (name) => (name.length > LONGEST_NAME ? `${name.slice(0, 24)}…${name.slice(-32)}` : name);

export function drawTile(tile, signals, now) {
  const { source } = signals[0];
  const view = sharedView(signals.map(({ account }) => account).filter(Boolean));
  const pressing = signals.toSorted(
    (a, b) => urgency(statusOf(a, now)) - urgency(statusOf(b, now)) || (b.rate ?? 0) - (a.rate ?? 0),
  );
  const traced = pressing.slice(0, MOST_TRACED);
  const lag = lagNote(signals) || (view && isDistant(view.end, now) && `Signal of ${localTime.day(view.end)}`);
  tile.replaceChildren(
    html(
      "header",
      "",
      {},
      html("h2", "", { title: source }, html("bdi", "source", {}, shortened(source))),
      text("badge"),
    ),
    ...(lag ? [box("lag warn", lag)] : []),
    ...signals.map((signal) => signalRow(signal, view, traced.includes(signal))),
    ...(view ? [timeAxis({ ...view, clock: localTime })] : []),
  );
}

export function showTileStatus(tile, statuses) {
  const pressing = mostPressing(statuses);
  showStatus(tile, tile.querySelector(".badge"), pressing, pressing.label);
  tile.querySelectorAll(".signal").forEach((row, index) => {
    showStatus(row, row.querySelector(".status"), statuses[index], statuses[index].text);
  });
}

/** The time that all of a bed's bands show. A trend's day-long window must not squeeze the waveforms' hour. */
function sharedView(accounts) {
  if (accounts.length === 0) return null;
  const end = Math.max(...accounts.map(({ end }) => end));
  const short = accounts.filter(({ start, end }) => end - start <= LONGEST_BAND);
  const start = Math.min(...short.map(({ start }) => start));
  return {
    start: short.length ? Math.max(start, end - LONGEST_BAND) : Math.max(...accounts.map(({ start }) => start)),
    end,
  };
}

function signalRow(signal, view, traced) {
  const { account, cause } = signal;
  const heading = box("heading", html("bdi", "channel", { title: signal.channel }, signal.channel), text("status"));
  if (!account)
    return box(`signal ${traced ? "traced" : ""}`, heading, traced && box("absent quiet", cause && eventName(cause)));
  const colourOf = colouring(account);
  const held = band({
    ...forBand(stretchesOf(account, colourOf, signal.rate)),
    ...view,
    label: "When each pattern held",
  });
  if (!traced) return box("signal", heading, box("drawn", held));
  // Shares are of the whole window, so they are left out where the band shows only part of it.
  if (account.start >= view.start - 1) heading.firstChild.after(shares(account, colourOf));
  const marks = markRow({ marks: signal.changes.map((time) => ({ time, title: "Change" })), ...view });
  return box("signal traced", heading, box("drawn", usualAndNow(signal, colourOf), marks, held));
}

function shares({ patterns, unanalysed }, colourOf) {
  const each = patterns
    .slice(0, MOST_SHARES)
    .map(({ name, share }) => text("share", chip(name, colourOf(name)), share));
  const more = patterns.length > MOST_SHARES && text("share", `+${patterns.length - MOST_SHARES}`);
  return box("shares", each, more, unanalysed && text("share", text("chip hatched"), `${unanalysed} gaps`));
}

function usualAndNow(signal, colourOf) {
  const { usual, latest, unit } = signal;
  if (!usual) return box("absent quiet", "Too little unbroken signal");
  const span = sharedSpan(signal, usual, latest);
  const side = (className, caption, shown) => {
    const lines = [{ start: 0, step: shown.step, values: shown.values, colour: colourOf(shown.name) }];
    const drawn = trace({ lines, span, ticks: 3, label: `${caption} signal` });
    return box(
      className,
      box("caption", unitLabel(unit), text("", caption), chip(shown.name, colourOf(shown.name))),
      drawn,
    );
  };
  const newest = latest?.values.length > 0 && side("newest", "Latest", latest);
  return box("pair", side("usual", usualCaption(signal), usual), newest);
}
