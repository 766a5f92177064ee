// One worker's engine. `web/build` puts this after the bindings that wasm-bindgen writes, in `engine.js`.

let engine;

onmessage = async ({ data: { module, method, args } }) => {
  if (module) {
    engine = wasm_bindgen({ module_or_path: module }).then(() => new wasm_bindgen.Engine());
    return;
  }
  try {
    postMessage({ result: (await engine)[method](...args) });
  } catch (thrown) {
    // The engine throws a refusal as text. Anything else is a trap, after which its memory cannot be trusted.
    if (typeof thrown !== "string") console.error(thrown);
    postMessage(typeof thrown === "string" ? { refusal: thrown } : { crash: true });
  }
};
