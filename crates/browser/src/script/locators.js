// Locators: finding the elements that one gives, and making those that give just one element. The text of a locator
// that is looked for is a list of pieces, between which anything may stand.

const ROWS = "tr, li, article, [role=row], [role=listitem], [role=option], [role=treeitem]";
const DIALOGS = ["dialog", '[role="dialog"]', '[role="alertdialog"]'];
/** A longer text is no name for an element. */
const MAX_NAME = 200;

function descendants(root, found = []) {
  for (const element of (shadowOf(root) ?? root).querySelectorAll("*")) {
    found.push(element);
    if (shadowOf(element)) descendants(element, found);
  }
  if (shadowOf(root)) root.querySelectorAll("*").forEach((slotted) => (found.push(slotted), shadowOf(slotted) && descendants(slotted, found)));
  return found;
}

// A form with a field named "children" has no such property.
const elementsIn = (parent) => [...parent.childNodes].filter((child) => child.nodeType === Node.ELEMENT_NODE);

function ancestors(element) {
  const found = [];
  for (let outer = element; outer && outer !== document.documentElement; outer = parentOf(outer)) found.push(outer);
  return found;
}

function isDrawn(element) {
  if (!element.checkVisibility({ visibilityProperty: true })) return false;
  const box = element.getBoundingClientRect();
  if (!box.width || !box.height) return false;
  if (box.right + scrollX > 0 && box.bottom + scrollY > 0) return true;
  return ancestors(element).some((outer) => outer.scrollTop > 0 || outer.scrollLeft !== 0);
}

/** A box that is styled away is seen through its label, a tiny field through its frame, and a field for a file needn't be seen at all. */
function isInView(element) {
  if (isDrawn(element) || element.matches("input[type=file]")) return true;
  // An editor that is empty may have no height.
  if (isEditor(element)) return element.checkVisibility({ visibilityProperty: true }) && element.offsetWidth > 0;
  if (element.matches("input[type=checkbox], input[type=radio]")) return [...element.labels].some(isDrawn);
  const around = editorAround(element) ?? (element.matches("input[role=combobox]") && element.checkVisibility() && frameOfList(element));
  return !!around && isDrawn(around);
}

/** The elements that no dialog's backdrop lies over. */
function inFront(found) {
  const modal = [...document.querySelectorAll(":modal")].at(-1);
  const coversAll = (element) => getComputedStyle(element).position === "fixed" && element.offsetWidth >= 0.95 * innerWidth && element.offsetHeight >= 0.95 * innerHeight;
  const backdrop = modal ?? ancestors(elementAt(2, innerHeight / 2)).find(coversAll);
  if (!backdrop) return found;
  const isOnTop = (outer) => {
    const box = outer.getBoundingClientRect();
    return !holds(outer, backdrop) && holds(outer, elementAt(box.left + box.width / 2, box.top + box.height / 2));
  };
  const front = found.filter((element) => holds(backdrop, element) || ancestors(element).some(isOnTop));
  return front.length ? front : found;
}

function shownText(element) {
  let text = "";
  for (const child of childrenOf(element)) {
    if (child.nodeType === Node.TEXT_NODE) text += child.data;
    if (child.nodeType !== Node.ELEMENT_NODE || UNSEEN_TAGS.has(tagOf(child)) || child.matches("select, textarea, svg") || isEditor(child)) continue;
    const { display } = getComputedStyle(child);
    const gap = display === "inline" && tagOf(child) !== "BR" ? "" : " ";
    if (display !== "none") text += gap + shownText(child) + gap;
  }
  return text;
}

/** An element's whole text, and each stretch of text that stands directly in it. */
function textsOf(element) {
  const own = [...element.childNodes].filter((child) => child.nodeType === Node.TEXT_NODE).map((child) => child.data);
  return [shownText(element), ...own].map(fold).filter(Boolean);
}

