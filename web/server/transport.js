// Reaches the engine in `cardhour serve`. `web/browser/transport.js` has the same three functions.

async function post(path, body, signal) {
  const response = await fetch(path, { method: "POST", body, signal }).catch(() => null);
  if (response?.ok) return response.json();
  if (response?.status === 422) throw await response.json();
  throw { html: "cardhour does not answer. Start <code>cardhour serve</code> again, and reload.", is_transport: true };
}

export const ask = (kind, request, signal) => post(`ask/${kind}`, JSON.stringify(request), signal);

export const takeFile = async (file) => post(`file/${encodeURIComponent(file.name)}`, await file.arrayBuffer());

// Gives a function from a number of runs to the answer that rests on them.
export const prepare = async (question, signal) => (runs) => ask("answer", { ...question, runs }, signal);
