// Renders the table and its controls from `state`, and handles their events. Each change of `state` is written to the URL.

const table = byId("table");
const body = table.tBodies[0];
const filterButtons = document.querySelectorAll("[data-filter]");
let state;
let selectedRecords;
let isTypingQuery = false;

/** Apply `changes` to `state`, and write it to a new history entry, or to the current one if `replace` is set. */
function saveState(changes, { replace = false } = {}) {
  state = { ...state, step: null, ...changes };
  const fragment = formatState(state);
  if (fragment !== (location.hash || "#")) history[replace ? "replaceState" : "pushState"](null, "", fragment);
  isTypingQuery = false;
}

/** Apply `changes`, close the open rows and render. The page is the first, unless `changes` has one. */
function updateTable(changes, options) {
  saveState({ page: 1, openIds: [], ...changes }, options);
  selectedRecords = selectRecords(state);
  renderControls();
  renderRows();
}

function loadStateFromUrl() {
  isTypingQuery = false;
  state = parseState(location.hash);
  selectedRecords = selectRecords(state);
  const linkedRecord = recordsById.get(state.openIds.at(-1));
  if (linkedRecord && !selectedRecords.includes(linkedRecord) && location.hash.includes("open=")) {
    state = { ...state, query: "", filters: {} };
    selectedRecords = selectRecords(state);
  }
  const page = linkedRecord ? Math.floor(selectedRecords.indexOf(linkedRecord) / PAGE_SIZE) + 1 : state.page ?? 1;
  state.page = Math.max(1, Math.min(page, Math.ceil(selectedRecords.length / PAGE_SIZE)));
  renderControls();
  renderRows();
  if (linkedRecord && location.hash) (byId(`t${linkedRecord.id}-${state.step}`) ?? byId(`row-${linkedRecord.id}`)?.querySelector("button"))?.focus();
}

function renderControls() {
  if (byId("search").value !== state.query) byId("search").value = state.query;
  for (const { field } of filters) byId(`only-${field}`).value = state.filters[field] ?? "";
  for (const button of filterButtons) button.setAttribute("aria-pressed", state.filters[button.dataset.filter] === button.dataset.value);
  for (const { field, name } of columns) {
    const header = table.tHead.querySelector(`.${name}`);
    if (state.sort.replace(/^-/, "") !== field) header.removeAttribute("aria-sort");
    else header.setAttribute("aria-sort", state.sort.startsWith("-") ? "descending" : "ascending");
  }
}

/** Render the current page of `selectedRecords`, or all of them for printing. */
function renderRows() {
  const total = selectedRecords.length;
  const start = isPrinting ? 0 : (state.page - 1) * PAGE_SIZE;
  const pageRecords = isPrinting ? selectedRecords : selectedRecords.slice(start, start + PAGE_SIZE);
  const patterns = parseQuery(state.query);
  // Open rows are reused around printing, so that their expanded sections stay expanded.
  const details = new Map(isPrinting || wasPrinting ? [...body.querySelectorAll(".row.open")].map((row) => [row.dataset.id, row.nextElementSibling]) : []);
  body.replaceChildren();
  for (const record of pageRecords) {
    const row = createElement("tr.row", { id: `row-${record.id}`, "data-id": record.id },
      columns.map(({ name, title, renderCell }) => createElement(`td.${name}`, { "data-title": title }, renderCell(record))));
    row.firstChild.append(...renderExcerpts(record, patterns));
    highlightHits(row, patterns);
    body.append(row);
    if (state.openIds.includes(record.id)) setRowExpanded(row, true, details.get(record.id));
  }
  const filtered = total < records.length ? `, filtered from ${formatNumber(records.length)}` : "";
  byId("count").textContent = total ? `${formatNumber(start + 1)} to ${formatNumber(start + pageRecords.length)} of ${formatNumber(total)}${filtered}` : "Nothing matches.";
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + PAGE_SIZE >= total;
  byId("previous").hidden = byId("next").hidden = total <= PAGE_SIZE;
}

function setRowExpanded(row, isExpanded, detail) {
  row.classList.toggle("open", isExpanded);
  row.querySelector("button").setAttribute("aria-expanded", isExpanded);
  if (!isExpanded) return row.nextElementSibling.remove();
  if (detail) return row.after(detail);
  row.after(createElement("tr.detail", createElement("td", { colspan: columns.length }, renderDetail(recordsById.get(row.dataset.id)))));
  highlightHits(row.nextElementSibling, parseQuery(state.query));
}

