//! Keeps other sites' pages away from the server, and its own page away from other sites.

use axum::extract::Request;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, HOST, ORIGIN, X_CONTENT_TYPE_OPTIONS};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};

/// The page states the rest of its policy itself, but only a header can give this part.
const POLICY: &str = "frame-ancestors 'none'";

pub(super) async fn local_only(request: Request, next: Next) -> Response {
    if !is_local(request.headers()) {
        return (StatusCode::FORBIDDEN, "cardhour answers only its own page, at 127.0.0.1 or localhost\n")
            .into_response();
    }
    let headers = [(CONTENT_SECURITY_POLICY, POLICY), (X_CONTENT_TYPE_OPTIONS, "nosniff"), (CACHE_CONTROL, "no-store")];
    (headers, next.run(request).await).into_response()
}

/// A foreign name can be pointed at loopback, so the address alone proves nothing. The port is free to differ, as it
/// does through an SSH tunnel.
fn is_local(headers: &HeaderMap) -> bool {
    let Some(host) = headers.get(HOST).and_then(|host| Authority::try_from(host.as_bytes()).ok()) else { return false };
    let is_loopback = ["127.0.0.1", "localhost", "[::1]"].iter().any(|name| host.host().eq_ignore_ascii_case(name));
    is_loopback && headers.get_all(ORIGIN).iter().all(|origin| *origin == format!("http://{host}"))
}
