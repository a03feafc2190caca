// Follows environment.js in the top document, with `selectors` set. Decides when a page is done, and reads it.

const QUIET = 4000, PATIENCE = 30000; // milliseconds with nothing new, after which a page, or an empty one, is done
const PAUSE = 2000, SCROLL_PAUSE = 250;
const MOST_LOADS = 50, MOST_STEPS = 300; // times that new content may come with no press, and steps of any kind
const LOWEST_VIEW = 100; // pixels. A lower box that overflows is clipped text, and no list
const SHORT_TEXT = 50, LOADING = /^[^\w\n]{0,3}(loading|please wait|fetching)\b.{0,30}$/im;

const shadowRootOf = (element) => element.ownerDocument.defaultView?.__shadowRootOf?.(element);
const frameBodyOf = (element) => element.contentDocument?.body;
const nextFrame = () => new Promise((resolve) => requestFrame(resolve));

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

// Work on other threads takes real time, so it is given frames to finish in: some at each step, and few in all.
const unfinished = new Set();
let spareFrames = 200;
const workers = [];
window.Worker = new Proxy(Worker, { construct: (...call) => (workers[workers.length] = Reflect.construct(...call)) });
wrap(Worker.prototype, "postMessage", (post, worker, args) => {
  unfinished.add(worker);
  for (const type of ["message", "error"]) worker.addEventListener(type, () => unfinished.delete(worker), { once: true });
  return post.apply(worker, args);
});
for (const owner of [WebAssembly, Blob.prototype, window.SubtleCrypto?.prototype, IDBFactory.prototype, IDBObjectStore.prototype])
  for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(owner ?? {})))
    if (typeof value === "function" && /^(?!constructor)[a-z]/.test(name))
      wrap(owner, name, (start, self, args) => {
        const work = start.apply(self, args), finish = () => unfinished.delete(work);
        if (work instanceof Promise) work.then(finish, finish);
        else if (work instanceof IDBRequest) for (const type of ["success", "error"]) work.addEventListener(type, finish);
        else return work;
        unfinished.add(work);
        return work;
      });
const isWorking = () => unfinished.size > 0 && spareFrames > 0;

// With no style sheets and a tall screen, a list may not overflow, and the mark at its end may never leave the view.
const scrollListeners = new Set([document]), marks = new Map();
wrap(EventTarget.prototype, "addEventListener", (add, target, args) => {
  if (args[0] === "scroll" && target instanceof Element) scrollListeners.add(target);
  return add.apply(target, args);
});
window.IntersectionObserver = class extends IntersectionObserver {
  constructor(callback, options) {
    super((reports, observer) => {
      // Reports pile up while time stands still, and many apps read only the first, so the outdated ones are dropped.
      const entries = [...new Map(reports.map((entry) => [entry.target, entry])).values()];
      for (const { target, isIntersecting, boundingClientRect } of entries)
        if (isIntersecting) marks.set(target, { observer, place: boundingClientRect.top + scrollY });
        else marks.delete(target);
      callback.call(observer, entries, observer);
    }, options);
  }
  unobserve(mark) {
    if (marks.get(mark)?.observer === this) marks.delete(mark);
    super.unobserve(mark);
  }
  disconnect() {
    for (const mark of marks.keys()) this.unobserve(mark);
    super.disconnect();
  }
};

// Tells the page what it would have heard had the reader scrolled to the end of what has just been added.
function nudge() {
  for (const target of scrollListeners) target.dispatchEvent(new Event("scroll", { bubbles: target === document }));
  for (const [mark, { observer, place }] of [...marks]) {
    if (mark.getBoundingClientRect().top + scrollY <= place + 1) continue;
    observer.unobserve(mark);
    observer.observe(mark);
  }
}

// Scrolls all that can be scrolled by one view. Returns the height of the smallest view that moved.
function scroll(elements) {
  const overflowing = elements.filter((element) => element.clientHeight >= LOWEST_VIEW && element.scrollHeight > element.clientHeight);
  const moved = overflowing.filter((element) => {
    const before = element.scrollTop;
    element.scrollBy({ top: element.clientHeight * 0.9, behavior: "instant" });
    return element.scrollTop > before;
  });
  return moved.length ? Math.min(...moved.map((element) => element.clientHeight)) : 0;
}

// The rows that a list has dropped as it was scrolled or paged, by their text.
const droppedRows = new Map();
let removals = [];
const removalObserver = new MutationObserver((records) => (removals = removals.concat(records)));

function keepDroppedRows(leastHeight) {
  for (const [list, records] of Map.groupBy(removals.splice(0), (record) => record.target)) {
    const removed = records.flatMap((record) => [...record.removedNodes]).filter((row) => row.tagName && !row.isConnected);
    const rows = new Map(removed.map((row) => [row.textContent, row]));
    if (!droppedRows.has(list) && (rows.size < 3 || list.scrollHeight < leastHeight)) continue;
    droppedRows.set(list, new Map([...(droppedRows.get(list) ?? []), ...rows]));
  }
}

