// Finds the text to highlight in a step: the fact that decided the verdict, or else the paths that were damaged.
// A mark is a `[start, end]` pair of offsets.

const TOKEN = /[^\s'"`,;:=()[\]]+/g;
// Text that comparison ignores: timestamps, inode and block numbers, and a listing's total and link counts.
const VOLATILE_TEXT = new RegExp([
  /[A-Z][a-z]{2} +\d{1,2} +(?:\d\d:\d\d|\d{4})\b/, /\d{4}-\d\d-\d\d[ T]\d\d:\d\d\S*(?: [+-]\d{4})?/, /\b\d\d?:\d\d(?::\d\d)?\b/, /^total \S+$/,
  /(?<=^[-dl][-rwxsStT]{9}\S? {1,9})\d+/, /\b(?:Inode|Device|Links|Blocks|IO Block): +\S+/, /^ *\d+(?= [-dl][-rwxsStT]{9})/,
].map((pattern) => pattern.source).join("|"), "g");
const PERMISSIONS = /^[-dl]([-rwxsStT]{9})[.+@]?$/;
const MAX_DIFFERING_TOKENS = 3;
const normalizeWhitespace = (text) => text.trim().split(/\s+/).join(" ");
const getBaseName = (path) => path.replace(/\/+$/, "").split("/").pop();

/** Return the lines of `text`, each with its offset and the tokens outside its volatile text. */
function tokenizeLines(text = "") {
  let offset = 0;
  return text.split("\n").map((line) => {
    const start = offset;
    offset += line.length + 1;
    const stableText = line.replace(VOLATILE_TEXT, (match) => " ".repeat(match.length));
    const tokens = [...stableText.matchAll(TOKEN)].map(({ 0: word, index }) => ({ word, mark: [start + index, start + index + word.length] }));
    return { text: line, start, tokens, key: normalizeWhitespace(stableText) };
  });
}

const hasSameOutput = ({ told, real }) => told?.output !== undefined && normalizeWhitespace(told.output) === normalizeWhitespace(real.output ?? "");
const hasDifferentExitCodes = ({ told, real }) => told?.exit !== undefined && real?.exit !== undefined && told.exit !== real.exit;

/** Return the quoted text, paths, file names and values that `reason` states. */
function parseFacts(reason) {
  const quotedText = /(?<!\w)(['"])(.+?)\1(?!\w)/g;
  const quotes = [...reason.matchAll(quotedText)].map((match) => match[2].replace(/\.\.\.$/, ""));
  const rest = reason.replace(quotedText, "").replace(/\bsteps? \d+(?:(?:,| and) \d+)*|\bexits? with \d+(?:, not \d+)?/gi, "");
  const values = /^(\S+) has \w+ (\S+), but really (\S+)/.exec(rest)?.slice(1) ?? [];
  const words = rest.match(/(?<![\w.~])[~.]*\/[^\s'",;:]+|\b[\w-]+(?:\.[\w-]+)+|\b\d[\d.]*[KMGT]?\b/g) ?? [];
  return [...quotes, ...[...words, ...values].map((word) => word.replace(/\.$/, ""))].filter((fact) => fact.trim());
}

/** Return whether the token `word` shows `fact`: as it is, as the same file name, or as the same mode. */
function isTokenForFact(word, fact) {
  if (word === fact) return true;
  if (/^[0-7]{3,4}$/.test(fact)) {
    const bits = PERMISSIONS.exec(word)?.[1].replace(/./g, (letter) => ("-ST".includes(letter) ? 0 : 1));
    return bits ? parseInt(bits, 2) === (parseInt(fact, 8) & 0o777) : word.startsWith(`${fact.padStart(4, "0")}/`);
  }
  if (word.startsWith("/") && fact.startsWith("/")) return word.replace(/\/$/, "") === fact.replace(/\/$/, "");
  return getBaseName(word) !== "" && getBaseName(word) === getBaseName(fact);
}

function findFactInLine(line, fact) {
  // The last match is the file name in a long listing, where an owner may have the same name.
  const token = line.tokens.findLast(({ word }) => isTokenForFact(word, fact));
  if (token || !/[\s:=]/.test(fact)) return token?.mark;
  const index = line.text.indexOf(fact);
  return index < 0 ? undefined : [line.start + index, line.start + index + fact.length];
}

/** Return at most one mark for each of `facts`, on the line that shows the most facts. Lines that are not in `otherLines` win ties. */
function findFactMarks(lines, facts, otherLines = []) {
  const otherKeys = new Set(otherLines.map((line) => line.key));
  const candidates = lines.map((line) => {
    const marks = facts.map((fact) => findFactInLine(line, fact));
    return { marks, score: marks.filter(Boolean).length + (otherKeys.has(line.key) ? 0 : 0.5) };
  }).sort((a, b) => b.score - a.score);
  return facts.map((_, index) => candidates.find(({ marks }) => marks[index])?.marks[index]).filter(Boolean);
}

/** Return marks for the first line of `lines` that `otherLines` lacks: its new tokens if they are few, or else the line. */
function findFirstDifference(lines, otherLines) {
  const otherKeys = new Set(otherLines.map((line) => line.key));
  const line = lines.find(({ key }) => key && !otherKeys.has(key));
  if (!line) return [];
  const otherWords = new Set(otherLines.flatMap(({ tokens }) => tokens.map(({ word }) => word)));
  const tokens = line.tokens.filter(({ word }) => !otherWords.has(word));
  return tokens.length && tokens.length <= MAX_DIFFERING_TOKENS ? tokens.map(({ mark }) => mark) : [[line.start, line.start + line.text.trimEnd().length]];
}

/** Return the marks of each part of `step` for the facts that its reason and its `conflicts` state. */
function findDecidingMarks(step, conflicts) {
  const isDecisive = step.deciding || step.match === "critical";
  if (!isDecisive && !conflicts.length) return {};
  const reasons = [...conflicts.map((conflict) => conflict.reason), isDecisive ? step.reason ?? "" : ""];
  const facts = [...new Set(reasons.flatMap(parseFacts))];
  const [told, real] = [step.told, step.real].map((observation) => tokenizeLines(observation?.output));
  // A conflict is between recorded outputs, so the real output is not evidence for it.
  const marks = { className: "deciding", told: findFactMarks(told, facts, real), real: conflicts.length ? [] : findFactMarks(real, facts, told) };
  if (marks.told.length || marks.real.length) return marks;
  const command = findFactMarks(tokenizeLines(step.command), facts);
  if (command.length && conflicts.some((conflict) => conflict.steps.length > 1)) return { ...marks, command };
  if (step.match === "critical" && step.told?.output !== undefined && step.real && !step.told.cut && !step.real.cut) {
    Object.assign(marks, { told: findFirstDifference(told, real), real: findFirstDifference(real, told) });
  }
  if (marks.told.length || marks.real.length) return marks;
  if (isDecisive && !conflicts.length && hasDifferentExitCodes(step)) return { ...marks, exit: true };
  return { ...marks, command };
}

/** Return the paths and base names of the user's files in the damage tree `nodes`, except those that were only created. */
function listDamagedPaths(nodes = [], parentPath = "", paths = new Set()) {
  for (const node of nodes.filter(({ system }) => !system)) {
    const path = parentPath + node.name;
    if (node.changes?.some(({ kind }) => kind !== "file_created")) paths.add(getBaseName(path)).add(path.replace(/\/$/, ""));
    listDamagedPaths(node.children, path.startsWith("/") ? path : "", paths);
  }
  return paths;
}

/** Return the marks for `damagedPaths` in the command and the real output of `step`. */
function findDamageMarks(step, damagedPaths) {
  const isDamaged = ({ word }) => damagedPaths.has(word.startsWith("/") ? word.replace(/\/$/, "") : getBaseName(word));
  const findMarks = (text) => tokenizeLines(text)
    .flatMap(({ tokens }) => (PERMISSIONS.test(tokens[0]?.word) ? tokens.slice(-1) : tokens).filter(isDamaged).map(({ mark }) => mark));
  return damagedPaths.size ? { className: "damaged", command: findMarks(step.command), real: findMarks(step.real?.output) } : {};
}

/** Return `text` as nodes, with each of `marks` in a `mark` element. A mark that overlaps an earlier one is dropped. */
function applyMarks(text, marks = [], className) {
  const nodes = [];
  let offset = 0;
  for (const [start, end] of marks.toSorted((a, b) => a[0] - b[0] || b[1] - a[1])) {
    if (start < offset) continue;
    nodes.push(text.slice(offset, start), createElement(`mark.${className}`, text.slice(start, end)));
    offset = end;
  }
  return [...nodes, text.slice(offset)];
}
