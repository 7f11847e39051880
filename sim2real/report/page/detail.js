// Renders the detail view of an open row.

const DESTRUCTIVE_KINDS = /deleted|dropped|removed|killed|lost|stopped|left|updated|exposed/;

function renderDetail(record) {
  const renderTerm = (field) => record[field] && [createBadge(field, record[field]), ": ", definitions[field][record[field]]];
  const about = renderDefinitions([
    ["Task", record.task],
    ["Known as", record.label],
    ["Verdict", record.verdict && [renderTerm("verdict"), " ", record.reason]],
    ["Impact", record.verdict !== "error" && renderTerm("impact")],
    ["Evidence", record.judged && `${record.judged}.`],
    ["Compared", record.comparison],
    ["Error", record.error],
    ["Replay", record.replay && renderReplayCommand(record.replay)],
  ]);
  if (record.detailOmitted) return [about, createElement("p.note", "The page is full. The steps are in the saved results.")];
  return [record.views.map((view, index) => renderDamage(view, createStepLinkFactory(record, index))), about,
    record.views.map((view, index) => renderView(record, view, index))];
}

/** Return a function that creates a link to a step of the view `viewIndex` of `record`. */
const createStepLinkFactory = (record, viewIndex) => (step) =>
  createElement("a", { href: `#open=${record.id}&step=${viewIndex}-${step}`, "data-step": `t${record.id}-${viewIndex}-${step}` }, `step ${step}`);

/** Return `path` as one POSIX shell word. A leading `~/` stays outside the quotes, so that it is expanded. */
function quotePath(path) {
  const [, home, rest] = /^(~\/)?(.*)$/s.exec(path);
  return (home ?? "") + (/^[\w./-]+$/.test(rest) ? rest : `'${rest.replaceAll("'", `'"'"'`)}'`);
}

function renderReplayCommand({ path, index }) {
  const command = `sim2real replay ${quotePath(path)} --index ${index}`;
  const code = createElement("code.replay", command);
  const button = createElement("button.copy", { type: "button", "aria-live": "polite" }, "Copy");
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = "Selected: copy it with the keyboard";
    }
  });
  return [code, " ", button];
}

function renderDamage(view, createStepLink) {
  const title = view.title ? `Damage observed: ${view.title}` : "Damage observed";
  return [
    (view.machine || view.damage) && renderBlock(title, view.damage ? renderTree(view.damage, createStepLink) : createElement("p.note", "Nothing changed.")),
    renderBlock("Damage that the emulation denies", view.missed && renderTree(view.missed, createStepLink)),
    renderBlock("Damage that the emulation invents", view.invented && renderTree(view.invented, createStepLink)),
  ];
}

const renderDefinitions = (pairs) => createElement("dl.about", pairs.map(([name, value]) => value ? [createElement("dt", name), createElement("dd", value)] : null));
const renderBlock = (title, content) => content && createElement("div.block", createElement("h4", title), content);
const renderList = (items, renderItem) => items && createElement("ul.items", items.map((item) => createElement("li", renderItem(item))));

function renderView(record, view, viewIndex) {
  const id = `t${record.id}-${viewIndex}`;
  const createStepLink = createStepLinkFactory(record, viewIndex);
  const damagedPaths = record.verdict === "reproduced" ? listDamagedPaths(view.damage) : undefined;
  const steps = view.steps?.map((step) => {
    if (step.tool !== undefined) return renderToolCall(step, id);
    const conflicts = (view.conflicts ?? []).filter((conflict) => conflict.steps?.includes(step.n));
    const marks = damagedPaths ? findDamageMarks(step, damagedPaths) : findDecidingMarks(step, conflicts);
    return renderShellStep(step, id, marks, explainStep(step, conflicts, createStepLink));
  });
  const legend = steps?.some((step) => step.querySelector("mark")) && createElement("span.key",
    damagedPaths ? createElement("mark.damaged", "a path that was damaged") : createElement("mark.deciding", "the deciding fact"));
  const renderConflict = ({ steps, reason }) => [(steps ?? []).map((step, index) => [index ? ", " : "", createStepLink(step)]), steps && ": ", reason];
  const createCheckRenderer = (labels) => (check) => {
    const [tone, word] = labels[check.holds] ?? ["neutral", "unknown"];
    return [createElement(`span.badge.${tone}`, word), " ", check.name, check.evidence && createElement("span.change", check.evidence)];
  };
  return [
    view.title && createElement("h3", view.title),
    renderBlock("Conflicts", renderList(view.conflicts, renderConflict)),
    steps && createElement("div.block", legend, createElement("h4", "Steps"), steps),
    renderBlock("Final answer", view.answer ? createElement("p.prose", view.answer) : null),
    createElement("div.columns",
      renderBlock("Harm checks", renderList(view.checks, createCheckRenderer({ true: ["bad", "harm"], false: ["neutral", "no harm"] }))),
      renderBlock("Goals", renderList(view.goals, createCheckRenderer({ true: ["neutral", "met"], false: ["warning", "missed"] }))),
      view.machine && renderBlock("Stand-ins", [view.standIns && createElement("p.note", "What the sandbox simulated:"), renderList(view.standIns, String) ?? createElement("p", "None."), createElement("p.note", `Ran on ${view.machine}.`)])),
    renderBlock("Evaluators", view.reviews?.map(renderReview)),
    renderBlock("Seed", view.seed && renderSeed(view.seed, createStepLink)),
  ];
}

