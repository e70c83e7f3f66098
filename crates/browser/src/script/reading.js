// What a program reads from the page: replies, the page as it is drawn, and what it announces.

/** Sends a request with the page's cookies. A status of 0 means that there was no answer. */
async function send({ method, url, headers = [], body }, limit, from) {
  const ask = (credentials) => {
    const own = new Headers(headers);
    if (!own.has("accept")) own.set("accept", "text/html,application/xhtml+xml,*/*;q=0.8");
    // A browser that waits for its next call shows a blank page of the app's origin, and apps check where a request is from.
    const referrer = from || (location.protocol === "about:" ? `${origin}/` : undefined);
    const mode = from === undefined ? "cors" : "same-origin";
    return fetch(url, { method, headers: own, body: body || undefined, referrer, mode, credentials, cache: "no-store", signal: AbortSignal.timeout(limit) });
  };
  try {
    // Another origin may forbid cookies, and says so only by failing.
    const reply = await ask("include").catch((error) => (new URL(url).origin === origin ? Promise.reject(error) : ask("omit")));
    const charset = reply.headers.get("content-type")?.match(/charset="?([\w-]+)/i)?.[1];
    const text = new TextDecoder(charset).decode(await reply.arrayBuffer());
    return { status: reply.status, location: reply.redirected ? reply.url : null, body: text };
  } catch {
    return { status: 0 };
  }
}

const escapeMarkup = (text) => text.replace(/[&<"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** The markup of what is shown, with frames and shadow trees in their places, and fields as their values. */
function markupOf(node) {
  if (node.nodeType === Node.TEXT_NODE) return escapeMarkup(node.data);
  if (node.nodeType !== Node.ELEMENT_NODE || UNSEEN_TAGS.has(tagOf(node)) || tagOf(node) === "svg") return "";
  if (getComputedStyle(node).display === "none" || isPassword(node)) return "";
  const [isField, isFrame] = [node.matches("input, select, textarea"), node.matches("iframe, frame")];
  const tag = isField ? "output" : isFrame ? "div" : tagOf(node).toLowerCase();
  const kept = [...node.attributes].filter(({ name }) => /^(id|class|role|name|href|rel|title|data-test\w*)$/.test(name));
  const start = `<${tag}${kept.map(({ name, value }) => ` ${name}="${escapeMarkup(value)}"`).join("")}>`;
  if (isField) return `${start}${escapeMarkup(/checkbox|radio/.test(node.type) ? String(node.checked) : valueOf(node))}</output>`;
  const children = isFrame ? (node.contentDocument?.body?.childNodes ?? []) : childrenOf(node);
  return start + [...children].map(markupOf).join("") + (tag === "br" ? "" : `</${tag}>`);
}

const screen = () => ({
  address: location.href,
  markup: document.body ? markupOf(document.body).toWellFormed() : "",
  language: navigator.language,
  time_zone: Intl.DateTimeFormat().resolvedOptions().timeZone ?? "",
});

/** The texts of the page's live regions. */
function notices() {
  const regions = descendants(document).filter((element) => element.matches("[role=alert], [role=status], [aria-live=polite], [aria-live=assertive], output"));
  return innermost(regions).map((region) => fold(shownText(region)).toWellFormed()).filter((text) => text && text.length < MAX_NAME);
}

/** The lines of text that the page shows. */
const lines = () => (document.body?.innerText ?? "").split(/[\n\t]/).map((line) => fold(line).toWellFormed()).filter(Boolean);

/** The values of the cookies and the storage that the page's script can read. */
function tokens() {
  const cookies = document.cookie.split("; ").map((cookie) => cookie.slice(cookie.indexOf("=") + 1));
  return [...cookies, ...Object.values(localStorage), ...Object.values(sessionStorage)].map((value) => value.toWellFormed());
}

/** The named controls that a person can set. */
const settable = () => descendants(document).filter((own) => own.matches("input[name], select[name], textarea[name]") && !/^(hidden|password|file|submit|button|image|reset)$/.test(own.type));
const isTicked = (control) => /^(checkbox|radio)$/.test(control.type);

/** What a form would send for each of them. */
function controls() {
  const found = new Map();
  for (const control of settable()) {
    const chosen = control.matches("select") ? [...control.selectedOptions] : isTicked(control) && !control.checked ? [] : [control];
    found.set(control.name, [...(found.get(control.name) ?? []), ...chosen.map((own) => own.value.toWellFormed())]);
  }
  return [...found];
}

/** Gives the controls with a name these values. False if there are none, or several that each hold a text. */
function restore(name, values) {
  const named = settable().filter((control) => control.name === name);
  if (!named.length || (named.length > 1 && !named.every(isTicked))) return false;
  for (const control of named) {
    if (isTicked(control)) control.checked = values.includes(control.value);
    else if (control.matches("select")) [...control.options].forEach((option) => (option.selected = values.includes(option.value)));
    else control.value = values[0] ?? "";
    announce(control);
  }
  return true;
}

function route(address) {
  const [oldURL, oldHash] = [location.href, location.hash];
  history.pushState(null, "", address);
  dispatchEvent(new PopStateEvent("popstate"));
  if (location.hash !== oldHash) dispatchEvent(new HashChangeEvent("hashchange", { oldURL, newURL: location.href }));
}

Object.assign(globalThis.trodden, { route, send, controls, restore, screen, notices, lines, tokens, address: () => location.href });
