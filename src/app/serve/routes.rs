//! What each address answers. They serve the page alone, and are no interface for programs.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use serde_json::Value;
use tokio::sync::Semaphore;

use super::guard;
use crate::analysis::Runner;
use crate::app::on_threads;
use crate::app::page::{MAX_DROPPED_BYTES, Page, Reply};
use crate::engine::sim::Cancellation;
use crate::error::Error;
use crate::report::STYLE;

/// An answer, a moment and a download. Further requests wait their turn.
const MAX_AT_ONCE: usize = 3;

/// The address, the type and the content of each of the page's files. `web/build` copies the same ones.
const FILES: [(&str, &str, &str); 8] = [
    ("/", "text/html; charset=utf-8", include_str!("../../../web/page/index.html")),
    ("/report.css", "text/css", STYLE),
    ("/page.css", "text/css", include_str!("../../../web/page/page.css")),
    ("/page.js", "text/javascript", include_str!("../../../web/page/page.js")),
    ("/editor.js", "text/javascript", include_str!("../../../web/page/editor.js")),
    ("/link.js", "text/javascript", include_str!("../../../web/page/link.js")),
    ("/timeline.js", "text/javascript", include_str!("../../../web/page/timeline.js")),
    ("/transport.js", "text/javascript", include_str!("../../../web/server/transport.js")),
];

#[derive(Clone)]
struct RouteState {
    page: Arc<Page>,
    threads: usize,
    turns: Arc<Semaphore>,
}

/// A request holds one, so that work ends when nobody waits for it.
#[derive(Default)]
struct Interest(Cancellation);

impl Drop for Interest {
    fn drop(&mut self) {
        self.0.request();
    }
}

pub(super) fn all(page: Page) -> Router {
    let threads = rayon::current_num_threads();
    let files = FILES.into_iter().fold(Router::new(), |router, (address, kind, content)| {
        router.route(address, get(([(CONTENT_TYPE, kind)], content)))
    });
    files
        .route("/ask/{kind}", post(ask))
        .route("/file/{name}", post(take_file))
        .layer(DefaultBodyLimit::max(MAX_DROPPED_BYTES))
        .layer(middleware::from_fn(guard::local_only))
        .with_state(RouteState { page: Arc::new(page), threads, turns: Arc::new(Semaphore::new(MAX_AT_ONCE)) })
}

async fn ask(State(shared): State<RouteState>, Path(kind): Path<String>, request: String) -> Response {
    shared.in_turn(move |page, runner| page.ask(runner, &kind, &request)).await
}

async fn take_file(State(shared): State<RouteState>, Path(name): Path<String>, bytes: Bytes) -> Response {
    shared.in_turn(move |page, _| page.take_file(&name, &bytes)).await
}

impl RouteState {
    /// Each request has threads of its own, so that a short one does not queue behind a long one.
    async fn in_turn(self, work: impl FnOnce(&Page, &Runner) -> Reply<Value> + Send + 'static) -> Response {
        let interest = Interest::default();
        let runner = self.page.runner.clone().until(&interest.0);
        let turn = self.turns.acquire_owned().await;
        let done = tokio::task::spawn_blocking(move || {
            let _held = turn;
            on_threads(Some(self.threads), || Ok(work(&self.page, &runner)))?
        });
        match done.await.unwrap_or_else(|cause| Err(Error::new(format!("the work failed: {cause}")).into())) {
            Ok(answer) => Json(answer).into_response(),
            Err(refusal) => (StatusCode::UNPROCESSABLE_ENTITY, Json(refusal)).into_response(),
        }
    }
}
