// The class table, and the panel of the chosen class.

const classTable = byId("class-table");
const classRows = () => [...classTable.tBodies[0].rows];
const visibleRows = () => classRows().filter((row) => !row.hidden);

// What is undefined comes last in either direction.
function sortBy(heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const keyed = classRows().map((row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, text: cell.textContent, value: Number(cell.dataset.value) };
  });
  keyed.sort((a, b) =>
    heading.cellIndex ? isNaN(a.value) - isNaN(b.value) || sign * (a.value - b.value) : sign * byName(a.text, b.text),
  );
  classTable.tBodies[0].append(...keyed.map(({ row }) => row));
}

// The table is one stop for the Tab key; the arrow keys move within it.
function makeTabStop(row) {
  classTable.querySelector("tbody [tabindex='0']")?.setAttribute("tabindex", -1);
  row?.querySelector("button").setAttribute("tabindex", 0);
}

function showClass(row) {
  const position = Number(row.dataset.class);
  const details = data.models.map((model) => model.classes[position]);
  classTable.querySelector("[aria-current]")?.removeAttribute("aria-current");
  row.setAttribute("aria-current", "true");
  makeTabStop(row);
  byId("class-name").textContent = data.classes[position].name;
  byId("class-link").onclick = () => setFilters(position, "");
  drawChart(byId("class-curve"), { ...data.curve, height: 190, data: { values: structuredClone(data.classes[position].curve) } });
  const advice = details.map((each, model) => {
    const [threshold, outcome] = each?.advice ?? ["none", ""];
    const title = `${compared ? `Threshold for ${letterOf(model)}` : "Suggested threshold"}: `;
    return html("p", {}, title, html("b", {}, threshold), html("span", { class: "muted" }, outcome));
  });
  byId("class-advice").replaceChildren(...advice);
  const mistakes = Object.values(data.errorNames).map((name, kind) => {
    const cells = details.map((each) => each?.mistakes[kind] ?? [0, "-"]);
    return tableRow(name, ...cells.flatMap(([count, cost]) => [thousands(count), cost]));
  });
  byId("class-mistakes").replaceChildren(...mistakes);
}

function chooseClass(row) {
  showClass(row);
  setFilters(row.dataset.class, "");
}

for (const heading of classTable.tHead.rows[0].cells) heading.onclick = () => sortBy(heading);
classTable.tBodies[0].onclick = (event) => chooseClass(event.target.closest("tr"));
classTable.tBodies[0].onkeydown = (event) => {
  const rows = visibleRows();
  const at = rows.indexOf(event.target.closest("tr"));
  const next = rows[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: rows.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  chooseClass(next);
  next.querySelector("button").focus();
};
byId("search").oninput = ({ target }) => {
  const wanted = target.value.trim().toLowerCase();
  for (const row of classRows()) row.hidden = !row.cells[0].textContent.toLowerCase().includes(wanted);
  byId("no-class").hidden = visibleRows().length > 0;
  makeTabStop(visibleRows()[0]);
};
classTable.querySelector(".first-sort")?.click();
if (data.classes.length) showClass(classRows()[0]);
