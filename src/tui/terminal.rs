//! Taking over the terminal, and always giving it back.

use std::io::{self, BufWriter, Stdout};

use anyhow::{Context, Result, ensure};
use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use ratatui::backend::CrosstermBackend;

use crate::platform;

pub struct Terminal(pub ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>);

fn take() -> io::Result<()> {
    terminal::enable_raw_mode()?;
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        terminal::Clear(terminal::ClearType::All),
        EnableBracketedPaste,
        EnableMouseCapture
    )
}

fn give_back() {
    let _ = execute!(
        io::stdout(),
        DisableMouseCapture,
        DisableBracketedPaste,
        LeaveAlternateScreen,
        cursor::Show
    );
    let _ = terminal::disable_raw_mode();
}

impl Terminal {
    pub fn open() -> io::Result<Self> {
        let report_panic = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            give_back();
            report_panic(panic);
        }));
        let terminal = Self(ratatui::Terminal::new(CrosstermBackend::new(
            BufWriter::with_capacity(1 << 16, io::stdout()),
        ))?);
        take().map(|()| terminal)
    }

    /// Lends the terminal to the user's own editor, and gives the text that it saved.
    pub fn edit_elsewhere(&mut self, text: &str) -> Result<String> {
        let chosen = ["VISUAL", "EDITOR"]
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|it| !it.trim().is_empty()));
        let chosen = chosen.unwrap_or(platform::DEFAULT_EDITOR.into());
        let words = if std::path::Path::new(&chosen).is_file() {
            vec![chosen.clone()]
        } else {
            shlex::split(&chosen).unwrap_or_default()
        };
        let (program, arguments) = words
            .split_first()
            .with_context(|| format!("cannot make sense of the editor `{chosen}`"))?;
        let file = tempfile::Builder::new()
            .prefix("sqldrill-")
            .suffix(".sql")
            .tempfile()?
            .into_temp_path();
        std::fs::write(&file, text)?;
        give_back();
        let status = std::process::Command::new(program).args(arguments).arg(&file).status();
        take()?;
        // Forgets what was drawn, so that the next frame is drawn whole.
        self.0.swap_buffers();
        ensure!(
            status.with_context(|| format!("cannot start `{program}`"))?.success(),
            "`{program}` failed, so the answer is as it was"
        );
        Ok(crate::sql::read_answer(std::fs::File::open(&file)?)?)
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            give_back();
        }
    }
}
