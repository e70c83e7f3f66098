// Reports what the user does, each event with the locators that gave its element just then. It only listens.
// `declared` is set before it: the spellings of the tool's values, and the names of its booleans.

const EDITING_KEYS = /^((Control|Meta|Alt|Shift)\+)*(Backspace|Delete|ArrowLeft|ArrowRight|Home|End)$|^(Control|Meta)\+(Shift\+)?[acvxyz]$|^(Shift\+)?(.|Space)$/i;
const USABLE = /^(button|link|tab|option|checkbox|radio|switch|combobox|textbox|searchbox|spinbutton|treeitem|gridcell|menuitem\w*)$/;
/** How many pixels make a drag. */
const DRAG_DISTANCE = 12;
/** How many milliseconds a page may take to show a key's effect. */
const REACTION = 40;

const tell = (news) => isWatching && troddenWitnesses(JSON.stringify(news, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)));
const reported = (work) => (...given) => {
  try {
    work(...given);
  } catch (error) {
    tell({ failure: String(error) });
  }
};
const later = (work, delay) => setTimeout(reported(work), delay);

/** The texts in an element's row that the task's sentence holds. One of them may name its record. */
function statedBeside(element) {
  const row = declared.sentence && ancestors(element).slice(1).find((outer) => outer.matches(ROWS) || hasLikeSibling(outer));
  const parts = row ? descendants(row).filter((part) => !part.children.length && !holds(element, part) && !part.closest("button, select")) : [];
  return parts.flatMap(textsOf).filter((text) => holdsWhole(declared.sentence, text));
}

const describe = (element, apartFrom) => descriptionOf(element, [...declared.values, ...statedBeside(element)], apartFrom);

/** What a click on an element is meant for. An icon stands for the box around it, unless that has other icons or texts to click. */
function usedThrough(element) {
  const near = ancestors(fieldOf(element)).slice(0, 6);
  const control = element.closest("label")?.control ?? near.find((own) => USABLE.test(roleOf(own))) ?? element.closest("svg text");
  if (control) return control;
  const isHand = (own) => getComputedStyle(own).cursor === "pointer";
  const boxes = near.filter((own) => own instanceof HTMLElement);
  const box = boxes.find((own) => !isHand(own) || fold(own.textContent) || !isHand(parentOf(own)));
  const parts = box && box !== element ? descendants(box).filter((own) => own instanceof HTMLElement && !own.querySelector(":not(svg, svg *)") && isDrawn(own)) : [];
  const others = parts.filter((own) => !holds(own, element));
  const isCrowded = others.length > 1 || others.some((own) => !fold(own.textContent));
  return (isCrowded ? boxes[0] : box) ?? element;
}

const wasStanding = new WeakSet();
/** The controls that hold a declared value although nobody has touched them. */
function standing() {
  const plain = (text) => (text ?? "").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");
  const holdsValue = (field) => {
    if (field.matches("input[type=radio]")) return field.checked && declared.values.includes(nameOf(field, "radio")[0]);
    if (!isToggle(field)) return declared.values.includes(fold(contentOfField(field)));
    return declared.booleans.some((name) => [nameOf(field, roleOf(field))[0], field.name].some((own) => plain(own) === plain(name)));
  };
  const fields = descendants(document).filter((own) => own.matches("input, select, textarea, [role=switch], [role=checkbox]") && !wasStanding.has(own));
  const found = fields.filter((field) => holdsValue(field) && isInView(field));
  found.forEach((field) => wasStanding.add(field));
  return found.map((field) => describe(field));
}

// What the pointer brings into view.

/** Where the pointer is, if it has moved there since the last event. */
let pointer = {};
/** For each element that is in view, the one that the pointer was on when it came. */
let cameWith;
let nextSurvey = 0;
let surveyTimer;

function survey(underPointer, former) {
  const start = performance.now();
  const seen = new Map();
  for (const element of descendants(document).filter(isDrawn)) {
    const cause = underPointer && holds(element, underPointer) ? former : pointer.on;
    seen.set(element, !cameWith || cameWith.has(element) ? cameWith?.get(element) : cause);
  }
  cameWith = seen;
  nextSurvey = performance.now() + 4 * (performance.now() - start);
}

function surveySoon() {
  surveyTimer ??= later(() => ((surveyTimer = undefined), survey()), Math.max(REACTION, nextSurvey - performance.now()));
}

