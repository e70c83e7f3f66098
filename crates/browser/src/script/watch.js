// Reports what someone does on the page, each deed with the page as it was just before. It only listens.

const KEYS = /^(Enter|Escape)$/;
const CONTROLS = /^(button|link|tab|option|checkbox|radio|switch|combobox|textbox|searchbox|treeitem|menuitem\w*)$/;
/** How long after a load or a deed the page's changes are reported, in milliseconds. */
const ATTENTION = 15_000;
/** Reading the page may take at most one part in this many of its time. */
const IDLE_SHARE = 6;
/** How long after a deed the pointer must have moved, and how soon after that a menu must show, for it to be a hover. */
const HOVER = { afterDeed: 150, delay: 1500 };
/** How many pixels make a drag. */
const DRAG = 12;
/** A shorter password is too likely to be part of another word. */
const MIN_ECHO = 6;

const indexIn = (outer, inner) => Array.from({ length: outer.length }, (_, index) => outer[index]).indexOf(inner);
const pathOf = (view) => (view === view.parent ? [] : [...pathOf(view.parent), indexIn(view.parent, view)]);
const isNativeToggle = (element) => element.matches("input[type=checkbox], input[type=radio]");
const stateOf = (field) => (isNativeToggle(field) ? field.checked : valueOf(field));

/** What each field held when it was last seen, and the fields that have held a password. */
const held = new WeakMap();
const passwordFields = new Set();
let [isWatching, attentiveUntil, restsUntil, timer] = [true, Infinity, 0];

function withoutPasswords(text) {
  const passwords = [...passwordFields].map((field) => field.value).filter((value) => value.length >= MIN_ECHO);
  const forms = passwords.flatMap((value) => [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value.toWellFormed())]);
  return forms.reduce((text, form) => text.replaceAll(form, "{secret:PASSWORD}"), text);
}

/** The last that was seen, when each of its elements came into view, and the elements that the pointer has crossed. */
let [lastSeen, shownSince, trail, actedAt] = [undefined, new Map(), [], 0];

function see() {
  const start = performance.now();
  const seen = look("", "");
  for (const element of elements.values()) {
    if (element.matches("input, textarea, select") || isEditor(element)) held.set(element, stateOf(element));
    if (isPassword(element)) passwordFields.add(element);
  }
  const frames = seen.frames.map((inset) => ({ ...inset, index: indexIn(window, elements.get(inset.ref).contentWindow) }));
  restsUntil = performance.now() + IDLE_SHARE * (performance.now() - start);
  shownSince = new Map([...elements.keys()].map((ref) => [ref, shownSince.get(ref) ?? start]));
  lastSeen = { url: withoutPasswords(seen.url), title: withoutPasswords(seen.title), lines: seen.lines.map(withoutPasswords), frames };
  return lastSeen;
}

const report = (news) => isWatching && troddenHears(JSON.stringify({ path: pathOf(window), ...news }));

function reportPage() {
  timer = undefined;
  if (isWatching && document.readyState !== "loading") report({ seen: see() });
}
afterChange = () => {
  // `document.open` drops every listener, and editors fill their frames that way.
  listen();
  if (performance.now() < attentiveUntil) timer ??= setTimeout(reportPage, restsUntil - performance.now());
};

/** The ref of the control around an element, or else of the nearest element that the tree shows. */
function shownRef(element, seen) {
  const tree = seen.lines.join("\n");
  const shown = [];
  for (let outer = element; outer; outer = parentOf(outer)) {
    if (refs.has(outer) && tree.includes(`[ref=${refs.get(outer)}]`)) shown.push(outer);
  }
  return refs.get(shown.slice(0, 4).find((outer) => CONTROLS.test(roleOf(outer))) ?? shown[0]);
}

/** The field of the last deed, while more typing belongs to that deed, with the text that the page took out of it. */
let typing;

