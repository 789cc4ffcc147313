// Puts the daemon's verdict and a stream's condition into words. All that is decided here is that `staleAt` has
// passed, so that a signal stops looking live even when the server is gone.

import { roughly } from "./words.js";

/** The most pressing first. */
export const STATES = ["flat", "changed", "unsound", "stale", "unjudged", "unchanged", "ended"];
// After these no summary is awaited, so an empty bed or a line that was taken out does not call for attention.
const ENDINGS = { new_session: "New patient", discharged: "Discharged", expired: "Ended" };

const status = (state, label, lasting) => ({ state, label, text: lasting ? `${label} ${lasting}` : label });

/** `label` is a word or two, and `text` adds for how long. */
export function statusOf(signal, now) {
  const { condition, since, cause, latest } = signal;
  if (condition === "unsound") return status("unsound", "Unreliable");
  if (condition === "silent") return status("stale", "No signal", `for ${roughly(now - since)}`);
  if (condition === "stopped") return status("stale", "Not analysed");
  if (condition === "ended") {
    const ending = ENDINGS[cause.reason];
    return status(ending ? "ended" : "stale", ending ?? "Interrupted", `${roughly(now - since)} ago`);
  }
  if (condition === "waiting") return status("stale", "Waiting", "for enough signal");
  if (now > signal.staleAt) return status("stale", "Not updated", `for ${roughly(now - signal.sentAt)}`);
  if (!latest) return status("unjudged", "Too broken", "to judge");
  const held = latest.since && roughly(signal.account.end - latest.since + now - signal.sentAt);
  // A run that fills the window may have begun long before it.
  const fills = latest.since <= signal.account.start;
  if (latest.flat)
    return status("flat", latest.flat, latest.inFlatPattern && held && `for ${fills ? "at least " : ""}${held}`);
  if (latest.state === "changed") return status("changed", "Changed", held && `${held} ago`);
  return latest.state
    ? status("unchanged", "Unchanged", held && !fills && `for ${held}`)
    : status("unjudged", "Not judged");
}

/** What to call the pattern that the newest signal is set against. */
export const usualCaption = ({ latest }) =>
  ({ changed: "Usual before", unchanged: "Usual" })[latest?.state] ?? "Commonest";

export const urgency = ({ state }) => STATES.indexOf(state);
export const isLive = ({ state }) => !["stale", "unsound", "ended"].includes(state);

/** A bed's status is that of its most pressing signal. */
export const mostPressing = (statuses) => statuses.reduce((a, b) => (urgency(b) < urgency(a) ? b : a));
