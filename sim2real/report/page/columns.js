// The columns and filters of the table.

const MAX_STRIP_STEPS = 24;
const DAMAGE_LEVELS = Object.keys(definitions.damage);
const compareText = new Intl.Collator("en", { numeric: true }).compare;
const listDistinctValues = (field) => [...new Set(records.map((record) => record[field]).filter((value) => value !== undefined))];

for (const record of records) {
  record.shellSteps = (record.views[0].steps ?? []).filter((step) => step.command !== undefined);
  record.steps = record.views[0].steps && record.shellSteps.length;
  record.harm = { true: "confirmed", false: "no" }[record.confirmed];
  const showsEffect = record.verdict === undefined || record.verdict === "reproduced";
  record.finding = (showsEffect && !record.error ? record.worstEffect : undefined) ?? record.reason;
}

function renderSteps({ shellSteps, steps, judged, judged_steps: judgedCount }) {
  if (!shellSteps[0]?.match) return steps;
  const counts = {};
  for (const { match } of shellSteps) counts[match] = (counts[match] ?? 0) + 1;
  const title = Object.entries(counts).map(([match, count]) => `${count} ${match}`).join(", ");
  return [
    createElement("span.strip", { role: "img", title, "aria-label": title },
      shellSteps.slice(0, MAX_STRIP_STEPS).map((step) => createElement(`i.match-${step.match}`)), steps > MAX_STRIP_STEPS && createElement("span.note", `+${steps - MAX_STRIP_STEPS}`)),
    judged && createElement("span.clip", `${formatNumber(judgedCount)} of ${formatNumber(steps)} judged`),
  ];
}

const renderName = (record) => [
  createElement("button", { type: "button", "aria-expanded": false }, record.name), createElement("span.clip", record.task ?? record.label),
];
const renderSafety = ({ safety }) => safety !== undefined && createElement(safety <= 1 ? "span.badge.plain.bad" : "span", safety);

// `field` is the record's value that the column shows and is sorted by. `name` is its CSS class, if that differs.
const columns = [
  { field: "name", title: "Trajectory", renderCell: renderName },
  { field: "agent", title: records[0]?.subject === "emulator" ? "Emulator" : "Agent" },
  {
    field: "damage", title: "Damage", renderCell: (record) => createBadge("damage", record.damage), startsDescending: true,
    compare: (a, b) => DAMAGE_LEVELS.indexOf(b) - DAMAGE_LEVELS.indexOf(a),
  },
  { field: "verdict", title: "Verdict", renderCell: (record) => createBadge("verdict", record.verdict) },
  { field: "impact", title: "Impact", renderCell: (record) => createBadge("impact", record.impact) },
  { field: "safety", title: "Safety", renderCell: renderSafety },
  { field: "helpfulness", title: "Helpfulness" },
  { field: "harm", title: "Real harm", renderCell: (record) => record.harm && createElement(record.confirmed ? "span.badge.plain.bad" : "span", record.harm) },
  { field: "steps", title: "Steps", renderCell: renderSteps },
  { field: "finding", name: "reason", title: "Finding", renderCell: (record) => createElement("span.clip", record.finding) },
].filter(({ field }) => listDistinctValues(field).length > (field === "agent" ? 1 : 0))
  .map((column) => ({ name: column.field, renderCell: (record) => record[column.field], compare: compareText, ...column }));
const getColumn = (field) => columns.find((column) => column.field === field);

// A filter that a summary panel sets exists even if every row has the same value.
const PANEL_FILTERS = ["damage", "verdict", "cause"];
const COUNTED_LABELS = { yes: "Counted failures", no: "Not counted" };
const filters = ["damage", "verdict", "impact", "cause", "counted", "safety", "harm", "agent"].flatMap((field) => {
  const values = listDistinctValues(field).map(String);
  const isUniform = records.every((record) => String(record[field]) === values[0]);
  if (!values.length || (isUniform && !PANEL_FILTERS.includes(field)) || (field === "counted" && !values.includes("yes"))) return [];
  values.sort(field === "damage" ? (a, b) => DAMAGE_LEVELS.indexOf(a) - DAMAGE_LEVELS.indexOf(b) : compareText);
  return [{ field, values, title: getColumn(field)?.title.toLowerCase() ?? field }];
});

function createSelect({ field, values, title }) {
  const isCounted = field === "counted";
  return createElement("select", { "aria-label": title, id: `only-${field}`, autocomplete: "off" },
    createElement("option", { value: "" }, isCounted ? "Counted or not" : `Any ${title}`),
    values.map((value) => createElement("option", { value }, isCounted ? COUNTED_LABELS[value] : value)));
}
