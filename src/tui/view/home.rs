//! Lessons and labs, with progress.

use ratatui::Frame;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::{Page, framed, theme};
use crate::lesson::Lab;
use crate::progress::{Key, Status};
use crate::tui::layout;
use crate::tui::state::{App, HomeRow};
use crate::value::grid::pad;
use crate::value::text::{count, printable, shorten};

/// The first row in view.
pub fn top(app: &App) -> usize {
    let height = usize::from(layout::inside(layout::home(app)[0]).height).max(1);
    app.home.top.min(app.home.selected).max((app.home.selected + 1).saturating_sub(height))
}

/// Gives the header's text.
pub fn draw(frame: &mut Frame, app: &App) -> String {
    let [list, preview] = layout::home(app);
    let rows = app.home_rows();
    let title = if app.home.search.is_empty() {
        "Lessons: type to search".into()
    } else {
        format!("Search: {}", app.home.search)
    };
    let inner = framed(frame, list, &title, "✓ done  ◐ started  ○ new", true);
    let line = |(index, row): (usize, &HomeRow)| {
        line(app, row, index == app.home.selected, inner.width.into())
    };
    let mut lines: Vec<_> =
        rows.iter().enumerate().skip(top(app)).take(inner.height.into()).map(line).collect();
    lines.extend(rows.is_empty().then(|| Line::raw(" Nothing matches. Esc clears the search.")));
    frame.render_widget(Paragraph::new(lines), inner);

    if !preview.is_empty() {
        let mut page = Page::new(layout::inside(preview).width);
        match rows.get(app.home.selected) {
            Some(HomeRow::Continue(_, lab) | HomeRow::Lab(_, lab)) => {
                page.markdown(&lab.briefing())
            }
            Some(HomeRow::Lesson(_, lesson)) => page.markdown(&lesson.intro),
            Some(&HomeRow::Faults(course)) => {
                super::desk::faults(&mut page, app, course, &app.courses[course].faults)
            }
            _ => {}
        }
        page.draw(frame, preview, "", Default::default(), false);
    }
    let labs = || app.courses.iter().flat_map(|course| course.labs());
    format!(
        "{} of {} done",
        labs().filter(|lab| app.has_passed(lab)).count(),
        count(labs().count(), "lab")
    )
}

fn line(app: &App, row: &HomeRow, is_selected: bool, width: usize) -> Line<'static> {
    let standing = |lab: &Lab| app.standing(&Key::of(lab));
    let (text, note, style) = match row {
        HomeRow::Continue(_, lab) => {
            let verb = if app.standings.is_empty() { "Start" } else { "Continue" };
            (format!("▶ {verb}: {}", lab.title), lab.id.clone(), theme::TITLE)
        }
        &HomeRow::Faults(course) => {
            let course = &app.courses[course];
            (
                format!("✗ {}", course.sources.brief(&course.faults[0])),
                count(course.faults.len(), "fault"),
                theme::BAD,
            )
        }
        HomeRow::Lesson(_, lesson) => {
            let done = lesson.labs.iter().filter(|lab| app.has_passed(lab)).count();
            (
                lesson.title.clone(),
                format!("read the lesson  {done}/{}", lesson.labs.len()),
                theme::HEADING,
            )
        }
        HomeRow::Lab(_, lab) => {
            let standing = standing(lab);
            let (mark, style) = match standing.status() {
                Status::Passed => ("✓", theme::GOOD.not_bold()),
                Status::Started => ("◐", theme::PLAIN),
                Status::New => ("○", theme::PLAIN),
            };
            let note = match () {
                () if standing.is_pass_outdated(lab) => "changed since your pass".into(),
                () if standing.solution_shown => format!("solution shown, {}", lab.id),
                () => lab.id.clone(),
            };
            (format!("  {mark} {}", lab.title), note, style)
        }
        HomeRow::Scratchpad(_, lesson) => {
            ("    Scratchpad".into(), lesson.id.clone(), theme::FAINT)
        }
    };
    let note = shorten(&printable(&note), width / 2);
    let room = width.saturating_sub(note.chars().count() + 3);
    let text = pad(&shorten(&printable(&text), room), room, false);
    let spans = [
        Span::raw(if is_selected { "›" } else { " " }),
        Span::styled(text, style),
        Span::styled(format!(" {note} "), theme::FAINT),
    ];
    Line::from_iter(spans.map(|span| if is_selected { span.style(theme::SELECTED) } else { span }))
}
