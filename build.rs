//! Names this build by a hash of its source, so that machines can tell whether their saved points may be mixed.

use std::path::{Path, PathBuf};
use std::{fs, io};

use sha2::{Digest, Sha256};

fn main() -> io::Result<()> {
    let mut hash = Sha256::new();
    for file in [files(Path::new("src"))?, vec!["Cargo.lock".into()]].concat() {
        // A checkout on Windows may have other line endings.
        hash.update(fs::read(file)?.into_iter().filter(|&byte| byte != b'\r').collect::<Vec<_>>());
    }
    println!("cargo::rerun-if-changed=src\ncargo::rerun-if-changed=Cargo.lock");
    println!("cargo::rustc-env=CARDHOUR_SOURCE={}", hex::encode(&hash.finalize()[..8]));
    Ok(())
}

/// The code and the built-in data under `folder`, in a fixed order.
fn files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            found.extend(files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "rs" || extension == "toml") {
            found.push(path);
        }
    }
    found.sort();
    Ok(found)
}
