//! The loop: wait for an event, update, carry out the effects, draw. Idle, it does nothing at all.

use std::io::{self, Write};
use std::path::Path;
use std::pin::pin;
use std::time::Duration;

use anyhow::Result;
use crossterm::clipboard::CopyToClipboard;
use crossterm::event::EventStream;
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::{FuturesUnordered, StreamExt};

use super::state::{App, Data, Effect, Event};
use super::store::Store;
use super::terminal::Terminal;
use super::update::update;
use super::view;
use crate::lesson::{Course, Fault};
use crate::platform;
use crate::value::text::printable_lines;
use crate::watch::Changes;
use crate::worker::{Pool, Stage};

/// How long an edit waits to be saved, which is the most that a kill can cost.
const SAVE_DELAY: Duration = Duration::from_millis(300);

type Jobs<'a> = FuturesUnordered<LocalBoxFuture<'a, Event>>;

pub async fn run(course: Course, lab: Option<&str>, pool: Pool) -> Result<()> {
    let (sender, mut from_store) = tokio::sync::mpsc::unbounded_channel();
    let mut app = App::new(course, Store::start(sender), crossterm::terminal::size()?.into());
    if let Some(id) = lab {
        app.open_named(id).map_err(anyhow::Error::msg)?;
    }
    let outcome = event_loop(&mut app, &pool, &mut from_store).await;

    update(&mut app, Event::SaveDue);
    let App { store, mut unsaved, mut save_problem, .. } = app;
    store.finish();
    while let Ok(event) = from_store.try_recv() {
        match event {
            Event::Saved { key, sql, .. } => {
                unsaved.retain(|other, text| *other != key || *text != sql)
            }
            Event::SaveFailed(problem) => save_problem = Some(problem),
            _ => {}
        }
    }
    if let Some(problem) = save_problem {
        let drafts = unsaved.iter().map(|(key, sql)| {
            format!("\n\n-- Not saved, so copy it from here: {}\n{sql}", key.lab)
        });
        writeln!(io::stderr(), "{}", printable_lines(&(problem + &drafts.collect::<String>())))?;
    }
    outcome
}

async fn event_loop(
    app: &mut App,
    pool: &Pool,
    from_store: &mut tokio::sync::mpsc::UnboundedReceiver<Event>,
) -> Result<()> {
    let mut ended = Box::pin(platform::termination()?);
    let mut terminal = Terminal::open()?;
    let mut input = EventStream::new();
    // `job` holds only the newest run or grade, and `preparing` only the newest lab's set-up.
    let mut job = Jobs::new();
    let mut preparing = Jobs::new();
    let mut timers = Jobs::new();
    let mut changes = None;
    loop {
        for effect in std::mem::take(&mut app.effects) {
            match effect {
                Effect::Quit => return Ok(()),
                Effect::Cancel => job.clear(),
                Effect::Run(data, request, example) => {
                    job.clear();
                    job.push(Box::pin(async move {
                        match stage(pool, &data).await {
                            Ok(stage) => Event::Ran(Ok(pool.run(stage, *request).await), example),
                            Err(faults) => Event::Ran(Err(faults), example),
                        }
                    }));
                }
                Effect::Grade(lab, sql) => {
                    job.clear();
                    job.push(Box::pin(async move {
                        let grade = pool.grade_in_halves(&lab, &sql).await;
                        Event::Graded(lab, sql, grade)
                    }));
                }
                Effect::Prepare(data, lab) => {
                    preparing.clear();
                    preparing.push(Box::pin(async move {
                        stage(pool, &data).map(|_| Event::Prepared).await
                    }));
                    // Grading the starter leaves workers warm for the first real answer. They start
                    // one after the other, so as not to hold up the tables.
                    preparing.extend(lab.map(|lab| {
                        async move {
                            if pool.grade_one(&lab, lab.starter_text()).await.is_ok() {
                                pool.grade_in_halves(&lab, lab.starter_text()).map(drop).await;
                            }
                            Event::Prepared
                        }
                        .boxed_local()
                    }));
                }
                Effect::ScheduleSave if timers.is_empty() => {
                    timers.push(Box::pin(tokio::time::sleep(SAVE_DELAY).map(|()| Event::SaveDue)))
                }
                Effect::ScheduleSave => {}
                Effect::Copy(text) => {
                    crossterm::execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))?
                }
                Effect::EditElsewhere(text) => {
                    // The stream's thread would otherwise read the editor's keys.
                    drop(input);
                    let edited = terminal.edit_elsewhere(&text);
                    // A Ctrl+C typed in the editor was not meant for us.
                    tokio::task::yield_now().await;
                    ended = Box::pin(platform::termination()?);
                    input = EventStream::new();
                    let (width, height) = crossterm::terminal::size()?;
                    update(app, Event::Terminal(crossterm::event::Event::Resize(width, height)));
                    update(app, Event::EditedElsewhere(edited));
                }
                Effect::WatchCourses => {
                    pool.forget_suites();
                    changes = watch(&app.courses);
                }
            }
        }
        if !app.effects.is_empty() {
            continue;
        }
        // Keys that are already waiting are handled first, so that a burst of them is drawn once.
        let mut next_input = pin!(input.next());
        let waiting = std::future::poll_fn(|context| {
            std::task::Poll::Ready(next_input.as_mut().poll(context))
        })
        .await;
        let event = match waiting {
            std::task::Poll::Ready(event) => event.transpose()?.map(Event::Terminal),
            std::task::Poll::Pending => {
                terminal.0.draw(|frame| view::draw(frame, app))?;
                tokio::select! {
                    event = next_input => event.transpose()?.map(Event::Terminal),
                    Some(event) = job.next() => Some(event),
                    Some(event) = preparing.next() => Some(event),
                    Some(event) = timers.next() => Some(event),
                    Some(event) = from_store.recv() => Some(event),
                    Some(()) = async { Changes::next(changes.as_mut()?).map(Some).await } => Some(Event::FilesChanged),
                    () = &mut ended => None,
                }
            }
        };
        let Some(event) = event else { return Ok(()) };
        update(app, event);
    }
}

async fn stage<'a>(pool: &Pool, data: &'a Data) -> Result<&'a Stage, Vec<Fault>> {
    data.stage
        .get_or_init(|| pool.inspect(&data.dataset, &data.tables, &data.at))
        .await
        .as_ref()
        .map_err(Clone::clone)
}

/// Watches the folders that the courses on disk were read from.
fn watch(courses: &[Course]) -> Option<Changes> {
    let on_disk: Vec<_> =
        courses.iter().filter_map(|course| Some((course.path.as_ref()?, course))).collect();
    let is_lesson_file = |path: &Path| {
        path.extension().is_some_and(|it| {
            ["yaml", "yml", "csv", "tsv", "sql"].iter().any(|known| it.eq_ignore_ascii_case(known))
        })
    };
    let mut changes = (!on_disk.is_empty()).then(|| Changes::new(is_lesson_file).ok())??;
    for (path, course) in on_disk {
        let inside = if path.is_dir() { path.join("lesson.yaml") } else { path.clone() };
        for file in course.sources.files().map(Path::new).chain([inside.as_path()]) {
            // A built-in dataset has no folder, and a course without reloading still works.
            let _ = changes.watch_beside(file);
        }
    }
    Some(changes)
}
