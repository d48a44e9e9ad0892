//! A lab or a scratchpad: task, tables, editor and output.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::text::Span;

use super::grid::Window;
use super::page::{Page, label};
use super::{editor, framed, theme};
use crate::engine::TableDef;
use crate::grade::plan_text;
use crate::lesson::Fault;
use crate::tui::commands::Action;
use crate::tui::layout;
use crate::tui::state::{App, Desk, Output, Pane};
use crate::value::text::count;

const SHOWN_ROWS: usize = 40;

const SCRATCHPAD: &str = "Any SQL runs here, on a throw-away copy of the dataset.

Each run starts from a fresh copy and runs everything in the editor, or the selection. Nothing here is graded.";

/// Gives the header's text.
pub fn draw(frame: &mut Frame, app: &App, desk: &Desk) -> String {
    for (pane, area) in layout::panes(app, desk) {
        let is_focused = desk.focus == pane;
        let title = match pane {
            Pane::Task => "Task".to_owned(),
            Pane::Tables if desk.on_counterexample => "Tables: counterexample".to_owned(),
            Pane::Tables => "Tables".to_owned(),
            Pane::Editor => {
                desk.lab.as_ref().map_or("SQL".to_owned(), |lab| format!("Your {}", lab.rules.kind))
            }
            Pane::Output => output_title(app, desk),
        };
        match pane {
            Pane::Editor => {
                let inner =
                    framed(frame, area, &title, desk.data.engine().traits().name, is_focused);
                editor::draw(
                    frame,
                    inner,
                    &desk.editor,
                    desk.data.dataset.engine,
                    is_focused && app.overlay.is_none(),
                );
            }
            Pane::Output if app.busy.is_none() && desk.result().is_some() => {
                draw_result(frame, area, desk, &title)
            }
            _ => page(app, desk, pane, layout::inside(area).width).draw(
                frame,
                area,
                &title,
                desk.scrolls[pane as usize],
                is_focused,
            ),
        }
    }
    let Some(lab) = &desk.lab else { return format!("{} › Scratchpad", desk.lesson) };
    let standing = app.standing(&desk.key);
    let mark = if standing.pass.is_some() { " ✓" } else { "" };
    let labs = app.lesson(desk.course, &desk.lesson).map_or(&[][..], |lesson| &lesson.labs);
    let number = labs.iter().position(|it| it.id == lab.id).map_or(0, |at| at + 1);
    format!("{} {number}/{} › {}{mark}", desk.lesson, labs.len(), lab.title)
}

fn output_title(app: &App, desk: &Desk) -> String {
    let data = if desk.on_counterexample { " on the counterexample" } else { "" };
    match &desk.output {
        _ if app.busy.is_some() => "Output".into(),
        Output::Graded(..) if desk.has_fresh_verdict() => {
            format!("Verdict ({} scrolls)", Action::OutputDown.key())
        }
        Output::Graded(..) => "Verdict on an earlier version of your SQL".into(),
        Output::Ran(run, tab) => {
            let tabs = if desk.output.tabs() > 1 {
                format!(" {}/{}", tab + 1, desk.output.tabs())
            } else {
                String::new()
            };
            let rows = desk
                .result()
                .map(|table| format!("{}, ", count(table.rows.len(), "row")))
                .unwrap_or_default();
            format!("Output{tabs}{data}: {rows}{} ms", run.elapsed.as_millis())
        }
        _ => "Output".into(),
    }
}

fn draw_result(frame: &mut Frame, area: Rect, desk: &Desk, title: &str) {
    let (Some(table), is_focused) = (desk.result(), desk.focus == Pane::Output) else { return };
    let window =
        Window::new(table, desk.scrolls[Pane::Output as usize], desk.cell, layout::inside(area));
    let note = match () {
        () if is_focused && !table.rows.is_empty() => {
            format!("row {}, column {}/{}", desk.cell.0 + 1, desk.cell.1 + 1, table.columns.len())
        }
        () if window.has_more_columns => "more →".into(),
        () => String::new(),
    };
    let inner = framed(frame, area, title, &note, is_focused);
    window.draw(frame, inner, table, is_focused.then_some(desk.cell));
}

pub fn page(app: &App, desk: &Desk, pane: Pane, width: u16) -> Page {
    let mut page = Page::new(width);
    match pane {
        Pane::Task => task(&mut page, app, desk),
        Pane::Tables => tables(&mut page, app, desk),
        Pane::Output => output(&mut page, app, desk),
        Pane::Editor => {}
    }
    page
}

pub fn faults(page: &mut Page, app: &App, course: usize, faults: &[Fault]) {
    for fault in faults {
        page.text(&format!("✗ {}", app.courses[course].sources.brief(fault)), theme::BAD);
        page.gap();
    }
}

