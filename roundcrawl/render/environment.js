// Runs in each document before its own scripts, with `clock` set. It makes a render repeatable, and keeps it in its tab.

// Puts `wrapper(original, self, args)` in the place of a function.
const wrap = (owner, name, wrapper) => (owner[name] = new Proxy(owner[name], { apply: wrapper }));
const { setTimeout: later, clearTimeout: cancel, Date: RealDate } = window;
const requestFrame = requestAnimationFrame.bind(window);

// Time starts at the clock, and random numbers repeat. So do the URLs that are made from them.
const realNow = Date.now, openedAt = realNow();
performance.now = () => realNow() - openedAt;
let firstReadAt; // not `openedAt`, since Chromium may let some time pass before the first script
Date.now = () => Math.floor(clock * 1000) - (firstReadAt ??= realNow()) + realNow();
window.Date = RealDate.prototype.constructor = new Proxy(RealDate, {
  apply: () => String(new Date()),
  construct: (target, args, type) => Reflect.construct(target, args.length ? args : [Date.now()], type),
});
let seed = 20240229;
const random = (Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647);
crypto.getRandomValues = (array) => {
  new Uint8Array(array.buffer, array.byteOffset, array.byteLength).forEach((_, at, bytes) => (bytes[at] = random() * 256));
  return array;
};
crypto.randomUUID = () => "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () => Math.floor(random() * 16).toString(16));

// The browser draws in real time, so callbacks that wait for a frame become timers.
window.requestAnimationFrame = (callback) => later(() => callback(performance.now()), 16);
window.requestIdleCallback = (callback) => later(() => callback({ didTimeout: false, timeRemaining: () => 50 }), 1);
window.cancelAnimationFrame = window.cancelIdleCallback = (id) => cancel(id);

// Time stands still while a request is open, so a body is read even if the page leaves it.
wrap(window, "fetch", async (fetch, _, args) => {
  const response = await fetch(...args);
  response.clone().arrayBuffer().catch(() => {});
  return response;
});

for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport", "SharedWorker"]) delete window[name];
if (navigator.serviceWorker) {
  // None ever runs. Apps wait for theirs, so it seems to be in control from the start.
  const controller = Object.assign(new EventTarget(), { state: "activated", postMessage() {} });
  const registration = Object.assign(new EventTarget(), { active: controller, async update() {}, async unregister() {} });
  const ready = Promise.resolve(registration);
  for (const [name, value] of Object.entries({ controller, ready, register: () => ready }))
    Object.defineProperty(navigator.serviceWorker, name, { value });
}
window.open = window.print = window.close = history.back = history.go = HTMLFormElement.prototype.submit = () => null;
Object.defineProperty(history, "length", { value: 1 }); // Chromium may still count the tab's last page
for (const type of ["beforeunload", "pagehide", "unload"]) addEventListener(type, (event) => event.stopImmediatePropagation(), true);

const guard = (root) => {
  root.addEventListener("submit", (event) => event.preventDefault(), true);
  // Images are refused, and a style sheet is empty, which fails an integrity check. Apps wait for both.
  root.addEventListener("error", (event) => {
    if (!event.target.matches?.("img, link")) return;
    event.stopImmediatePropagation();
    event.target.dispatchEvent(new Event("load"));
  }, true);
  return root;
};
guard(window);
window.Image = new Proxy(Image, { construct: (...call) => guard(Reflect.construct(...call)) });
HTMLImageElement.prototype.decode = async () => {};
const shadowRoots = new WeakMap();
wrap(Element.prototype, "attachShadow", (attach, host, args) => {
  const root = attach.apply(host, args);
  shadowRoots.set(host, root);
  return guard(root);
});
window.__shadowRootOf = (element) => element.shadowRoot ?? shadowRoots.get(element);
if (window !== top) return;