function onPointerOver(element, event) {
  // The browser also says so when the page changes under a pointer that stands still.
  if (pointer.x === event.clientX && pointer.y === event.clientY) return;
  const former = pointer.on;
  pointer = { x: event.clientX, y: event.clientY, on: element };
  if (performance.now() >= nextSurvey || !cameWith?.has(element)) survey(element, former);
  surveySoon();
}

function hoveredFor(element) {
  const chain = [];
  for (let cause = cameWith?.get(element); cause?.isConnected && !chain.includes(cause); cause = cameWith.get(cause)) chain.unshift(cause);
  return chain.filter((cause) => isInView(cause) && !cause.matches("html, body")).map((cause) => describe(usedThrough(cause)));
}

// Events.

function witness(element, action, value, described = describe(element)) {
  wasStanding.add(element);
  tell({ event: { action, value, address: location.href, element: described, hovered: hoveredFor(element), standing: standing() } });
  pointer.on = lastClicked = undefined;
  cameWith?.forEach((_, own) => cameWith.set(own, undefined));
}

/** The field that keys go to, as it was before the first of them, and what was last reported of it. */
let editing;

function beginEdit(field) {
  if (editing?.field !== field) (reportEdit(), (editing = { field, described: describe(field), last: contentOfField(field), keys: "" }));
  editing.isDue = true;
  later(reportEdit, REACTION);
}

function reportEdit() {
  if (!editing?.isDue) return;
  // A code editor takes each key out of the hidden field that it was typed into.
  const value = editorAround(editing.field) ? editing.keys : contentOfField(editing.field);
  if (value === editing.last && !editing.isTyped) return;
  if (editing.isReported) tell({ amendment: { value } });
  else witness(editing.field, "fill", value, editorAround(editing.field) ? { ...editing.described, before: "" } : editing.described);
  Object.assign(editing, { last: value, isReported: true, isTyped: false });
}

function endEdit() {
  reportEdit();
  const typed = editing?.isReported && !isPassword(editing.field) && fold(editing.last);
  const cells = typed ? descendants(document).filter((cell) => cell.matches("td, [role=cell]") && fold(cell.textContent) === typed && isDrawn(cell)) : [];
  const [cell, other] = cells.filter((own) => textsWith(own.parentElement, declared.values, own).length);
  if (cell && !other) tell({ amendment: { onto: describe(cell, cell) } });
  editing = undefined;
}

function onBeforeInput(element, event) {
  const field = fieldOf(element);
  if (!takesKeys(field)) return;
  beginEdit(field);
  const pasted = event.clipboardData?.getData("text") ?? (/Paste/.test(event.inputType) ? "" : event.data);
  editing.keys += event.inputType === "insertLineBreak" ? "\n" : (pasted ?? "");
}

function onChange(element, event) {
  const field = fieldOf(element);
  if (field.matches("input[type=file]")) {
    if (event.type === "change") witness(field, "upload", [...field.files].map((file) => file.name).join("\n"));
  } else if (field.matches("select")) {
    if (event.type === "change" && isInView(field)) (endEdit(), witness(field, "select", contentOfField(field), { ...describe(field), before: chosenBefore(field) }));
  } else if (takesKeys(field) && event.type === "input" && (event.isTrusted || (focused() === field && /^(date|time|month|week|color|range)/.test(field.type)))) {
    const isNew = editing?.field !== field;
    beginEdit(field);
    if (isNew) editing.described.before = field.defaultValue ?? "";
    editing.isTyped = true;
    reportEdit();
  }
}

const chosenBefore = (list) => [...list.options].filter((option) => option.defaultSelected).map((option) => fold(option.label)).join("\n");

const heldKeys = (event) => ["Control", "Meta", "Alt", "Shift"].filter((key) => event.getModifierState(key));

function onKeyDown(element, event) {
  const field = fieldOf(element);
  const isPrinted = event.key?.length === 1 && !event.ctrlKey && !event.metaKey;
  const key = [...(isPrinted ? [] : heldKeys(event)), event.key === " " ? "Space" : event.key].join("+");
  if (!event.key || event.isComposing || /^(Control|Meta|Alt|AltGraph|Shift|CapsLock|Dead|Process|Unidentified)$/.test(event.key)) return;
  if (takesKeys(field) && !field.readOnly && EDITING_KEYS.test(key)) {
    beginEdit(field);
    if (key === "Backspace") editing.keys = editing.keys.slice(0, -1);
    return;
  }
  // What these keys do to such a control is reported as its change.
  if ((field.matches("select") || isBox(field)) && !/Enter|Escape|Tab/.test(key)) return;
  if (key === "Enter" && editorAround(field)) return;
  endEdit();
  if (isToggle(field) && !isBox(field) && /^(Enter|Space)$/.test(key)) return witness(field, "check", String(!isOn(field)));
  witness(field, "press", key, field === document.body ? { id: "" } : undefined);
  if (!key.startsWith("Arrow")) return;
  const numbers = numbersAround(field);
  later(() => reportSlide(field, numbers) || reportActiveOption(), 0);
}

