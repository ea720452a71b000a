// The controls that narrow the rows. Each gives tests, and a row must pass them all.
"use strict";

const MOST_SUGGESTIONS = 30;
const STORED_PRECISION = 1e-7; // a stored 0.8 may be this far from 0.8, and must still pass "at least 80%"

/**
 * Text as it is compared: without case or accents.
 * @param {string} text
 */
function folded(text) {
  const withoutAccents = text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return withoutAccents.normalize().toLowerCase();
}

/**
 * Whether a row holds one of some items.
 * @param {SetColumn} column
 * @param {boolean[]} isWanted For each label.
 * @returns {Test}
 */
function holdsAny({ starts, items }, isWanted) {
  return (row) => {
    for (let i = starts[row]; i < starts[row + 1]; i++) {
      if (isWanted[items[i]]) {
        return true;
      }
    }
    return false;
  };
}

/** Each word must be in one of a row's labels or categories. */
class SearchFilter {
  /**
   * @param {Result} result
   * @param {string[]} foldedLabels
   * @param {() => void} changed
   */
  constructor(result, foldedLabels, changed) {
    this.result = result;
    this.foldedLabels = foldedLabels;
    this.foldedTexts = result.categories.map((column) => column.texts.map(folded));
    this.input = byId("search", HTMLInputElement);
    this.input.addEventListener("input", changed);
  }

  /** @returns {Test[]} */
  tests() {
    const words = folded(this.input.value).match(/\S+/g) ?? [];
    return words.map((word) => {
      const hasWord = this.foldedLabels.map((label) => label.includes(word));
      const places = this.result.sets.map((column) => holdsAny(column, hasWord));
      for (const [position, column] of this.result.categories.entries()) {
        const textHasWord = this.foldedTexts[position].map((text) => text.includes(word));
        places.push((row) => textHasWord[column.positions[row]]);
      }
      return (row) => places.some((isThere) => isThere(row));
    });
  }

  clear() {
    this.input.value = "";
  }
}

/** The items of one side. Typed text matches part of a label, and a pinned item must be there, or must not. */
class ItemFilter {
  /**
   * @param {Result} result
   * @param {SetColumn} column
   * @param {string[]} foldedLabels
   * @param {() => void} changed
   */
  constructor(result, column, foldedLabels, changed) {
    this.labels = result.labels;
    this.column = column;
    this.foldedLabels = foldedLabels;
    this.changed = changed;
    this.side = result.sets.indexOf(column);
    /** @type {Map<number, boolean>} Whether each pinned item is wanted. */
    this.pinned = new Map();
    this.isInColumn = new Uint8Array(result.labels.length);
    for (const item of column.items) {
      this.isInColumn[item] = 1;
    }

    this.suggestions = make("datalist", { id: `items-${this.side}` });
    this.input = make("input", { type: "search", placeholder: "Type an item; Enter pins it", autocomplete: "off" });
    this.input.setAttribute("list", this.suggestions.id);
    this.pins = make("div", { className: "pins" });
    const heading = result.sets.length > 1 ? `“${column.heading}” has` : "Has the item";
    const field = make("label", { className: "field" }, heading, this.input);
    byId("item-filters", HTMLElement).append(make("div", {}, field, this.suggestions, this.pins));

    this.input.addEventListener("focus", () => this.suggest());
    this.input.addEventListener("input", () => {
      this.suggest();
      changed();
    });
    this.input.addEventListener("keydown", (event) => {
      // In Chinese or Japanese input, Enter also ends the composing of a word.
      if (event.key === "Enter" && !event.isComposing) {
        this.pinTyped();
      }
    });
  }

  /** @returns {Test[]} */
  tests() {
    /** @type {Test[]} */
    const tests = [];
    for (const [item, isWanted] of this.pinned) {
      const isItem = this.labels.map((_, other) => other === item);
      const holds = holdsAny(this.column, isItem);
      tests.push((row) => holds(row) === isWanted);
    }
    if (this.input.value.trim()) {
      tests.push(holdsAny(this.column, this.matches()));
    }
    return tests;
  }

  clear() {
    this.input.value = "";
    this.pinned.clear();
    this.pins.replaceChildren();
  }

  /** @param {number} item */
  pin(item) {
    if (this.pinned.has(item)) {
      return;
    }
    const label = this.labels[item];
    const toggle = make("button", { type: "button", title: "Switch between with and without" }, "with");
    const remove = make("button", { type: "button", ariaLabel: `Remove ${label}` }, "×");
    const pin = make("span", { className: `pin side-${this.side}` }, toggle, labelElement(label, ""), remove);
    toggle.addEventListener("click", () => {
      const isWanted = !this.pinned.get(item);
      this.pinned.set(item, isWanted);
      toggle.textContent = isWanted ? "with" : "without";
      this.changed();
    });
    remove.addEventListener("click", () => {
      this.pinned.delete(item);
      pin.remove();
      this.input.focus();
      this.changed();
    });
    this.pinned.set(item, true);
    this.pins.append(pin);
    this.changed();
  }