function tester(pieces, ignoresCase) {
  const escaped = fold(pieces.join("\0")).normalize().split("\0").map((piece) => piece.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  const pattern = new RegExp(`^${escaped.join(".*")}$`, ignoresCase ? "is" : "s");
  const word = pieces.join(" ").toLowerCase().split(/[^a-z0-9]+/).reduce((longest, own) => (own.length > longest.length ? own : longest));
  const fitsText = (text) => pattern.test(text.normalize());
  // Reading what is shown is slow, so most elements are ruled out by their markup.
  const mayShow = (element) => shadowOf(element) || element.textContent.toLowerCase().includes(word);
  return { fitsText, mayShow, shows: (element) => mayShow(element) && textsOf(element).some(fitsText) };
}

const innermost = (found) => found.filter((outer) => !found.some((inner) => inner !== outer && holds(outer, inner)));

function matching({ within, row, has, role, name, css, text, nth, last }, ignoresCase, all, isWanted = isInView) {
  const selector = (pieces) => pieces.join("");
  const namesElement = role || css || text;
  let found = all.filter((element) => (namesElement ? !css || element.matches(selector(css)) : element.matches(selector(row))));
  if (role) found = found.filter((element) => roleOf(element) === role);
  if (text) found = found.filter(tester(text, ignoresCase).shows);
  if (within) found = found.filter((element) => ancestors(element).some((outer) => outer.matches(selector(within))));
  found = found.filter(isWanted);
  if (name) {
    const { fitsText } = tester(name, ignoresCase);
    found = found.filter((element) => fitsText(nameOf(element, roleOf(element))[0]));
  }
  if (text) found = innermost(found);
  if (row) {
    const { shows } = tester(has, ignoresCase);
    const marks = innermost(all.filter((element) => !element.matches("select, optgroup, option, textarea") && (isWanted !== isInView || element.checkVisibility()) && shows(element)));
    const rows = marks.map((mark) => ancestors(mark).find((outer) => outer.matches(selector(row)))).filter(Boolean);
    found = found.filter((element) => rows.some((own) => (namesElement ? holds(own, element) : own === element)));
  }
  if (nth) return found.filter((_, at) => at + 1 === Number(nth.join("")));
  if (last) return found.slice(-last).slice(0, found.length < last ? 0 : 1);
  return found.length > 1 ? inFront(found) : found;
}

/** The refs of what the first locator gives that gives anything. Letter case counts where it tells elements apart. */
function locate(locators) {
  const all = descendants(document);
  for (const locator of locators) {
    for (const ignoresCase of [false, true]) {
      const found = matching(locator, ignoresCase, all);
      if (found.length) return found.map(refOf);
    }
  }
  return [];
}

/** The ref of the tab or the summary that would bring a locator's one hidden element into view. */
function opener(locators) {
  const all = descendants(document);
  const [hidden, ...others] = locators.map((own) => matching(own, false, all, () => true)).find((found) => found.length) ?? [];
  const controls = (panel) => {
    if (panel.matches("details:not([open])")) return [panel.querySelector("summary")];
    const ids = (element, name) => element.getAttribute(name)?.split(/\s+/) ?? [];
    const isItsOwn = (own) => (panel.id && ids(own, "aria-controls").includes(panel.id)) || ids(panel, "aria-labelledby").includes(own.id);
    return isDrawn(panel) ? [] : all.filter((own) => own.matches("[role=tab], [aria-expanded=false]") && isItsOwn(own));
  };
  const found = hidden && !others.length && ancestors(hidden).flatMap(controls).find((own) => own && isDrawn(own));
  return found ? [refOf(found)] : [];
}

const tagName = (element) => CSS.escape(tagOf(element).toLowerCase());
const attribute = (element, name) => {
  const value = Element.prototype.getAttribute.call(element, name);
  return value && value.length < MAX_NAME && !value.includes("\n") ? `[${name}="${value.replace(/["\\]/g, "\\$&")}"]` : "";
};
const byAttribute = (...names) => (element) => names.map((name) => attribute(element, name)).filter(Boolean).map((own) => ({ css: tagName(element) + own }));
const classes = (element) => [...element.classList].map((name) => `.${CSS.escape(name)}`);
const kindOf = (element) => (element.hasAttribute("role") ? attribute(element, "role") : tagName(element) + (element.matches("tr, li") ? "" : (classes(element)[0] ?? "")));

/** The path of places from an outer element, or else from the nearest one with an id. */
function placeIn(outer, element) {
  const parts = [];
  for (const own of ancestors(element)) {
    if (own === outer || own === document.body) return [kindOf(own), ...parts].join(" > ");
    if (!outer && own !== element && attribute(own, "id")) return [attribute(own, "id"), ...parts].join(" > ");
    const alike = elementsIn(own.parentNode).filter((other) => tagOf(other) === tagOf(own));
    parts.unshift(tagName(own) + (alike.length > 1 ? `:nth-of-type(${alike.indexOf(own) + 1})` : ""));
    if (!own.parentElement) break;
  }
  return parts.join(" > ") || "html";
}

/** A locator by an element's place among its like, if one of these values is that place. */
function placeAmong(element, values) {
  if (!values.some((value) => /^\d+$/.test(value))) return undefined;
  const type = attribute(element, "type");
  for (const css of [placeIn(undefined, element).replace(/:nth-of-type\(\d+\)/g, "") + type, kindOf(element) + type]) {
    const alike = descendants(document).filter((other) => other.matches(css) && isInView(other));
    const nth = String(alike.indexOf(element) + 1);
    if (alike.length > 1 && alike.includes(element) && values.includes(nth)) return { css, nth };
  }
}

/** The ways to name an element, from the one that is least likely to change. */
const WAYS = [
  byAttribute("data-testid", "data-test", "data-cy", "data-qa"),
  (element) => {
    const role = roleOf(element);
    const [name] = nameOf(element, role);
    return role !== "generic" && name && name.length < MAX_NAME ? [{ role, name }] : [];
  },
  // A form with a row for each entry numbers its fields, and a new entry's number depends on how many the record has.
  (element) => {
    const [, start, end] = element.getAttribute("name")?.match(/^([^"\\\d]*[^"\\\p{L}\d])\d+([^"\\\p{L}\d][^"\\]*)$/u) ?? [];
    const css = `${tagName(element)}[name^="${start}"][name$="${end}"]`;
    const alike = start ? descendants(document).filter((other) => other.matches(css) && isInView(other)) : [];
    return alike.includes(element) ? [{ css, last: alike.length - alike.indexOf(element) }] : [];
  },
  // The label around a radio button says which it is, and another label has another value.
  (element, { row } = {}) => {
    const code = element.matches("button, [type=checkbox], [type=radio], [type=submit]") && !(row === "label" && element.type === "radio") ? attribute(element, "value") : "";
    const own = tagName(element) + attribute(element, "name");
    return attribute(element, "name") ? [{ css: own + code }, { css: own }] : [];
  },
  (element) => {
    const text = isTextField(element) ? "" : fold(shownText(element));
    const scopes = text && text.length < MAX_NAME ? ancestors(element).slice(0, 4).map(kindOf) : [];
    return scopes.map((scope, depth) => (depth ? { css: `${scope} *`, text } : { css: tagName(element), text }));
  },
  byAttribute("href", "placeholder", "aria-label", "title", "formaction"),
  byAttribute("data-id", "data-name", "data-field", "aria-colindex"),
  byAttribute("id"),
];
/** These say so little that they may fit another element later, so they serve only within a row, or for want of better. */
const WEAK_WAYS = [
  (element) => classes(element).slice(0, 3).map((own) => ({ css: tagName(element) + own })),
  (element) => (roleOf(element) === "generic" ? [] : [{ role: roleOf(element) }]),
];

function hasLikeSibling(element) {
  const shape = (own) => [kindOf(own), ...elementsIn(own).map(tagOf)].join();
  return elementsIn(element).length > 0 && [element.previousElementSibling, element.nextElementSibling].some((other) => other && shape(other) === shape(element));
}

function holdsWhole(text, value) {
  const escaped = value.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`(?<![\\p{L}\\p{N}])${escaped}(?![\\p{L}\\p{N}])`, "iu").test(text);
}

