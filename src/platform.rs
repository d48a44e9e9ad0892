//! All that differs between operating systems.

use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use etcetera::BaseStrategy;

/// The folders for progress and for what can be rebuilt. `SQLDRILL_HOME` overrides both.
pub struct Folders {
    pub data: PathBuf,
    pub cache: PathBuf,
}

pub fn folders() -> Folders {
    let chosen = std::env::var_os("SQLDRILL_HOME").filter(|home| !home.is_empty());
    match (chosen, etcetera::choose_base_strategy()) {
        (None, Ok(base)) => Folders {
            data: base.data_dir().join("sqldrill"),
            cache: base.cache_dir().join("sqldrill"),
        },
        (chosen, _) => {
            let home = chosen.map_or(".sqldrill".into(), PathBuf::from);
            Folders { cache: home.join("cache"), data: home }
        }
    }
}

pub const DEFAULT_EDITOR: &str = if cfg!(windows) { "notepad" } else { "vi" };

/// SQLite's 'localtime' would otherwise make a grade depend on where it is given. Both engines
/// free and take back many small blocks on every run, and glibc keeping them saves an eighth.
pub const WORKER_ENVIRONMENT: [(&str, &str); 3] = [
    ("TZ", "UTC"),
    ("RUST_BACKTRACE", "0"),
    (
        "GLIBC_TUNABLES",
        "glibc.malloc.tcache_count=4096:glibc.malloc.trim_threshold=16777216:glibc.malloc.mmap_threshold=4194304",
    ),
];

/// The variable that tells a library where the user's cache folder is. Windows has none.
pub const CACHE_VARIABLE: &str = if cfg!(target_os = "macos") { "HOME" } else { "XDG_CACHE_HOME" };

/// Caps this process's heap. Linux enforces it; macOS accepts it but does not count mapped memory.
/// The address space is left alone, since DuckDB maps ten times what it touches.
#[cfg(unix)]
pub fn limit_memory(bytes: u64) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: each call only reads or writes the struct that it is given.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &limit);
        libc::getrlimit(libc::RLIMIT_DATA, &mut limit);
        limit.rlim_cur = limit.rlim_max.min(bytes);
        libc::setrlimit(libc::RLIMIT_DATA, &limit);
    }
}

#[cfg(not(unix))]
pub fn limit_memory(_: u64) {}

/// Shuts this thread, and those that it starts, out of the network and of every file but those in
/// `own_folder`. Says whether the kernel can do that. An older one does as much as it knows.
#[cfg(target_os = "linux")]
pub fn jail(own_folder: &Path) -> anyhow::Result<bool> {
    use landlock::{
        ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus,
        Scope, path_beneath_rules,
    };
    const KNOWN: ABI = ABI::V10;
    /// DuckDB does not start unless it can read how much memory and CPU its container has.
    const CONTAINER_LIMITS: [&str; 2] = ["/proc/self/cgroup", "/sys/fs/cgroup"];
    let status = Ruleset::default()
        .handle_access(AccessFs::from_all(KNOWN))?
        .handle_access(AccessNet::from_all(KNOWN))?
        .scope(Scope::from_all(KNOWN))?
        .create()?
        .add_rules(path_beneath_rules(
            [own_folder],
            AccessFs::from_all(KNOWN) & !AccessFs::Execute,
        ))?
        .add_rules(path_beneath_rules(CONTAINER_LIMITS, AccessFs::ReadFile))?
        .restrict_self()?;
    Ok(status.ruleset != RulesetStatus::NotEnforced)
}

#[cfg(not(target_os = "linux"))]
pub fn jail(_: &Path) -> anyhow::Result<bool> {
    Ok(false)
}

/// Has `last_words` called if the process aborts, as it does when memory or stack runs out.
pub fn on_abort(last_words: extern "C" fn(i32)) {
    // SAFETY: the handler has the signature that `signal` asks for.
    unsafe { libc::signal(libc::SIGABRT, last_words as libc::sighandler_t) };
}

