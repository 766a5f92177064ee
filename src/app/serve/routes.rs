//! What each address answers. They serve the page alone, and are no interface for programs.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use serde_json::json;
use tokio::sync::{Semaphore, mpsc};
use tokio_stream::StreamExt;
use tokio_stream::wrappers::UnboundedReceiverStream;

use super::work::{AppState, Question};
use super::{guard, page};
use crate::analysis::Runner;
use crate::engine::sim::Cancellation;
use crate::error::{Error, Result};
use crate::report::STYLE;

const MAX_REQUEST_BYTES: usize = 64 * 1024;
/// An answer, a moment and a download. Further requests wait their turn.
const MAX_AT_ONCE: usize = 3;

#[derive(Clone)]
struct RouteState {
    app_state: Arc<AppState>,
    turns: Arc<Semaphore>,
}

/// A response holds one, so that work ends when nobody waits for it.
#[derive(Default)]
struct Interest(Cancellation);

impl Drop for Interest {
    fn drop(&mut self) {
        self.0.request();
    }
}

pub(super) fn all(app_state: AppState) -> Router {
    let style = format!("{STYLE}\n{}", include_str!("page.css"));
    Router::new()
        .route("/", get(Html(page::whole(&app_state.scenario, &app_state.controls).into_string())))
        .route("/page.css", get(([(CONTENT_TYPE, "text/css")], style)))
        .route("/page.js", get(([(CONTENT_TYPE, "text/javascript")], include_str!("page.js"))))
        .route("/answer", post(answer))
        .route("/moment", post(|shared, question| whole(shared, question, "application/json", AppState::moment)))
        .route("/scenario", post(|shared, question| whole(shared, question, "application/toml", AppState::file)))
        .route("/report", post(|shared, question| whole(shared, question, "text/html", AppState::report)))
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .layer(middleware::from_fn(guard::local_only))
        .with_state(RouteState { app_state: Arc::new(app_state), turns: Arc::new(Semaphore::new(MAX_AT_ONCE)) })
}

/// A line of JSON for each draft, and last the whole answer or an error.
async fn answer(State(shared): State<RouteState>, Json(question): Json<Question>) -> Response {
    let interest = Interest::default();
    let (drafts, lines) = mpsc::unbounded_channel();
    let stop = interest.0.clone();
    let errors = drafts.clone();
    tokio::spawn(async move {
        let work =
            move |state: &AppState, runner: &Runner| state.answer(runner, &question, |line| _ = drafts.send(line));
        if let Err(error) = shared.in_turn(stop, work).await {
            _ = errors.send(refusal(&error).to_string());
        }
    });
    let lines = UnboundedReceiverStream::new(lines).map(move |line| {
        let _held = &interest;
        Ok::<_, Infallible>(line + "\n")
    });
    ([(CONTENT_TYPE, "application/x-ndjson")], Body::from_stream(lines)).into_response()
}

async fn whole(
    State(shared): State<RouteState>,
    Json(question): Json<Question>,
    kind: &'static str,
    work: fn(&AppState, &Runner, &Question) -> Result<String>,
) -> Response {
    let interest = Interest::default();
    match shared.in_turn(interest.0.clone(), move |state, runner| work(state, runner, &question)).await {
        Ok(text) => ([(CONTENT_TYPE, kind)], text).into_response(),
        Err(error) => (StatusCode::UNPROCESSABLE_ENTITY, Json(refusal(&error))).into_response(),
    }
}

/// The key is the id of the control at fault, if one is.
fn refusal(error: &Error) -> serde_json::Value {
    json!({ "error": error.to_string(), "key": error.key_path().map(ToString::to_string) })
}

impl RouteState {
    async fn in_turn<T: Send + 'static>(
        self,
        stop: Cancellation,
        work: impl FnOnce(&AppState, &Runner) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let turn = self.turns.acquire_owned().await;
        let done = tokio::task::spawn_blocking(move || {
            let _held = turn;
            self.app_state.until(&stop, work)
        });
        done.await.unwrap_or_else(|cause| Err(Error::new(format!("the work failed: {cause}"))))
    }
}
