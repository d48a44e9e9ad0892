//! The one table of commands. Keys, the footer, help and the palette all come from it.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::state::{App, Output, Pane, Screen};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Open,
    Run,
    Grade,
    Cancel,
    UseCounterexample,
    NextLab,
    Hint,
    NextExample,
    PreviousExample,
    NextPane,
    Zoom,
    OutputDown,
    OutputUp,
    Plan,
    ViewCell,
    NextTab,
    Export,
    Solution,
    Reset,
    History,
    Scratchpad,
    ReadLesson,
    Complete,
    Undo,
    Redo,
    SelectAll,
    Copy,
    Cut,
    Paste,
    Comment,
    Format,
    EditElsewhere,
    Save,
    HandIn,
    ForgetCourse,
    Back,
    Palette,
    Help,
    Quit,
}

pub struct Command {
    pub action: Action,
    /// As they are shown, which is also how they are matched.
    pub keys: &'static [&'static str],
    /// Its word in the footer, if it belongs there.
    pub short: &'static str,
    pub title: &'static str,
}

const fn command(
    action: Action,
    keys: &'static [&'static str],
    short: &'static str,
    title: &'static str,
) -> Command {
    Command { action, keys, short, title }
}

/// In the order of the footer. Where two commands share a key, the first that applies has it.
#[rustfmt::skip]
pub const COMMANDS: &[Command] = &[
    command(Action::Cancel, &["Esc", "Ctrl+C"], "Cancel", "Cancel what is running"),
    command(Action::Open, &["Enter"], "Open", "Open the selected line"),
    command(Action::Run, &["Ctrl+R", "F5"], "Run", "Run the selection, or the query at the cursor"),
    command(Action::Grade, &["Ctrl+G", "F6"], "Grade", "Grade the answer"),
    command(Action::UseCounterexample, &["Ctrl+D", "F7"], "Swap data", "Work on the counterexample's rows, or go back"),
    command(Action::NextLab, &["Ctrl+N", "F8"], "Next lab", "Go to the next lab"),
    command(Action::NextExample, &["Tab"], "Next example", "Go to the next example"),
    command(Action::PreviousExample, &["Shift+Tab"], "", "Go to the previous example"),
    command(Action::ViewCell, &["Enter"], "Cell", "View the whole cell"),
    command(Action::NextTab, &["Space"], "Next result", "Show the next result of the run"),
    command(Action::NextPane, &["Ctrl+O", "F2"], "Pane", "Go to the next pane"),
    command(Action::Zoom, &["Ctrl+F", "F3"], "Zoom", "Zoom this pane to the full screen, or back"),
    command(Action::Hint, &["Ctrl+T", "F4"], "Hint", "Show the next hint"),
    command(Action::OutputDown, &["Alt+Down"], "", "Scroll the output down, from any pane"),
    command(Action::OutputUp, &["Alt+Up"], "", "Scroll the output up, from any pane"),
    command(Action::Plan, &["Ctrl+K"], "", "Show the query plan"),
    command(Action::Export, &[], "", "Export the result to CSV"),
    command(Action::Solution, &[], "", "Show the solution and debrief"),
    command(Action::Reset, &[], "", "Reset to the starter (can be undone)"),
    command(Action::History, &["Ctrl+U"], "", "History: restore an earlier attempt"),
    command(Action::Scratchpad, &["F9"], "", "Scratchpad: any SQL on a throw-away copy"),
    command(Action::ReadLesson, &[], "", "Read this lab's lesson"),
    command(Action::Complete, &["Tab", "Ctrl+Space"], "", "Complete a table, column or keyword"),
    command(Action::Undo, &["Ctrl+Z"], "", "Undo"),
    command(Action::Redo, &["Ctrl+Y"], "", "Redo"),
    command(Action::SelectAll, &["Ctrl+A"], "", "Select all"),
    command(Action::Copy, &["Ctrl+C"], "", "Copy the selection or cell (works over SSH)"),
    command(Action::Cut, &["Ctrl+X"], "", "Cut"),
    command(Action::Paste, &["Ctrl+V"], "", "Paste what was copied here"),
    command(Action::Comment, &["Ctrl+/"], "", "Comment lines out, or back in"),
    command(Action::Format, &["Ctrl+L"], "", "Format the SQL"),
    command(Action::EditElsewhere, &["Ctrl+E"], "", "Edit in $VISUAL or $EDITOR"),
    command(Action::Save, &["Ctrl+S"], "", "Save now (drafts save themselves)"),
    command(Action::HandIn, &[], "", "Hand in: zip your answers to this course"),
    command(Action::ForgetCourse, &["Delete"], "", "Take this course off the list"),
    command(Action::Back, &["Esc"], "Back", "Go back"),
    command(Action::Palette, &["Ctrl+P"], "Menu", "Find any command"),
    command(Action::Help, &["F1"], "Help", "Show the keys"),
    command(Action::Quit, &["Ctrl+Q"], "Quit", "Quit"),
];