/** The numbers that a control and the boxes around it show, each with its element. */
function numbersAround(control) {
  const box = ancestors(control).slice(0, 4).at(-1);
  const parts = box && !takesKeys(control) && !opensList(control) ? descendants(box).filter((part) => !part.children.length && isDrawn(part)) : [];
  return new Map([...(control.ariaValueNow ? [control] : []), ...parts].map((part) => [part, wholeText(part)]).filter(([, text]) => /^-?\d+(\.\d+)?$/.test(text)));
}

/** An arrow key that keeps the focus where it is, and changes a number there, has moved a slider. */
function reportSlide(control, before) {
  const isStill = focused() === control && !control.hasAttribute("aria-activedescendant");
  const changed = isStill ? [...numbersAround(control)].filter(([part, text]) => before.has(part) && before.get(part) !== text) : [];
  const [display, value] = changed[0]?.[0] === control || changed.length === 1 ? changed[0] : [];
  if (display) tell({ amendment: { action: "slide", value, onto: describe(display) } });
  return !!display;
}

/** A field's whole text that is copied may be pasted later. */
function onCopy(element) {
  const isWhole = element.matches("input, textarea") && element.value && element.selectionEnd - element.selectionStart === element.value.length;
  if (isWhole && !isPassword(element)) (endEdit(), witness(element, "copy", element.value));
}

/** The element that the wheel or the pointer was last used on, and the end of a box that was last reported. */
let [scrolledAt, lastEnd] = [];

/** A box of text that is scrolled to an end may unlock something. Scrolling any other only brings its controls into view. */
function onScroll(box) {
  if (!holds(box, scrolledAt) || !box.matches("body *") || box.querySelector("input, select, textarea, button, tr, [role]")) return;
  const end = box.scrollTop < 1 ? "start" : box.scrollHeight - box.clientHeight - box.scrollTop < 1 ? "end" : undefined;
  const isNew = end && (lastEnd?.box !== box || lastEnd.end !== end);
  lastEnd = { box, end };
  if (isNew && box.scrollHeight > box.clientHeight && editing?.field !== box) (endEdit(), witness(box, "scroll", end));
}

function reportActiveOption() {
  const active = focused();
  const option = active?.getRootNode().getElementById(active.getAttribute("aria-activedescendant")) ?? active;
  if (option && !takesKeys(option) && option !== document.body) tell({ amendment: { onto: describe(option) } });
}

/** Where the pointer went down, and where each element stood then. */
let pressed;
/** The element of the last event if that was a click, and the fields that were in view before it. */
let [lastClicked, fieldsBefore] = [];

function onPointerDown(element, event) {
  endEdit();
  const control = usedThrough(element);
  const isScrollbar = element.clientWidth > 0 && event.offsetX > element.clientWidth && element.scrollHeight > element.clientHeight;
  scrolledAt = isScrollbar ? element : undefined;
  if (isScrollbar || element === document.documentElement || event.button === 1) return;
  if (element.closest("select") || isBox(control) || control.matches("input[type=file]")) return;
  if (isToggle(control)) return witness(control, "check", String(!isOn(control)));
  for (const { month, days, turners } of calendars()) {
    const day = days.findIndex((own) => holds(own, element) || (holds(element, own) && fold(element.textContent) === fold(own.textContent)));
    const date = [Math.floor(month / 12), (month % 12) + 1, day + 1].map((part) => String(part).padStart(2, "0")).join("-");
    if (day >= 0 || turners.some((own) => holds(own, element))) return witness(control, "pick", day < 0 ? "" : date, { id: "", in_frame: window !== top });
  }
  witness(control, "click", [...heldKeys(event), ...(event.button ? ["Right"] : [])].join("+"));
  [lastClicked, fieldsBefore] = [control, descendants(document).filter((own) => own.matches("input") && isInView(own))];
  pressed = { element: control, x: event.clientX, y: event.clientY };
}

