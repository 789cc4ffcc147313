// The part of a report that moves: an overview, a close-up of any part of it, and a list to step through.

import { markRow } from "../../common/static/charts.js";
import { box, html, setText } from "../../common/static/dom.js";
import { chooseByPointer, moveByPointer } from "./gestures.js";
import { axisRow, exampleChart, hasSignal, laneRows, longestFirst, overlapping, patternRow, samplesIn, signalRows } from "./timeline.js";

const LISTED_ROWS = 8;
const PRINTED_ROWS = 60;
const FEWEST_SAMPLES = 10;

export class Explorer {
  constructor(root, account) {
    this.account = account;
    this.part = (name) => root.querySelector(`[data-part="${name}"]`);
    this.lists = [
      { title: "All stretches", items: account.stretches },
      ...account.lanes.map((lane) => ({ lane, title: lane.example ? `Pattern ${lane.name}` : lane.name, items: account.stretches.filter((each) => each.lane === lane) })),
      { title: "Gaps", items: account.gaps },
      { title: "Events", items: account.events },
    ].filter((list) => list.items.length);
    this.list = this.lists[0];

    const filter = this.part("filter");
    filter.append(...this.lists.map(({ title, items }) => html("option", "", {}, `${title} (${items.length.toLocaleString("en")})`)));
    filter.onchange = () => this.choose(this.lists[filter.selectedIndex].items[0], this.lists[filter.selectedIndex]);
    const actions = {
      previous: () => this.step(-1),
      next: () => this.step(1),
      earlier: () => this.showRows(this.firstRow - LISTED_ROWS),
      later: () => this.showRows(this.firstRow + LISTED_ROWS),
      in: () => this.zoom(1 / 2),
      out: () => this.zoom(2),
      close: () => this.showAround((this.view.from + this.view.to) / 2, account.length),
      whole: () => this.show(account.start, account.stop),
    };
    for (const [name, action] of Object.entries(actions)) this.part(name).onclick = action;
    for (const button of root.querySelectorAll("[data-from]")) {
      button.onclick = () => this.visit(Number(button.dataset.from), Number(button.dataset.to));
    }
    moveByPointer(this.part("close-up"), this);
    chooseByPointer(this.part("overview"), account, (from, to) => this.show(from, to), (...click) => this.pick(...click));
  }

  /** Opens at the longest stretch of the second pattern, since that is the change that most readers came for. */
  async open() {
    const { account } = this;
    const signal = hasSignal(account) && (await signalRows(account, account.start, account.stop, 3)).element;
    this.laneElements = laneRows(account, account.lanes);
    this.part("overview").prepend(...[signal, this.eventRow(account.start, account.stop), ...this.laneElements].filter(Boolean));
    this.printRows();
    const second = account.lanes[1]?.example && account.stretches.filter((each) => each.lane === account.lanes[1]);
    this.choose(longestFirst(second || account.stretches)[0]);
    await this.drawing;
  }

  eventRow(from, to) {
    const marks = this.account.events.map((event) => ({ time: this.account.timeOf(event.from), title: event.title }));
    return marks.length > 0 && markRow({ marks, ...this.account.times(from, to) });
  }

  /** Shows the signal on both sides of `place`, which is where `item` starts unless given. */
  choose(item, list = this.list, place = item.from) {
    const { account } = this;
    this.select(item, list);
    const size = (this.part("close-up").clientWidth < 500 ? 2 : 3) * account.length;
    const brief = samplesIn(item) < size / 2;
    this.showAround(brief ? (item.from + item.to) / 2 : place, size);
  }

  select(item, list) {
    const { account } = this;
    [this.chosen, this.list] = [item, list];
    const index = list.items.indexOf(item);
    this.part("filter").selectedIndex = this.lists.indexOf(list);
    this.part("previous").setAttribute("aria-disabled", index === 0);
    this.part("next").setAttribute("aria-disabled", index === list.items.length - 1);
    const before = item.lane && account.stretches[account.stretches.indexOf(item) - 1];
    const when = samplesIn(item) ? `for ${account.lasting(samplesIn(item))} from ${account.place(item.from)}` : `at ${account.place(item.from)}`;
    const after = before ? `, after ${before.lane.example ? `pattern ${before.lane.name}` : before.title.toLowerCase()}` : "";
    this.part("caption").replaceChildren(html("strong", "", {}, item.title), ` ${when}${after}`);
    setText(this.part("count"), `${(index + 1).toLocaleString("en")} of ${list.items.length.toLocaleString("en")}`);
    this.showRows(index - (index % LISTED_ROWS));
  }

  step(by) {
    const item = this.list.items[this.list.items.indexOf(this.chosen) + by];
    if (item) this.choose(item);
  }

  /** A click in a row chooses its nearest stretch, gap or event. Anywhere else it looks at that moment. */
  pick(place, reach, target) {
    const { account } = this;
    const lane = account.lanes[this.laneElements.findIndex((element) => element.contains(target))];
    const own = account.stretches.filter((each) => each.lane === lane);
    const away = (item) => Math.max(0, item.from - place, place - item.to);
    const items = target.closest(".marks") ? account.events : lane && !lane.percent ? [...account.gaps, ...own] : own;
    const [nearest] = overlapping(items, place - reach, place + reach).sort((a, b) => away(a) - away(b));
    if (nearest) this.choose(nearest, this.listWith(nearest), samplesIn(nearest) > 2 * reach && !away(nearest) ? place : nearest.from);
    else this.lookAt(place);
  }

