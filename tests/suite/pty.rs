//! The workbench on a real pseudo-terminal. Waiting is always for the screen, never for a clock.

use std::io::{Read, Write};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

use crate::support::{PROGRAM, Place};

pub const F5: &str = "\x1b[15~";
pub const F6: &str = "\x1b[17~";
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Terminal {
    pub parser: vt100::Parser,
    pub child: Box<dyn Child + Send + Sync>,
    /// All that the program has written.
    pub written: Vec<u8>,
    master: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
}

fn size((cols, rows): (u16, u16)) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

fn parser((width, height): (u16, u16)) -> vt100::Parser {
    // It cannot wrap on a single row or column.
    vt100::Parser::new(height.max(2).try_into().unwrap(), width.max(2).try_into().unwrap(), 0)
}

impl Terminal {
    /// `arguments` may start with `NAME=value` settings for the environment.
    pub fn open(place: &Place, arguments: &str, (width, height): (u16, u16)) -> Self {
        let pair = portable_pty::native_pty_system().openpty(size((width, height))).unwrap();
        let mut command = CommandBuilder::new(PROGRAM);
        command.cwd(place.path(""));
        command.env("SQLDRILL_HOME", place.path("home"));
        command.env("TERM", "xterm-256color");
        command.env_remove("NO_COLOR");
        for word in shlex::split(arguments).unwrap() {
            match word.split_once('=') {
                Some((name, value)) => command.env(name, value),
                None => command.arg(word),
            }
        }
        let child = pair.slave.spawn_command(command).unwrap();
        let mut reader = pair.master.try_clone_reader().unwrap();
        let (sender, output) = channel();
        std::thread::spawn(move || {
            let mut buffer = [0; 1 << 16];
            while let Ok(length @ 1..) = reader.read(&mut buffer) {
                let _ = sender.send(buffer[..length].to_vec());
            }
        });
        let keys = pair.master.take_writer().unwrap();
        Self {
            parser: parser((width, height)),
            child,
            written: vec![],
            master: pair.master,
            keys,
            output,
        }
    }

    pub fn send(&mut self, keys: &str) {
        let _ = self.keys.write_all(keys.as_bytes());
    }

    /// Selects all, and pastes over it.
    pub fn replace_text(&mut self, sql: &str) {
        self.send(&format!("\x01\x1b[200~{sql}\x1b[201~"));
    }

    pub fn resize(&mut self, to: (u16, u16)) {
        self.master.resize(size(to)).unwrap();
        self.parser = parser(to);
    }

    pub fn screen(&self) -> String {
        let screen = self.parser.screen();
        screen.rows(0, screen.size().1.get()).map(|row| row.trim_end().to_owned() + "\n").collect()
    }

    fn read(&mut self, deadline: Instant) -> Result<(), RecvTimeoutError> {
        let bytes = self.output.recv_timeout(deadline.saturating_duration_since(Instant::now()))?;
        self.parser.process(&bytes);
        self.written.extend(bytes);
        Ok(())
    }

    /// Each frame ends by showing or hiding the cursor, and then perhaps by placing it.
    fn is_between_frames(&self) -> bool {
        let tail = &self.written[self.written.len().saturating_sub(20)..];
        tail.windows(5).any(|part| part == b"\x1b[?25")
    }

    #[track_caller]
    pub fn wait_until(&mut self, what: &str, holds: impl Fn(&str) -> bool) {
        let deadline = Instant::now() + PATIENCE;
        while !(holds(&self.screen()) && self.is_between_frames()) {
            assert!(self.read(deadline).is_ok(), "never saw {what}:\n{}", self.screen());
        }
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        self.wait_until(text, |screen| screen.contains(text));
    }

    #[track_caller]
    pub fn press(&mut self, keys: &str, until: &str) {
        self.send(keys);
        self.wait_for(until);
    }

    /// Waits for the program to end, and says whether it ended well.
    pub fn ended(&mut self) -> bool {
        let deadline = Instant::now() + PATIENCE;
        let stop = std::iter::repeat_with(|| self.read(deadline)).find_map(Result::err);
        stop == Some(RecvTimeoutError::Disconnected) && self.child.wait().unwrap().success()
    }

    pub fn quit(&mut self) -> bool {
        self.send("\x11");
        self.ended()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}
