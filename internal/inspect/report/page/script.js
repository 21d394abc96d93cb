// This script adds sorting, searching and tabs, and brings out the later rows of long tables.
"use strict";

const collator = new Intl.Collator("en", { numeric: true });
// A long table grows by pageRows at a time, and prints at most printedRows unless more are shown.
const pageRows = 200, printedRows = 2000;
const formatted = (number) => number.toLocaleString("en");

// Letters that have no accent to take off, and yet are typed without their stroke.
const plainLetters = { ß: "ss", ø: "o", ł: "l", đ: "d", ı: "i", æ: "ae", œ: "oe", "’": "'" };
// folded drops what a search should not depend on: case and accents.
const folded = (text) => text.toLowerCase().normalize("NFKD").replace(/\p{Mn}/gu, "")
  .replace(/[ßøłđıæœ’]/g, (letter) => plainLetters[letter]);

// A cell shows its text. It may have a longer text, whole, to be searched, and the id of a part that it links to.
const cellOf = (td) => ({ text: td.textContent, whole: td.dataset.whole, link: td.querySelector("a")?.hash.slice(1) });
const unpack = (packed) => {
  const [text, whole, link] = packed.split("\x1f");
  return { text, whole, link };
};
const searched = (cell) => cell.searched ??= folded(cell.whole || cell.text);

// figureOf reads a number, or the share in a text such as "3 of 12".
function figureOf(text) {
  const [part, whole = "1"] = text.replaceAll(",", "").split(" of ");
  return parseFloat(part) / parseFloat(whole);
}

// A Table keeps its rows as arrays of cells, and draws only the first of those that match.
class Table {
  constructor(box) {
    this.box = box;
    this.headings = Array.from(box.querySelectorAll("th"));
    this.isNumeric = this.headings.map((heading) => heading.classList.contains("n"));
    this.body = box.querySelector("tbody");
    this.more = box.querySelector(".more");
    this.wanted = "";
    this.limit = pageRows;

    this.headings.forEach((heading, column) => heading.addEventListener("click", () => this.sortBy(column)));
    const filter = box.querySelector(".filter");
    if (filter) {
      filter.hidden = false;
      filter.addEventListener("input", (event) => this.search(event.target.value));
    }
    if (this.more) {
      const button = this.more.querySelector("button");
      button.hidden = false;
      button.addEventListener("click", () => this.showMore());
      addEventListener("beforeprint", () => this.draw(Math.max(this.limit, printedRows)));
      addEventListener("afterprint", () => this.draw(this.limit));
    }
  }

  // The rows are read on first use, so that the page opens at once however many there are.
  get rows() {
    if (!this.loaded) {
      this.loaded = Array.from(this.body.rows, (row) => Array.from(row.cells, cellOf));
      const { texts, cells } = JSON.parse(this.box.querySelector("script")?.textContent ?? '{"cells": []}');
      const unpacked = texts?.map(unpack);
      for (let i = 0; i < cells.length; i += this.headings.length) {
        this.loaded.push(cells.slice(i, i + this.headings.length).map((text) => unpacked[text]));
      }
    }
    return this.loaded;
  }

  sortBy(column) {
    const sign = this.headings[column].ariaSort === "ascending" ? -1 : 1;
    for (const heading of this.headings) heading.ariaSort = null;
    this.headings[column].ariaSort = sign > 0 ? "ascending" : "descending";

    const numeric = this.isNumeric[column];
    const keyed = this.rows.map((row) => ({ row, key: numeric ? figureOf(row[column].text) : row[column].text }));
    // Undefined figures go last in either direction.
    keyed.sort((a, b) => numeric
      ? isNaN(a.key) - isNaN(b.key) || sign * (a.key - b.key)
      : sign * collator.compare(a.key, b.key));
    this.loaded = keyed.map(({ row }) => row);
    this.draw(this.limit);
  }

  search(text) {
    this.wanted = folded(text.trim());
    this.limit = pageRows;
    const found = this.draw(this.limit);
    this.box.querySelector("output").value = this.wanted && `${formatted(found)} of ${formatted(this.rows.length)} match “${text.trim()}”`;
  }

  // The row whose id is the very text comes first, or a search for 1 would bury it under 10, 11 and so on.
  // If no row has the text, a name may have its words in another order.
  matches() {
    if (!this.wanted) return this.rows;
    const exact = [], others = [], reordered = [];
    const words = this.wanted.split(/[\s,]+/);
    for (const row of this.rows) {
      const first = searched(row[0]);
      if (first === this.wanted || first.endsWith(`(id ${this.wanted})`)) {
        exact.push(row);
      } else if (row.some((cell, column) => !this.isNumeric[column] && searched(cell).includes(this.wanted))) {
        others.push(row);
      } else if (words.every((word) => first.includes(word))) {
        reordered.push(row);
      }
    }
    return exact.length + others.length > 0 ? exact.concat(others) : reordered;
  }

  showMore() {
    const first = this.limit;
    this.limit += pageRows;
    this.draw(this.limit);
    const scroller = this.box.querySelector(".scroll");
    scroller.scrollTop = this.body.rows[first - 1].offsetTop;
    if (this.more.hidden) scroller.focus();
  }

  // drawCell shows the whole text if only that has what is searched for.
  drawCell(td, cell, column) {
    const isHidden = this.wanted && cell.whole && !folded(cell.text).includes(this.wanted) && searched(cell).includes(this.wanted);
    td.className = this.isNumeric[column] ? "n" : "";
    td.dataset.label = this.headings[column].textContent;
    const holder = cell.link ? Object.assign(td.appendChild(document.createElement("a")), { href: `#${cell.link}` }) : td;
    holder.textContent = isHidden ? cell.whole : cell.text;
  }

  // draw returns the number of rows that match.
  draw(limit) {
    const matches = this.matches();
    this.body.replaceChildren(...matches.slice(0, limit).map((cells) => {
      const row = document.createElement("tr");
      cells.forEach((cell, column) => this.drawCell(row.insertCell(), cell, column));
      return row;
    }));
    if (this.more) {
      this.more.hidden = matches.length <= limit;
      this.more.firstElementChild.textContent = `The first ${formatted(limit)} of ${formatted(matches.length)} rows are shown.`;
    }
    return matches.length;
  }
}

function addTabs(group) {
  const panes = Array.from(group.children);
  const bar = document.createElement("div");
  bar.className = "tabs";
  const choose = (chosen) => panes.forEach((pane, i) => {
    pane.hidden = i !== chosen;
    bar.children[i].ariaPressed = String(i === chosen);
  });
  panes.forEach((pane, i) => {
    const button = bar.appendChild(document.createElement("button"));
    button.textContent = pane.dataset.tab;
    button.addEventListener("click", () => choose(i));
  });
  group.prepend(bar);
  choose(Math.max(0, panes.findIndex((pane) => pane.contains(document.getElementById(location.hash.slice(1))))));
}

function openFoldsInPrint() {
  let closed = [];
  addEventListener("beforeprint", () => {
    closed.push(...document.querySelectorAll("details:not([open])"));
    for (const fold of closed) fold.open = true;
    // Firefox prints a copy of the page, in which nothing is the target.
    document.querySelector(".student:target")?.classList.add("open");
  });
  addEventListener("afterprint", () => {
    for (const fold of closed) fold.open = false;
    closed = [];
    document.querySelector(".student.open")?.classList.remove("open");
  });
}

for (const box of document.querySelectorAll(".table")) {
  if (box.querySelector("table")) new Table(box);
}
for (const group of document.querySelectorAll(".tabbed")) {
  if (group.children.length > 1) addTabs(group);
}
openFoldsInPrint();