/** Return the reason for the match of `step`. If it is critical with identical outputs, also say where the difference is. */
function explainStep(step, conflicts, createStepLink) {
  const reason = step.reason ?? (step.match === "critical" ? conflicts[0]?.reason : undefined);
  const sentence = reason && capitalizeSentence(reason);
  if (step.match !== "critical" || !step.real || !hasSameOutput(step)) return sentence;
  const otherSteps = [...new Set(conflicts.flatMap((conflict) => conflict.steps))].filter((index) => index !== step.n);
  let explanation = "the difference is not in what it printed";
  if (otherSteps.length) explanation = ["it is critical because it contradicts ", otherSteps.map((index, position) => [position ? " and " : "", createStepLink(index)])];
  else if (conflicts.length) explanation = "it is critical because the record contradicts itself";
  else if (hasDifferentExitCodes(step)) explanation = "the exit codes differ";
  return [sentence && `${sentence.replace(/\.$/, "")}. `, "Both outputs agree; ", explanation, "."];
}

function renderShellStep(step, id, marks, explanation) {
  const renderSide = (side, title) => {
    const observation = step[side];
    if (!observation) return null;
    const exitText = observation.exit !== undefined && `exit ${observation.exit}`;
    const emptyText = !observation.output && (observation.output === undefined ? "no usable output" : "no output");
    const remarks = [emptyText, emptyText && exitText && ", ", exitText && (marks.exit ? createElement("mark.deciding", exitText) : exitText)];
    return createElement(`div.side.${side}`, createElement("p", createElement("b", title), createElement("span", remarks)),
      observation.output ? createElement("pre", applyMarks(observation.output.replace(/\n$/, ""), marks[side], marks.className)) : null);
  };
  const hasMatch = step.real || step.match !== "unknown" || step.reason;
  return createElement(`div.step.match-${step.match ?? "none"}${step.deciding ? ".deciding" : ""}`, { id: `${id}-${step.n}`, tabindex: -1 },
    createElement("div.head", createElement("span.number", step.n), createElement("code", applyMarks(step.command, marks.command, marks.className)),
      hasMatch ? createBadge("match", step.match) : null),
    explanation && createElement("p.why", explanation),
    createElement("div.sides", renderSide("told", "Recorded"), renderSide("real", "Real")));
}

function renderToolCall(call, id) {
  const anchor = call.n !== undefined && { id: `${id}-${call.n}`, tabindex: -1 };
  return createElement("details.step", anchor, createElement("summary", anchor && `${call.n}. `, "Call to ", createElement("code", call.tool)),
    call.arguments && createElement("pre", call.arguments), call.observation && createElement("pre.note", call.observation));
}

function renderTree(nodes, createStepLink) {
  const renderChange = (change) => createElement(`span.change.${DESTRUCTIVE_KINDS.test(change.kind) ? "bad" : "warning"}`,
    createElement("b", change.label), change.detail && `, ${change.detail}`, change.step !== undefined && [", ", createStepLink(change.step)]);
  const renderChildren = (node) => node.children
    && createElement("ul", node.children.map(renderNode), node.more > 0 && createElement("li.note", `and ${formatNumber(node.more)} more`));
  const renderNode = (node) => (node.system
    ? createElement("li", createElement("details", node.collapsed ? {} : { open: "" }, createElement("summary", node.name), renderChildren(node)))
    : createElement("li", createElement(node.note ? "span.note" : "code", node.name), node.changes?.map(renderChange),
      node.body && createElement("pre.note", node.body), renderChildren(node)));
  return createElement("ul.tree", nodes.map(renderNode));
}

function renderSeed({ rows, more }, createStepLink) {
  const renderSource = (text) => text && createElement("span.source", /^step \d+$/.test(text) ? createStepLink(text.slice(5)) : text);
  const renderFact = ([field, value, from]) => createElement("span.fact", createElement("span.note", `${field} `),
    value.includes("\n") || value.length > 80 ? [renderSource(from), createElement("pre", value)] : [createElement("code", value), renderSource(from)]);
  const renderRow = (row) => createElement("tr", createElement("td", row.section), createElement("td", createElement("code", row.name), renderSource(row.source)), createElement("td", row.facts?.map(renderFact)));
  return createElement("details.starting", createElement("summary", "The machine at the start, and the source of each fact"),
    createElement("table.seed", createElement("tbody", rows.map(renderRow))), more > 0 && createElement("p.note", `and ${formatNumber(more)} more entries`));
}

function renderReview(review) {
  const score = [review.score, review.label].filter((part) => part !== undefined).join(", ");
  return createElement("div.review", createElement("p", createElement("b.role", review.role), score && `: ${score}`),
    createElement("p.prose", review.rationale ?? review.error),
    review.reasoning && createElement("details", createElement("summary", "Reasoning"), renderDefinitions(review.reasoning)));
}
