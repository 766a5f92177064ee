// The page's state as a link, such as `#starter=mixed&pools.main.nodes=70`. A browser never sends what follows a `#`.

// Safari refuses more than a few changes of the address in a second.
const PAUSE_MS = 400;
// A short link could otherwise unpack to gigabytes.
const MAX_UNPACKED_BYTES = 5e6;

let pause;

async function pack(value) {
  const packed = new Blob([JSON.stringify(value)]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

async function unpack(text) {
  let size = 0;
  const limited = new TransformStream({
    transform(part, stream) {
      size += part.length;
      if (size > MAX_UNPACKED_BYTES) stream.error();
      else stream.enqueue(part);
    },
  });
  try {
    const bytes = Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (letter) => letter.charCodeAt(0));
    return await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")).pipeThrough(limited)).json();
  } catch {
    throw new Error("it was cut short or changed");
  }
}

export async function write({ starter, source, settings, baseline }) {
  const parts = new URLSearchParams(starter ? { starter, ...settings } : settings);
  // The long parts go last, so that a link that was cut short cannot pass for a whole one.
  if (source) parts.set("scenario", await pack(source));
  if (baseline) parts.set("baseline", await pack(baseline));
  return Object.assign(new URL(location), { hash: parts }).href;
}

export async function read(hash) {
  const { starter, scenario, baseline, ...settings } = Object.fromEntries(new URLSearchParams(hash.slice(1)));
  const source = scenario === undefined ? null : await unpack(scenario);
  const pinned = baseline === undefined ? null : await unpack(baseline);
  const isSound = (!source || (typeof source.text === "string" && source.files)) && (!pinned || (pinned.setup && pinned.shown));
  if (!isSound) throw new Error("it is not one of this page's");
  return { starter, source, settings, baseline: pinned };
}

// A reload, or a copy of the address, then finds the page as it was.
export function keepInAddress(describe) {
  clearTimeout(pause);
  pause = setTimeout(async () => history.replaceState(null, "", await write(describe(false))), PAUSE_MS);
}

export async function addToHistory(describe) {
  clearTimeout(pause);
  history.replaceState(null, "", await write(describe(true)));
  history.pushState(null, "", location.pathname + location.search);
}
