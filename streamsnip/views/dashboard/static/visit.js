// Fetches what the open bed's view needs, as its summaries come.

import { drawBed } from "./bed.js";
import { byId, setText } from "./dom.js";
import { byName } from "./parts.js";
import { ask, now, server } from "./server.js";
import { signalsOf } from "./ward.js";

const PAST_PATIENCE_MS = 30_000;
// Reading a history is work for Kafka, so an open view rests for this many times as long as the last read took.
const REST_FACTOR = 5;
const RETRY_MS = 3000;

export class Visit {
  #signals = [];
  #past = null;
  #pastSeconds = 0;
  #detail = { due: true, busy: false };
  #history = { due: true, busy: false, restUntil: 0 };
  #ended = false;

  constructor(source, seconds) {
    Object.assign(this, { source, seconds });
    this.#signals = signalsOf(source);
    setText(byId("past-note"), "");
    this.#draw();
  }

  end() {
    this.#ended = true;
  }

  outdate() {
    this.#detail.due = this.#history.due = true;
  }

  lookBack(seconds) {
    this.seconds = seconds;
    Object.assign(this.#history, { due: true, restUntil: 0 });
    setText(byId("past-note"), "Looking back…");
  }

  /** Safe to call at any time: each request is made only if it is due and not under way. */
  catchUp() {
    this.#attempt(
      this.#detail,
      () => this.#fetchDetail(),
      () => this.#fallBack(),
    );
    if (performance.now() < this.#history.restUntil) return;
    this.#attempt(
      this.#history,
      () => this.#fetchPast(),
      () => {
        this.#history.restUntil = performance.now() + RETRY_MS;
        // Summaries are still coming, and an old history would hide them.
        if (!server.lost && this.#past) {
          this.#past = null;
          this.#draw();
        }
        setText(byId("past-note"), "Earlier times cannot be loaded now. Trying again…");
      },
    );
  }

  async #attempt(request, fetch, fail) {
    if (!request.due || request.busy) return;
    Object.assign(request, { due: false, busy: true });
    try {
      await fetch();
    } catch (error) {
      console.warn(error);
      request.due = true;
      if (!this.#ended) fail();
    }
    request.busy = false;
  }

  async #fetchDetail() {
    this.#signals = (await ask("page/bed", { source: this.source })).sort((a, b) => byName(a.channel, b.channel));
    this.#draw();
  }

  /** What the ward view knows is coarser, but must win if it is newer. */
  #fallBack() {
    const version = (signals) => JSON.stringify(signals.map(({ sentAt, condition }) => [sentAt, condition]));
    if (version(signalsOf(this.source)) === version(this.#signals)) return;
    this.#signals = signalsOf(this.source);
    this.#draw();
  }

  async #fetchPast() {
    const { source, seconds } = this;
    const started = performance.now();
    const signals = signalsOf(source).filter(({ account }) => account);
    // A window of just the length asked for is its own history.
    const needed = signals.some(
      ({ account, eventsDropped }) => eventsDropped || Math.abs(account.end - account.start - seconds) > 0.01 * seconds,
    );
    const past = needed ? await ask("page/past", { source, seconds }, PAST_PATIENCE_MS) : [];
    if (seconds !== this.seconds || this.#ended) return;
    this.#history.restUntil = performance.now() + REST_FACTOR * (performance.now() - started);
    this.#pastSeconds = seconds;
    this.#past = past.map((each) => ({
      ...each,
      opened: signals.find(({ channel }) => channel === each.channel)?.opened,
    }));
    setText(byId("past-note"), "");
    this.#draw();
  }

  #draw() {
    if (this.#ended) return;
    // A new window has new names for its patterns, and may be a new patient's.
    const sameWindow = (each) =>
      this.#signals.some(({ channel, opened }) => channel === each.channel && opened === each.opened);
    drawBed(
      this.source,
      this.#signals,
      this.#past?.filter(sameWindow),
      this.#past ? this.#pastSeconds : this.seconds,
      now(),
    );
  }
}