  /** Pin the label that was typed in full, or else the first that matches. */
  pinTyped() {
    const typed = this.input.value;
    const candidates = this.candidates();
    const exact = candidates.find((item) => this.labels[item] === typed);
    const item = exact ?? candidates.find((item) => this.foldedLabels[item] === folded(typed)) ?? candidates[0];
    if (typed.trim() && item !== undefined) {
      this.input.value = "";
      this.pin(item);
      this.changed(); // the text is gone, even if the item was pinned already
    }
  }

  suggest() {
    const first = this.candidates().slice(0, MOST_SUGGESTIONS);
    this.suggestions.replaceChildren(...first.map((item) => make("option", { value: this.labels[item] })));
  }

  /** For each label, whether the typed text is part of it. */
  matches() {
    const typed = folded(this.input.value.trim());
    return this.foldedLabels.map((label) => label.includes(typed));
  }

  candidates() {
    const isMatch = this.matches();
    return [...this.labels.keys()].filter((item) => isMatch[item] && this.isInColumn[item]);
  }
}

class CategoryFilter {
  /**
   * @param {CategoryColumn} column
   * @param {() => void} changed
   */
  constructor(column, changed) {
    this.column = column;
    this.select = make("select", {}, make("option", {}, "All"));
    for (const text of column.texts) {
      this.select.append(make("option", {}, text));
    }
    this.select.addEventListener("change", changed);
    byId("item-filters", HTMLElement).append(make("label", { className: "field" }, column.heading, this.select));
  }

  /** @returns {Test[]} */
  tests() {
    const wanted = this.select.selectedIndex - 1;
    return wanted < 0 ? [] : [(row) => this.column.positions[row] === wanted];
  }

  clear() {
    this.select.selectedIndex = 0;
  }
}

class RangeFilter {
  /**
   * @param {NumberColumn} column
   * @param {Uint32Array} allRows
   * @param {() => void} changed
   */
  constructor(column, allRows, changed) {
    this.column = column;
    /**
     * @param {string} words
     * @param {number} extreme
     */
    const bound = (words, extreme) => {
      const placeholder = Number.isFinite(extreme) ? numberText(column, extreme).replace("%", "") : "";
      const input = make("input", {
        type: "number",
        step: "any",
        placeholder,
        ariaLabel: `${column.heading} ${words}`,
      });
      input.addEventListener("input", changed);
      return input;
    };
    const [least, most] = extent(column.values, allRows);
    this.low = bound("at least", least);
    this.high = bound("at most", most);
    const legend = make("legend", { title: column.meaning }, column.heading + (column.isPercentage ? ", %" : ""));
    byId("ranges", HTMLElement).append(make("fieldset", {}, legend, this.low, "to", this.high));
  }

  /** @returns {Test[]} */
  tests() {
    const { values, isWhole } = this.column;
    const precision = isWhole ? 0 : STORED_PRECISION;
    const low = this.low.valueAsNumber / unitOf(this.column);
    const high = this.high.valueAsNumber / unitOf(this.column);
    /** @type {Test[]} */
    const tests = [];
    if (!Number.isNaN(low)) {
      const least = low - Math.abs(low) * precision;
      tests.push((row) => values[row] >= least);
    }
    if (!Number.isNaN(high)) {
      const most = high + Math.abs(high) * precision;
      tests.push((row) => values[row] <= most);
    }
    return tests;
  }

  /** @param {number[]} bounds The lower and the higher. */
  set(bounds) {
    const [low, high] = bounds.map((bound) => Number((bound * unitOf(this.column)).toPrecision(4)));
    this.low.valueAsNumber = low;
    this.high.valueAsNumber = high;
  }

  clear() {
    this.low.value = "";
    this.high.value = "";
  }
}

class Filters {
  /** @param {View} view */
  constructor(view) {
    const { result } = view;
    const foldedLabels = result.labels.map(folded);
    const changed = () => this.apply();
    this.view = view;
    this.items = result.sets.map((column) => new ItemFilter(result, column, foldedLabels, changed));
    this.ranges = result.measures.map((column) => new RangeFilter(column, view.order, changed));
    // Where every row has a text of its own, a list of them would only repeat the table.
    const groupings = result.categories.filter((column) => column.texts.length < result.nRows);
    const categories = groupings.map((column) => new CategoryFilter(column, changed));
    // The quickest tests come first, and leave fewer rows for the others.
    this.all = [...this.ranges, ...categories, ...this.items, new SearchFilter(result, foldedLabels, changed)];
    this.clearButton = byId("clear", HTMLButtonElement);
    this.clearButton.addEventListener("click", () => {
      for (const filter of this.all) {
        filter.clear();
      }
      this.apply();
    });
  }

  apply() {
    const tests = this.all.flatMap((filter) => filter.tests());
    this.clearButton.ariaDisabled = String(tests.length === 0);
    this.view.filter(tests);
  }

  /** @param {Map<NumberColumn, number[]>} bounds */
  narrowTo(bounds) {
    for (const range of this.ranges) {
      const ends = bounds.get(range.column);
      if (ends) {
        range.set(ends);
      }
    }
    byId("more-filters", HTMLDetailsElement).open = true;
    this.apply();
  }
}
