//! A request, from another thread, that work end early.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Error, Result};

/// A flag that its clones share. What a stopped call returns must be thrown away, since a search may have taken the
/// error for a fleet that cannot run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cancellation {
    is_requested: Arc<AtomicBool>,
    /// The cancellation of the larger work that this is part of.
    outer: Option<Box<Self>>,
}

impl Cancellation {
    /// A cancellation for a part of the work. Stopping the whole stops the part, and stopping the part leaves the whole
    /// alone.
    pub(crate) fn for_part(&self) -> Self {
        Self { is_requested: Arc::default(), outer: Some(Box::new(self.clone())) }
    }

    pub(crate) fn request(&self) {
        self.is_requested.store(true, Ordering::Relaxed);
    }

    pub(crate) fn check(&self) -> Result<()> {
        if self.is_requested.load(Ordering::Relaxed) {
            return Err(Error::new("the work was stopped"));
        }
        self.outer.as_deref().map_or(Ok(()), Self::check)
    }
}
