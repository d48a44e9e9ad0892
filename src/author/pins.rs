//! Rewriting the pinned outputs, and nothing else.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail};

use super::check::in_turn;
use crate::lesson::{Course, Lab, Rows};
use crate::output::write_whole;
use crate::worker::Pool;

/// Writes each solution's output to the file that its `expected` names. Gives the files written.
pub async fn update_pins(course: &Course, pool: &Pool) -> Result<Vec<PathBuf>> {
    let is_pinned = |lab: &&Arc<Lab>| lab.solution.is_some() && !lab.expected_files.is_empty();
    let labs: Vec<_> = course.labs().filter(is_pinned).collect();
    // Only the visible rows matter here, so the suite is built without its generated part.
    let light: Vec<_> = labs
        .iter()
        .map(|lab| Arc::new(Lab { generate: false, mistakes: vec![], ..Lab::clone(lab) }))
        .collect();
    // A lesson that is one file shares its folder with others.
    let beside = course
        .path
        .as_ref()
        .filter(|path| path.is_file())
        .and_then(|path| path.canonicalize().ok());
    let neighbours = beside.as_deref().and_then(Path::parent).map(Course::open);
    let inputs: Vec<_> =
        course.inputs.iter().chain(neighbours.iter().flat_map(|it| &it.inputs)).collect();
    let mut outputs = Vec::new();
    for (lab, audited) in
        labs.iter().zip(in_turn(pool, light.iter().map(|lab| pool.audit(lab))).await)
    {
        let audit = audited.audit;
        for (table, path) in lab.expected_files.iter().filter(|_| audit.fatal.is_empty()) {
            let is_for = |name: &str| name.eq_ignore_ascii_case(table);
            let exists =
                lab.expected.iter().any(|it| is_for(&it.table) && matches!(it.rows, Rows::Csv(_)));
            let pin = audit
                .pins
                .iter()
                .find(|pin| is_for(&pin.table) || (table.is_empty() && audit.pins.len() == 1));
            let Some(pin) = pin.filter(|_| audit.stale_pin.is_some() || !exists) else { continue };
            let mut rows = pin.rows.clone();
            if lab.rules.order_by.is_empty() {
                rows.rows.sort_by(|a, b| crate::value::compare_rows(a, b));
            }
            check_is_own(course, &inputs, lab, path)?;
            outputs.push((path.clone(), rows.to_csv(str::to_owned)));
        }
    }
    for (path, csv) in &outputs {
        write_whole(path, csv.as_bytes())
            .with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(outputs.into_iter().map(|(path, _)| path).collect())
}

/// Fails if a file that a lab would write is anything but that lab's one output.
fn check_is_own(course: &Course, inputs: &[&PathBuf], lab: &Lab, path: &Path) -> Result<()> {
    // On macOS and Windows, names that differ in case are one file.
    let is_it = |other: &Path| other.as_os_str().eq_ignore_ascii_case(path);
    let mut owners = course.labs().flat_map(|lab| {
        lab.expected_files.iter().filter(|(_, it)| is_it(it)).map(move |_| &lab.id)
    });
    let problem = match (owners.next(), owners.next()) {
        _ if inputs.iter().any(|it| is_it(it)) => "a lesson reads it as an input".to_owned(),
        (Some(first), Some(second)) => format!("it is named twice, by `{first}` and by `{second}`"),
        _ => return Ok(()),
    };
    let message = format!(
        "`expected` names {}, but {problem}. Give this output a file of its own. Nothing was written.",
        path.display()
    );
    bail!("{}", course.sources.brief(&lab.at.child("expected").fault(message)))
}
