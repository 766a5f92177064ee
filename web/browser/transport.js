// Reaches the engine in this browser's workers. `web/server/transport.js` has the same three functions.
//
// Workers share no memory unless a site sends special headers, which few course sites can. So the crew's workers each
// simulate some of the runs, and the lead gathers those and makes every answer.

// Work that nobody waits for is ended after this long. Ending a worker loses what it remembers, so short work may finish.
const PATIENCE_MS = 500;
const MAX_CREW = 6;
// The engine's first draft rests on this many runs.
const FIRST_RUNS = 2;

const fetched = (name) =>
  fetch(name).then((response) => (response.ok ? response : Promise.reject(new Error(`${name}: ${response.status}`))));

// Both are held here, so that a worker can start with no network.
const parts = Promise.all([
  fetched("engine.wasm").then(async (response) => WebAssembly.compile(await response.arrayBuffer())),
  fetched("engine.js").then(async (response) => URL.createObjectURL(new Blob([await response.text()], { type: "text/javascript" }))),
]).catch(() => {
  throw { html: "The engine could not be loaded. Check that the site has every file of the folder, and reload.", is_transport: true };
});

// The files that were dropped, by id. Each worker is given those that a request names.
const dropped = new Map();

class EngineWorker {
  #worker = null;
  #fileIds = new Set();
  #queue = Promise.resolve();

  // Calls a method of `Engine` in src/app/web.rs, once earlier calls have ended.
  call(method, args, signal) {
    const result = this.#queue.then(() => this.#run(method, args, signal));
    this.#queue = result.catch(() => {});
    return result;
  }

  async #run(method, args, signal) {
    signal?.throwIfAborted();
    await this.start();
    for (const [id, file] of dropped) {
      if (this.#fileIds.has(id) || !args.some((arg) => typeof arg === "string" && arg.includes(id))) continue;
      await this.#send({ method: "take_file", args: [file.name, file.bytes] });
      this.#fileIds.add(id);
    }
    return this.#send({ method, args }, signal);
  }

  async start() {
    const [module, script] = await parts;
    if (this.#worker) return;
    this.#worker = new Worker(script);
    this.#worker.postMessage({ module });
  }

  #send(message, signal) {
    signal?.throwIfAborted();
    let timer;
    const done = new AbortController();
    return new Promise((resolve, reject) => {
      const end = (reason) => {
        this.#worker.terminate();
        this.#worker = null;
        this.#fileIds.clear();
        reject(reason);
      };
      const crash = () => end({ html: "The browser ran out of memory for this. Make it smaller, or use the <code>cardhour</code> command." });
      signal?.addEventListener("abort", () => (timer = setTimeout(end, PATIENCE_MS, signal.reason)), { signal: done.signal });
      this.#worker.onerror = crash;
      this.#worker.onmessage = ({ data }) => {
        if (data.crash) crash();
        else if (data.refusal) reject(JSON.parse(data.refusal));
        else resolve(data.result);
      };
      this.#worker.postMessage(message);
    }).finally(() => {
      done.abort();
      clearTimeout(timer);
    });
  }
}

const lead = new EngineWorker();
// The time slider must not wait behind a long answer.
const timekeeper = new EngineWorker();
const crew = Array.from({ length: Math.min(MAX_CREW, navigator.hardwareConcurrency || 2) }, () => new EngineWorker());
for (const worker of [lead, ...crew]) worker.start().catch(() => {});

// With this the page also survives a reload while offline. Only https and this machine's own sites may have one.
parts.then(() => navigator.serviceWorker?.register("offline.js")).catch(() => {});

export async function ask(kind, request, signal) {
  const worker = kind === "moment" ? timekeeper : lead;
  return JSON.parse(await worker.call("ask", [kind, JSON.stringify(request)], signal));
}

export async function takeFile(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const taken = JSON.parse(await timekeeper.call("take_file", [file.name, bytes]));
  if (taken.id) dropped.set(taken.id, { name: file.name, bytes });
  return taken;
}

// Pieces of the missing runs, earliest first. Later ones are longer, so that many short runs do not drown in messages.
function pieces(missing) {
  const all = [];
  for (const { input, runs } of missing) {
    for (let start = runs.start; start < runs.end; start = all.at(-1).end) {
      all.push({ input, start, end: Math.min(runs.end, start + Math.ceil((start + 1) / 64)) });
    }
  }
  return all.sort((a, b) => a.start - b.start);
}

// Sets the crew to work. Gives a function from a number of runs to the answer that rests on them.
export async function prepare(question, signal) {
  const request = JSON.stringify(question);
  const waiting = pieces(JSON.parse(await lead.call("missing", [request], signal)));
  for (const piece of waiting) {
    piece.ledgers = new Promise((resolve) => (piece.take = resolve));
    // An error is met where the ledgers are awaited, which later ones never are.
    piece.ledgers.catch(() => {});
  }
  const untaken = [...waiting];
  crew.forEach(async (worker) => {
    for (let piece; (piece = untaken.shift()); ) {
      piece.take(worker.call("simulate", [request, piece.input, piece.start, piece.end], signal));
      await piece.ledgers.catch((problem) => untaken.splice(0).forEach((other) => other.take(Promise.reject(problem))));
    }
  });
  return async (runs) => {
    while (waiting.length && waiting[0].start < Math.max(runs, FIRST_RUNS)) {
      const { input, start, ledgers } = waiting.shift();
      await lead.call("remember", [request, input, start, await ledgers], signal);
    }
    return ask("answer", { ...question, runs }, signal);
  };
}
