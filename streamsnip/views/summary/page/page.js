// Fills in a report: each `data-account` section is drawn from that entry of the page's data.

import { byId } from "../../common/static/dom.js";
import { Explorer } from "./explorer.js";
import { exampleChart, laneRows, prepared } from "./timeline.js";

async function fillSection(section, account) {
  for (const holder of section.querySelectorAll("[data-lanes]")) holder.append(...laneRows(account, account[holder.dataset.lanes]));
  const examples = [...section.querySelectorAll("[data-example]")].map(async (holder) => {
    const [kind, index, channel] = holder.dataset.example.split(" ");
    const shown = account.channels[channel] ?? account;
    holder.replaceChildren(await exampleChart(shown, shown[kind][index]));
  });
  await Promise.all([...examples, section.querySelector(".explorer") && new Explorer(section, account).open()]);
}

const pageData = JSON.parse(byId("accounts").textContent);
await Promise.all([...document.querySelectorAll("[data-account]")].map((section) => fillSection(section, prepared(pageData[section.dataset.account]))));
document.body.dataset.ready = "";