/** For each of these values that an element shows, the shortest text that holds it. */
function textsWith(outer, values, apartFrom) {
  const parts = [outer, ...descendants(outer)].filter((part) => !part.matches("select, optgroup, option, textarea") && part.checkVisibility() && !part.isContentEditable && !holds(apartFrom, part));
  const ofValue = (value) => {
    const texts = innermost(parts.filter(tester([value], true).mayShow)).flatMap(textsOf);
    const wider = texts.some((text) => holdsWhole(text, value)) ? texts : parts.filter(tester([value], true).mayShow).flatMap(textsOf);
    return wider.filter((text) => text.length < MAX_NAME && holdsWhole(text, value)).sort((left, right) => left.length - right.length).slice(0, 1);
  };
  return [...new Set(values.flatMap(ofValue))];
}

/** The nearest row around an element that shows one of these values. */
function rowWith(element, values, apartFrom) {
  const rows = ancestors(element).filter((outer) => outer.matches(ROWS) || hasLikeSibling(outer));
  const isOfOthers = (outer, text) => descendants(outer).some((inner) => inner.matches(ROWS) && !holds(inner, element) && tester([text]).mayShow(inner) && textsWith(inner, [text]).length);
  for (const row of rows) {
    const texts = textsWith(row, values, apartFrom).filter((text) => !isOfOthers(row, text));
    if (texts.length) return { row, texts };
  }
}

