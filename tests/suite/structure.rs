//! The code keeps to the map in ARCHITECTURE.md.

use std::path::{Path, PathBuf};

fn files(path: &Path) -> Vec<PathBuf> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

#[test]
fn each_module_uses_only_those_above_it() {
    let rows = include_str!("../../ARCHITECTURE.md")
        .lines()
        .filter_map(|line| line.strip_prefix("| `src/")?.split(['/', '.']).next());
    let layers: Vec<_> = rows.collect();
    let rank = |module: &str| {
        layers
            .iter()
            .position(|it| *it == module)
            .unwrap_or_else(|| panic!("{module} is not in ARCHITECTURE.md"))
    };
    for file in files(Path::new("src"))
        .iter()
        .filter(|file| !file.ends_with("lib.rs") && !file.ends_with("main.rs"))
    {
        let own = file.with_extension("").iter().nth(1).unwrap().to_string_lossy().into_owned();
        let code = std::fs::read_to_string(file).unwrap();
        for path in code.split("crate::").skip(1) {
            let is_name = |c: char| c.is_alphanumeric() || c == '_';
            let names = path
                .strip_prefix('{')
                .map_or(vec![path], |list| list.split('}').next().unwrap().split(", ").collect());
            for used in names
                .iter()
                .filter_map(|name| name.split(|c| !is_name(c)).next())
                .filter(|name| !["VERSION", "BUILD"].contains(name))
            {
                assert!(rank(used) <= rank(&own), "{} uses {used}", file.display());
            }
        }
        let is_platform_free = own == "platform"
            || !["cfg(unix)", "cfg(windows)", "cfg!(", "target_os", "libc::"]
                .iter()
                .any(|it| code.contains(it));
        assert!(is_platform_free, "{} has platform code", file.display());
        // The lexer knows how each engine quotes, and the migration what 0.2.0 stored.
        let may_ask = own == "engine" || own == "sql" || file.ends_with("lesson/migration.rs");
        let asks = ["Sqlite", "DuckDb", "Postgres"]
            .iter()
            .any(|it| code.contains(&format!("Dialect::{it}")));
        assert!(may_ask || !asks, "{} asks which engine it has", file.display());
    }
}
