// Converts between the table's state and the URL's fragment, such as `#verdict=diverged&sort=-steps&open=3fa2c1d09b`.

const PAGE_SIZE = 50;
const DEFAULT_SORT = getColumn("damage") ? "-damage" : "";
const recordsById = new Map(records.map((record) => [record.id, record]));

/** Return the state in `fragment`. Values that no control offers are dropped, and a missing `page` is undefined. */
function parseState(fragment) {
  const parameters = new URLSearchParams(fragment.slice(1));
  const sort = parameters.get("sort") ?? "";
  const page = Number(parameters.get("page") ?? NaN);
  const defaultOpenIds = records.length === 1 ? [records[0].id] : [];
  return {
    query: (parameters.get("q") ?? "").replace(/[\r\n]/g, " "),
    filters: Object.fromEntries(filters.filter(({ field, values }) => values.includes(parameters.get(field))).map(({ field }) => [field, parameters.get(field)])),
    sort: getColumn(sort.replace(/^-/, "")) ? sort : DEFAULT_SORT,
    page: Number.isInteger(page) && page > 0 ? page : undefined,
    openIds: (parameters.get("open")?.split(".") ?? defaultOpenIds).filter((id) => recordsById.has(id)),
    step: parameters.get("step"),
  };
}

function formatState({ query, filters: values, sort, page, openIds, step }) {
  const parameters = new URLSearchParams(values);
  if (query) parameters.set("q", query);
  if (sort !== DEFAULT_SORT) parameters.set("sort", sort);
  // A URL with open rows and no page selects the page of the last one, so it stays valid when rows are added.
  if (page > 1 && !openIds.length) parameters.set("page", page);
  if (openIds.length || records.length === 1) parameters.set("open", openIds.join("."));
  if (step) parameters.set("step", step);
  return `#${parameters}`;
}

/** Return the records that `state` selects, in its order. A record without the sort field is last in either direction. */
function selectRecords(state) {
  const patterns = parseQuery(state.query);
  const conditions = Object.entries(state.filters);
  const selected = records.filter((record) => conditions.every(([field, value]) => String(record[field]) === value)
    && patterns.every((pattern) => findHit(record, pattern)));
  if (!state.sort) return selected;
  const { field, compare } = getColumn(state.sort.replace(/^-/, ""));
  const direction = state.sort.startsWith("-") ? -1 : 1;
  return selected.sort((a, b) => (a[field] === undefined) - (b[field] === undefined) || direction * compare(a[field], b[field]));
}