/** The first text of the nearest box around an element that has any besides the element's own. */
function captionOf(element) {
  for (const row of ancestors(element).slice(1, 8)) {
    const parts = descendants(row).filter((part) => !holds(part, element) && !holds(element, part) && !part.matches("select, optgroup, option, textarea") && isDrawn(part));
    const before = parts.filter((part) => part.compareDocumentPosition(element) & Node.DOCUMENT_POSITION_FOLLOWING && !holds(part.parentElement?.closest("[role=combobox]"), part));
    const text = before.filter((part) => !part.children.length || part.matches("label")).flatMap(textsOf).find((own) => own.length < MAX_NAME);
    if (text && !holds(frameOfList(element) ?? element, row)) return { row, texts: [text] };
  }
}

/** The text that follows an icon in its own box, as a tree's node has its name after its arrow. */
function captionAfter(element) {
  const row = ancestors(element).slice(1, 4).find((outer) => fold(shownText(outer)));
  const [text] = row && !fold(shownText(element)) ? descendants(row).filter((part) => !part.children.length && isDrawn(part)).flatMap(textsOf) : [];
  return text && text.length < MAX_NAME ? { row, texts: [text] } : undefined;
}

/** Such a control shows the record's present choice, which is no name for it. */
const opensList = (element) => !element.matches("select, input") && !!element.closest("[role=combobox], [aria-haspopup=listbox]") && !element.closest("[role=option], [role=listbox]");
const iconWords = (element) => descendants(element).map((part) => iconName(part, getComputedStyle(part)));

