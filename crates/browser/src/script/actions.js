// What is true of an element just now. The reasons that `aim` gives are the variants of `Obstacle`.

const nextFrame = () => new Promise((resolve) => (requestAnimationFrame(resolve), setTimeout(resolve, 100)));

function holds(outer, inner) {
  while (inner && inner !== outer) inner = parentOf(inner);
  return !!inner;
}

function elementAt(x, y) {
  let found = document.elementFromPoint(x, y);
  for (let inner; found && (inner = shadowOf(found)?.elementFromPoint(x, y)) && inner !== found; ) found = inner;
  return found;
}

/** The code editor that takes its keys through this hidden field, if it is such a field. */
function editorAround(field) {
  const clip = tagOf(field) === "TEXTAREA" && field.parentElement?.getBoundingClientRect();
  if (clip && clip.height <= 4 && clip.width <= 8) return field.parentElement.parentElement;
  return clip && field.offsetWidth <= 12 && field.checkVisibility() ? field.parentElement : undefined;
}

/** The box around the field of a drawn list, which takes its clicks and may show its value on top of it. */
function frameOfList(field) {
  // A page may draw its own list on top of the browser's, which still holds the value.
  if (field instanceof HTMLSelectElement && field.parentElement.offsetHeight < 80) return field.parentElement;
  if (!field.matches("input[readonly], input[role=combobox]")) return undefined;
  const fits = (outer) => outer && outer.offsetHeight < 80 && outer.querySelectorAll("input:not([type=hidden], [aria-hidden=true]), label").length === 1;
  let box = field;
  for (let depth = 0; depth < 3 && fits(box.parentElement); depth++) box = box.parentElement;
  return box;
}

/** Whether a click on `hit` is a click on the element, and not on another control inside it. */
function reaches(element, hit) {
  const inner = hit?.closest("button, a[href], input[type=submit]");
  if (inner && inner !== element && holds(element, inner) && fold(inner.textContent) !== fold(element.textContent)) return false;
  // A link may spread a layer over its own text.
  const isPartOfHit = inner && holds(inner, element) && !element.matches("input, select, textarea, button, a[href]");
  return isPartOfHit || holds(editorAround(element) ?? frameOfList(element) ?? element, hit) || hit?.closest("label")?.control === element;
}

/** A point at which the element takes a click, trying its middle first. */
function pointOn(element) {
  const boxes = [element, ...(tagOf(element) === "INPUT" ? [frameOfList(element) ?? [], ...(element.labels ?? [])].flat() : [])].flatMap((part) => [...part.getClientRects()]);
  const points = boxes.flatMap((box) => {
    const [left, right] = [Math.max(box.left, 0), Math.min(box.right, innerWidth)];
    const [top, bottom] = [Math.max(box.top, 0), Math.min(box.bottom, innerHeight)];
    const shares = right > left && bottom > top ? [0.5, 0.15, 0.85] : [];
    return shares.map((share) => ({ x: left + (right - left) * share, y: (top + bottom) / 2 }));
  });
  const point = points.find(({ x, y }) => reaches(element, elementAt(x, y)));
  if (point || !points.length) return point ? { point } : { obstacle: "hidden" };
  return { obstacle: { covered: coverText(elementAt(points[0].x, points[0].y)) } };
}

function coverText(cover) {
  while (cover && !fold(cover.innerText) && cover.parentElement !== document.body) cover = cover.parentElement;
  return fold(cover?.innerText).slice(0, 120).toWellFormed();
}

function isMoving(element) {
  const moves = (animation) => animation.playState === "running" && animation.effect.getComputedTiming().endTime < 5000;
  return document.getAnimations().some((animation) => moves(animation) && animation.effect.target !== element && holds(animation.effect.target, element));
}

async function aim(ref, needsStillness) {
  const own = elements.get(ref);
  if (!own?.isConnected) return { obstacle: "detached" };
  if (isDisabled(own)) return { obstacle: "disabled" };
  const element = editorAround(own) ?? own;
  for (const block of [null, "center", "end"]) {
    if (block) element.scrollIntoView({ block, inline: "nearest", behavior: "instant" });
    if (pointOn(element).point) break;
  }
  if (needsStillness) {
    const place = () => JSON.stringify(element.getBoundingClientRect());
    const before = place();
    await nextFrame();
    if (before !== place() || isMoving(element)) return { obstacle: "moving" };
  }
  return pointOn(element);
}

