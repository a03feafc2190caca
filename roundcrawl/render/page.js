// Follows content.js, with `selectors` set. Scrolls and presses the page, and decides when it is done.

const QUIET = 4000, PATIENCE = 30000; // milliseconds with nothing new, after which a page, or an empty one, is done
const PAUSE = 2000, SCROLL_PAUSE = 1000;
const MOST_LOADS = 50, MOST_STEPS = 300; // times that new content may come with no press, and steps of any kind
const LOWEST_VIEW = 100; // pixels. A lower box that overflows is clipped text, and no list
const SHORT_TEXT = 50, TEXT_AROUND_A_SKELETON = 2000; // characters
const SKELETON = "[class*=skeleton i], [class*=shimmer i], [class*=spinner i], .animate-pulse, [role=progressbar]";

const nextFrame = () => new Promise((resolve) => requestFrame(resolve));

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

// Scrolls all that can be scrolled by one view. Returns whether anything has moved.
function scroll(elements) {
  const overflowing = elements.filter((element) => element.clientHeight >= LOWEST_VIEW && element.scrollHeight > element.clientHeight);
  const moved = overflowing.filter((element) => {
    const before = element.scrollTop;
    element.scrollBy({ top: element.clientHeight * 0.9, behavior: "instant" });
    return element.scrollTop > before;
  });
  return moved.length > 0;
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
let address, isReloading = false;
// A press may reload the page, as a cookie notice does once it is accepted.
function reload() {
  isReloading = true;
  location.reload();
  isReloading = false;
}

navigation.addEventListener("navigate", (event) => {
  const { destination, downloadRequest, navigationType } = event;
  if (isReloading) return;
  const isAway = !destination.sameDocument && (address || !destination.url.startsWith("http"));
  if (isAway || downloadRequest !== null) event.preventDefault();
  if (navigationType === "reload" && pressed) later(reload); // not at once, or the step would not return
});

let steps = 0, loads = 0, largest = 0, longest = 0, droppedLength = 0;
let busyAt = 0, grewAt = 0, hasMoved = false, isDone = false;

// Looks at the page and acts on it. Returns the milliseconds that should pass before the next step, or 0 at the end.
async function step() {
  const elements = elementsOf(document), text = textOf(elements);
  if (pressed || hasMoved) droppedLength += keepDroppedRows(text, pressed);
  const size = text.length + droppedLength;
  if (size < largest / 2) largest = 0; // a first screen has made way for the page
  if (size > largest) grewAt = performance.now();
  if (size > largest || pressed || isWorking()) busyAt = performance.now();
  if (text.length > longest && !pressed) loads++;
  largest = Math.max(largest, size);
  longest = Math.max(longest, text.length);
  if (loads > MOST_LOADS || ++steps > MOST_STEPS) return 0;

  const before = location.href;
  if (selectors.length) lookAtLists(text); // since a press may change them at once
  hasMoved = !press(elements, size) && scroll(elements);
  if (pressed || hasMoved) {
    lookAtLists(text);
    address ??= before;
    busyAt = performance.now();
  } else nudge();
  const isEmpty = text.length < SHORT_TEXT || LOADING.test(text) || document.querySelector("main")?.innerText === "";
  const hasSkeleton = text.length < TEXT_AROUND_A_SKELETON && document.querySelector(SKELETON);
  const isLoading = hasSkeleton || document.querySelector("[aria-busy=true]");
  isDone = performance.now() - busyAt >= (isEmpty || isLoading ? PATIENCE : QUIET);
  if (isDone) return 0;

  for (const animation of document.getAnimations())
    if (animation.playbackRate && animation.effect.getComputedTiming().endTime < Infinity) animation.finish();
  await nextFrame(); // which is when observers and the ends of animations are reported
  for (let frames = 0; frames < 10 && isWorking(); frames++, spareFrames--) await nextFrame();
  return pressed ? QUIET : hasMoved ? SCROLL_PAUSE : PAUSE;
}

// Returns a line each for the page's location, its address and whether it is cut, and then its HTML. This ends the page.
function read(most) {
  for (const worker of workers) worker.terminate();
  window.name = ""; // these two belong to the tab, and would pass to its next page
  sessionStorage.clear();
  const isCut = !isDone && performance.now() - grewAt <= 2 * QUIET;
  return [location.href, address ?? location.href, isCut, `<!DOCTYPE html>${wholeHtml().slice(0, most)}`].join("\n");
}

Object.defineProperty(window, "__roundcrawl", { value: Object.freeze({ step, read }) });