/** Reports the element that the pointer was on when this one came into view, if no deed brought it there. */
function reportHover(ref) {
  const since = shownSince.get(ref);
  const wasThere = ({ element, at }) => at < since && shownSince.get(shownRef(element, lastSeen)) < at;
  const over = trail.findLast(wasThere);
  const isCause = over?.seen && over.at > actedAt + HOVER.afterDeed && (since - over.at < HOVER.delay || performance.now() - since < HOVER.afterDeed);
  if (isCause && shownRef(over.element, over.seen)) report({ seen: over.seen, deed: { action: "hover", ref: shownRef(over.element, over.seen) } });
}

function reportDeed(element, deed) {
  const seen = see();
  const ref = shownRef(element, seen);
  if (deed.action === "click") reportHover(ref);
  [rewound, typing, attentiveUntil, actedAt, trail] = [{}, undefined, performance.now() + ATTENTION, performance.now(), []];
  report({ seen, deed: { ref, codes: codes(), ...deed } });
}

/** Where the pointer went down, and where each element stood once it began to move. */
let press;

function onMove(event) {
  if (press && !press.boxes && Math.hypot(event.clientX - press.x, event.clientY - press.y) > 2) {
    press.boxes = press.elements.map((element) => [element, element.getBoundingClientRect()]);
  }
}

/** A press that ends far away, and selects no text, was a drag. Lists make room meanwhile, so the earlier places count. */
function onRelease(event) {
  onMove(event);
  const { element, x, y, boxes, seen } = press ?? {};
  press = undefined;
  if (!boxes || Math.hypot(event.clientX - x, event.clientY - y) < DRAG || isTextField(element) || (event.type !== "drop" && String(getSelection()))) return;
  const isUnder = ([other, box]) => !other.contains(element) && box.left <= event.clientX && event.clientX <= box.right && box.top <= event.clientY && event.clientY <= box.bottom;
  const [onto] = boxes.findLast(isUnder) ?? [];
  if (onto) report({ deed: { action: "drag", onto: shownRef(onto, seen), amends: true } });
}

function onPress(element, event) {
  const control = element.closest("label")?.control ?? element.closest("select") ?? element;
  const isSeenByChange = control.matches("select, input[type=file]") || isNativeToggle(control);
  const isScrollbar = event.type === "pointerdown" && element.clientWidth > 0 && event.offsetX > element.clientWidth;
  if (!isSeenByChange && !isScrollbar && !event.button && element !== document.documentElement) {
    reportDeed(element, { action: "click" });
    press = event.type === "pointerdown" ? { element, x: event.clientX, y: event.clientY, elements: [...elements.values()], seen: lastSeen } : undefined;
  }
}

/** A text field that is being typed into, and what it held before. Editors and masks cancel the browser's own input. */
let awaited;

function awaitEdit(target) {
  let field = target;
  while (field.isContentEditable && !isEditor(field)) field = field.parentElement;
  if (awaited || !isTextField(field) || isNativeToggle(field)) return;
  awaited = { field, before: stateOf(field) };
  setTimeout(checkEdit, 30);
}

function checkEdit() {
  const { field, before } = awaited ?? {};
  awaited = undefined;
  if (!field?.isConnected || stateOf(field) === before || editorAround(field) || (typing?.field === field && typing.last === stateOf(field))) return;
  held.set(field, before);
  onInput(field, { type: "input" });
}

function onInput(target, event) {
  let field = target;
  while (field.isContentEditable && !isEditor(field)) field = field.parentElement;
  if (!field.matches("input, textarea, select") && !isEditor(field)) return;
  if (field === clickedToggle) return;
  if (isPassword(field)) passwordFields.add(field);
  const [before, now] = [held.get(field), stateOf(field)];
  const isNew = before !== now || (isPassword(field) && event.type === "input");
  if (awaited?.field === field) awaited.before = now;
  held.set(field, now);
  if (!isNew) return;
  if (field.type === "file") return reportDeed(field, { action: "upload", value: field.files[0]?.name ?? "" });
  // Only a script can change a field that nobody sees.
  if (!field.checkVisibility() && !field.labels?.[0]?.checkVisibility()) return;
  const action = isNativeToggle(field) ? (now ? "check" : "uncheck") : field instanceof HTMLSelectElement ? "select" : "fill";
  const value = isNativeToggle(field) ? undefined : isPassword(field) ? field.value.toWellFormed() : withoutPasswords((typing?.field === field ? typing.taken : "") + now).toWellFormed();
  const isByScript = event.isTrusted === false && action !== "select" && focused() !== field && !/^(date|time|month|week|color|range)/.test(field.type);
  const deed = { action, value, isSecret: isPassword(field), isByScript };
  if (typing?.field === field) report({ deed: { ...deed, goesOn: true } });
  else {
    rewound = { field, value: isNativeToggle(field) ? !now : (before ?? "") };
    reportDeed(field, deed);
    held.set(field, now);
    typing = isNativeToggle(field) || isByScript ? undefined : { field, taken: "" };
  }
  if (typing) typing.last = value;
}

