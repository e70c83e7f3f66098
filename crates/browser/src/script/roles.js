// Roles and names, after the W3C's "ARIA in HTML" and "Accessible Name and Description Computation".

const TAG_ROLES = {
  ARTICLE: "article", ASIDE: "complementary", BLOCKQUOTE: "blockquote", BUTTON: "button", CAPTION: "caption",
  CODE: "code", DATALIST: "listbox", DD: "definition", DETAILS: "group", DIALOG: "dialog", DT: "term", EM: "emphasis",
  FIELDSET: "group", FIGURE: "figure", FRAME: "iframe", H1: "heading", H2: "heading", H3: "heading", H4: "heading",
  H5: "heading", H6: "heading", HR: "separator", IFRAME: "iframe", LI: "listitem", MAIN: "main", MENU: "list",
  METER: "meter", NAV: "navigation", OL: "list", OPTGROUP: "group", OPTION: "option", OUTPUT: "status", P: "paragraph",
  PROGRESS: "progressbar", SEARCH: "search", STRONG: "strong", TABLE: "table", TBODY: "rowgroup", TD: "cell",
  TEXTAREA: "textbox", TFOOT: "rowgroup", THEAD: "rowgroup", TIME: "time", TR: "row", UL: "list",
};
const INPUT_ROLES = {
  button: "button", checkbox: "checkbox", file: "button", image: "button", number: "spinbutton", radio: "radio",
  range: "slider", reset: "button", search: "searchbox", submit: "button",
};
const NAMED_BY_CONTENT = new Set(
  "button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox menuitemradio option radio row rowheader switch tab tooltip treeitem".split(" "),
);
const UNSEEN_TAGS = new Set(["SCRIPT", "STYLE", "NOSCRIPT", "TEMPLATE", "HEAD"]);

/** Closed shadow roots by their hosts. Only the protocol can reach them, so it hands them in. */
const closedRoots = new WeakMap();
const shadowOf = (element) => element.shadowRoot ?? closedRoots.get(element);
const parentOf = (node) => node.assignedSlot ?? node.parentElement ?? node.parentNode?.host;
const fold = (text) => (text ?? "").replace(/[\u200b\u00ad]/g, "").replace(/\s+/g, " ").trim();
// A form's fields shadow its properties, so a form with a field named "tagName" would lie.
const tagOf = (element) => (element instanceof HTMLFormElement ? "FORM" : element.tagName);
const isEditor = (element) => element.isContentEditable === true && !element.parentElement?.isContentEditable;

const wasPassword = new WeakSet();
/** A field stays a password field when "Show password" changes its type. */
function isPassword(element) {
  if (tagOf(element) !== "INPUT") return false;
  if (element.type === "password" || /(current|new)-password/.test(element.autocomplete)) wasPassword.add(element);
  return wasPassword.has(element);
}

function childrenOf(element) {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return assigned.length ? assigned : (shadowOf(element) ?? element).childNodes;
}

function headerRole(cell) {
  if (/^(col|row)/.test(cell.scope)) return cell.scope.startsWith("col") ? "columnheader" : "rowheader";
  const beside = [cell.previousElementSibling, cell.nextElementSibling];
  const holdsData = (other) => other?.tagName === "TD" && (other.textContent.trim() || other.children.length);
  return beside.some(holdsData) ? "rowheader" : "columnheader";
}

function roleOf(element) {
  const given = element.getAttribute("role")?.trim().split(/\s+/)[0];
  const isPlain = given === "none" || given === "presentation";
  if (given && !isPlain) return given;
  if (isPlain && element.tabIndex < 0) return "generic";
  const tag = tagOf(element);
  const isLabelled = () => element.hasAttribute("aria-label") || element.hasAttribute("aria-labelledby");
  const isOutermost = () => !element.parentElement?.closest("article, aside, main, nav, section");
  switch (tag) {
    case "A": case "AREA": return element.hasAttribute("href") ? "link" : "generic";
    case "INPUT": return INPUT_ROLES[element.type] ?? (element.list ? "combobox" : "textbox");
    case "SELECT": return element.multiple || element.size > 1 ? "listbox" : "combobox";
    case "IMG": return element.getAttribute("alt") === "" && !element.title ? "generic" : "img";
    case "svg": return "img";
    case "TH": return headerRole(element);
    case "FORM": return isLabelled() ? "form" : "generic";
    case "SECTION": return isLabelled() ? "region" : "generic";
    case "HEADER": return isOutermost() ? "banner" : "generic";
    case "FOOTER": return isOutermost() ? "contentinfo" : "generic";
    case "SUMMARY": return "button";
    default: return isEditor(element) ? "textbox" : (TAG_ROLES[tag] ?? "generic");
  }
}

