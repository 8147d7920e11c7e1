"use strict";

const PRINTED_WIDTH = 680; // of an A4 page within its margins, in pixels
const PRINTED_SCALE = 0.8;

// Each chart's figure is the JSON in the script element that follows it.
function figureOf(chart) {
  return JSON.parse(chart.nextElementSibling.textContent);
}

function drawCharts() {
  const isTouched = matchMedia("(pointer: coarse)").matches; // there a drag scrolls the page, until Zoom is tapped
  const config = { responsive: true, displaylogo: false, modeBarButtons: [["zoom2d", "resetScale2d"]] };
  if (isTouched) config.displayModeBar = true;
  for (const chart of document.querySelectorAll(".chart")) {
    const { data, layout } = figureOf(chart);
    Plotly.newPlot(chart, data, { ...layout, dragmode: isTouched ? false : "zoom" }, config);
  }
}

// A browser gives no time to measure the printed page, so its width is set beforehand.
function fitCharts(isPrinted) {
  for (const chart of document.querySelectorAll(".chart")) {
    const { height, font } = figureOf(chart).layout;
    const size = isPrinted
      ? { width: PRINTED_WIDTH, height: height * PRINTED_SCALE, "font.size": font.size * PRINTED_SCALE }
      : { width: null, autosize: true, height, "font.size": font.size };
    chart.style.height = `${size.height}px`;
    Plotly.relayout(chart, size);
  }
}

// Numbers sort from the largest at first, and text from A. Missing numbers always come last.
function sortBy(heading) {
  const isNumber = heading.classList.contains("number");
  const order = heading.getAttribute("aria-sort");
  const ascending = order ? order === "descending" : !isNumber;
  for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const sign = ascending ? 1 : -1;
  const compare = (oneRow, otherRow) => {
    const [one, other] = [oneRow, otherRow].map((row) => row.cells[heading.cellIndex]);
    if (!isNumber) return sign * one.textContent.localeCompare(other.textContent, "en", { numeric: true });
    const [x, y] = [one, other].map((cell) => Number(cell.dataset.number));
    return Number.isNaN(x) - Number.isNaN(y) || sign * (x - y) || 0;
  };
  const body = heading.closest("table").tBodies[0];
  body.append(...[...body.rows].sort(compare));
}

function showMatches(search) {
  const wanted = search.value.toLowerCase();
  for (const row of search.closest("figure").querySelector("tbody").rows) {
    row.hidden = !row.textContent.toLowerCase().includes(wanted);
  }
}

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => sortBy(button.parentElement));
}
for (const search of document.querySelectorAll("input[type=search]")) {
  search.addEventListener("input", () => showMatches(search));
}
addEventListener("beforeprint", () => fitCharts(true));
addEventListener("afterprint", () => fitCharts(false));
drawCharts();
