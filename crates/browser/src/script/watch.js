// Reports what someone does on the page, each deed with the page as it was just before. It only listens.

const KEYS = /^(Enter|Escape)$/;
const CONTROLS = /^(button|link|tab|option|checkbox|radio|switch|combobox|textbox|searchbox|treeitem|menuitem\w*)$/;
/** How long after a load or a deed the page's changes are reported, in milliseconds. */
const ATTENTION = 15_000;
/** Reading the page may take at most one part in this many of its time. */
const IDLE_SHARE = 6;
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

function see() {
  const start = performance.now();
  const seen = look("", "");
  for (const element of elements.values()) {
    if (element.matches("input, textarea, select") || isEditor(element)) held.set(element, stateOf(element));
    if (isPassword(element)) passwordFields.add(element);
  }
  const frames = seen.frames.map((inset) => ({ ...inset, index: indexIn(window, elements.get(inset.ref).contentWindow) }));
  restsUntil = performance.now() + IDLE_SHARE * (performance.now() - start);
  return { url: withoutPasswords(seen.url), title: withoutPasswords(seen.title), lines: seen.lines.map(withoutPasswords), frames };
}

const report = (news) => isWatching && troddenHears(JSON.stringify({ path: pathOf(window), ...news }));

function reportPage() {
  timer = undefined;
  if (isWatching && document.readyState !== "loading") report({ seen: see() });
}
afterChange = () => {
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

function reportDeed(element, deed) {
  const seen = see();
  [rewound, typing, attentiveUntil] = [{}, undefined, performance.now() + ATTENTION];
  report({ seen, deed: { ref: shownRef(element, seen), ...deed } });
}

function onPress(element, event) {
  const control = element.closest("label")?.control ?? element.closest("select") ?? element;
  const isSeenByChange = control.matches("select, input[type=file]") || isNativeToggle(control);
  const isScrollbar = event.type === "pointerdown" && element.clientWidth > 0 && event.offsetX > element.clientWidth;
  if (!isSeenByChange && !isScrollbar && !event.button && element !== document.documentElement) reportDeed(element, { action: "click" });
}

function onInput(target, event) {
  let field = target;
  while (field.isContentEditable && !isEditor(field)) field = field.parentElement;
  if (!field.matches("input, textarea, select") && !isEditor(field)) return;
  if (isPassword(field)) passwordFields.add(field);
  const [before, now] = [held.get(field), stateOf(field)];
  const isNew = before !== now || (isPassword(field) && event.type === "input" && typing?.field !== field);
  held.set(field, now);
  if (!isNew) return;
  if (field.type === "file") return reportDeed(field, { action: "upload", value: field.files[0]?.name ?? "" });
  // Only a script can change a field that nobody sees.
  if (!field.checkVisibility() && !field.labels?.[0]?.checkVisibility()) return;
  const action = isNativeToggle(field) ? (now ? "check" : "uncheck") : field instanceof HTMLSelectElement ? "select" : "fill";
  const value = isNativeToggle(field) || isPassword(field) ? undefined : withoutPasswords((typing?.field === field ? typing.taken : "") + now).toWellFormed();
  const deed = { action, value, isSecret: isPassword(field) };
  if (typing?.field === field) report({ deed: { ...deed, goesOn: true } });
  else {
    rewound = { field, value: isNativeToggle(field) ? !now : (before ?? "") };
    reportDeed(field, deed);
    held.set(field, now);
    typing = isNativeToggle(field) ? undefined : { field, taken: "" };
  }
  if (typing) typing.last = value;
}

/** A code editor takes each key out of the hidden field that it was typed into. */
function beforeInput(field, event) {
  const wasEmptied = typing?.field === field && field.value === "" && typing.last && event.inputType.startsWith("insert");
  if (wasEmptied && editorAround(field)) typing.taken = typing.last;
  if (field.matches("input, textarea")) held.set(field, stateOf(field));
}

/** The last event that was a deed or part of one. What a page's script dispatches while it lasts is the page's doing. */
let cause;

function onKey(element, event) {
  const isLine = element.matches("input") && /textbox|searchbox|combobox|spinbutton/.test(roleOf(element));
  const sendsText = (event.ctrlKey || event.metaKey) && isTextField(element);
  if (!KEYS.test(event.key) || event.repeat || event.isComposing || (event.key === "Enter" && !isLine && !sendsText)) return;
  reportDeed(element, { action: "press", value: (event.ctrlKey ? "Control+" : event.metaKey ? "Meta+" : "") + event.key });
}

function onClick(element, event) {
  // A pointer's click was reported when it went down, and Enter in a field clicks the form's button by itself.
  const isByKey = event.isTrusted && event.detail === 0 && document.activeElement?.matches("input:not([type=submit], [type=button], [type=image])") !== true;
  const isByScript = !event.isTrusted && document.readyState === "complete" && element.checkVisibility();
  if (isByKey || isByScript) onPress(element, event);
}

const LISTENERS = {
  pointerdown: (element, event) => event.isTrusted && onPress(element, event),
  click: onClick,
  keydown: (element, event) => event.isTrusted && onKey(element, event),
  beforeinput: beforeInput,
  input: onInput,
  change: onInput,
  pointerup() {}, mousedown() {}, mouseup() {}, keyup() {}, submit() {},
};
for (const [type, listener] of Object.entries(LISTENERS)) {
  const hear = (event) => {
    const element = event.composedPath().find((node) => node instanceof Element);
    const isNested = cause && cause.eventPhase !== Event.NONE;
    if (!isWatching || !element || (isNested && !(event.isTrusted && /input|change/.test(type)))) return;
    if (!isNested) cause = event;
    listener(element, event);
  };
  addEventListener(type, hear, { capture: true, passive: true });
}

function onLoad() {
  attentiveUntil = performance.now() + ATTENTION;
  reportPage();
}
addEventListener("DOMContentLoaded", onLoad);
addEventListener("load", onLoad);
onLoad();

globalThis.trodden.stopWatching = () => void (isWatching = false);