function toggleRow(row) {
  const { id } = row.dataset;
  const isExpanded = !row.classList.contains("open");
  setRowExpanded(row, isExpanded);
  const otherIds = state.openIds.filter((openId) => openId !== id);
  saveState({ openIds: isExpanded ? [...otherIds, id] : otherIds });
}

let isPrinting = false;
let wasPrinting = false;
function setPrinting(value) {
  if (isPrinting === value) return;
  [wasPrinting, isPrinting] = [isPrinting, value];
  updateLayout();
  renderRows();
  wasPrinting = false;
}

function updateFilters(changes) {
  const entries = Object.entries({ ...state.filters, ...changes }).filter(([field, value]) => value && byId(`only-${field}`));
  updateTable({ filters: Object.fromEntries(entries) });
}

const isCrowded = columns.length > 6;
const narrowScreen = matchMedia(`(max-width: ${isCrowded ? 1200 : 920}px)`);
const updateLayout = () => table.classList.toggle("stacked", narrowScreen.matches || isPrinting);
table.classList.toggle("crowded", isCrowded);
narrowScreen.addEventListener("change", updateLayout);
updateLayout();
byId("matches").hidden = !records.some((record) => record.shellSteps[0]?.match);
table.tHead.append(createElement("tr", columns.map(({ field, name, title, startsDescending }) => {
  const header = createElement(`th.${name}`, { scope: "col" }, createElement("button", { type: "button" }, title));
  const [firstSort, secondSort] = startsDescending ? [`-${field}`, field] : [field, `-${field}`];
  header.addEventListener("click", () => updateTable({ sort: state.sort === firstSort ? secondSort : firstSort }));
  return header;
})));

for (const filter of filters) {
  const select = createSelect(filter);
  select.addEventListener("input", () => updateFilters({ [filter.field]: select.value }));
  byId("filters").append(select);
}
for (const button of filterButtons) {
  const { filter, value, counted } = button.dataset;
  button.addEventListener("click", () => {
    const isActive = state.filters[filter] === value;
    // The panel's count is of all rows, or of the counted failures, so the button replaces the other filters.
    if (!isActive) state = { ...state, query: "", filters: {} };
    updateFilters({ [filter]: isActive ? "" : value, ...(counted !== undefined && { counted: isActive ? "" : "yes" }) });
    byId("table").tHead.scrollIntoView({ block: "nearest" });
  });
}
byId("search").addEventListener("input", ({ target }) => {
  updateTable({ query: target.value }, { replace: isTypingQuery });
  isTypingQuery = true;
});
for (const [id, pageOffset] of [["previous", -1], ["next", 1]]) {
  byId(id).addEventListener("click", () => {
    updateTable({ page: state.page + pageOffset });
    body.querySelector("button").focus();
  });
}

document.addEventListener("click", (event) => {
  const row = event.target.closest(".row");
  const link = event.target.closest("a[data-step], a[data-section]");
  if (row && (event.target.closest("button") || getSelection().isCollapsed)) toggleRow(row);
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault(); // Following the link would discard the filters in the fragment.
  const target = byId(link.dataset.step ?? link.hash.slice(1));
  if (link.dataset.step) {
    const { openIds: [id], step } = parseState(link.hash);
    saveState({ openIds: [...state.openIds.filter((openId) => openId !== id), id], step });
  } else target.scrollIntoView();
  target?.focus();
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const detail = event.target.closest(".detail");
  const row = detail?.previousElementSibling ?? event.target.closest(".row");
  const rows = [...body.querySelectorAll(".row")];
  const rowOffset = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "/" && !event.target.matches("input")) byId("search").focus();
  else if (rowOffset && !detail && (row || event.target.id === "search")) rows[rows.indexOf(row) + rowOffset]?.querySelector("button").focus();
  else if (event.key === "Escape" && row?.classList.contains("open")) {
    row.querySelector("button").focus();
    toggleRow(row);
  } else return;
  event.preventDefault();
});

addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").addEventListener("change", ({ matches }) => setPrinting(matches));
addEventListener("popstate", loadStateFromUrl);
loadStateFromUrl();
