//! `cardhour serve`: a local page whose sliders change one scenario.
//!
//! The server keeps no visitor's state. Each request gives the controls' settings, which are numbers and choices, so
//! none can name a file.

mod controls;
mod drafts;
mod guard;
mod page;
mod routes;
mod settings;
mod work;

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};

use crate::error::{Error, Result};
use crate::scenario::Scenario;
use work::AppState;

pub(crate) struct Server {
    listener: TcpListener,
    address: SocketAddr,
    app_state: AppState,
}

impl Server {
    /// Listens on loopback. Each answer will use as many threads as the current pool has.
    pub(crate) fn bind(scenario: Scenario, is_starter: bool, port: u16) -> Result<Self> {
        let app_state = AppState::of(scenario, is_starter)?;
        let listen = || {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            listener.set_nonblocking(true)?;
            Ok(Self { address: listener.local_addr()?, listener, app_state })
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
            async { axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes::all(self.app_state)).await };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime
            .and_then(|runtime| runtime.block_on(serve))
            .map_err(|cause| Error::new(format!("cannot serve the page: {cause}")))
    }
}
