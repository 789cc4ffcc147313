// The one way of drawing signals in a browser: traces, bands of patterns, marks and time axes.
//
// Each function gives a row with a gutter and a plot, so rows with the same `start` and `end` line up when stacked.
// Shapes stretch with their box and labels are plain text, so nothing is redrawn or shrunk for a phone or a printer.

import { elapsed, valueTicks } from "./axes.js";
import { box, html, svg } from "./dom.js";

const SIDE = 1000;
const PICKING_PIXELS = 6;
// How many letters fit across the narrowest plot at which charts.css shows each set of ticks.
const TICK_SETS = { fewest: 16, few: 32, some: 64, many: 132 };

const share = (time, { start, end }) => (time - start) / (end - start);
const inPercent = (part) => `${(100 * part).toFixed(3)}%`;
const isSample = (value) => value !== null && Number.isFinite(value);
const canvas = (...shapes) =>
  svg("svg", { viewBox: `0 0 ${SIDE} ${SIDE}`, preserveAspectRatio: "none", "aria-hidden": "true" }, shapes);
const row = (kind, label, gutter, plot) =>
  html("div", `chart ${kind}`, { role: label && "img", "aria-label": label }, box("gutter", gutter), plot);

/** The parts of `spans` that are in view, each with its `left` and `width` as shares of it. */
function inView(spans, view) {
  return spans
    .filter((span) => span.end > view.start && span.start < view.end)
    .map((span) => {
      const left = Math.max(0, share(span.start, view));
      return { span, left, width: Math.min(1, share(span.end, view)) - left };
    });
}

function overlay(className, { span, left, width }, ...children) {
  return html(
    "i",
    className,
    { "--at": inPercent(left), "--width": inPercent(width), "--colour": span.colour, title: span.title },
    children,
  );
}

/** The ends of a value axis that holds all of `lines` with a margin, and is `atLeast` high. It is never empty. */
export function valueSpan(lines, atLeast = 0) {
  let [low, high] = [Infinity, -Infinity];
  for (const values of lines.flatMap((line) => (line.values ? [line.values] : [line.low, line.high]))) {
    for (const value of values) {
      if (isSample(value) && value < low) low = value;
      if (isSample(value) && value > high) high = value;
    }
  }
  const middle = low > high ? 0 : (low + high) / 2;
  const height = Math.max(Math.max(1.1 * (high - low), atLeast) || Math.abs(middle) || 2, 1e-9 * Math.abs(middle));
  return [middle - height / 2, middle + height / 2];
}

/** The part of a line that is in view, as runs of [time, least, greatest] with no missing sample inside. */
function unbrokenRuns(line, view, columns) {
  const [lows, highs] = line.values ? [line.values, line.values] : [line.low, line.high];
  const first = Math.max(0, Math.floor((view.start - line.start) / line.step));
  const stop = Math.min(lows.length, Math.ceil((view.end - line.start) / line.step) + 1);
  const merged = Math.max(1, Math.floor((view.end - view.start) / line.step / columns));
  const runs = [];
  let [run, column] = [null, null];
  for (let index = first; index < stop; index++) {
    if (!isSample(lows[index])) {
      run = null;
      continue;
    }
    if (!run) runs.push((run = []));
    if (!run.length || index % merged === 0) {
      run.push((column = [line.start + index * line.step, lows[index], highs[index], false]));
    } else if (lows[index] < column[1]) {
      column.splice(1, 3, lows[index], Math.max(column[2], highs[index]), true);
    } else if (highs[index] > column[2]) {
      column.splice(2, 2, highs[index], false);
    }
  }
  return runs;
}

function linePath(line, runs, view, [low, high]) {
  const point = (time, value) =>
    `${(SIDE * share(time, view)).toFixed(1)} ${Math.round((SIDE * (high - value)) / (high - low))}`;
  const stroke = (run) =>
    run.flatMap(([time, least, greatest, falls]) =>
      (least === greatest ? [least] : falls ? [greatest, least] : [least, greatest]).map((value) => point(time, value)),
    );
  const edge = (run, side) =>
    run.flatMap((column, index) =>
      [column[0], run[index + 1]?.[0] ?? column[0] + line.step].map((time) => point(time, column[side])),
    );
  const outline = (run) =>
    line.values ? `M${stroke(run).join(" ")}h0` : `M${[...edge(run, 2), ...edge(run, 1).reverse()].join(" ")}Z`;
  return svg("path", {
    class: line.values ? "line" : "line envelope",
    d: runs.map(outline).join(""),
    "--colour": line.colour,
  });
}

/**
 * A signal against a value axis. A line is `{start, step, colour}` with either `values`, or the `low` and `high` of
 * each step. It breaks at null or NaN, and keeps its peaks however far it is thinned to `columns`.
 * `shades` are `{start, end, colour, title}` behind it, and `gaps` are hatched. By default the view holds every line.
 */
export function trace({ lines, start, end, span, unit, label, shades = [], gaps = [], ticks = 5, columns = 1200 }) {
  const view = {
    start: start ?? Math.min(...lines.map((line) => line.start)),
    end: end ?? Math.max(...lines.map((line) => line.start + line.step * (line.values ?? line.low).length)),
  };
  const runs = lines.map((line) => unbrokenRuns(line, view, columns));
  const [low, high] = span ?? valueSpan([{ values: runs.flat(2).flatMap(([, least, greatest]) => [least, greatest]) }]);
  const levels = valueTicks(low, high, ticks).map(({ value, label }) => ({ at: (high - value) / (high - low), label }));
  const rules = svg("path", {
    class: "rules",
    d: levels.map(({ at }) => `M0 ${Math.round(SIDE * at)}H${SIDE}`).join(""),
  });
  const plot = box(
    "plot",
    inView(shades, view).map((part) => overlay("shade", part)),
    unit && html("bdi", "unit", {}, unit),
    canvas(
      rules,
      lines.map((line, index) => linePath(line, runs[index], view, [low, high])),
    ),
    inView(gaps, view).map((part) => overlay("gap", part)),
  );
  return row(
    "trace",
    label,
    levels.map(({ at, label }) => html("span", "tick", { "--at": inPercent(at) }, label)),
    plot,
  );
}

