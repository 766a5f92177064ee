//! Tables that the Python package holds in memory, which stand in for files wherever a path is read.
//!
//! The package names each after a hash of its content, so calls that run at once cannot mix theirs up. A table is found
//! by that name alone, since a path in a scenario gains the folder of the scenario's file.

use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

static TABLES: Mutex<Vec<Weak<InMemoryTable>>> = Mutex::new(Vec::new());

/// A table that can be read for as long as this is kept.
pub(crate) struct InMemoryTable {
    name: String,
    bytes: Vec<u8>,
}

impl InMemoryTable {
    pub(crate) fn register(name: String, bytes: Vec<u8>) -> Arc<Self> {
        let table = Arc::new(Self { name, bytes });
        let mut tables = tables();
        tables.retain(|other| other.strong_count() > 0);
        tables.push(Arc::downgrade(&table));
        table
    }
}

pub(super) fn read(path: &Path) -> Option<Vec<u8>> {
    let name = path.file_name()?;
    let table = tables().iter().filter_map(Weak::upgrade).find(|table| *name == *table.name)?;
    Some(table.bytes.clone())
}

fn tables() -> MutexGuard<'static, Vec<Weak<InMemoryTable>>> {
    TABLES.lock().expect("nothing panics under this lock")
}