impl Action {
    pub fn applies(self, app: &App) -> bool {
        use Action::*;
        let desk = app.desk();
        let is_lab = desk.is_some_and(|desk| desk.lab.is_some());
        let focus = desk.map(|desk| desk.focus);
        match self {
            HandIn | Palette | Help | Quit => true,
            Cancel => app.busy.is_some(),
            Open => matches!(app.screen, Screen::Home),
            ForgetCourse => {
                matches!(app.screen, Screen::Home)
                    && app.selected_course().is_some_and(|index| index > 0)
            }
            Back => !matches!(app.screen, Screen::Home) || !app.home.search.is_empty(),
            Run | NextLab => {
                !matches!(app.screen, Screen::Home) && (self == Run || desk.is_none() || is_lab)
            }
            NextExample | PreviousExample => matches!(app.screen, Screen::Lesson(_)),
            Scratchpad => !matches!(app.screen, Screen::Home) && (desk.is_none() || is_lab),
            Grade | Hint | Solution | Reset | ReadLesson => is_lab,
            UseCounterexample => desk.is_some_and(|desk| desk.counterexample.is_some()),
            ViewCell => {
                focus == Some(Pane::Output) && desk.is_some_and(|desk| desk.result().is_some())
            }
            NextTab => {
                focus == Some(Pane::Output) && desk.is_some_and(|desk| desk.output.tabs() > 1)
            }
            Export => desk.is_some_and(|desk| desk.result().is_some()),
            Complete => focus == Some(Pane::Editor),
            NextPane | Zoom | OutputDown | OutputUp | Plan | History | Undo | Redo | SelectAll
            | Copy | Cut | Paste | Comment | Format | EditElsewhere | Save => desk.is_some(),
        }
    }

    pub fn key(self) -> &'static str {
        COMMANDS.iter().find(|it| it.action == self).and_then(|it| it.keys.first()).unwrap_or(&"")
    }
}

/// The command for a key, here and now.
pub fn for_key(key: KeyEvent, app: &App) -> Option<Action> {
    let control = key.modifiers.contains(KeyModifiers::CONTROL);
    let name = match key.code {
        // Control and Alt together is how Windows reports AltGr, which types characters.
        KeyCode::Char(_) if key.modifiers.contains(KeyModifiers::ALT) => return None,
        KeyCode::Enter if control || key.modifiers.contains(KeyModifiers::ALT) => "F5".into(),
        KeyCode::Char('Z') if control => "Ctrl+Y".into(),
        // Terminals send Ctrl+/ as the byte that also means Ctrl+7 and Ctrl+_.
        KeyCode::Char('7' | '_') if control => "Ctrl+/".into(),
        KeyCode::Char(' ') => format!("{}Space", if control { "Ctrl+" } else { "" }),
        KeyCode::Char(letter) if control => format!("Ctrl+{}", letter.to_ascii_uppercase()),
        KeyCode::Up | KeyCode::Down if key.modifiers == KeyModifiers::ALT => {
            format!("Alt+{:?}", key.code)
        }
        KeyCode::F(number) => format!("F{number}"),
        KeyCode::BackTab => "Shift+Tab".into(),
        KeyCode::Esc | KeyCode::Enter | KeyCode::Tab | KeyCode::Delete => format!("{:?}", key.code),
        _ => return None,
    };
    COMMANDS
        .iter()
        .find(|it| it.keys.contains(&name.as_str()) && it.action.applies(app))
        .map(|it| it.action)
}

/// The footer's entries that fit, each with the column at which it starts.
pub fn footer(app: &App) -> Vec<(u16, String, &'static Command)> {
    let has_passed = app.desk().is_none_or(|desk| matches!(&desk.output, Output::Graded(grade, _) if grade.verdict == crate::grade::Verdict::Pass));
    let is_shown = |it: &&Command| {
        !it.short.is_empty()
            && it.action.applies(app)
            && (it.action != Action::NextLab || has_passed)
    };
    let mut entries: Vec<_> =
        COMMANDS.iter().filter(is_shown).map(|it| (it.keys[0].replace("Ctrl+", "^"), it)).collect();
    let width = |(key, command): &(String, &Command)| (key.len() + command.short.len() + 3) as u16;
    // The last three lead to everything else, so they are the last to go.
    while entries.iter().map(width).sum::<u16>() > app.size.width + 1 && !entries.is_empty() {
        entries.remove(entries.len().saturating_sub(4));
    }
    let mut column = 0;
    let place = |entry: (String, &'static Command)| {
        column += width(&entry);
        (column - width(&entry), entry.0, entry.1)
    };
    entries.into_iter().map(place).collect()
}