fn task(page: &mut Page, app: &App, desk: &Desk) {
    faults(page, app, desk.course, &app.courses[desk.course].faults);
    let Some(lab) = &desk.lab else { return page.markdown(SCRATCHPAD) };
    page.markdown(&lab.briefing());
    let section = |page: &mut Page, title: &str| {
        page.gap();
        page.newest = page.lines.len();
        page.text(title, theme::HEADING);
    };
    let shown = app.standings.get(&desk.key).map_or(0, |standing| standing.hints_shown);
    for (index, hint) in lab.hints.iter().take(shown).enumerate() {
        section(page, &format!("Hint {} of {}", index + 1, lab.hints.len()));
        page.markdown(hint);
    }
    if let Some(solution) = lab.solution.as_ref().filter(|_| desk.shows_solution) {
        section(page, "Solution");
        page.sql(&solution.text);
        page.markdown(&lab.debrief);
    }
}

fn tables(page: &mut Page, app: &App, desk: &Desk) {
    let loaded = match desk.data.stage.get() {
        Some(Ok(stage)) => &stage.loaded,
        Some(Err(found)) => return faults(page, app, desk.course, found),
        None => return page.text("Loading…", theme::FAINT),
    };
    let database = desk
        .counterexample
        .as_ref()
        .filter(|_| desk.on_counterexample)
        .map_or(&loaded.visible, |it| &it.database.0);
    let heading = |page: &mut Page, name: &str, note: String| {
        page.gap();
        page.flow(
            &[Span::styled(name, theme::HEADING), Span::styled(format!("  {note}"), theme::FAINT)],
            "",
            "",
        );
    };
    let define = |page: &mut Page, table: &TableDef| {
        let column = |at: usize| {
            let column = &table.columns[at];
            vec![
                label(&column.name, theme::PLAIN),
                label(&column.declared.to_lowercase(), theme::FAINT),
                label(&table.notes(at), theme::FAINT),
            ]
        };
        page.grid((0..table.columns.len()).map(column).collect());
        table.checks.iter().for_each(|check| page.text(&format!("check {check}"), theme::FAINT));
        page.gap();
    };
    // Where only one of them can be seen at a time, rows matter more than types.
    let rows_come_first =
        desk.on_counterexample || layout::pane(app, desk, Pane::Tables).height < 14;
    for (table, rows) in loaded.schema.tables.iter().zip(&database.0) {
        heading(page, &table.name, count(rows.len(), "row"));
        if !rows_come_first {
            define(page, table);
        }
        page.table(&table.with_rows(&rows[..rows.len().min(SHOWN_ROWS)]), SHOWN_ROWS);
        if rows.len() > SHOWN_ROWS {
            page.text(
                &format!(
                    "and {}: SELECT shows them all",
                    count(rows.len() - SHOWN_ROWS, "more row")
                ),
                theme::FAINT,
            );
        }
    }
    for table in loaded.schema.tables.iter().filter(|_| rows_come_first) {
        heading(page, &table.name, "columns".into());
        define(page, table);
    }
}

fn output(page: &mut Page, app: &App, desk: &Desk) {
    match (&desk.output, &desk.lab) {
        _ if let Some(doing) = app.busy => {
            page.text(&format!("{doing}… {} cancels.", Action::Cancel.key()), theme::FAINT)
        }
        (Output::Graded(grade, _), Some(lab)) => page.verdict(grade, lab),
        (Output::Broken(found), _) => {
            page.text("The lesson itself has a fault, which is not your doing:", theme::TITLE);
            faults(page, app, desk.course, found);
        }
        (Output::Ran(run, tab), _) => {
            run.notes.iter().for_each(|note| page.text(note, theme::BAD));
            match (
                &run.error,
                run.plan.clone().or_else(|| plan_text(run.results.get(*tab)?)),
                &run.story,
            ) {
                (Some(error), ..) => page.finding(error, theme::BAD),
                (_, Some(plan), _) => page.plan(&plan),
                (_, _, Some(story)) => page.story(story),
                _ => page.text("It ran, and returned no rows.", theme::FAINT),
            }
        }
        (_, lab) => {
            page.text(&format!("{} or F5 runs your SQL.", Action::Run.key()), theme::FAINT);
            if lab.is_some() {
                page.text(&format!("{} or F6 grades it.", Action::Grade.key()), theme::FAINT);
            }
            let pane = Action::NextPane.key();
            let zoom = Action::Zoom.key();
            page.text(
                &format!("{pane} moves to the next pane, to scroll it. {zoom} zooms it."),
                theme::FAINT,
            );
        }
    }
}