/// Writes to standard output with no lock and no allocation.
pub fn write_unbuffered(bytes: &[u8]) {
    // SAFETY: the pointer and the length are those of one slice.
    unsafe { libc::write(1, bytes.as_ptr().cast(), bytes.len() as _) };
}

/// Wasmer gives libgcc the unwind table of each of PostgreSQL's 12,000 functions singly. Before
/// GCC 13 that makes a list which takes 170 ms to sort and a millisecond to search on every SQL
/// error. So the calls are caught here, and passed on as one table for each module.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod unwinding {
    use std::sync::{Mutex, PoisonError};

    /// A module's records follow one another, and its code lies between them and the next module's.
    const LONGEST_RECORD: usize = 4_096;

    static WAITING: Mutex<Vec<usize>> = Mutex::new(Vec::new());

    unsafe extern "C" {
        fn __register_frame_table(records: *const usize);
    }

    // SAFETY: it stands in for libgcc's function of this name, which only Wasmer calls.
    #[unsafe(no_mangle)]
    extern "C" fn __register_frame(record: *const u8) {
        WAITING.lock().unwrap_or_else(PoisonError::into_inner).push(record as usize);
    }

    pub fn publish_unwind_tables() {
        let mut waiting = WAITING.lock().unwrap_or_else(PoisonError::into_inner);
        for module in waiting.chunk_by(|a, b| b.wrapping_sub(*a) < LONGEST_RECORD) {
            // SAFETY: the table ends in null and is never freed, and no module is ever unloaded.
            unsafe { __register_frame_table([module, &[0]].concat().leak().as_ptr()) }
        }
        waiting.clear();
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use unwinding::publish_unwind_tables;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn publish_unwind_tables() {}

/// Ends the process without running the engines' exit handlers, which may be mid-query.
pub fn exit_now() -> ! {
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(0) }
}

/// Whether somebody else ended the process, as opposed to its own crash.
pub fn was_killed(status: ExitStatus) -> bool {
    #[cfg(unix)]
    {
        let signal = std::os::unix::process::ExitStatusExt::signal(&status);
        matches!(signal, Some(libc::SIGKILL | libc::SIGTERM | libc::SIGINT | libc::SIGHUP))
    }
    #[cfg(not(unix))]
    {
        status.code() == Some(1)
    }
}

/// Whether the process ended itself. On Windows a crash shows as a negative code.
pub fn has_exited(status: ExitStatus) -> bool {
    status.code().is_some_and(|code| code >= 0)
}

/// Resolves when the process is asked to end. Listening starts with the call.
#[cfg(unix)]
pub fn termination() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let [mut terminate, mut hangup, mut interrupt, mut quit] = [
        signal(SignalKind::terminate())?,
        signal(SignalKind::hangup())?,
        signal(SignalKind::interrupt())?,
        signal(SignalKind::quit())?,
    ];
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
            _ = interrupt.recv() => {}
            _ = quit.recv() => {}
        }
    })
}

#[cfg(windows)]
pub fn termination() -> std::io::Result<impl Future<Output = ()>> {
    let mut close = tokio::signal::windows::ctrl_close()?;
    Ok(async move {
        close.recv().await;
    })
}

/// Makes temporary files with the permissions of ordinary ones.
pub fn ordinary_files() -> tempfile::Builder<'static, 'static> {
    let builder = &mut tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    builder.clone()
}

pub const RUNS_ON_GRADESCOPE: bool = cfg!(all(target_os = "linux", target_arch = "x86_64"));

/// On Linux, the prebuilt DuckDB that this program has loaded, unless DuckDB is compiled in.
pub fn duckdb_library() -> Option<PathBuf> {
    let maps = std::fs::read_to_string("/proc/self/maps").ok()?;
    let line = maps.lines().find(|line| line.ends_with("/libduckdb.so"))?;
    Some(line[line.find('/')?..].into())
}
