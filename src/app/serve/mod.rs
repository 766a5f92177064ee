//! `cardhour serve`: the page with sliders, behind a server on loopback.

mod guard;
mod routes;

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::Path;

use super::page::Page;
use crate::error::{Error, Result};
use crate::scenario::Override;

pub(crate) struct Server {
    listener: TcpListener,
    address: SocketAddr,
    page: Page,
}

impl Server {
    /// Listens on loopback. Each answer will use as many threads as the current pool has.
    pub(crate) fn bind(scenario: &Path, overrides: &[Override], port: u16) -> Result<Self> {
        let page = Page::launch(scenario, overrides)?;
        let listen = || {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            listener.set_nonblocking(true)?;
            Ok(Self { address: listener.local_addr()?, listener, page })
        };
        listen().map_err(|cause: io::Error| {
            Error::new(format!("cannot listen on port {port}: {cause}"))
                .help("give another with --port, or --port 0 for any that is free")
        })
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}/", self.address)
    }

    /// Serves until the process ends.
    pub(crate) fn run(self) -> Result<()> {
        let serve =
            async { axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes::all(self.page)).await };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime
            .and_then(|runtime| runtime.block_on(serve))
            .map_err(|cause| Error::new(format!("cannot serve the page: {cause}")))
    }
}
