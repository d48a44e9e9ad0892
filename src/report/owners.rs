//! Which students on a roster some work belongs to.

use std::collections::HashSet;

use unicode_normalization::UnicodeNormalization;

use super::roster::{Roster, group_key};
use super::student::{Student, squeezed};

/// Students are given by their index on the roster.
pub(super) enum Owners {
    Known(Vec<usize>),
    /// A Canvas group, of which a download names one member.
    GroupOf(usize),
    OneOf(Vec<usize>),
    Nobody,
}

impl Owners {
    fn of(candidates: Vec<usize>) -> Self {
        match candidates.len() {
            0 => Self::Nobody,
            1 => Self::Known(candidates),
            _ => Self::OneOf(candidates),
        }
    }

    pub fn candidates(&self) -> &[usize] {
        match self {
            Self::Known(all) | Self::OneOf(all) => all,
            Self::GroupOf(member) => std::slice::from_ref(member),
            Self::Nobody => &[],
        }
    }
}

impl Roster {
    pub fn has_id(&self, id: &str) -> bool {
        self.by_id.contains_key(id)
    }

    /// Whether somebody has both this id and this name.
    pub fn has_user(&self, student: &Student) -> bool {
        self.numbered(student).iter().any(|at| self.spelled_as(&student.name).contains(at))
    }

    fn numbered(&self, student: &Student) -> &[usize] {
        student.id.as_ref().and_then(|id| self.by_id.get(id)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn owners(&self, student: &Student) -> Owners {
        if self.is_canvas_export()
            && let Some(id) = &student.id
        {
            return self.canvas_owners(student, id);
        }
        let name = student.bare_name();
        let mut named = self.spelled_as(name).to_vec();
        let members = self.by_group.get(&group_key(name));
        // A worksheet has groups only if they hand in together.
        if let Some(members) = members.filter(|_| named.is_empty() || self.is_moodle_worksheet()) {
            return Owners::Known(members.clone());
        }
        // The download's ids may not be the roster's, and can point at somebody else.
        let may_be_a_group = student.is_from_moodle || self.is_moodle_worksheet();
        let mut numbered = self.numbered(student).to_vec();
        numbered.retain(|&at| match named.is_empty() {
            true => !may_be_a_group || self.may_be_called(at, name),
            false => named.contains(&at),
        });
        if !numbered.is_empty() {
            return Owners::of(numbered);
        }
        let is_exact = |&at: &usize| self.students[at].1.name.nfc().eq(name.nfc());
        if named.iter().any(is_exact) {
            named.retain(is_exact);
        }
        Owners::of(named)
    }

    /// Whether a name in a Moodle download can stand for this student: `Participant` does under
    /// anonymous marking, and an older Moodle writes `Team Red-Ana Quill`.
    fn may_be_called(&self, at: usize, name: &str) -> bool {
        let (row, listed) = &self.students[at];
        let identifier = self.cell(*row, "identifier");
        let anonymous = identifier.and_then(|it| it.rsplit_once(' ')).map(|(word, _)| word);
        let is_nameless = identifier == Some(&listed.name) && self.by_group.is_empty();
        let mut spellings = [Some(listed.name.as_str()), anonymous].into_iter().flatten();
        is_nameless || spellings.any(|it| squeezed(name).ends_with(&squeezed(it)))
    }

    fn canvas_owners(&self, student: &Student, id: &str) -> Owners {
        let name = student.bare_name();
        // With no roster at hand, a file's name that starts with a number can shift the ids.
        if let Some((name, id)) = name.rsplit_once('_') {
            let unshifted = Student { id: Some(id.to_owned()), ..Student::named(name) };
            if self.has_user(&unshifted) {
                return Owners::of(self.numbered(&unshifted).to_vec());
            }
        }
        let is_from_download = name != id && !name.contains(|c: char| c.is_uppercase() || c == ' ');
        match *self.numbered(student) {
            // Then it may be one of the other ids on a student's line.
            [] => Owners::of(self.spelled_as(id).to_vec()),
            [only] if is_from_download && !self.spelled_as(name).contains(&only) => {
                Owners::GroupOf(only)
            }
            ref numbered => Owners::of(numbered.to_vec()),
        }
    }

    /// Whether work that matches nobody is surely not from somebody here under another name.
    pub(super) fn rules_out(&self, student: &Student) -> bool {
        let has_site_s_id = student.id.as_ref().is_some_and(|id| id.parse::<u64>().is_ok());
        has_site_s_id
            && (self.is_canvas_export()
                || self.is_moodle_worksheet() && self.numbered(student).is_empty())
    }

    /// Those who cannot be any of the students present, or in a group with one.
    pub fn absent<'a>(&self, present: impl Iterator<Item = &'a Student>) -> Vec<Student> {
        let owners: Vec<_> = present.map(|student| self.owners(student)).collect();
        if owners.iter().any(|it| matches!(it, Owners::GroupOf(_))) {
            return vec![];
        }
        let present: HashSet<_> = owners.iter().flat_map(Owners::candidates).collect();
        let absent = self.students.iter().enumerate().filter(|(index, _)| !present.contains(index));
        absent.map(|(_, (_, student))| student.clone()).collect()
    }

    /// A warning, unless it is clear whose the work is.
    pub fn doubt(&self, student: &Student) -> Option<String> {
        let problem = match self.owners(student) {
            Owners::Known(_) => return None,
            Owners::Nobody => "is not on the roster",
            Owners::OneOf(_) => "could be more than one student on the roster",
            Owners::GroupOf(_) => "is a group, and Canvas names only one of its members",
        };
        Some(format!("{} {problem}.", student.name))
    }

    /// A student as the roster names them, and a group with its members.
    pub(super) fn name_of(&self, student: &Student) -> String {
        let name = |at: &usize| self.students[*at].1.name.as_str();
        match self.owners(student) {
            Owners::Known(members)
                if self.by_group.get(&group_key(student.bare_name())) == Some(&members) =>
            {
                format!(
                    "{} ({})",
                    student.name,
                    members.iter().map(name).collect::<Vec<_>>().join("; ")
                )
            }
            Owners::Known(only) => {
                format!("{}{}", name(&only[0]), &student.name[student.bare_name().len()..])
            }
            Owners::GroupOf(member) => format!("{} ({} and others)", student.name, name(&member)),
            Owners::OneOf(_) | Owners::Nobody => student.name.clone(),
        }
    }
}
