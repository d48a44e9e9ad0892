//! Finding out which answer of a chunk a worker died of, or that none is to blame.

use super::process::Death;
use super::protocol::Limits;
use crate::grade::{Grade, Verdict};

pub enum Blame {
    Answer(String),
    Ours(String),
}

impl Blame {
    /// For a worker that had just one answer.
    pub fn of(death: &Death, Limits { cpu_seconds, memory_mib }: Limits) -> Self {
        match death {
            Death::Overran(Some(_)) => Self::Answer(format!(
                "It was stopped after {cpu_seconds} s of CPU time. Look for endless recursion, or a join without a condition."
            )),
            Death::Crashed | Death::Aborted(Some(_)) => Self::Answer(format!(
                "It needed more than the {memory_mib} MiB of memory allowed, or crashed the engine."
            )),
            Death::Overran(None) => Self::Ours("the lesson's own SQL ran out of time".into()),
            Death::Aborted(None) => Self::Ours("the lesson's own SQL ran out of memory".into()),
            Death::Killed => Self::Ours("its workers were killed again and again, perhaps as the machine is short of memory".into()),
            Death::Failed(reason) | Death::Unready(reason) => Self::Ours(reason.clone()),
        }
    }
}

/// Answers to give one worker, by their places in the chunk.
pub struct Group {
    pub members: Vec<usize>,
    /// One answer, alone in a fresh worker. Only then can it be blamed for memory or a crash.
    pub is_on_trial: bool,
}

pub struct Groups {
    waiting: Vec<Group>,
    grades: Vec<Option<Grade>>,
}

impl Groups {
    pub fn new(answers: usize) -> Self {
        let mut groups = Self { waiting: vec![], grades: vec![None; answers] };
        groups.try_together((0..answers).collect());
        groups
    }

    pub fn next_group(&mut self) -> Option<Group> {
        self.waiting.pop()
    }

    fn try_together(&mut self, members: Vec<usize>) {
        if !members.is_empty() {
            self.waiting.push(Group { members, is_on_trial: false });
        }
    }

    fn try_alone(&mut self, answer: usize) {
        self.waiting.push(Group { members: vec![answer], is_on_trial: true });
    }

    pub fn graded(&mut self, group: Group, grades: Vec<Grade>) {
        for (answer, grade) in group.members.into_iter().zip(grades) {
            if grade.verdict == Verdict::Limit && !group.is_on_trial {
                self.try_alone(answer);
            }
            self.grades[answer] = Some(grade);
        }
    }

    /// `grade` is for whichever answers this death settles.
    pub fn died(&mut self, group: Group, death: &Death, grade: impl FnOnce() -> Grade) {
        let Group { mut members, is_on_trial } = group;
        let is_final = is_on_trial || matches!(death, Death::Unready(_));
        match *death {
            _ if is_final => {
                let grade = grade();
                members.into_iter().for_each(|answer| self.grades[answer] = Some(grade.clone()));
            }
            Death::Overran(Some(at)) if at < members.len() => {
                self.grades[members.remove(at)] = Some(grade());
                self.try_together(members);
            }
            Death::Aborted(Some(at)) if at < members.len() => {
                self.try_alone(members.remove(at));
                self.try_together(members);
            }
            _ if members.len() > 1 => {
                self.try_together(members.split_off(members.len() / 2));
                self.try_together(members);
            }
            _ => self.try_alone(members[0]),
        }
    }

    pub fn finish(self) -> Vec<Grade> {
        let lost = || Grade::ungraded("sqldrill lost this answer's grade.");
        self.grades.into_iter().map(|grade| grade.unwrap_or_else(lost)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The verdicts of eight answers, of which the sixth kills its worker, and the tries that it took.
    fn settle(death: impl Fn(usize) -> Death) -> (Vec<Verdict>, usize) {
        let (mut groups, mut tries) = (Groups::new(8), 0);
        while let Some(group) = groups.next_group() {
            tries += 1;
            let Some(death) = group.members.iter().position(|&it| it == 5).map(&death) else {
                let passes = vec![Grade::new(Verdict::Pass, vec![]); group.members.len()];
                groups.graded(group, passes);
                continue;
            };
            groups.died(group, &death, || match Blame::of(&death, Limits::LESSON) {
                Blame::Answer(message) => Grade::over_limit(message),
                Blame::Ours(message) => Grade::ungraded(message),
            });
        }
        (groups.finish().iter().map(|grade| grade.verdict).collect(), tries)
    }

    fn only_the_sixth(verdict: Verdict) -> Vec<Verdict> {
        (0..8).map(|at| if at == 5 { verdict } else { Verdict::Pass }).collect()
    }

    #[test]
    fn a_hog_that_is_named_costs_two_more_tries() {
        assert_eq!(settle(|at| Death::Aborted(Some(at))), (only_the_sixth(Verdict::Limit), 3));
    }

    #[test]
    fn a_death_that_is_not_the_answer_s_gives_no_verdict() {
        for death in [Death::Aborted(None), Death::Overran(None), Death::Failed("bug".into())] {
            assert_eq!(settle(|_| death.clone()).0, only_the_sixth(Verdict::Ungraded));
        }
    }
}