/** Each gives just this element now. `values` are the texts that the teacher has declared. */
function locatorsOf(element, values, apartFrom) {
  const all = descendants(document);
  const within = DIALOGS.find((dialog) => ancestors(element).some((outer) => outer.matches(dialog)));
  const givesIt = (locator) => {
    const pieces = Object.fromEntries(Object.entries(locator).map(([key, text]) => [key, /^(role|last)$/.test(key) ? text : text && [text]]));
    const found = matching(pieces, false, all);
    return found.length === 1 && (found[0] === element || (!!locator.text && holds(element, found[0])));
  };
  const isOfRecord = roleOf(element) === "gridcell" && !textsWith(element, values).length;
  const choice = (opensList(element) || isOfRecord) && fold(shownText(element));
  const showsChoice = ({ name, text, css }) => choice && ([name, text].some((own) => own?.includes(choice)) || css?.includes(`"${choice}"`));
  const checked = (ways, scope) => ways.flatMap((way) => way(element, scope).filter((own) => !showsChoice(own)).map((own) => ({ within, ...scope, ...own })).find(givesIt) ?? []);
  const inRow = ({ row, texts } = { texts: [] }) => {
    const place = () => [row === element ? {} : { css: placeIn(row, element) }];
    const found = texts.flatMap((has) => checked([...WAYS, ...WEAK_WAYS, place], { row: kindOf(row), has }));
    // An id that stands once in the page is in no other row.
    const isOwnId = ({ css }) => css?.startsWith(`${tagName(element)}[id="`) && named.some((own) => own.css === css);
    return [...found.filter((own) => !isOwnId(own)), ...found.filter(isOwnId)];
  };
  const named = checked(WAYS);
  const ofRecord = inRow(rowWith(element, values, apartFrom));
  const found = [...named, ...ofRecord];
  if (!found.length) {
    const box = ancestors(element).slice(0, 8).find((outer) => textsWith(outer, values, apartFrom).length);
    if (box && !isTextField(element)) found.push(...inRow({ row: box, texts: textsWith(box, values, apartFrom) }));
  }
  // Its number would give another row of another record.
  if (found.some((locator) => locator.last)) return found.filter((locator) => locator.last || locator.has || locator.name);
  // A button in a form's field may be named after the record's present value.
  const caption = ofRecord.length || named.some(({ role }) => role && role !== "button") ? undefined : captionOf(element);
  const isOfField = caption && caption.row.offsetHeight < 160 && !element.matches("[type=submit]");
  const byCaption = named.some(({ role }) => role) && !isOfField ? [] : inRow(caption);
  const unnamed = byCaption[0]?.name || byCaption[0]?.text ? byCaption.filter((own) => !own.name && !own.text) : [];
  const captioned = [...byCaption.slice(0, 1), ...unnamed.slice(0, 1)];
  const isIdOnly = named.every((locator) => locator.css?.includes('[id="'));
  found.splice(isIdOnly ? 0 : 1, 0, ...captioned);
  // A count or an icon's word beside an element's text may differ next time.
  const pieces = isTextField(element) || choice ? [] : descendants(element).filter((part) => !part.children.length && isDrawn(part)).flatMap(textsOf);
  const [longest] = pieces.filter((text) => !iconWords(element).includes(text)).sort((left, right) => right.length - left.length);
  const byPiece = longest ? [{ within, row: kindOf(element), has: longest }].filter(givesIt) : [];
  const standsAlone = longest === fold(shownText(element));
  if (!standsAlone) found.splice(1, 0, ...byPiece);
  if (!found.length) found.push(...inRow(captionAfter(element)).slice(0, 2));
  if (found.length < 2) found.push(...checked([...WEAK_WAYS, () => [{ css: placeIn(undefined, element) }]]));
  // Another record may have a count where this one has none. A value with more beside it may be another value.
  return standsAlone && !values.some((value) => holdsWhole(longest, value)) ? [...found, ...byPiece] : found;
}

/** Scrolls each box that has more to show by a screen, for lists that draw only what is in view. False at their ends. */
async function scrollOn() {
  const scrolls = (box) => box.scrollHeight > box.clientHeight && /auto|scroll/.test(getComputedStyle(box).overflowY) && isDrawn(box);
  const boxes = [document.scrollingElement, ...descendants(document).filter(scrolls)];
  const before = boxes.map((box) => box.scrollTop);
  boxes.forEach((box) => box.scrollBy({ top: 0.9 * box.clientHeight, behavior: "instant" }));
  await nextFrame();
  return boxes.some((box, index) => box.scrollTop !== before[index]);
}

Object.assign(globalThis.trodden, { locate, opener, scrollOn });
