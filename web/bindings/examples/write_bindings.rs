//! Writes the JavaScript through which a worker calls the engine: `write_bindings ENGINE.wasm FOLDER`.
//!
//! wasm-bindgen's own command does the same, but brings a test runner that takes minutes to build.

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let [module, folder] = &words[..] else { return Err("give the module and a folder".into()) };
    Ok(Bindgen::new()
        .input_path(module)
        .no_modules(true)?
        .omit_default_module_path(true)
        .remove_name_section(true)
        .generate(folder)?)
}