function generatedText(element, side) {
  const style = getComputedStyle(element, side);
  const content = style.content;
  if (!content.includes('"') || content.startsWith("url(") || style.display === "none" || style.visibility !== "visible") return "";
  // What follows a slash is the alternative text.
  const strings = content.split(/"\s+\/\s+(?=")/).at(-1).match(/"(?:[^"\\]|\\.)*"/g) ?? [];
  return strings.map((string) => string.slice(1, -1).replace(/\\(.)/g, "$1")).join("");
}

/** What a picture is called that an icon font draws for a word such as "arrow_forward": its tooltip, or else that word. */
function iconName(element, style) {
  const isIconFont = /icon|symbol/i.test(style.fontFamily.split(",")[0]) && !element.children.length;
  const word = isIconFont && fold(generatedText(element, "::before") + element.textContent + generatedText(element, "::after"));
  if (!word || !/^[a-z0-9_]+$/.test(word)) return "";
  const titled = element.closest("[title]");
  return titled && fold(titled.textContent) === word ? fold(titled.getAttribute("title")) || word : word;
}

/** The text that an element's children add to a name. */
function contentOf(element, seen, includesHidden) {
  let text = generatedText(element, "::before");
  for (const child of childrenOf(element)) {
    if (child.nodeType === Node.TEXT_NODE) text += child.data;
    if (child.nodeType !== Node.ELEMENT_NODE || UNSEEN_TAGS.has(tagOf(child)) || text.length > 1000) continue;
    const style = getComputedStyle(child);
    const isHidden = style.display === "none" || style.visibility !== "visible" || child.ariaHidden === "true";
    if (isHidden && !includesHidden) continue;
    const gap = style.display === "inline" && tagOf(child) !== "BR" ? "" : " ";
    text += gap + partOfName(child, seen, includesHidden) + gap;
  }
  return text + generatedText(element, "::after");
}

function partOfName(element, seen, includesHidden) {
  if (seen.has(element) || isPassword(element)) return "";
  seen.add(element);
  if (element instanceof HTMLSelectElement) return element.selectedOptions[0]?.label ?? "";
  if (element.matches("textarea, input") && !/^(button|checkbox|radio)$/.test(roleOf(element))) return element.value;
  const text = labelOf(element, seen) || contentOf(element, seen, includesHidden);
  return text.trim() ? text : (element.getAttribute("title") ?? text);
}

/** The name that markup gives an element, apart from its content. */
function labelOf(element, seen) {
  const ids = element.getAttribute("aria-labelledby")?.split(/\s+/) ?? [];
  const sources = ids.map((id) => element.getRootNode().getElementById(id)).filter(Boolean);
  const part = (source) =>
    source === element ? (element.ariaLabel ?? contentOf(element, seen)) : partOfName(source, seen, !source.checkVisibility());
  const label = fold(sources.map(part).join(" ")) || fold(element.getAttribute("aria-label"));
  const tag = tagOf(element);
  if (label) return label;
  if (tag === "INPUT" && /^(button|submit|reset)$/.test(element.type)) {
    return element.value || { submit: "Submit", reset: "Reset" }[element.type] || "";
  }
  if (tag === "IMG" || tag === "AREA" || (tag === "INPUT" && element.type === "image")) return element.alt;
  if (tag === "OPTION" || tag === "OPTGROUP") return element.label;
  if (tag !== "FORM" && element.labels?.length) {
    // Where two fields share an id, the first has the labels of both.
    return [...new Set([...element.labels].map((own) => fold(partOfName(own, seen, !own.checkVisibility()))))].join(" ");
  }
  const captionTag = { FIELDSET: "legend", TABLE: "caption", FIGURE: "figcaption", svg: "title" }[tag];
  const caption = captionTag && element.querySelector(`:scope > ${captionTag}`);
  if (caption) return tag === "svg" ? caption.textContent : contentOf(caption, seen);
  return tag === "INPUT" && element.type === "file" ? "Choose File" : "";
}

/** The name, and whether the element's children spell it out. */
function nameOf(element, role) {
  if (/^(paragraph|strong|emphasis|code|caption|term|definition|time)$/.test(role)) return ["", false];
  const seen = new Set([element]);
  const label = fold(labelOf(element, seen));
  if (label) return [label, false];
  const content = NAMED_BY_CONTENT.has(role) && role !== "row" ? fold(contentOf(element, seen)) : "";
  if (content) return [content, true];
  return [fold(element.getAttribute("title") || element.getAttribute("placeholder") || element.ariaPlaceholder), false];
}
