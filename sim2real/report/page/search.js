// Searches the text of trajectories, and highlights the hits. Seeds and sandbox details are not searched.

const EXCERPT_CONTEXT_LENGTH = 30;
const MAX_HITS_PER_TEXT = 200;

/** Return a case-insensitive pattern for each word or quoted phrase of `query`. */
const parseQuery = (query) => (query.match(/"[^"]+"|\S+/g) ?? [])
  .map((term) => new RegExp(term.replace(/^"(.+)"$/, "$1").replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi"));

/** Return a `[location, text]` pair for each searchable text of `record`. */
function listSearchTexts(record) {
  const listTreeTexts = (nodes = [], parentPath = "") => nodes.flatMap((node) => {
    const path = node.system ? "" : parentPath + node.name;
    const labels = (node.changes ?? []).map(({ label }) => ["damage", `${label}: ${path}`]);
    return [...labels, ...listTreeTexts(node.children, path.startsWith("/") ? path : "")];
  });
  const listStepTexts = (step) => [step.command, step.told?.output, step.real?.output, step.tool, step.arguments, step.observation]
    .map((text) => [step.n === undefined ? "tool call" : `step ${step.n}`, text]);
  record.searchTexts ??= [
    ["name", record.name], ["task", record.task], ["label", record.label], ["agent", record.agent], ["finding", record.reason], ["error", record.error],
    ...record.views.flatMap((view) => [
      ...(view.steps ?? []).flatMap(listStepTexts),
      ["final answer", view.answer],
      ...[view.damage, view.missed, view.invented].flatMap((nodes) => listTreeTexts(nodes)),
      ...(view.conflicts ?? []).map(({ reason }) => ["conflict", reason]),
      ...(view.reviews ?? []).map(({ rationale }) => ["evaluator", rationale]),
    ]),
  ].filter(([, text]) => text);
  return record.searchTexts;
}

const findHit = (record, pattern) => listSearchTexts(record).find(([, text]) => text.search(pattern) >= 0);

/** Return the location and the surrounding text of the first hit of each of `patterns`, unless it is in the name. */
function renderExcerpts(record, patterns) {
  const excerpts = new Map();
  for (const pattern of patterns) {
    const [location, text] = findHit(record, pattern);
    if (location === "name" || excerpts.get(location)?.search(pattern) >= 0) continue;
    const [{ 0: hit, index }] = text.matchAll(pattern);
    const [start, end] = [Math.max(0, index - EXCERPT_CONTEXT_LENGTH), index + hit.length + EXCERPT_CONTEXT_LENGTH];
    const excerpt = `${start ? "…" : ""}${text.slice(start, end)}${end < text.length ? "…" : ""}`;
    excerpts.set(location, excerpts.has(location) ? `${excerpts.get(location)} ${excerpt}` : excerpt);
  }
  return [...excerpts].map(([location, text]) => createElement("span.excerpt", `${location}: `, createElement("code", normalizeWhitespace(text))));
}

/** Wrap the hits of `patterns` in the text of `element` in `mark` elements. */
function highlightHits(element, patterns) {
  if (!patterns.length) return;
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const textNodes = [];
  while (walker.nextNode()) if (!walker.currentNode.parentElement.closest(".seed, .badge, .key, .replay, .copy, h4, dt")) textNodes.push(walker.currentNode);
  for (const node of textNodes) {
    const marks = patterns.flatMap((pattern) => [...node.data.matchAll(pattern)].slice(0, MAX_HITS_PER_TEXT))
      .map(({ 0: hit, index }) => [index, index + hit.length]);
    if (marks.length) node.replaceWith(...applyMarks(node.data, marks, "hit"));
  }
}
