// Switches views, follows links between rows and source lines, and sorts. The address holds what is selected.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const tabs = all("nav a");

/** The rows and nodes that came from each line. */
const became = new Map();
all("[data-at]").forEach((item, number) => {
  item.id ||= `item-${number}`;
  for (const line of new Set(item.dataset.at.split(" "))) {
    if (!became.has(line)) became.set(line, []);
    became.get(line).push(item);
  }
});

function showView(view) {
  for (const other of all(".view")) other.hidden = other !== view;
  for (const tab of tabs) tab.ariaCurrent = tab.hash === `#${view.id}` ? "page" : null;
  document.body.dataset.view = view.id;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function select(chosen, within) {
  for (const other of all(".selected", within)) other.classList.remove("selected");
  chosen.classList.add("selected");
  const { top, bottom } = chosen.getBoundingClientRect();
  const frame = within.getBoundingClientRect();
  if (top < frame.top + 30 || bottom > frame.bottom) {
    chosen.scrollIntoView({ block: bottom - top > frame.height / 2 ? "start" : "center" });
  }
}

function showLine(line) {
  // A line can have dozens of queues, which would hide the rest.
  const isMinor = (item) => item.matches("#area tr");
  const entry = (item) =>
    element(
      "a",
      { href: `#${item.id}` },
      element("b", {}, item.closest(".view").ariaLabel),
      element("span", {}, item.dataset.what),
    );
  const entries = (became.get(line.id) ?? []).toSorted((a, b) => isMinor(a) - isMinor(b)).map(entry);
  const title = `Line ${line.querySelector("a").textContent} ${entries.length ? "became" : "has no hardware of its own"}`;
  document.getElementById("became").replaceChildren(element("h3", {}, title), ...entries);
  select(line, document.getElementById("files"));
}

function showItem(item, view) {
  for (let fold = item.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  select(item, view);
  const line = document.getElementById(item.dataset.at?.split(" ")[0]);
  if (line && !document.querySelector(".line.selected")) showLine(line);
}

/** An address is a view, an item in one, or `view/line`. */
function show(address) {
  const targets = address.split("/").map((id) => document.getElementById(id));
  const view = targets[0]?.closest(".view") ?? document.querySelector(".view:not([hidden])");
  showView(view);
  const last = targets.at(-1);
  if (last?.matches(".line")) showLine(last);
  else if (last && last !== view) showItem(last, view);
  return last;
}

function go(address) {
  const isLine = document.getElementById(address)?.matches(".line");
  const full = isLine ? `${document.body.dataset.view}/${address}` : address;
  if (location.hash !== `#${full}`) history.pushState(null, "", `#${full}`);
  const target = show(full);
  const focus = isLine ? target.querySelector("a") : target;
  if (!focus.matches("a, summary, [tabindex]")) focus.tabIndex = -1;
  focus.focus({ preventScroll: true });
}

/** Sorts the children of each list by a cell, as numbers where all are numbers. */
function sort(button, lists, cellOf) {
  const isDescending = button.dataset.order !== "descending";
  for (const other of all("button", button.closest("tr, .heading"))) delete other.dataset.order;
  button.dataset.order = isDescending ? "descending" : "ascending";
  const words = new Intl.Collator("en", { numeric: true });
  for (const list of lists) {
    const rows = [...list.children].map((row) => [cellOf(row).textContent.replace(/[,%]/g, ""), row]);
    const compare = rows.some(([text]) => Number.isNaN(Number(text))) ? words.compare : (a, b) => a - b;
    rows.sort(([a], [b]) => (isDescending ? compare(b, a) : compare(a, b)));
    for (const [, row] of rows) list.append(row);
  }
}

function press(button) {
  const position = (cell) => [...cell.parentElement.children].indexOf(cell);
  if (button.id === "theme") {
    const root = document.documentElement;
    const isDark = (root.style.colorScheme || (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
    root.style.colorScheme = isDark ? "light" : "dark";
  } else if (button.closest(".sortable")) {
    const column = position(button.parentElement);
    sort(button, button.closest("table").tBodies, (row) => row.cells[column]);
  } else {
    const column = position(button);
    sort(button, all(".tree .children"), (row) => (row.querySelector("summary") ?? row).children[column]);
  }
}

document.addEventListener("click", (event) => {
  const [link, button, line] = ["a[href]", "button", ".line[id]"].map((selector) => event.target.closest(selector));
  if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    go(link.getAttribute("href").slice(1));
  } else if (button) press(button);
  else if (line && getSelection().isCollapsed) go(line.id);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const line = event.target.closest(".line");
  const next = { ArrowDown: line?.nextElementSibling, ArrowUp: line?.previousElementSibling }[event.key];
  if (/^\d$/.test(event.key)) tabs.at(event.key - 1).click();
  else if (next?.id) go(next.id);
  else if (line && event.key === "Enter" && line.matches(".selected")) document.querySelector("#became a")?.focus();
  else return;
  event.preventDefault();
});

addEventListener("hashchange", () => show(location.hash.slice(1) || "summary"));
show(location.hash.slice(1) || "summary");
