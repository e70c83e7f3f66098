// An element as a program is made from it: its kind, its locators and what it holds.

const documentId = Math.random().toString(36).slice(2);
const isBox = (element) => element.matches("input[type=checkbox], input[type=radio]");
const takesKeys = (element) => isTextField(element) && !element.matches("[type=checkbox], [type=radio], [type=file], [type=submit], [type=button], [type=image], [type=reset]");
const fieldOf = (element) => (element.isContentEditable ? (ancestors(element).find(isEditor) ?? element) : element);
const isOn = (element) => isChecked(element) || element.ariaPressed === "true";
const isToggle = (element) => /checkbox|switch/.test(roleOf(element)) || /^(true|false)$/.test(element.ariaPressed);

function contentOfField(field) {
  if (field instanceof HTMLSelectElement) return [...field.selectedOptions].map((option) => fold(option.label)).join("\n");
  if (isBox(field) || isToggle(field)) return String(isOn(field));
  return field.isContentEditable ? field.innerText.replace(/\n$/, "") : takesKeys(field) ? field.value : "";
}

function controlOf(element) {
  if (isPassword(element)) return "password";
  if (element.matches("[autocomplete=one-time-code]")) return "one_time_code";
  if (element.matches("select")) return "select";
  if (element.matches("input[type=file]")) return "file";
  if (/radio/.test(roleOf(element))) return "radio";
  if (isToggle(element)) return "toggle";
  if (element.isContentEditable) return "editor";
  if (takesKeys(element)) return element.readOnly ? "readonly" : element.type === "number" ? "number" : "text";
  return opensList(element) ? "opener" : "other";
}

/** `values` are the texts that differ from call to call. */
function descriptionOf(element, values, apartFrom) {
  const label = nameOf(element, roleOf(element))[0] || (takesKeys(element) && captionOf(element)?.texts[0]);
  return {
    id: documentId + refOf(element),
    control: controlOf(element),
    in_frame: window !== top,
    locators: locatorsOf(element, values, apartFrom),
    place: placeAmong(element, values),
    names: [label, element.getAttribute("name"), element.getAttribute("id")].filter(Boolean),
    text: takesKeys(element) ? "" : fold(shownText(element)).slice(0, MAX_NAME) || nameOf(element, roleOf(element))[0],
    before: contentOfField(element),
  };
}

globalThis.trodden.description = (ref, values) => elements.get(ref) && descriptionOf(elements.get(ref), values);
