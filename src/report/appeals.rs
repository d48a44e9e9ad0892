//! Several results files as one: for a student and a lab, a later file replaces an earlier one.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::owners::Owners;
use super::student::squeezed;
use super::{Record, Roster, Student, points_or_ungraded};
use crate::grade::Verdict;

#[derive(Default)]
pub struct Merged {
    /// Each student's results for each lab. One file may hold several.
    results: BTreeMap<(Student, String), Vec<Record>>,
    /// Each lab's place in the first file that has it, and its points in the last.
    labs: HashMap<String, (usize, Option<f64>)>,
    /// What the course site wants each student's feedback to be called.
    site_names: HashMap<Student, String>,
    /// A line for each score that a later file changed, or failed to.
    pub changes: Vec<String>,
}

impl Merged {
    pub fn add_file(&mut self, records: Vec<Record>, roster: Option<&Roster>) {
        let known: BTreeSet<_> = self.results.keys().map(|(student, _)| student.clone()).collect();
        let mut same_as = HashMap::new();
        let mut later: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for record in records {
            let student = same_as.entry(record.who()).or_insert_with_key(|student| {
                let earlier = earlier_self(student, &known, roster);
                if earlier.is_none() && !known.is_empty() && record.verdict != Verdict::Missing {
                    self.changes
                        .push(format!("{} is in no earlier file, and was added.", student.name));
                }
                earlier.unwrap_or(student).clone()
            });
            if record.who() == *student {
                self.site_names
                    .extend(record.feedback_file.clone().map(|name| (student.clone(), name)));
            }
            self.labs.entry(record.lab.clone()).or_insert((record.position, None)).1 =
                record.points;
            later.entry((student.clone(), record.lab.clone())).or_default().push(record);
        }
        for (key, records) in later {
            let earlier = self.results.entry(key.clone()).or_default();
            let (Some(old), Some(new)) = (best(earlier), best(&records)) else {
                *earlier = records;
                continue;
            };
            let lead = format!("{}, {}:", key.0.name, key.1);
            match new.verdict {
                // An appeal is usually for one lab, and says nothing of the others.
                Verdict::Missing => continue,
                Verdict::Ungraded if old.verdict != Verdict::Ungraded => {
                    self.changes.push(format!(
                        "{lead} ungraded in the later file, so the earlier score stands."
                    ));
                    continue;
                }
                _ if new.score != old.score => self.changes.push(format!(
                    "{lead} score {} is now {}.",
                    points_or_ungraded(old.score),
                    points_or_ungraded(new.score)
                )),
                _ => {}
            }
            let late = old.late;
            let as_handed_in = |record: Record| Record { late: late || record.late, ..record };
            *earlier = records.into_iter().map(as_handed_in).collect();
        }
    }

    /// With one spelling of each student, and one place for each lab.
    pub fn into_records(self) -> impl Iterator<Item = Record> {
        self.results.into_iter().flat_map(move |((student, lab), records)| {
            let ((position, points), feedback_file) =
                (self.labs[&lab], self.site_names.get(&student).cloned());
            records.into_iter().map(move |record| Record {
                student: student.name.clone(),
                student_id: student.id.clone(),
                feedback_file: feedback_file.clone(),
                position,
                points,
                ..record
            })
        })
    }
}

fn best(records: &[Record]) -> Option<&Record> {
    records.iter().reduce(|best, next| if next.rank() > best.rank() { next } else { best })
}

/// An appeal is often graded from a folder with the student's name, and without the site's id. A member's
/// appeal is their group's.
fn earlier_self<'a>(
    student: &Student,
    known: &'a BTreeSet<Student>,
    roster: Option<&Roster>,
) -> Option<&'a Student> {
    if let Some(same) = known.get(student) {
        return Some(same);
    }
    let place = |student: &Student| match roster?.owners(student) {
        Owners::Known(owners) => Some(owners),
        _ => None,
    };
    let (name, own_place) = (squeezed(student.bare_name()), place(student));
    let is_same = |other: &&Student| {
        let ids_differ = student.id.as_ref().zip(other.id.as_ref()).is_some_and(|(a, b)| a != b);
        (!ids_differ && squeezed(other.bare_name()) == name)
            || own_place
                .as_ref()
                .zip(place(other))
                .is_some_and(|(own, theirs)| own.iter().all(|it| theirs.contains(it)))
    };
    let mut matches = known.iter().filter(is_same);
    matches.next().filter(|_| matches.next().is_none())
}
