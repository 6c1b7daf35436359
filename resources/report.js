// Sorts a table by the heading that is clicked, and filters the lines by the words that are typed.
function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const rows = [...body.rows].map((row) => ({ row, cell: row.cells[heading.cellIndex] }));
  const hasFigures = rows.some(({ cell }) => "value" in cell.dataset);
  const isBlank = ({ cell }) => !("value" in cell.dataset);
  const byFigure = (a, b) => isBlank(a) - isBlank(b) || direction * (a.cell.dataset.value - b.cell.dataset.value) || 0;
  const byText = (a, b) => direction * a.cell.textContent.localeCompare(b.cell.textContent);
  rows.sort(hasFigures ? byFigure : byText);
  body.replaceChildren();
  rows.forEach(({ row }) => body.append(row));
  [...heading.parentNode.cells].forEach((other) => other.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", direction === 1 ? "ascending" : "descending");
}

function filterBy(text) {
  const words = text.toLowerCase().split(/\s+/);
  for (const row of document.querySelector(".lines").tBodies[0].rows) {
    const said = row.textContent.toLowerCase();
    row.hidden = !words.every((word) => said.includes(word));
  }
}

for (const heading of document.querySelectorAll(".sorted th")) {
  heading.tabIndex = 0;
  heading.addEventListener("click", () => sortBy(heading));
  heading.addEventListener("keydown", (event) => event.key === "Enter" && sortBy(heading));
}
document.getElementById("filter").addEventListener("input", (event) => filterBy(event.target.value));
