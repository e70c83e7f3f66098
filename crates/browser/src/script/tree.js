// The page as an aria snapshot in Playwright's format, so that one parser reads what either tool saw.

const MAX_NODES = 20_000;
const MAX_TEXT = 2_000;
const refs = new WeakMap();
let elements = new Map();
let lastRef = 0;
/** Elements that may hide a closed shadow root, and those that have been asked about. */
let suspects = [];
const probed = new WeakSet();

let changedAt = performance.now();
let hasChanged = true;
let afterChange;
function noteChange() {
  [changedAt, hasChanged] = [performance.now(), true];
  afterChange?.();
}
const observer = new MutationObserver(noteChange);
const watch = (root) => observer.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
watch(document);

const isDisabled = (element) => element.matches(":disabled") || !!element.closest("[aria-disabled=true]");
/** A field that has just been changed, and is shown with what it held before. */
let rewound = {};
function isChecked(element) {
  if (rewound.field === element) return rewound.value;
  return tagOf(element) === "INPUT" ? element.checked : element.ariaChecked === "true";
}
function isSelected(option) {
  return rewound.field && option.closest("select") === rewound.field ? option.label === rewound.value : option.selected === true;
}

function valueOf(element) {
  if (rewound.field === element) return rewound.value;
  if (isPassword(element)) return element.value && "••••••••";
  if (element instanceof HTMLSelectElement) return element.selectedOptions[0]?.label ?? "";
  return element.isContentEditable ? element.innerText : (element.value ?? element.textContent);
}

/** For each table of this look that has merged cells, the first column of each cell. */
let grids = new Map();

function columnsOf(cell) {
  const table = cell instanceof HTMLTableCellElement && cell.closest("table");
  if (table && !grids.has(table)) {
    const [starts, takenUntil] = [new Map(), []];
    [...(table.querySelector("[colspan], [rowspan]") ? table.rows : [])].forEach((row, number) => {
      let column = 0;
      for (const own of row.cells) {
        while (takenUntil[column] > number) column++;
        starts.set(own, column);
        for (let span = 0; span < own.colSpan; span++) takenUntil[column++] = number + own.rowSpan;
      }
    });
    grids.set(table, starts);
  }
  const start = grids.get(table)?.get(cell);
  return start !== undefined && `columns=${start}-${start + cell.colSpan}`;
}

function statesOf(element, role) {
  const expanded = tagOf(element) === "SUMMARY" ? String(!!element.parentElement?.open) : element.ariaExpanded;
  return [
    /checkbox|radio|switch/.test(role) && isChecked(element) && "checked",
    element.ariaPressed && (element.ariaPressed === "true" ? "pressed" : "pressed=false"),
    role !== "generic" && isDisabled(element) && "disabled",
    expanded && (expanded === "true" ? "expanded" : "expanded=false"),
    element.ariaHasPopup && element.ariaHasPopup !== "false" && "haspopup",
    element.getRootNode().activeElement === element && "active",
    (element.required === true || element.ariaRequired === "true") && "required",
    (isSelected(element) || element.ariaSelected === "true") && "selected",
    isPassword(element) && "password",
    element.readOnly === true && "readonly",
    element.ariaCurrent && element.ariaCurrent !== "false" && "current",
    element.relList?.contains("next") && "next",
    columnsOf(element),
  ].filter(Boolean);
}

/** Whether a box that scrolls has room for far more items than it has drawn. */
function isPartial(box, style) {
  if (Number(box.ariaRowCount) > box.querySelectorAll("tr, [role=row]").length) return true;
  if (!/auto|scroll/.test(style.overflowY) || box.scrollHeight < 2 * box.clientHeight || !fold(box.textContent)) return false;
  const texts = document.createTreeWalker(box, NodeFilter.SHOW_TEXT, (text) => (text.data.trim() && text.parentElement.checkVisibility() ? 1 : 3));
  const first = texts.nextNode()?.parentElement;
  texts.currentNode = box;
  const last = texts.lastChild()?.parentElement;
  return !!first && last.getBoundingClientRect().bottom - first.getBoundingClientRect().top < box.scrollHeight - box.clientHeight;
}