/** A code editor takes each key out of the hidden field that it was typed into. */
function beforeInput(field, event) {
  const wasEmptied = typing?.field === field && field.value === "" && typing.last && event.inputType.startsWith("insert");
  if (wasEmptied && editorAround(field)) typing.taken = typing.last;
  if (field.matches("input, textarea")) held.set(field, stateOf(field));
  awaitEdit(field);
}

/** The last event that was a deed or part of one. What a page's script dispatches while it lasts is the page's doing. */
let cause;

function onKey(element, event) {
  if (event.key?.length === 1 || /^(Backspace|Delete)$/.test(event.key)) return awaitEdit(element);
  checkEdit();
  const isLine = element.matches("input") && /textbox|searchbox|combobox|spinbutton/.test(roleOf(element));
  const sendsText = (event.ctrlKey || event.metaKey) && isTextField(element);
  if (!KEYS.test(event.key) || event.repeat || event.isComposing || (event.key === "Enter" && !isLine && !sendsText)) return;
  reportDeed(element, { action: "press", value: (event.ctrlKey ? "Control+" : event.metaKey ? "Meta+" : "") + event.key });
}

/** A box that has just been clicked. A page may take the tick back and set it by itself, with no event to say so. */
let clickedToggle;

function onClick(element, event) {
  if (isNativeToggle(element) && event.isTrusted) {
    if (element.type === "checkbox") held.set(element, !element.checked);
    onInput(element, event);
    clickedToggle = element;
    return void setTimeout(() => (clickedToggle = undefined));
  }
  // A pointer's click was reported when it went down, and Enter in a field clicks the form's button by itself.
  const isByKey = event.isTrusted && event.detail === 0 && document.activeElement?.matches("input:not([type=submit], [type=button], [type=image])") !== true;
  const isByScript = !event.isTrusted && document.readyState === "complete" && element.checkVisibility();
  if (isByKey || isByScript) onPress(element, event);
}

const LISTENERS = {
  pointerdown: (element, event) => event.isTrusted && (checkEdit(), onPress(element, event)),
  pointerover: (element) => (trail = [...trail.slice(-20), { element, at: performance.now(), seen: lastSeen }]),
  pointermove: (_, event) => onMove(event),
  dragover: (_, event) => onMove(event),
  pointerup: (_, event) => onRelease(event),
  drop: (_, event) => onRelease(event),
  dblclick: (element, event) => event.isTrusted && !isTextField(element) && report({ deed: { action: "dblclick", amends: true } }),
  paste: awaitEdit,
  click: onClick,
  keydown: (element, event) => event.isTrusted && onKey(element, event),
  beforeinput: beforeInput,
  input: onInput,
  change: onInput,
  mousedown() {}, mouseup() {}, keyup() {}, submit() {},
};
function hear(event) {
  const element = event.composedPath().find((node) => node instanceof Element);
  const isNested = cause && cause.eventPhase !== Event.NONE;
  if (!isWatching || !element || (isNested && !(event.isTrusted && /input|change/.test(event.type)))) return;
  if (!isNested) cause = event;
  LISTENERS[event.type](element, event);
}

function listen() {
  Object.keys(LISTENERS).forEach((type) => addEventListener(type, hear, { capture: true, passive: true }));
}
listen();

function onLoad() {
  attentiveUntil = performance.now() + ATTENTION;
  reportPage();
}
addEventListener("DOMContentLoaded", onLoad);
addEventListener("load", onLoad);
onLoad();

globalThis.trodden.stopWatching = () => void (isWatching = false);