/** A page may keep the browser's own list shut, and draw one. The click that opens that is a step. */
function onMouseDown(element, event) {
  if (event.detail === 3 && !takesKeys(fieldOf(element))) tell({ amendment: { action: "click", value: "Triple" } });
  if (element.matches("select")) later(() => event.defaultPrevented && witness(element, "click", ""), 0);
}

function onPointerMove(_, event) {
  if (pressed && !pressed.boxes && Math.hypot(event.clientX - pressed.x, event.clientY - pressed.y) > 2) {
    pressed.boxes = descendants(document).filter(isDrawn).map((element) => [element, element.getBoundingClientRect()]);
  }
}

/** A press that ends far away, and selects no text, was a drag. Lists make room meanwhile, so the earlier places count. */
function onPointerUp(_, event) {
  const { element, x, y, boxes } = pressed ?? {};
  pressed = undefined;
  if (!boxes || Math.hypot(event.clientX - x, event.clientY - y) < DRAG_DISTANCE || takesKeys(element)) return;
  if (event.type !== "drop" && String(getSelection())) return;
  const isUnder = ([other, box]) => other.isConnected && !holds(element, other) && box.left <= event.clientX && event.clientX <= box.right && box.top <= event.clientY && event.clientY <= box.bottom;
  const [under] = boxes.findLast(isUnder) ?? [];
  if (under) tell({ amendment: { action: "drag", onto: describe(rowWith(under, declared.values, element)?.row ?? under, element) } });
}

/** A click beside a field that only puts the cursor there is a click on that field, whatever tag or choice it hit. */
function noteFocusedField(clicked) {
  const field = focused();
  const isBeside = field && takesKeys(field) && ancestors(field).slice(1, 6).some((box) => holds(box, clicked) && box.offsetHeight < 120);
  const isControl = /^(button|link|img|option)$/.test(roleOf(clicked)) || declared.values.some((value) => holdsWhole(shownText(clicked), value));
  if (isBeside && !isControl && field !== clicked && clicked.isConnected && !editing && fieldsBefore.includes(field)) tell({ amendment: { element: describe(field) } });
}

function onClicked(element) {
  if (!isBox(element)) return void (lastClicked && noteFocusedField(lastClicked));
  endEdit();
  witness(element, "check", String(element.checked), { ...describe(element), before: String(!element.checked) });
}

const WITNESSES = {
  pointerover: onPointerOver,
  pointerdown: onPointerDown,
  pointermove: onPointerMove,
  dragover: onPointerMove,
  pointerup: onPointerUp,
  drop: onPointerUp,
  click: onClicked,
  dblclick: (element) => !takesKeys(fieldOf(element)) && tell({ amendment: { action: "dblclick" } }),
  keydown: onKeyDown,
  beforeinput: onBeforeInput,
  paste: onBeforeInput,
  copy: onCopy,
  wheel: (element) => (scrolledAt = element),
  scroll: onScroll,
  input: onChange,
  change: onChange,
  mousedown: onMouseDown,
  mouseup() {}, keyup() {}, focusout() {},
};
/** The event under way. What a script dispatches meanwhile is the page's own doing. */
let outerEvent;
let hasToldScreen = false;

const witnessEvent = reported((event) => {
  const element = event.composedPath().find((node) => node instanceof Element);
  const isNested = outerEvent && outerEvent.eventPhase !== Event.NONE;
  if (!isNested) outerEvent = event;
  // No protocol lets an agent work a list, a calendar or a file chooser of the browser's own, so it sets them by script.
  const isUsers = event.isTrusted || (!isNested && /^(input|change)$/.test(event.type));
  if (!isWatching || !element || !isUsers) return;
  if (!hasToldScreen && window === top && /^(pointerdown|keydown|beforeinput|input)$/.test(event.type)) {
    hasToldScreen = true;
    tell({ screen: screen().markup });
  }
  WITNESSES[event.type](element, event);
});

let toldNotices = [];
const onPageChange = reported(() => {
  // `document.open` drops every listener, and editors fill their frames that way.
  Object.keys(WITNESSES).forEach((type) => addEventListener(type, witnessEvent, { capture: true, passive: true }));
  if (!isWatching || document.readyState === "loading") return;
  surveySoon();
  if (performance.now() < nextSurvey) return;
  const now = notices();
  now.filter((notice) => !toldNotices.includes(notice)).forEach((notice) => tell({ notice }));
  toldNotices = now;
});
new MutationObserver(onPageChange).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
addEventListener("DOMContentLoaded", onPageChange);
onPageChange();
