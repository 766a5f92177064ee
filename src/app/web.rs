//! The page's engine in a browser. Each web worker has one, and `web/page/worker.js` calls it.
//!
//! Requests and answers are JSON. A refusal is thrown as JSON too.

use std::path::Path;

use serde_json::json;
use wasm_bindgen::prelude::wasm_bindgen;

use super::page::sharing::Workload;
use super::page::{Page, Refusal};
use crate::scenario::{STARTERS, starter_path};

#[wasm_bindgen]
pub struct Engine {
    page: Page,
    /// The last request whose runs were shared, with its workload.
    shared: Option<(String, Workload)>,
}

fn thrown(refusal: Refusal) -> String {
    json!(refusal).to_string()
}

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Result<Self, String> {
        let page = Page::launch(Path::new(&starter_path(STARTERS[0].0)), &[]).map_err(|error| thrown(error.into()))?;
        Ok(Self { page, shared: None })
    }

    pub fn ask(&self, kind: &str, request: &str) -> Result<String, String> {
        Ok(self.page.ask(&self.page.runner, kind, request).map_err(thrown)?.to_string())
    }

    pub fn take_file(&self, name: &str, bytes: &[u8]) -> Result<String, String> {
        Ok(self.page.take_file(name, bytes).map_err(thrown)?.to_string())
    }

    pub fn missing(&mut self, request: &str) -> Result<String, String> {
        let (page, workload) = self.workload(request)?;
        Ok(json!(workload.missing(page)).to_string())
    }

    pub fn simulate(&mut self, request: &str, input: usize, start: u32, end: u32) -> Result<Vec<u8>, String> {
        let (page, workload) = self.workload(request)?;
        workload.simulate(page, input, start..end).map_err(thrown)
    }

    pub fn remember(&mut self, request: &str, input: usize, start: u32, packed: &[u8]) -> Result<(), String> {
        self.workload(request).map(|(page, workload)| workload.remember(page, input, start, packed))
    }
}

impl Engine {
    fn workload(&mut self, request: &str) -> Result<(&Page, &Workload), String> {
        let shared = match self.shared.take() {
            Some(shared) if shared.0 == request => shared,
            _ => (request.to_owned(), self.page.workload(request).map_err(thrown)?),
        };
        Ok((&self.page, &self.shared.insert(shared).1))
    }
}
