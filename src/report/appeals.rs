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
        let known = Known::new(self.results.keys().map(|(student, _)| student).collect(), roster);
        let mut same_as = HashMap::new();
        let mut later: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for record in records {
            let student = same_as.entry(record.who()).or_insert_with_key(|student| {
                let earlier = known.earlier_self(student, roster);
                if earlier.is_none()
                    && !known.by_name.is_empty()
                    && record.verdict != Verdict::Missing
                {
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

/// The students of the earlier files.
#[derive(Default)]
struct Known {
    by_name: HashMap<String, BTreeSet<Student>>,
    by_place_on_roster: HashMap<usize, BTreeSet<Student>>,
}

impl Known {
    fn new(students: BTreeSet<&Student>, roster: Option<&Roster>) -> Self {
        let mut known = Self::default();
        for student in students {
            known.by_name.entry(squeezed(student.bare_name())).or_default().insert(student.clone());
            for place in places(student, roster) {
                known.by_place_on_roster.entry(place).or_default().insert(student.clone());
            }
        }
        known
    }

    /// An appeal is often graded from a folder with the student's name, and without the site's id.
    /// A member's appeal is their group's.
    fn earlier_self(&self, student: &Student, roster: Option<&Roster>) -> Option<&Student> {
        let namesakes = self.by_name.get(&squeezed(student.bare_name()));
        if let Some(same) = namesakes.and_then(|all| all.get(student)) {
            return Some(same);
        }
        let has_no_other_id =
            |other: &&Student| student.id.is_none() || other.id.is_none() || student.id == other.id;
        let mut matches: BTreeSet<_> =
            namesakes.into_iter().flatten().filter(has_no_other_id).collect();
        for place in places(student, roster) {
            matches.extend(self.by_place_on_roster.get(&place).into_iter().flatten());
        }
        matches.pop_first().filter(|_| matches.is_empty())
    }
}

fn places(student: &Student, roster: Option<&Roster>) -> Vec<usize> {
    match roster.map(|roster| roster.owners(student)) {
        Some(Owners::Known(places)) => places,
        Some(Owners::GroupOf(member)) => vec![member],
        _ => vec![],
    }
}