/** Where a point of a frame lies in this document, if nothing covers it. */
function throughFrame(ref, { x, y }) {
  const frame = elements.get(ref);
  if (!frame?.isConnected) return { obstacle: "detached" };
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
  const scale = box.width / frame.offsetWidth;
  const point = {
    x: box.left + (frame.clientLeft + parseFloat(style.paddingLeft) + x) * scale,
    y: box.top + (frame.clientTop + parseFloat(style.paddingTop) + y) * scale,
  };
  const hit = elementAt(point.x, point.y);
  if (!hit) frame.scrollIntoView({ block: "center", behavior: "instant" });
  return hit === frame ? { point } : { obstacle: hit ? { covered: coverText(hit) } : "moving" };
}

// The page may move between aiming and clicking. A press that would land elsewhere is swallowed whole.
let guarded;
for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
  const check = (event) => {
    if (!guarded || !event.isTrusted) return;
    guarded.hasHit ??= reaches(guarded.element, elementAt(event.clientX, event.clientY));
    if (!guarded.hasHit) (event.preventDefault(), event.stopImmediatePropagation());
    if (type === "click") guarded.element = undefined;
  };
  addEventListener(type, (event) => guarded?.element && check(event), true);
}
const guard = (ref) => void (guarded = { element: elements.get(ref) });
function endGuard() {
  const hasMissed = guarded?.hasHit === false;
  guarded = undefined;
  return hasMissed;
}

function focused() {
  let active = document.activeElement;
  while (active && shadowOf(active)?.activeElement) active = shadowOf(active).activeElement;
  return active;
}

const announce = (element) => ["input", "change"].forEach((type) => element.dispatchEvent(new Event(type, { bubbles: true, composed: true })));
const isTextField = (element) => element?.matches("input, textarea") || element?.isContentEditable;

/** Readies a field for typing, and says how: "type", "keys" if only keys can select its text, "set" if it needs none, or else an obstacle. */
function prepareFill(ref, text) {
  let field = elements.get(ref);
  if (field && !isTextField(field)) field = field.querySelector("input:not([type=hidden]), textarea, [contenteditable]");
  if (!field || field.readOnly) return "not_editable";
  field.focus();
  if (!holds(field, focused())) return "detached";
  if (/^(date|time|datetime-local|month|week|color|range)$/.test(field.type)) return (field.value = text), announce(field), "set";
  if (editorAround(field)) return "keys";
  // An editor that keeps a model of its own learns of a selection from keys.
  if (field.isContentEditable) return getSelection().selectAllChildren(field), fold(field.innerText) ? "keys" : "type";
  field.select();
  return "type";
}

/** Whether a field holds a text, which never leaves the page. Nothing if the field is gone. */
function holdsText(ref, text) {
  let field = elements.get(ref);
  if (field && !isTextField(field)) field = field.querySelector("input:not([type=hidden]), textarea, [contenteditable]");
  if (!field?.isConnected || !field.checkVisibility()) return null;
  return fold(field.isContentEditable ? field.innerText : field.value) === fold(text);
}

/** Chooses the one option with this label. Nothing if the element is no native list. */
function choose(ref, label) {
  const list = elements.get(ref);
  if (!(list instanceof HTMLSelectElement)) return null;
  const offered = [...list.options].filter((option) => !option.disabled);
  const named = offered.filter((option) => fold(option.label) === fold(label));
  const options = named.length ? named : offered.filter((option) => option.value === label);
  if (options.length !== 1) return false;
  list.focus();
  options[0].selected = true;
  return announce(list), true;
}

/** Chooses the options with these codes. A list of several choices keeps those that it has. */
function chooseCodes(ref, codes) {
  const list = elements.get(ref);
  list.focus();
  if (!codes.length) list.selectedIndex = -1;
  for (const code of codes) [...list.options].find((option) => option.value === code).selected = true;
  announce(list);
}

function monthNames() {
  const named = (language, month) => Array.from({ length: 12 }, (_, index) => new Date(2001, index, 15).toLocaleString(language, { month }));
  const languages = [document.documentElement.lang.replace("_", "-"), navigator.language].filter((language) => /^[a-z]{2,3}(-[a-z]{2,4})?$/i.test(language));
  return languages.flatMap((language) => [named(language, "long"), named(language, "short")]);
}

