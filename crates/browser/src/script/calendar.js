// The calendars on the page, read by their numbers and by the months' names in the page's language.

/** Each run of elements that count from 1 to a month's end. */
function runsOfDays() {
  const leaves = descendants(document).filter((element) => !element.children.length && /^\s*\d\d?\s*$/.test(element.textContent) && !element.matches("option"));
  const runs = [];
  for (const leaf of leaves.filter(isDrawn)) {
    if (Number(leaf.textContent) === 1) runs.push([leaf]);
    else if (runs.at(-1)?.length + 1 === Number(leaf.textContent)) runs.at(-1).push(leaf);
  }
  return runs.filter((days) => days.length >= 28 && days.length <= 31);
}

function monthIn(text) {
  const isNamed = (name) => holdsWhole(text, name.replace(/\.$/, ""));
  return monthNames().map((names) => names.findLastIndex(isNamed)).find((month) => month >= 0);
}

/** `month` is counted from the year 0. Only trying the `turners` tells which of them does what. */
function calendarOf(days) {
  for (const box of ancestors(days[0]).filter((outer) => holds(outer, days.at(-1)))) {
    const head = descendants(box).filter((part) => part.compareDocumentPosition(days[0]) === Node.DOCUMENT_POSITION_FOLLOWING && isDrawn(part));
    const textOf = (part) => (part.matches("select, input") ? valueOf(part) : part.querySelector("select") ? "" : fold(shownText(part)));
    const texts = head.map(textOf).reverse();
    const year = texts.map((text) => text.match(/(?<!\d)\d{4}(?!\d)/)?.[0]).find(Boolean);
    const month = texts.map(monthIn).find((own) => own !== undefined);
    if (!year || month === undefined) continue;
    const isControl = (part) => part.matches("a, button, [role=button]") || getComputedStyle(part).cursor === "pointer";
    const mayTurn = (part) => isControl(part) && !part.matches("select, input") && !isDisabled(part) && !/\d/.test(part.textContent) && monthIn(part.textContent) === undefined;
    const turners = head.filter(mayTurn);
    return { month: 12 * year + month, days, turners: turners.filter((part) => !turners.some((outer) => outer !== part && holds(outer, part))) };
  }
}

const calendars = () => runsOfDays().flatMap((days) => calendarOf(days) ?? []);

globalThis.trodden.calendars = () => calendars().map(({ month, days, turners }) => ({ month, days: days.map(refOf), turners: turners.map(refOf) }));
