// Times and events in a nurse's words. Times are Unix seconds, shown in the browser's zone.

import { duration, localTime } from "./axes.js";

const CLOSINGS = {
  new_session: "New patient",
  discharged: "Discharged",
  new_rate: "Started afresh: the monitor’s sampling changed",
  new_unit: "Started afresh: the unit changed",
  gap: "Started afresh after a long gap",
  clock_jump: "Started afresh: the monitor’s clock jumped",
  expired: "Ended after a long silence",
};
const KINDS = {
  silent: "Signal stopped",
  resumed: "Signal came back",
  split: "Data arrives by two routes, so it cannot be trusted",
  unusable_settings: "Cannot be analysed with the present settings",
  refused: "Not analysed: the system is full",
  fault: "A fault stopped the analysis",
};

export const isDistant = (time, now) => Math.abs(time - now) >= 12 * 3600;

/** With the date unless it is close to `now`, so that a replay or an old summary shows as one. */
export const moment = (time, now) => (isDistant(time, now) ? localTime.label(time) : localTime.timeOfDay(time));

/** To the minute once it is longer than one, so that a wall of figures does not tick. */
export const roughly = (seconds) => duration(seconds < 60 ? Math.round(seconds) : 60 * Math.round(seconds / 60));

/** How far the analysis of any of `signals` trails the clock, as when it is working through a backlog. */
export function lagNote(signals) {
  const behind = Math.max(0, ...signals.map((signal) => signal.behind ?? 0));
  return behind > 0 && `${roughly(behind)} behind`;
}

export const listed = (words) => new Intl.ListFormat("en-GB").format(words);

export function eventName({ kind, reason, aspects, time, until }) {
  if (aspects) return aspects.length ? `Change in ${listed(aspects)}` : "Change";
  if (kind === "gap") return `No signal for ${duration(until - time)}`;
  if (kind === "window_closed") return CLOSINGS[reason] ?? "Started afresh for a technical reason";
  return KINDS[kind] ?? kind;
}

/** The daemon's own sentence, where somebody has to mend something. */
export function technicalNote({ kind, detail }) {
  return ["split", "unusable_settings", "refused", "fault"].includes(kind) ? `For technical staff: ${detail}` : null;
}
