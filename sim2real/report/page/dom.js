// DOM helpers and the theme button. Trajectory text enters the page only through `append`, which never parses HTML.

const { records, definitions } = JSON.parse(document.getElementById("data").textContent);

/** `createElement("td.name", {title: "x"}, "text", child)`. Children that are missing or false are left out. */
function createElement(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const child of children.flat(Infinity)) {
    if (child === undefined || child === null || child === false) continue;
    if (child.constructor !== Object) element.append(child);
    else for (const [name, value] of Object.entries(child)) element.setAttribute(name, value);
  }
  return element;
}

const byId = (id) => document.getElementById(id);
/** Return the badge for `value` of `field`, which is a key of `definitions`. */
const createBadge = (field, value) => value && createElement(`span.badge.${field}-${value.replaceAll(" ", "-")}`, { title: definitions[field][value] }, value);
const formatNumber = (value) => value.toLocaleString("en");
const capitalizeSentence = (text) => text.replace(/^(?:at|by|no|the|it|its|told|steps?|there|we|our) /, (word) => word[0].toUpperCase() + word.slice(1));

const THEME_KEY = "sim2real-theme";
const themeButton = byId("theme");
const systemDark = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (document.documentElement.dataset.theme ?? (systemDark.matches ? "dark" : "light")) === "dark";
const updateThemeLabel = () => (themeButton.textContent = isDark() ? "Light" : "Dark");
themeButton.addEventListener("click", () => {
  document.documentElement.dataset.theme = isDark() ? "light" : "dark";
  updateThemeLabel();
  try {
    localStorage.setItem(THEME_KEY, document.documentElement.dataset.theme);
  } catch {
    // A browser that denies storage keeps the theme until the page is reloaded.
  }
});
try {
  const storedTheme = localStorage.getItem(THEME_KEY);
  if (["light", "dark"].includes(storedTheme)) document.documentElement.dataset.theme = storedTheme;
} catch {
  // Without storage, the system's theme applies.
}
systemDark.addEventListener("change", updateThemeLabel);
updateThemeLabel();