/** What a form would send for each choice. A list that the page draws itself often keeps a hidden one of the browser's. */
function codes() {
  const chosen = [...document.querySelectorAll("select[name]")].flatMap((list) => [...list.selectedOptions].map((option) => [list.name, option.label, option.value]));
  const labelOfBox = (box) => box.labels[0]?.textContent ?? box.ariaLabel ?? "";
  const ticked = [...document.querySelectorAll("input[name]:checked")].map((box) => [box.name, labelOfBox(box), box.value]);
  return [...chosen, ...ticked].map((parts) => parts.map((part) => fold(part).toWellFormed())).map(([field, label, code], index) => ({ field, label, code, ticked: index >= chosen.length }));
}

function facts(ref) {
  const element = elements.get(ref);
  if (!element?.isConnected) return null;
  const options = [...(element.options ?? [])].filter((option) => !option.disabled).map((option) => [fold(option.label).toWellFormed(), option.value.toWellFormed()]);
  const value = isPassword(element) || !isTextField(element) || editorAround(element) ? null : String(valueOf(element)).toWellFormed();
  const inner = element.matches("input, select") ? element : element.querySelector("input:not([type=hidden])");
  const shown = fold((inner && valueOf(inner)) || element.innerText).slice(0, 200).toWellFormed();
  const kinds = { isPassword: isPassword(element), isNativeList: element instanceof HTMLSelectElement, isMultiple: element.multiple === true, isFile: element.type === "file" };
  return { ...kinds, isChecked: isChecked(element) || element.ariaPressed === "true", name: element.getAttribute("name") ?? "", origin: origin, options, value, shown };
}

/** All that a field holds or another element shows. A password is never given. */
function wholeText(element) {
  if (!element?.isConnected || isPassword(element)) return null;
  return (element.ariaValueNow ?? (element.matches("input, textarea") ? element.value : fold(element.innerText ?? element.textContent))).toWellFormed();
}

/** Resolves once the document is parsed and has been still for a moment, or is plainly never still. */
async function still(quiet, limit) {
  const start = performance.now();
  if (document.readyState === "loading") await new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
  do await new Promise((resolve) => setTimeout(resolve, 4));
  while (performance.now() - changedAt < quiet && performance.now() - start < limit);
}

let concealed = [];
/** Hides each element that shows one of these texts, in any letter case, and shows those hidden before. */
function conceal(texts) {
  concealed.forEach((animation) => animation.cancel());
  const shows = (text) => texts.some((hidden) => text.toLowerCase().includes(hidden.toLowerCase()));
  const ownText = (element) => (element.matches("input, textarea") ? (element.type === "password" ? "" : element.value) : (element.textContent ?? ""));
  const holders = [...elements.values()].filter((element) => shows(ownText(element)));
  const innermost = holders.filter((outer) => !holders.some((inner) => inner !== outer && outer.contains(inner)));
  concealed = innermost.map((element) => element.animate({ opacity: [0, 0] }, { duration: 0, fill: "forwards" }));
}

globalThis.trodden = {
  conceal, look, takeSuspect, aim, throughFrame, guard, endGuard, prepareFill, holdsText, choose, chooseCodes, facts, still, codes,
  nextFrame: () => nextFrame().then(() => {}),
  blur: () => void focused()?.blur(),
  element: (ref) => elements.get(ref),
  adopt: (root) => void closedRoots.set(root.host, root),
  focus: (ref) => void elements.get(ref)?.focus(),
  hasChanged: () => hasChanged,
  textOf: (ref) => wholeText(elements.get(ref)),
  scrollToEnd: (ref, isEnd) => (elements.get(ref)?.scrollTo({ top: isEnd ? elements.get(ref).scrollHeight : 0, behavior: "instant" }), nextFrame().then(() => {})),
  scroll: (ref, screens) => {
    let box = elements.get(ref);
    while (box && !(box.scrollHeight > box.clientHeight && /auto|scroll/.test(getComputedStyle(box).overflowY))) box = parentOf(box);
    const place = () => box?.scrollTop ?? scrollY;
    const before = place();
    (box ?? window).scrollBy({ top: screens * 0.9 * (box?.clientHeight ?? innerHeight), behavior: "instant" });
    // The page hears of a scroll only with the next frame.
    return nextFrame().then(() => Math.abs(place() - before) >= 1);
  },
};