/**
 * Which pattern held when. A span is `{start, end, colour, name, title}`, and is never too thin to see or to click.
 * `gaps` are hatched, `chosen` is outlined, `heading` goes in the gutter, and a click gives `onPick` its span or gap.
 */
export function band({ spans, start, end, gaps = [], chosen, heading, label, onPick }) {
  const view = { start, end };
  const parts = inView(spans, view);
  const shapes = new Map();
  for (const { span, left, width } of parts) {
    // The thin ones go on top, where their neighbours cannot cover them.
    const key = `${width < 0.004 ? "thin" : "wide"} ${span.colour}`;
    const shape = `M${(SIDE * left).toFixed(2)} 0h${(SIDE * width).toFixed(2)}V${SIDE}H${(SIDE * left).toFixed(2)}Z`;
    shapes.set(key, (shapes.get(key) ?? "") + shape);
  }
  const paths = [...shapes].map(([key, d]) => ({ class: key.slice(0, 4), "--colour": key.slice(5), d }));
  paths.sort((a, b) => b.class.localeCompare(a.class) || b.d.length - a.d.length);
  const plot = box(
    "plot",
    canvas(paths.map((attributes) => svg("path", attributes))),
    parts
      .filter(({ span, width }) => span.name && width > 0.03)
      .map((part) => overlay("name", part, html("b", "", {}, part.span.name))),
    inView(gaps, view).map((part) => overlay("gap", part)),
    inView(chosen ? [chosen] : [], view).map((part) => overlay("chosen", part)),
  );
  const under = (event) => spanUnder(event, plot, view, [...spans, ...gaps]);
  if (onPick) {
    plot.classList.add("pickable");
    plot.onclick = (event) => under(event) && onPick(under(event));
    plot.onpointermove = (event) => (plot.title = under(event)?.title ?? "");
  }
  return row("band", label, heading, plot);
}

/** The span that the pointer is in, unless one too thin to hit is within reach. */
function spanUnder(event, plot, view, spans) {
  const time = timeAt(event, plot, view);
  const reach = (PICKING_PIXELS * (view.end - view.start)) / plot.clientWidth;
  const away = (span) => Math.max(0, span.start - time, time - span.end);
  const near = spans.filter((span) => away(span) <= reach).sort((a, b) => away(a) - away(b));
  return near.find((span) => span.end - span.start < reach) ?? near[0];
}

/** The time under a pointer event. `element` is a row, its plot, or anything that holds rows. */
export function timeAt(event, element, { start, end }) {
  const { left, width } = (element.querySelector(".plot") ?? element).getBoundingClientRect();
  return start + ((end - start) * (event.clientX - left)) / width;
}

/** Pointers above a band. A mark is `{time, title, kind, key}`; with `onPick` it is a button. */
export function markRow({ marks, start, end, onPick }) {
  const shown = marks
    .filter(({ time }) => time >= start && time <= end)
    .map((mark) => {
      const attributes = {
        "--at": inPercent(share(mark.time, { start, end })),
        title: mark.title,
        "data-kind": mark.kind,
      };
      const button = { type: "button", "aria-label": mark.title, "data-key": mark.key, onclick: () => onPick(mark) };
      return onPick ? html("button", "mark", { ...attributes, ...button }) : html("i", "mark", attributes);
    });
  return row("marks", null, null, box("plot", shown));
}

/** The most ticks whose labels stay apart in a row of that many letters, but at least two. */
function fittingTicks(clock, view, letters) {
  const choices = [12, 8, 6, 4, 3, 2]
    .map((most) => clock.ticks(view.start, view.end, most))
    .filter((ticks) => ticks.length > 1);
  const fit = (ticks) =>
    letters * (share(ticks[1].time, view) - share(ticks[0].time, view)) >=
    1.5 * Math.max(...ticks.map(({ label }) => label.length)) + 1;
  const fewest = choices.at(-1) ?? [];
  return choices.find(fit) ?? fewest.filter((_, index) => index === 0 || index === fewest.length - 1);
}

/** Ticks by `clock`, from axes.js. There are several sets, and the style sheet shows the one that fits. */
export function timeAxis({ start, end, clock = elapsed }) {
  const sets = Object.entries(TICK_SETS).map(([name, letters]) => {
    const ticks = end > start ? fittingTicks(clock, { start, end }, letters) : [];
    return box(
      name,
      ticks.map(({ time, label }) => {
        const at = share(time, { start, end });
        // A label near an end slides inwards, so that it is never cut off.
        return html("span", "tick", { "--at": inPercent(at), "--part": at.toFixed(4) }, html("span", "", {}, label));
      }),
    );
  });
  return row("time-axis", null, null, box("plot", sets));
}

/** A short stretch with both axes. The other options are those of `trace`. */
export function example({ values, step, colour, start = 0, clock = elapsed, ...options }) {
  const view = { start, end: start + step * values.length };
  return box(
    "example",
    trace({ lines: [{ start, step, values, colour }], ...view, ...options }),
    timeAxis({ ...view, clock }),
  );
}
