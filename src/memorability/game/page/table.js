// A table that sorts by any column, and keeps the reader's selection and focus through a refresh.

import { element } from "./dom.js";

/** Make `parent` hold `wanted`. What stays the same is left untouched, down to a row's cells. */
export function sync(parent, wanted) {
  const identity = (node) => node.dataset.key ?? node.outerHTML;
  const present = new Map([...parent.children].map((node) => [identity(node), node]));
  const nodes = wanted.map((node) => {
    const old = present.get(identity(node));
    for (const [index, part] of old ? [...node.children].entries() : []) {
      if (!part.isEqualNode(old.children[index])) old.children[index].replaceWith(part);
    }
    return old ?? node;
  });
  const staying = new Set(nodes);
  for (const old of [...parent.children]) if (!staying.has(old)) old.remove();
  let place = parent.firstElementChild;
  for (const node of nodes) {
    if (node === place) place = place.nextElementSibling;
    else parent.insertBefore(node, place);
  }
}

const compareText = new Intl.Collator(undefined, { numeric: true }).compare;

export class Table {
  #rows = [];

  /** `columns` maps a heading to `[field, format]`. The first field tells rows apart.
   *  A column that is undefined in every row is hidden. */
  constructor(table, columns, sortedBy, descending = false) {
    Object.assign(this, { columns: Object.values(columns), sortedBy, descending });
    this.headings = Object.entries(columns).map(([heading, [field]]) => {
      const onclick = () => {
        this.descending = field === this.sortedBy && !this.descending;
        this.sortedBy = field;
        this.fill(this.#rows);
      };
      return element("th", { scope: "col" }, field ? element("button", { onclick }, heading) : heading);
    });
    table.createTHead().append(element("tr", {}, ...this.headings));
    this.body = table.createTBody();
  }

  fill(rows) {
    this.#rows = rows;
    this.unused = this.columns.map(([field]) => rows.length > 0 && rows.every((row) => row[field] === null));
    this.columns.forEach(([field], index) => {
      this.headings[index].hidden = this.unused[index];
      const order = this.descending ? "descending" : "ascending";
      this.headings[index].setAttribute("aria-sort", field === this.sortedBy ? order : "none");
    });
    sync(this.body, [...rows].sort((one, other) => this.#compare(one, other)).map((row) => this.#line(row)));
  }

  /** What is undefined comes last, in either direction. */
  #compare(one, other) {
    const [a, b] = [one[this.sortedBy], other[this.sortedBy]];
    if (a === null || b === null) return (a === null) - (b === null);
    return (typeof a === "number" ? a - b : compareText(a, b)) * (this.descending ? -1 : 1);
  }

  #line(row) {
    const cells = this.columns.map(([field, format = String], index) =>
      element("td", { hidden: this.unused[index] }, row[field] === null ? "\u2013" : format(row[field], row)),
    );
    const line = element("tr", {}, ...cells);
    line.dataset.key = row[this.columns[0][0]];
    return line;
  }
}
