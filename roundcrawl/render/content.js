// Follows environment.js in the top document. Reads what the page shows, and the rows that its lists have dropped.

const LOADING = /^[^\w\n]{0,3}(loading|please wait|fetching)\b.{0,30}$/im;
const FEWEST_ROWS = 3; // that a list has to drop. Fewer may be a notice or a button that has gone

const shadowRootOf = (element) => element.ownerDocument.defaultView?.__shadowRootOf?.(element);
const frameBodyOf = (element) => element.contentDocument?.body;
const inert = document.implementation.createHTMLDocument(); // in which a copy runs no code

// All elements, with those of shadow roots and of frames of this origin.
function elementsOf(root, found = []) {
  for (const element of root.querySelectorAll("*")) {
    found.push(element);
    const inner = shadowRootOf(element) ?? element.contentDocument;
    if (inner) elementsOf(inner, found);
  }
  return found;
}

function textOf(elements) {
  const tops = elements.flatMap((element) => [...(shadowRootOf(element)?.childNodes ?? []), frameBodyOf(element)]);
  const shown = [document.body, ...tops].filter((node) => node && !/^(#comment|STYLE|SCRIPT)$/.test(node.nodeName));
  return shown.map((node) => node.innerText ?? node.textContent).join("\n").trim();
}

// Copies a node as it is shown, with its shadow root, what is in its slots, and its frames. `copies` gets each element's.
function flatten(node, copies) {
  if (node.nodeType !== Node.ELEMENT_NODE || node.localName === "template") return [inert.importNode(node, true)];
  const body = frameBodyOf(node), assigned = node.assignedNodes?.() ?? [];
  if (node.localName === "noscript" || (body && !node.checkVisibility())) return [];
  const children = assigned.length ? assigned : [...(body ?? shadowRootOf(node) ?? node).childNodes];
  const inner = children.flatMap((child) => flatten(child, copies));
  if (node.localName === "slot") return inner;
  const copy = body || node.localName === "frameset" ? inert.createElement("div") : inert.importNode(node);
  if (node.ownerDocument !== document)
    for (const name of ["href", "src"]) if (typeof node[name] === "string" && node[name]) copy.setAttribute(name, node[name]);
  for (const child of inner) copy.appendChild(child);
  copies.set(node, copy);
  return [copy];
}

// The children of a list that have text, from the top down. Their places do not change with scrolling.
function rowsOf(list, copies) {
  let scrolled = 0;
  for (let box = list; box; box = box.parentNode ?? box.host) scrolled += box.scrollTop ?? 0;
  const hasText = (element) => !element.matches("script, style") && copies.get(element)?.textContent.trim();
  const rows = [...list.children].filter(hasText).map((element) => {
    const { top, height } = element.getBoundingClientRect(), copy = copies.get(element);
    return { element, copy, text: copy.textContent, top: top + scrolled, bottom: top + scrolled + height };
  });
  return rows.sort((one, other) => one.top - other.top);
}

const lengthOf = (rows) => rows.reduce((sum, row) => sum + row.text.length, 0);
const isParked = (row) => row.bottom < 0; // above the page, until its list uses it again

// Returns those of the rows that a list no longer shows that have made way for others, by removal or by being rewritten.
function findDropped(gone, now, pressed) {
  if (gone.length >= FEWEST_ROWS && (pressed || gone.every((row) => !row.element.isConnected))) return gone;
  // A row that is only brought up to date stays where it is. One that has been scrolled past leaves a gap.
  const leavesGap = ({ top, bottom }) => now.find((row) => row.bottom > top + 1)?.top > (top + bottom) / 2;
  return pressed ? [] : gone.filter(leavesGap);
}

let lists = new Map(), textOfLists; // the rows of each list, as they were at the last look
const pastRows = new Map(); // of each list that has dropped any, by their text and in the order in which they came
const unfolded = new Map(); // the rows that a press has folded, as they were before

// Notes the rows of all lists, unless the page's `text` is as at the last look. Returns the earlier ones.
function lookAtLists(text) {
  const earlier = lists, copies = new Map();
  if (text === textOfLists) return earlier;
  flatten(document.documentElement, copies);
  const parents = new Set([...copies.keys()].reverse().map((element) => element.parentNode)); // outer ones first
  const long = [...parents].filter((list) => list.childElementCount >= FEWEST_ROWS || earlier.has(list));
  lists = new Map(long.map((list) => [list, rowsOf(list, copies).filter((row) => !isParked(row))]));
  textOfLists = text;
  return earlier;
}

// Returns the list that a press has put in the place of `list`, which takes over its past.
function successorOf(list, earlier) {
  const isAlike = (other) => !earlier.has(other) && other.tagName === list.tagName && other.className === list.className;
  const successor = [...lists.keys()].find(isAlike);
  if (successor && pastRows.has(list)) pastRows.set(successor, pastRows.get(list));
  return successor;
}

// Keeps what the last scroll, or the press of `pressed`, has taken away. Returns the length of the text that this adds.
function keepDroppedRows(text, pressed) {
  const earlier = lookAtLists(text), safe = new Set(); // the copies of rows that are still shown, or are kept
  const isSafe = (copy) => copy && (safe.has(copy) || isSafe(copy.parentNode));
  let added = 0;
  for (const [old, before] of earlier === lists ? [] : earlier) {
    const list = old.isConnected ? old : pressed && successorOf(old, earlier), now = lists.get(list) ?? [];
    const werePlaceholders = lengthOf(now) > 3 * lengthOf(before);
    if (!list || werePlaceholders || isSafe(before[0]?.copy)) continue;
    const shown = new Set(now.map((row) => row.text)), textNow = new Map(now.map((row) => [row.element, row.text]));
    const gone = before.filter((row) => !shown.has(row.text) && !LOADING.test(row.text));
    const dropped = findDropped(gone, now, pressed);
    const isFolded = (row) => pressed?.isConnected && textNow.has(row.element) && row.text.includes(textNow.get(row.element));
    for (const row of [...before.filter((row) => shown.has(row.text)), ...dropped]) safe.add(row.copy);
    for (const row of dropped.length ? [] : gone.filter(isFolded)) {
      if (!unfolded.has(row.element)) added += row.text.length - textNow.get(row.element).length;
      unfolded.set(row.element, row.copy.cloneNode(true));
    }
    if (!dropped.length) continue;
    const past = pastRows.get(list) ?? pastRows.set(list, new Map()).get(list);
    for (const row of before) if (!past.has(row.text)) past.set(row.text, null); // which keeps its place in the order
    added += lengthOf(dropped.filter((row) => !past.get(row.text)));
    for (const row of dropped) past.set(row.text, row.copy.cloneNode(true));
  }
  return added;
}

// Returns the HTML of the page as it is shown, with the dropped rows back in their lists and the folded ones open.
function wholeHtml() {
  const copies = new Map(), [page] = flatten(document.documentElement, copies);
  for (const [list, past] of pastRows) {
    if (!list.isConnected || [...past.values()].filter(Boolean).length < FEWEST_ROWS) continue;
    const rows = rowsOf(list, copies), parent = rows[0]?.copy.parentNode ?? copies.get(list);
    for (const row of rows) {
      row.copy.remove();
      if (!isParked(row)) past.set(row.text, row.copy);
    }
    for (const copy of past.values()) if (copy) parent?.append(copy);
  }
  const length = (copy) => copy?.textContent.length;
  for (const [element, copy] of [...unfolded].sort(([, one], [, other]) => length(one) - length(other))) // inner ones first
    if (length(copies.get(element)) < length(copy)) copies.get(element).replaceChildren(...copy.childNodes);
  return page.outerHTML;
}
