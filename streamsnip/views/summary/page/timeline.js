// An account, drawn with the shared charts. Places count samples; the charts are given times.

import { calendar, duration, elapsed, sampleCount } from "../../common/static/axes.js";
import { band, example, timeAxis, trace, valueSpan } from "../../common/static/charts.js";
import { box, html } from "../../common/static/dom.js";
import { signalLines, unpacked } from "./signal.js";

const LANE_COLUMNS = innerWidth < 700 ? 100 : 240;
const WIDE_VIEW_EXAMPLES = 50;

const zoneOffsets = ({ origin, step, offsets }) => (time) => (offsets.findLast(([from]) => origin + step * from <= time) ?? offsets[0])[1];

/** The same places as `Timing.place` writes, so that the tables and the explorer agree. */
function elapsedPlace(time) {
  const whole = Math.floor(time + 1e-6);
  const days = Math.floor(whole / 86400);
  return (days ? `${days.toLocaleString("en")} d ` : "") + new Date(1000 * whole).toISOString().slice(11, 19).replace(/^0/, "");
}

/** The account with what drawing it needs: its clock, and its stretches in order of time. */
export function prepared(data) {
  const { kind, origin, step, telling } = data.clock;
  const clock = kind === "calendar" ? calendar(zoneOffsets(data.clock)) : kind === "elapsed" ? elapsed : sampleCount;
  const timeOf = (place) => origin + step * place;
  const inWords = { calendar: (time) => clock.label(time).slice(telling[0], telling[1] ?? undefined), elapsed: elapsedPlace, samples: (time) => `sample ${clock.label(time)}` }[kind];
  const stretches = data.lanes.flatMap((lane) => {
    const title = lane.example ? `Pattern ${lane.name}` : lane.name;
    return lane.spans.map(([from, to]) => ({ from, to, lane, title }));
  });
  return {
    ...data,
    channels: data.channels.map(prepared),
    clock,
    timeOf,
    placeAt: (time) => (time - origin) / step,
    times: (from, to) => ({ start: timeOf(from), end: timeOf(to) }),
    place: (place) => inWords(timeOf(place)),
    lasting: (samples) => (kind === "samples" ? `${clock.label(samples)} sample${samples === 1 ? "" : "s"}` : duration(step * samples)),
    exampleClock: kind === "samples" ? sampleCount : elapsed,
    sampleStep: step,
    stretches: stretches.sort((a, b) => a.from - b.from),
    gaps: data.gaps.map(([from, to]) => ({ from, to, title: "Gap" })),
    events: data.events.map(([place, title]) => ({ from: place, to: place, title })),
  };
}

export const overlapping = (items, from, to) => items.filter((item) => item.to > from && item.from < to);

export const samplesIn = (item) => item.to - item.from;
export const longestFirst = (items) => items.toSorted((a, b) => samplesIn(b) - samplesIn(a));

/** The longest gaps in view. Each is a few pixels wide at least, so all of many brief ones would hide the signal. */
function gapMarks(account, from, to) {
  const gaps = longestFirst(overlapping(account.gaps, from, to));
  const firstLeftOut = gaps[LANE_COLUMNS / 5];
  const hatched = gaps.filter((gap) => !firstLeftOut || samplesIn(gap) > samplesIn(firstLeftOut));
  return hatched.map((gap) => ({ ...account.times(gap.from, gap.to), title: `Gap of ${account.lasting(samplesIn(gap))}` }));
}

/** A line cut where the pattern changes, each piece in its pattern's colour. */
function colouredPieces(account, line, stretches) {
  const indexOf = (place) => Math.max(0, Math.ceil((place - line.start) / line.step - 0.5));
  return stretches.flatMap(({ from, to, lane }) => {
    const [first, stop] = [indexOf(from), indexOf(to)];
    if (first >= Math.min(stop, (line.values ?? line.low).length)) return [];
    const samples = line.values ? { values: line.values.subarray(first, stop + 1) } : { low: line.low.subarray(first, stop), high: line.high.subarray(first, stop) };
    return { ...samples, start: account.timeOf(line.start + first * line.step), step: line.step * account.sampleStep, colour: lane.colour };
  });
}

