// Opening the page, and joining its parts.
"use strict";

/** @param {Result} result */
function show(result) {
  const view = new View(result);
  const filters = new Filters(view);
  const table = new Table(view);
  const colourColumn = result.axes.at(-1);
  const colours = colourColumn ? new Scale(colourColumn, view.order) : null;
  const hasScatter = colours !== null && result.axes.length > 1;
  const hasNetwork = result.sets.length > 0;
  if (hasScatter) {
    new Scatter(view, filters, colours);
  }
  if (hasNetwork) {
    new Network(view, table, filters, colours);
  }
  view.addEventListener("rows", () => {
    byId("scatter-card", HTMLElement).hidden = !hasScatter || view.rows.length === 0;
    byId("network-card", HTMLElement).hidden = !hasNetwork || view.rows.length === 0;
  });
  byId("charts", HTMLElement).hidden = !hasScatter && !hasNetwork;
  byId("download", HTMLElement).addEventListener("click", () => downloadCsv(view));
  showChoiceInWords(view);

  // A phone has no room to spare for what nobody has asked for yet.
  const isWide = matchMedia("(min-width: 700px)").matches;
  byId("more-filters", HTMLDetailsElement).open = isWide;
  filters.apply();
  byId("main", HTMLElement).hidden = false;
  if (isWide) {
    view.choose(0);
  }
}

/** @param {View} view */
function showChoiceInWords(view) {
  view.addEventListener("choice", () => {
    const words = view.chosen === null ? [] : sentenceOf(view.result, view.chosen);
    byId("reading", HTMLElement).hidden = view.chosen === null;
    byId("sentence", HTMLElement).replaceChildren(...words);
  });
  byId("close", HTMLElement).addEventListener("click", () => view.choose(null));
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      view.choose(null);
    }
  });
}

async function start() {
  const notice = byId("notice", HTMLElement);
  try {
    const result = await loadResult();
    if (result.nRows === 0) {
      notice.textContent = `There are no ${result.noun}s to show.`;
      return;
    }
    show(result);
    notice.hidden = true;
  } catch (error) {
    notice.textContent = "The results cannot be opened. The file may be damaged, or the browser older than 2024.";
    throw error;
  }
}

start();
