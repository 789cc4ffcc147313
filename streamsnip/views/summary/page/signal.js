// Reads what packing.py wrote, and gives the lines to draw for any view. Places count samples.

const SIGNAL_COLUMNS = 1000;
const MOST_SAMPLES_DRAWN = 60_000;
const unpackings = new WeakMap();

async function inflated({ low, unit, codes }) {
  const bytes = Uint8Array.from(atob(codes), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const count = planes.length / 4;
  const values = new Float64Array(count);
  for (let [index, code] = [0, 0]; index < count; index++) {
    const folded = planes[index] | (planes[count + index] << 8) | (planes[2 * count + index] << 16) | (planes[3 * count + index] << 24);
    code += (folded >>> 1) ^ -(folded & 1);
    values[index] = code ? low + unit * (code - 1) : NaN;
  }
  return values;
}

export function unpacked(packed) {
  if (!unpackings.has(packed)) unpackings.set(packed, inflated(packed));
  return unpackings.get(packed);
}

/** The outline from sample `first` to `stop` of the signal, merged to about the columns that a screen has. */
async function outlineLine({ start, signal: { outline } }, first, stop, samplesInView) {
  const [lows, highs] = await Promise.all([unpacked(outline.low), unpacked(outline.high)]);
  const merged = Math.max(1, Math.floor(samplesInView / outline.step / SIGNAL_COLUMNS));
  const step = merged * outline.step;
  const from = Math.floor(first / step);
  const low = new Float64Array(Math.ceil(stop / step) - from).fill(NaN);
  const high = low.slice();
  for (let index = from * merged; index < Math.min(lows.length, (from + low.length) * merged); index++) {
    const column = Math.floor(index / merged) - from;
    if (Number.isNaN(lows[index])) continue;
    if (!(low[column] <= lows[index])) low[column] = lows[index];
    if (!(high[column] >= highs[index])) high[column] = highs[index];
  }
  return { start: start + from * step, step, low, high };
}

async function blocksLine({ start, signal }, first, stop) {
  const blocks = await Promise.all(signal.blocks.slice(first, stop).map(unpacked));
  const values = new Float64Array((blocks.length - 1) * signal.block + blocks.at(-1).length);
  blocks.forEach((block, index) => values.set(block, index * signal.block));
  return { start: start + first * signal.block, step: 1, values };
}

/** `lines` for the samples from `from` to `to`, and the spans among them that the page holds only `inOutline`. */
export async function signalLines(account, from, to) {
  const { signal, start } = account;
  if (!signal) {
    const excerpts = [...account.excerpts, ...account.lanes.flatMap((lane) => lane.example ?? [])];
    const shown = excerpts.filter((excerpt) => excerpt.stop > from && excerpt.start < to);
    return { lines: await Promise.all(shown.map(async (excerpt) => ({ ...excerpt, values: await unpacked(excerpt.values) }))), inOutline: [] };
  }
  if (to - from >= Math.max(signal.outline.step * SIGNAL_COLUMNS, MOST_SAMPLES_DRAWN)) {
    return { lines: [await outlineLine(account, from - start, to - start, to - from)], inOutline: [] };
  }
  const [lines, inOutline] = [[], []];
  const end = Math.min(signal.blocks.length, Math.ceil((to - start) / signal.block));
  for (let first = Math.max(0, Math.floor((from - start) / signal.block)), stop; first < end; first = stop) {
    for (stop = first + 1; stop < end && !signal.blocks[stop] === !signal.blocks[first]; ) stop++;
    if (signal.blocks[first]) {
      lines.push(blocksLine(account, first, stop));
    } else {
      lines.push(outlineLine(account, first * signal.block, stop * signal.block, to - from));
      inOutline.push([start + first * signal.block, start + stop * signal.block]);
    }
  }
  return { lines: await Promise.all(lines), inOutline };
}
