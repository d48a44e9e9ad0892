use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::{fs, io};

/// All that decides what a suite holds, apart from its lesson.
const SOURCES: [&str; 2] = ["src", "Cargo.lock"];

fn hash(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        (path, fs::read(path)?).hash(hasher);
        return Ok(());
    }
    let mut paths: Vec<_> =
        fs::read_dir(path)?.map(|it| Ok(it?.path())).collect::<io::Result<_>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| hash(path, hasher))
}

fn main() -> io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
        hash(Path::new(source), &mut hasher)?;
    }
    println!("cargo::rustc-env=SQLDRILL_BUILD={:016x}", hasher.finish());

    // The lessons are embedded, and a new file among them must cause a rebuild too.
    println!("cargo::rerun-if-changed=labs");
    println!("cargo::rerun-if-changed=datasets");
    println!("cargo::rerun-if-env-changed=DUCKDB_LIB_DIR");

    let origin = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        _ if std::env::var_os("CARGO_FEATURE_BUNDLED").is_some() => return Ok(()),
        Ok("windows") => return Ok(()),
        Ok("macos") => "@executable_path",
        _ => "$ORIGIN",
    };
    // An archive keeps the prebuilt library in lib/, and a checkout where it was fetched to.
    println!("cargo::rustc-link-arg=-Wl,-rpath,{origin}/../lib/sqldrill");
    if let Ok(folder) = std::env::var("DUCKDB_LIB_DIR") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
    Ok(())
}
