//! A Gradescope autograder: the real lessons, the program, and the two scripts that it calls.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::lesson::Course;
use crate::platform;
use crate::worker::{Limits, Settings};

/// A wheel is a zip, so no pip is needed. The program is in `sqldrill.scripts` if it came with the
/// prebuilt DuckDB, and in the wheel's own scripts folder if DuckDB is compiled in.
const INSTALL_WHEEL: &str = r#"python3 -m zipfile -e "$here"/wheel/*.whl "$here/wheel"
mkdir -p "$here/bin"
for program in "$here"/wheel/*.data/scripts/sqldrill "$here/wheel/sqldrill.scripts/sqldrill"; do
    [ ! -f "$program" ] || ln -sf "$program" "$here/bin/sqldrill"
done
"#;

pub fn autograder(
    course: &Course,
    settings: &Settings,
    wheel: Option<&Path>,
    output: impl Write + Seek,
) -> Result<()> {
    let mut zip = ZipWriter::new(output);
    let mut add = |name: &str, bytes: &[u8]| -> Result<()> {
        zip.start_file(
            name,
            SimpleFileOptions::default().unix_permissions(0o755).compression_level(Some(1)),
        )?;
        Ok(zip.write_all(bytes)?)
    };
    let read = |path: &Path| {
        std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
    };

    let mut labs = String::new();
    if let Some(path) = course.path.as_ref().map(|path| path.canonicalize()).transpose()? {
        // A built-in dataset has no files, and needs none.
        let files: Vec<PathBuf> =
            course.sources.files().filter_map(|file| Path::new(file).canonicalize().ok()).collect();
        let above = path.ancestors().skip(if path.is_dir() { 1 } else { 2 });
        let root = above
            .into_iter()
            .find(|root| files.iter().all(|file| file.starts_with(root)))
            .unwrap_or(Path::new("/"));
        let inside = |path: &Path| {
            format!(
                "course/{}",
                path.strip_prefix(root).unwrap_or(path).to_string_lossy().replace('\\', "/")
            )
        };
        files.iter().try_for_each(|file| add(&inside(file), &read(file)?))?;
        labs = format!("--labs \"$here\"/{}", shlex::try_quote(&inside(&path))?);
    }
    let install = match wheel {
        Some(wheel) => {
            add(
                &format!("wheel/{}", wheel.file_name().unwrap_or_default().to_string_lossy()),
                &read(wheel)?,
            )?;
            INSTALL_WHEEL
        }
        None => {
            ensure!(
                platform::RUNS_ON_GRADESCOPE,
                "Gradescope runs Linux on x86-64, and this program does not. Give the Linux wheel with --wheel."
            );
            add("bin/sqldrill", &read(&std::env::current_exe()?)?)?;
            platform::duckdb_library()
                .iter()
                .try_for_each(|library| add("lib/sqldrill/libduckdb.so", &read(library)?))?;
            ""
        }
    };
    let Settings { seed, limits: Limits { cpu_seconds, memory_mib }, .. } = settings;
    let start = format!(
        "#!/usr/bin/env bash\nset -eu\nroot=${{AUTOGRADER_ROOT:-/autograder}}\nhere=$root/source\nexport SQLDRILL_HOME=$here/home\nsqldrill() {{ \"$here/bin/sqldrill\" {labs} --seed {seed} --time-limit {cpu_seconds} --memory-limit {memory_mib} --jobs 1 \"$@\"; }}\n"
    );
    let setup = format!(
        "{start}{install}chmod +x \"$here/bin/sqldrill\"\nsqldrill check || echo 'The lessons have faults: see above.'\n# Builds the suites once, so that no submission waits for them.\nsqldrill prepare\n"
    );
    add("setup.sh", setup.as_bytes())?;
    add("run_autograder", format!("{start}sqldrill batch \"$root/submission\" --format gradescope --output \"$root/results/results.json\"\n").as_bytes())?;
    zip.finish()?;
    Ok(())
}