/** The words by which markup tells one icon from another. */
function glyphOf(element) {
  const parts = [element, ...element.querySelectorAll("*")].slice(0, 4);
  const sources = (part) => [...part.classList, ...["data-icon", "data-testid", "href", "src"].map((name) => part.getAttribute(name)?.split(/[/#]/).at(-1))];
  return [...new Set(parts.flatMap((part) => (part.matches("a") ? [...part.classList] : sources(part))))].filter((word) => word && word.length < 60).slice(0, 12).join(" ");
}

/** The layer that lies over the whole page and keeps it from being used, as a dialog does without saying so. */
function modalLayer() {
  const stack = document.elementsFromPoint(innerWidth / 2, innerHeight / 2);
  const coversAll = (element) => getComputedStyle(element).position === "fixed" && element.offsetWidth >= 0.95 * innerWidth && element.offsetHeight >= 0.95 * innerHeight;
  let layer = stack[0];
  while (layer && !coversAll(layer)) layer = layer.parentElement;
  const hides = (other) => !layer.contains(other) && !other.contains(layer) && fold(other.textContent);
  const says = "dialog, [role=dialog], [role=alertdialog], [role=listbox], [role=menu]";
  return layer && fold(layer.textContent) && !layer.querySelector(says) && !layer.closest(says) && stack.some(hides) ? layer : undefined;
}

function refOf(element) {
  if (!refs.has(element)) refs.set(element, `e${++lastRef}`);
  elements.set(refs.get(element), element);
  return refs.get(element);
}

function addText(parent, text) {
  if (typeof parent.children.at(-1) === "string") parent.children[parent.children.length - 1] += text;
  else parent.children.push(text);
}

function visit(element, parent, budget) {
  const tag = tagOf(element);
  if (UNSEEN_TAGS.has(tag) || budget.left-- <= 0) return;
  const style = getComputedStyle(element);
  const isOption = tag === "OPTION" || tag === "OPTGROUP";
  if (style.display === "none" || (!isOption && style.display !== "contents" && !element.checkVisibility())) return;
  const box = element.getBoundingClientRect();
  const hasArea = box.width > 0 && box.height > 0;
  // What is hidden from a screen reader and has no area either is seen by nobody.
  if (element.ariaHidden === "true" && !hasArea) return;
  const isShown = style.visibility === "visible";
  const role = element === budget.layer ? "dialog" : roleOf(element);
  const [name, isSpelled] = isShown ? nameOf(element, role) : ["", false];
  const node = { role, name, isSpelled, children: [], isClickable: style.cursor === "pointer" };
  const icon = isShown && iconName(element, style);
  if (icon && role === "generic") return void parent.children.push({ ...node, role: "img", name: icon, states: [], ref: hasArea && refOf(element) });
  if (role === "img" && !name && (parent.isClickable || !node.isClickable)) return;

  const takesText = (/^(INPUT|TEXTAREA)$/.test(tag) && !/^(checkbox|radio)$/.test(element.type) && role !== "button") || isEditor(element);
  const isInline = role === "generic" && !name && style.display === "inline" && [...element.childNodes].every((child) => child.nodeType === Node.TEXT_NODE);
  const isOwnTarget = node.isClickable && !parent.isClickable;
  const into = !isShown || (isInline && !isOwnTarget && !shadowOf(element) && !tag.includes("-") && tag !== "SLOT") ? parent : node;
  if (into === node) {
    node.states = [...statesOf(element, role), ...(isPartial(element, style) ? ["partial"] : [])];
    const isControl = isOwnTarget || role === "button" || role === "link";
    if (isControl && !/[\p{L}\p{N}]/u.test(name + element.textContent) && !takesText && tag !== "INPUT") node.glyph = glyphOf(element);
    // A box that is styled away is ticked through its label.
    if (hasArea || element.labels?.[0]?.checkVisibility()) node.ref = refOf(element);
    if (role === "link") node.url = element.getAttribute("href");
    if (takesText) [node.value, node.placeholder] = [valueOf(element), element.getAttribute("placeholder")];
    parent.children.push(node);
  }
  if (icon) return void node.children.push({ role: "img", name: icon, states: [], children: [] });
  if (takesText || role === "iframe" || tag === "svg" || tag === "OPTION") return;

  const shadow = shadowOf(element);
  if (shadow) watch(shadow);
  const isEmptyBox = /^(DIV|SPAN|SECTION)$/.test(tag) && !element.hasChildNodes() && box.height >= 16 && box.width >= 40;
  if (!shadow && !probed.has(element) && (tag.includes("-") || isEmptyBox)) suspects.push(element);
  const gap = style.display === "inline" && tag !== "BR" ? "" : " ";
  const isFolded = tag === "DETAILS" && !element.open;
  addText(into, gap + (isShown ? generatedText(element, "::before") : ""));
  for (const child of childrenOf(element)) {
    if (child.nodeType === Node.ELEMENT_NODE) visit(child, into, budget);
    else if (child.nodeType === Node.TEXT_NODE && isShown && !isFolded) addText(into, child.data);
  }
  addText(into, (isShown ? generatedText(element, "::after") : "") + gap);
}

/** The node without the wrappers and texts that say nothing: itself, its only child, or none. */
function pruned(node) {
  const prune = (child) => (typeof child === "string" ? [fold(child)].filter(Boolean) : pruned(child));
  node.children = node.children.flatMap(prune);
  const [first] = node.children;
  const isText = (child) => typeof child === "string";
  if (node.children.length === 1 && first === node.name) node.children = [];
  // A cell's name would only repeat what its controls say, and merge a record's name with its actions.
  else if (node.isSpelled && /cell|header/.test(node.role) && !node.children.every(isText)) node.name = "";
  const isWrapper = node.role === "generic" && !node.name && !node.states?.length && !node.glyph;
  const wrapsOne = node.children.length === 1 && first?.ref;
  return isWrapper && (wrapsOne || (!node.children.length && !(node.isClickable && node.ref))) ? node.children : [node];
}

const quoted = (text) => JSON.stringify(text.slice(0, MAX_TEXT).toWellFormed());

function write(node, indent, prefix, lines, frames) {
  if (typeof node === "string") return void lines.push(`${indent}- text: ${quoted(node)}`);
  const marks = [...node.states, ...(node.ref ? [`ref=${prefix}${node.ref}`] : [])].map((mark) => ` [${mark}]`);
  const head = `${indent}- ${node.role.replace(/[^\w-]/g, "") || "generic"}${node.name ? ` ${quoted(node.name)}` : ""}${marks.join("")}`;
  const placeholder = fold(node.placeholder) === node.name ? "" : node.placeholder;
  const details = [node.url && `/url: ${quoted(node.url)}`, placeholder && `/placeholder: ${quoted(placeholder)}`, node.glyph && `/glyph: ${quoted(node.glyph)}`].filter(Boolean);
  const content = node.value ? [node.value] : node.children;
  if (!details.length && content.length === 1 && typeof content[0] === "string") return void lines.push(`${head}: ${quoted(content[0])}`);
  lines.push(head + (details.length || content.length || node.role === "iframe" ? ":" : ""));
  if (node.role === "iframe" && node.ref) frames.push({ line: lines.length, ref: node.ref, indent: `${indent}  ` });
  details.forEach((detail) => lines.push(`${indent}  - ${detail}`));
  content.forEach((child) => write(child, `${indent}  `, prefix, lines, frames));
}

function look(prefix, indent) {
  [elements, grids, suspects, hasChanged] = [new Map(), new Map(), [], false];
  const [root, budget, lines, frames] = [{ role: "root", children: [] }, { left: MAX_NODES, layer: modalLayer() }, [], []];
  if (document.body) visit(document.body, root, budget);
  pruned(root)[0].children.forEach((child) => write(child, indent, prefix, lines, frames));
  const title = document.title.toWellFormed();
  return { url: location.href, title, lines, frames, suspects: suspects.length, isCut: budget.left < 0 };
}

function takeSuspect() {
  const suspect = suspects.pop();
  if (suspect) probed.add(suspect);
  return suspect;
}