let pressed, sizeAtPress;
const spent = new WeakSet();

// Presses the first match that may still bring something. What the last press has folded away is opened again first.
function press(elements, size) {
  if (pressed && size <= sizeAtPress) spent.add(pressed);
  if (pressed && size < sizeAtPress) click(pressed);
  const isNamed = (element) => selectors.some((selector) => element.matches(selector));
  pressed = elements.find((each) => isNamed(each) && !spent.has(each) && !each.disabled && each.checkVisibility());
  sizeAtPress = size;
  if (pressed) click(pressed);
  return pressed;
}

function click(element) {
  address ??= location.href;
  for (const type of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"])
    element.dispatchEvent(new PointerEvent(type, { bubbles: true, cancelable: true, composed: true, view: window }));
}

// Where the page was before it was scrolled or pressed. Where that leads is no redirect.
let address;
navigation.addEventListener("navigate", (event) => {
  const { destination, downloadRequest } = event;
  const isAway = !destination.sameDocument && (address || !destination.url.startsWith("http"));
  if (isAway || downloadRequest !== null) event.preventDefault();
});

let steps = 0, loads = 0, largest = 0, longest = 0, busyAt = 0, movedHeight = 0;

// Looks at the page and acts on it. Returns the milliseconds that should pass before the next step, or 0 at the end.
async function step() {
  if (pressed || movedHeight) keepDroppedRows(pressed ? 0 : movedHeight / 2);
  removals = [];
  removalObserver.observe(document, { childList: true, subtree: true });
  const elements = elementsOf(document), text = textOf(elements);
  const size = [...droppedRows.values()].reduce((sum, rows) => sum + [...rows.keys()].join("").length, text.length);
  if (size < largest / 2) largest = 0; // a first screen has made way for the page
  if (size > largest || pressed || isWorking()) busyAt = performance.now();
  if (text.length > longest && !pressed) loads++;
  largest = Math.max(largest, size);
  longest = Math.max(longest, text.length);
  if (loads > MOST_LOADS || ++steps > MOST_STEPS) return 0;

  const before = location.href;
  movedHeight = press(elements, size) ? 0 : scroll(elements);
  if (pressed || movedHeight) {
    address ??= before;
    busyAt = performance.now();
  } else nudge();
  const isEmpty = text.length < SHORT_TEXT || LOADING.test(text) || document.querySelector("main")?.innerText === "";
  const isLoading = document.querySelector("[aria-busy=true]");
  if (performance.now() - busyAt >= (isEmpty || isLoading ? PATIENCE : QUIET)) return 0;

  for (const animation of document.getAnimations())
    if (animation.playbackRate && animation.effect.getComputedTiming().endTime < Infinity) animation.finish();
  await nextFrame(); // which is when observers and the ends of animations are reported
  for (let frames = 0; frames < 10 && isWorking(); frames++, spareFrames--) await nextFrame();
  return pressed ? QUIET : movedHeight ? SCROLL_PAUSE : PAUSE;
}

// Returns a copy of a node as it is shown: with its shadow root, what is in its slots, its frames and its dropped rows.
function flatten(node, inert) {
  if (node.nodeType !== Node.ELEMENT_NODE || node.localName === "template") return [inert.importNode(node, true)];
  if (node.localName === "noscript") return [];
  const body = frameBodyOf(node), assigned = node.assignedNodes?.() ?? [];
  let children = assigned.length ? assigned : [...(body ?? shadowRootOf(node) ?? node).childNodes];
  if (droppedRows.has(node)) {
    const shown = new Set(children.map((child) => child.textContent));
    children = [...[...droppedRows.get(node).values()].filter((row) => !shown.has(row.textContent)), ...children];
  }
  const copies = children.flatMap((child) => flatten(child, inert));
  if (node.localName === "slot") return copies;
  const copy = body || node.localName === "frameset" ? inert.createElement("div") : inert.importNode(node);
  if (node.ownerDocument !== document) for (const name of ["href", "src"]) if (typeof node[name] === "string" && node[name]) copy.setAttribute(name, node[name]);
  if (body && !node.checkVisibility()) return [];
  for (const child of copies) copy.appendChild(child);
  return [copy];
}

// Returns the page's location, on the next line its address, and then its HTML. This ends the page.
function read(most) {
  for (const worker of workers) worker.terminate();
  window.name = ""; // these two belong to the tab, and would pass to its next page
  sessionStorage.clear();
  const [copy] = flatten(document.documentElement, document.implementation.createHTMLDocument());
  return `${location.href}\n${address ?? location.href}\n<!DOCTYPE html>${copy.outerHTML.slice(0, most)}`;
}

Object.defineProperty(window, "__roundcrawl", { value: Object.freeze({ step, read }) });
