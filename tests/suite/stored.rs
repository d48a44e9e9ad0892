//! What users stored with a released version still opens whole.

use crate::pty::Terminal;
use crate::support::*;

const LESSON: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");

fn with_old_progress() -> Place {
    let place = Place::new();
    place.write("home/progress.sqlite", include_bytes!("../fixtures/format-1/progress.sqlite"));
    place
}

#[test]
fn a_lesson_and_progress_of_format_1_open() {
    let place = with_old_progress();
    place.run(&format!("check {LESSON}")).ok();
    let list = place.run(&format!("--labs {LESSON} list --format json")).json();
    assert_eq!([&list[0]["status"], &list[1]["status"]], ["passed", "started"]);
    assert_eq!(list[0]["changed_since_pass"], false);
    Terminal::open(&place, &format!("--labs {LESSON} upsert"), (80, 24))
        .wait_for("-- a draft, café");
}

#[test]
fn progress_from_a_later_version_is_left_alone() {
    let place = with_old_progress();
    rusqlite::Connection::open(place.path("home/progress.sqlite"))
        .unwrap()
        .pragma_update(None, "user_version", 999)
        .unwrap();
    let before = std::fs::read(place.path("home/progress.sqlite")).unwrap();
    assert_has(&place.pipe("grade find-stale -", "SELECT 1").err, "a later sqldrill wrote it");
    assert_eq!(std::fs::read(place.path("home/progress.sqlite")).unwrap(), before);
}