/** The signal from `from` to `to`. Its axis is never finer than the examples', where a flat line's noise would look alive. */
async function signalRow(account, from, to, ticks) {
  const wide = to - from > WIDE_VIEW_EXAMPLES * account.length;
  const { lines, inOutline } = await signalLines(account, from, to);
  const stretches = overlapping(account.stretches, from, to);
  const pieces = lines.flatMap((line) => colouredPieces(account, line, stretches));
  const inView = lines.flatMap((line) => colouredPieces(account, line, [{ from, to, lane: {} }]));
  const [low, high] = account.lanes.find((lane) => lane.example && !lane.example.flat)?.example.axis ?? [0, 0];
  let span = valueSpan(inView, 0.6 * (high - low));
  if (account.axis && wide && span[1] - span[0] > account.axis[1] - account.axis[0]) span = account.axis;
  const shades = inOutline.map(([first, stop]) => ({ ...account.times(first, stop), colour: "#a9b1bc", title: "Outline only" }));
  const label = `The signal from ${account.place(from)} to ${account.place(to)}`;
  const element = trace({ lines: pieces, ...account.times(from, to), span, unit: account.unit, gaps: gapMarks(account, from, to), shades, ticks, label });
  return { element, inOutline: inOutline.length > 0, empty: lines.length === 0 || (wide && !account.signal) };
}

/** The signal's row, or one for each of several channels. */
export async function signalRows(account, from, to, ticks) {
  const joint = account.channels.length > 0;
  const rows = await Promise.all((joint ? account.channels : [account]).map((each) => signalRow(each, from, to, joint ? 3 : ticks)));
  return { element: box(joint ? "channels" : "", rows.map((row) => row.element)), inOutline: rows.some((row) => row.inOutline), empty: rows.every((row) => row.empty) };
}

export const hasSignal = (account) => Boolean((account.channels[0] ?? account).signal);

/** Long spans as they are. Brief ones are pooled by column, paler the less of it they fill, so that they do not add up to a solid bar. */
function laneSpans(account, lane, from, to) {
  const width = (to - from) / LANE_COLUMNS;
  const [spans, filled] = [[], new Map()];
  for (const [first, stop] of lane.spans) {
    if (stop <= from || first >= to) continue;
    const column = Math.min(LANE_COLUMNS - 1, Math.max(0, Math.floor(((first + stop) / 2 - from) / width)));
    if (stop - first >= width) spans.push({ ...account.times(first, stop), colour: lane.colour });
    else filled.set(column, (filled.get(column) ?? 0) + (stop - first) / width);
  }
  const faintest = filled.size > LANE_COLUMNS / 3 ? "38" : "88";
  const opacity = (part) => (part > 0.75 ? "ff" : part > 0.35 ? "c0" : part > 0.15 ? "88" : faintest);
  const pooled = [...filled].map(([column, part]) => ({ ...account.times(from + column * width, from + (column + 1) * width), colour: lane.colour + opacity(part) }));
  return [...spans, ...pooled];
}

/** A row for each of `lanes`, over a time axis. */
export function laneRows(account, lanes) {
  const { start: from, stop: to } = account;
  const rows = lanes.map((lane) => {
    const unanalysed = !lane.example && !lane.percent;
    const heading = [html(lane.example ? "b" : "span", "", {}, lane.name), !unanalysed && html("span", "", {}, lane.percent)];
    const gaps = unanalysed ? gapMarks(account, from, to) : [];
    // A brief gap lies inside a pattern's stretch, yet belongs in this row too.
    const spans = unanalysed ? [...lane.spans, ...account.gaps.map((gap) => [gap.from, gap.to])] : lane.spans;
    return band({ spans: laneSpans(account, { ...lane, spans }, from, to), ...account.times(from, to), gaps, heading, label: `When: ${lane.name}` });
  });
  return [...rows, axisRow(account, from, to)];
}

export const axisRow = (account, from, to) => timeAxis({ ...account.times(from, to), clock: account.clock });

/** All the patterns in one row, with their names. */
export function patternRow(account, from, to) {
  const stretches = overlapping(account.stretches, from, to);
  const named = ({ from, to, lane, title }) => ({ ...account.times(from, to), colour: lane.colour, name: lane.example ? lane.name : "", title });
  // Where there are more stretches than a screen could show, each column goes to the one at its middle.
  const columnAt = (place) => Math.round((4 * LANE_COLUMNS * (place - from)) / (to - from));
  const shown = stretches.length > LANE_COLUMNS / 4 ? stretches.filter((each) => columnAt(each.to) > columnAt(each.from)) : stretches;
  return band({ spans: shown.map(named), ...account.times(from, to), label: "The patterns in view" });
}

export async function exampleChart(account, { example: shown, colour, name }) {
  const values = await unpacked(shown.values);
  const options = { span: shown.axis, clock: account.exampleClock, ticks: 3, label: `The example of ${name}` };
  return example({ values, step: shown.step * account.sampleStep, colour, ...options });
}
