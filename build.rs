fn main() {
    // The lessons are embedded, and a new file among them must cause a rebuild too.
    println!("cargo::rerun-if-changed=labs");
    println!("cargo::rerun-if-changed=datasets");
    println!("cargo::rerun-if-env-changed=DUCKDB_LIB_DIR");

    let origin = match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        _ if std::env::var_os("CARGO_FEATURE_BUNDLED").is_some() => return,
        Ok("windows") => return,
        Ok("macos") => "@executable_path",
        _ => "$ORIGIN",
    };
    // An archive keeps the prebuilt library in lib/, and a checkout where it was fetched to.
    println!("cargo::rustc-link-arg=-Wl,-rpath,{origin}/../lib/sqldrill");
    if let Ok(folder) = std::env::var("DUCKDB_LIB_DIR") {
        println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    }
}