  listWith(item) {
    return [this.list, ...this.lists].find((list) => list.items.includes(item));
  }

  lookAt(place) {
    const stretch = this.account.stretches.findLast((each) => each.from <= place) ?? this.account.stretches[0];
    this.select(stretch, this.listWith(stretch));
    this.showAround(place, 2 * this.account.length);
  }

  /** From a link in a table: to a gap, or to an example. */
  visit(from, to) {
    const gap = this.account.gaps.find((each) => Math.abs(each.from - from) + Math.abs(each.to - to) < 0.1);
    if (gap) {
      this.select(gap, this.listWith(gap));
      this.show(from - this.account.length, to + this.account.length);
    } else {
      this.lookAt((from + to) / 2);
    }
    this.part("close-up").focus({ preventScroll: true });
    this.part("close-up").scrollIntoView({ block: "center" });
  }

  showAround(place, size) {
    this.show(place - size / 2, place + size / 2);
  }

  zoom(factor, centre = (this.view.from + this.view.to) / 2) {
    const { from, to } = this.view;
    const bounded = Math.max(factor, FEWEST_SAMPLES / (to - from));
    this.show(centre + bounded * (from - centre), centre + bounded * (to - centre));
  }

  show(from, to) {
    const { start, stop } = this.account;
    const size = Math.min(stop - start, Math.max(FEWEST_SAMPLES, to - from));
    const first = Math.max(start, Math.min(from, stop - size));
    this.view = { from: first, to: first + size };
    this.part("frame").style.setProperty("--from", (first - start) / (stop - start));
    this.part("frame").style.setProperty("--size", size / (stop - start));
    this.part("close-up").ariaBusy = "true";
    this.drawing ??= this.draw().finally(() => (this.drawing = null));
  }

  /** Unpacking takes a moment, in which the view may move on, so this draws until it has caught up. */
  async draw() {
    const { account } = this;
    for (let view; view !== this.view; ) {
      const { from, to } = (view = this.view);
      const { element, inOutline, empty } = await signalRows(account, from, to, 5);
      const rows = [this.eventRow(from, to), patternRow(account, from, to), !empty && element, axisRow(account, from, to)];
      if (empty) rows.push(await this.standIns(from, to));
      this.part("close-up").replaceChildren(...rows.filter(Boolean));
      const caveat = inOutline ? " Where it is shaded, this page holds only the signal’s outline." : hasSignal(account) ? "" : " Only examples of the signal were kept.";
      setText(this.part("showing"), `Showing ${account.lasting(to - from)} from ${account.place(from)}.${caveat}`);
    }
    this.part("close-up").ariaBusy = "false";
  }

  /** Where there are no samples, the examples of the patterns in view, each with when it was really taken. */
  async standIns(from, to) {
    const { account } = this;
    const lanes = [...new Set(overlapping(account.stretches, from, to).map((each) => each.lane))].filter((lane) => lane.example).slice(0, 4);
    const panel = async (shown, lane, where) => box("", html("p", "note", {}, `${lane.name}, as it looked${where} at ${account.place(lane.example.start)}`), await exampleChart(shown, lane));
    const panels = (lane) => (account.channels.length ? account.channels.map((each) => panel(each, each.lanes[account.lanes.indexOf(lane)], ` in ${each.unit}`)) : panel(account, lane, ""));
    return box("panels", await Promise.all(lanes.flatMap(panels)));
  }

  tableRow(item, cell) {
    const swatch = html("span", item.lane ? "swatch" : "", { "--colour": item.lane?.colour });
    const cells = [[swatch, item.title], cell(item.from), samplesIn(item) ? cell(item.to) : "", samplesIn(item) ? this.account.lasting(samplesIn(item)) : ""];
    return html("tr", "", { "aria-current": item === this.chosen ? "true" : null }, cells.map((content, column) => html("td", column < 3 ? "text" : "", {}, content)));
  }

  showRows(first) {
    const { items } = this.list;
    if (first < 0 || first >= items.length) return;
    this.firstRow = first;
    const body = this.part("rows");
    const focused = [...body.querySelectorAll("button")].indexOf(document.activeElement);
    const link = (item) => (place) => html("button", "link", { type: "button", onclick: () => this.choose(item, this.list, place) }, this.account.place(place));
    body.replaceChildren(...items.slice(first, first + LISTED_ROWS).map((item) => this.tableRow(item, link(item))));
    body.querySelectorAll("button")[focused]?.focus({ preventScroll: true });
    this.part("paging").hidden = items.length <= LISTED_ROWS;
    this.part("earlier").setAttribute("aria-disabled", first === 0);
    this.part("later").setAttribute("aria-disabled", first + LISTED_ROWS >= items.length);
  }

  /** Paper cannot be paged through, so it gets the longest stretches of each lane in turn. */
  printRows() {
    const { stretches, events } = this.account;
    const ranked = this.lists.filter((list) => list.lane || list.items === events).flatMap(({ items }) => longestFirst(items).map((item, rank) => ({ item, rank })));
    const printed = ranked.sort((a, b) => a.rank - b.rank).slice(0, PRINTED_ROWS).map(({ item }) => item).sort((a, b) => a.from - b.from);
    this.part("printed").append(...printed.map((item) => this.tableRow(item, this.account.place)));
    const all = stretches.length + events.length;
    setText(this.part("unprinted"), printed.length < all ? `These are ${printed.length} of ${all.toLocaleString("en")}: the longest of each kind. The page on a screen lists them all.` : "");
  }
}
