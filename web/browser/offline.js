// A service worker that keeps the page's own files, for a reload with no network. The network comes first, so that a
// new build is never hidden behind an old one.

const FILES = ["./", "index.html", "report.css", "page.css", "page.js", "editor.js", "link.js", "timeline.js", "transport.js", "engine.js", "engine.wasm"];
const addresses = FILES.map((file) => new URL(file, location).href);
const cache = () => caches.open(registration.scope);

oninstall = (event) => event.waitUntil(cache().then((kept) => Promise.allSettled(addresses.map((address) => kept.add(address)))));

onfetch = (event) => {
  const address = event.request.url.replace(/[?#].*/, "");
  if (!addresses.includes(address)) return;
  const fresh = async () => {
    const response = await fetch(event.request);
    if (response.ok) event.waitUntil(Promise.all([cache(), response.clone()]).then(([kept, copy]) => kept.put(address, copy)));
    return response;
  };
  event.respondWith(fresh().catch(async () => (await cache()).match(address)));
};
