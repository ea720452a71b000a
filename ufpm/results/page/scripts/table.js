// The table, a page of rows at a time. It sends "page" when it shows other rows.
"use strict";

const ROWS_PER_PAGE = 20;

class Table extends EventTarget {
  /** @param {View} view */
  constructor(view) {
    super();
    this.view = view;
    /** The place, among the view's rows, of the first on this page. */
    this.first = 0;
    this.body = byId("rows", HTMLTableSectionElement);
    this.body.classList.toggle("two-sided", view.result.sets.length > 1);
    this.previous = byId("previous", HTMLButtonElement);
    this.next = byId("next", HTMLButtonElement);
    this.headings = view.result.shown.map((column) => {
      const button = make("button", { type: "button", title: column.meaning }, column.heading);
      button.addEventListener("click", () => view.sort(column));
      return make("th", { scope: "col", className: column.kind }, button);
    });
    byId("headings", HTMLElement).append(...this.headings);

    this.previous.addEventListener("click", () => this.turnTo(this.first - ROWS_PER_PAGE));
    this.next.addEventListener("click", () => this.turnTo(this.first + ROWS_PER_PAGE));
    this.body.addEventListener("keydown", (event) => this.move(event));
    view.addEventListener("rows", () => {
      this.first = 0;
      this.draw();
    });
    view.addEventListener("choice", () => {
      if (view.chosen !== null) {
        this.turnTo(view.rows.indexOf(view.chosen));
      }
      this.markChoice();
    });
  }

  get rows() {
    return [...this.view.rows.subarray(this.first, this.first + ROWS_PER_PAGE)];
  }

  /**
   * Show the page that has a place among the view's rows.
   * @param {number} place
   */
  turnTo(place) {
    const first = place - (place % ROWS_PER_PAGE);
    if (place >= 0 && place < this.view.rows.length && first !== this.first) {
      this.first = first;
      this.draw();
    }
  }

  draw() {
    const { result, rows, sortedBy, isDescending } = this.view;
    const direction = isDescending ? "descending" : "ascending";
    for (const [position, heading] of this.headings.entries()) {
      heading.ariaSort = result.shown[position] === sortedBy ? direction : null;
    }
    this.body.replaceChildren(...this.rows.map((row) => this.line(row)));
    this.markChoice();

    const all = plural(result.nRows, result.noun);
    const last = this.first + this.body.rows.length;
    byId("tally", HTMLElement).textContent =
      rows.length < result.nRows ? `${WHOLE.format(rows.length)} of ${all}` : all;
    byId("page-range", HTMLElement).textContent = `Rows ${WHOLE.format(this.first + 1)} to ${WHOLE.format(last)}`;
    byId("no-rows", HTMLElement).hidden = rows.length > 0;
    byId("pages", HTMLElement).hidden = rows.length <= ROWS_PER_PAGE;
    // A button that is really disabled would drop the keyboard's focus.
    this.previous.ariaDisabled = String(this.first === 0);
    this.next.ariaDisabled = String(last === rows.length);
    this.dispatchEvent(new Event("page"));
  }

  /** @param {number} row */
  line(row) {
    const line = make("tr", {}, ...this.view.result.shown.map((column) => this.cell(column, row)));
    line.addEventListener("click", () => this.view.choose(row));
    return line;
  }

  /**
   * @param {Column} column
   * @param {number} row
   */
  cell(column, row) {
    const { result } = this.view;
    const cell = make("td", { className: column.kind });
    cell.dataset.heading = column.heading; // for a narrow window, where rows are stacked
    if (column.kind === "sets") {
      cell.append(...itemElements(result, column, row).flatMap((item) => [item, " "]));
    } else if (column.kind === "categories") {
      cell.append(labelElement(column.texts[column.positions[row]], ""));
    } else {
      cell.append(numberText(column, column.values[row]));
      if (column.showsInterval) {
        cell.append(make("small", {}, intervalText(result, column, row)));
      }
    }
    return cell;
  }

  /** The table is one stop for the Tab key: the chosen row, or else the first. */
  markChoice() {
    const chosen = this.rows.indexOf(this.view.chosen ?? -1);
    for (const line of this.body.rows) {
      line.ariaCurrent = line.sectionRowIndex === chosen ? "true" : null;
      line.tabIndex = line.sectionRowIndex === Math.max(chosen, 0) ? 0 : -1;
    }
  }

  /** @param {KeyboardEvent} event */
  move(event) {
    const place = this.first + /** @type {HTMLTableRowElement} */ (event.target).sectionRowIndex;
    const last = this.view.rows.length - 1;
    /** @type {Record<string, number>} */
    const destinations = {
      Enter: place,
      " ": place,
      ArrowUp: place - 1,
      ArrowDown: place + 1,
      PageUp: place - ROWS_PER_PAGE,
      PageDown: place + ROWS_PER_PAGE,
      Home: 0,
      End: last,
    };
    if (event.key in destinations) {
      event.preventDefault();
      const destination = Math.max(0, Math.min(destinations[event.key], last));
      this.view.choose(this.view.rows[destination]);
      this.body.rows[destination - this.first].focus();
    }
  }
}
