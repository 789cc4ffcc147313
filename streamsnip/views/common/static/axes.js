// Round ticks for values and times. A clock has `ticks(start, end, most)` and `label(time)`; times are in seconds.

const HOUR = 3600;
const DAY = 24 * HOUR;
const TIME_STEPS = [
  1,
  2,
  5,
  10,
  15,
  30,
  60,
  120,
  300,
  600,
  900,
  1800,
  ...[1, 2, 3, 6, 12, 24, 48, 168, 336].map((hours) => hours * HOUR),
];
const MONTH_STEPS = [1, 2, 3, 6, 12];

/** The least of 1, 2 or 5 times a power of ten that is no smaller than `least`. */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least * (1 - 1e-9));
}

function multiples(low, high, step) {
  const first = Math.ceil(low / step - 1e-9);
  const count = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: count > 0 ? Math.min(count, 100) : 0 }, (_, index) => (first + index) * step);
}

const decimalsOf = (step) => Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
const trimmed = (value) => Number(value.toPrecision(12));
const timeStep = (least) => (least < 1 ? roundStep(least) : TIME_STEPS.find((step) => step >= least));

function valueLabel(value) {
  const size = Math.abs(value);
  return size >= 1e6 || (size > 0 && size < 1e-4)
    ? trimmed(value).toExponential().replace("e+", "e")
    : String(trimmed(value));
}

/** About `most` round values from `low` to `high`, and at least two, since one gives no scale. */
export function valueTicks(low, high, most) {
  if (!(high > low && Number.isFinite(high - low))) return [];
  const values = multiples(low, high, roundStep((high - low) / most));
  if (values.length < 2 && most < 8) return valueTicks(low, high, most + 1);
  return values.map((value) => ({ value, label: valueLabel(value).replace(/^-/, "−") }));
}

/** A length of time in words, to two parts at most: "21 s", "6 min 36 s", "5 h 2 min". */
export function duration(seconds) {
  if (seconds < 10) return `${Number(Math.max(0, seconds).toPrecision(2))} s`;
  const parts = [
    [1, "s", 60, "min", HOUR],
    [60, "min", HOUR, "h", 2 * DAY],
    [HOUR, "h", DAY, "days", Infinity],
  ];
  const [small, smallUnit, large, largeUnit] = parts.find(
    ([small, , , , limit]) => Math.round(seconds / small) * small < limit,
  );
  const rounded = Math.round(seconds / small) * small;
  const counts = [
    [Math.floor(rounded / large), largeUnit],
    [(rounded % large) / small, smallUnit],
  ];
  return counts
    .filter(([count]) => count)
    .map((part) => part.join(" "))
    .join(" ");
}

/** Sample numbers, for a signal that has no rate. */
export const sampleCount = {
  label: (index) => Math.round(index).toLocaleString("en"),
  ticks: (start, end, most) =>
    multiples(start, end, Math.max(1, roundStep((end - start) / most))).map((time) => ({
      time,
      label: sampleCount.label(time),
    })),
};

function stopwatch(time, decimals, withHours) {
  const [whole, fraction] = Math.abs(time).toFixed(decimals).split(".");
  const two = (count) => String(Math.floor(count)).padStart(2, "0");
  const minutes = withHours ? `${Math.floor(whole / HOUR)}:${two((whole % HOUR) / 60)}` : Math.floor(whole / 60);
  return `${time < 0 ? "−" : ""}${minutes}:${two(whole % 60)}${fraction ? `.${fraction}` : ""}`;
}

/** Time since the start of a recording or an example. */
export const elapsed = {
  label: (time, decimals = 0) => stopwatch(time, decimals, time >= HOUR),
  ticks(start, end, most) {
    const least = (end - start) / most;
    const step = timeStep(least) ?? DAY * roundStep(least / DAY);
    const [size, unit] =
      step >= DAY
        ? [DAY, "d"]
        : step >= HOUR
          ? [HOUR, "h"]
          : end <= 60
            ? [1, "s"]
            : step >= 60 && end <= 2 * HOUR
              ? [60, "min"]
              : [];
    const label = (time) => (unit ? `${trimmed(time / size)} ${unit}` : stopwatch(time, decimalsOf(step), end >= HOUR));
    return multiples(start, end, step).map((time) => ({ time, label: label(time) }));
  },
};

/** The calendar, for Unix seconds. `offsetAt(time)` is the zone's lead over UTC then, in seconds. */
export function calendar(offsetAt) {
  const written = (time) => new Date(Math.round(1000 * (time + offsetAt(time)))).toISOString();
  const fromWall = (wall) => wall - offsetAt(wall - offsetAt(wall));
  const day = (time) => written(time).slice(0, -14);
  const timeOfDay = (time, decimals = 0) => written(time).slice(-13, decimals ? Math.min(decimals, 3) - 4 : -5);

  function monthTicks(start, end, least) {
    const months = MONTH_STEPS.find((count) => 30 * DAY * count >= least) ?? 12 * roundStep(least / (360 * DAY));
    const [first, last] = [start, end]
      .map((time) => day(time).split("-").map(Number))
      .map(([year, month]) => 12 * year + month - 1);
    return multiples(first, last, months)
      .map((month) => fromWall(new Date(0).setUTCFullYear(0, month) / 1000))
      .map((time) => ({ time, label: day(time).slice(0, months < 12 ? -3 : -6) }));
  }

  function evenTicks(start, end, step) {
    // Short steps are even in real time, so that they run through a change of the clocks; long ones, on the wall.
    const offset = offsetAt(start);
    const walls = multiples(start + offset, end + offset + HOUR * (step > HOUR), step);
    return walls
      .map((wall) => (step > HOUR ? fromWall(wall) : wall - offset))
      .map((time) => {
        const clock = timeOfDay(time, decimalsOf(step));
        return {
          time,
          label:
            step >= DAY || (step >= HOUR && clock === "00:00:00") ? day(time) : step >= 60 ? clock.slice(0, 5) : clock,
        };
      });
  }

  return {
    day,
    timeOfDay,
    label: (time, decimals = 0) => `${day(time)} ${timeOfDay(time, decimals)}`,
    ticks(start, end, most) {
      const step = timeStep((end - start) / most);
      const ticks = step ? evenTicks(start, end, step) : monthTicks(start, end, (end - start) / most);
      return ticks.filter(({ time }) => time >= start && time <= end);
    },
  };
}

export const localTime = calendar((time) => -60 * new Date(1000 * time).getTimezoneOffset());
