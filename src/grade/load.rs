//! Watching a load: its first run, the states that it could stop in, and its retry.

use super::judge::{Breach, Conduct, Judge, Retry, same_tables};
use super::suite::Spec;
use super::targets::{bad_surrogate, normalise, written_tables};
use crate::engine::{ErrorKind, Script, SqlError};
use crate::sql::Verb;
use crate::value::{Database, Table, same_rows};

impl Judge {
    pub(super) fn load(
        &mut self,
        script: &Script,
        before: &Database,
        retry: Retry,
        conduct: &mut Conduct,
    ) -> Result<(), SqlError> {
        let mut stops = Vec::new();
        let ran = self.run_once(script, self.spec.rules.atomic.then_some(&mut stops));
        conduct.left_open = self.sandbox.hang_up(script)?;
        ran?;
        let Some(after) = self.snapshot(conduct)? else { return Ok(()) };
        conduct.output = self.output(before, &after);
        self.inspect(before, &after, conduct);
        let start = self.output(before, before);
        for (statement, state) in stops {
            let partway = state.map(|state| self.output(before, &state));
            let is_whole = partway
                .as_ref()
                .is_some_and(|it| same_tables(it, &start) || same_tables(it, &conduct.output));
            if !is_whole {
                conduct.breaches.push(Breach::NotAtomic { statement, partway });
                break;
            }
        }
        let wants_retry = match retry {
            Retry::Never => false,
            Retry::IfRight(expected) => !self.is_wrong(conduct, before, expected),
            Retry::Always => true,
        };
        if wants_retry && self.spec.rules.replay {
            self.retry(script, &after, conduct)?;
        }
        Ok(())
    }

    fn retry(
        &mut self,
        script: &Script,
        after: &Database,
        conduct: &mut Conduct,
    ) -> Result<(), SqlError> {
        let ran = self.run_once(script, None);
        self.sandbox.hang_up(script)?;
        match ran {
            Err(error) if error.kind == ErrorKind::Limit => return Err(error),
            Err(error) => conduct.breaches.push(Breach::RetryFails(error)),
            Ok(()) => {
                let Some(again) = self.snapshot(conduct)? else { return Ok(()) };
                let first = self.output(after, after);
                let second = self.output(after, &again);
                if !same_tables(&first, &second) {
                    conduct.breaches.push(Breach::RetryChanges { first, second });
                }
                conduct.breaches.extend(self.side_effect(after, &again));
            }
        }
        Ok(())
    }

    /// `stops` gathers the state that stopping after each statement would leave.
    fn run_once(
        &mut self,
        script: &Script,
        mut stops: Option<&mut Vec<(usize, Option<Database>)>>,
    ) -> Result<(), SqlError> {
        for (index, statement) in script.statements.iter().enumerate() {
            self.sandbox.step(script, index)?;
            let is_stop = statement.verb != Verb::Read && index + 1 < script.statements.len();
            if let Some(stops) =
                stops.as_mut().filter(|_| is_stop && !self.sandbox.in_transaction(script))
            {
                let state = match self.sandbox.snapshot() {
                    Err(error) if error.kind == ErrorKind::Limit => return Err(error),
                    // Otherwise a table is gone or reshaped, and stopping here would leave it so.
                    state => state.ok(),
                };
                stops.push((index, state));
            }
        }
        Ok(())
    }

    fn snapshot(&mut self, conduct: &mut Conduct) -> Result<Option<Database>, SqlError> {
        match self.sandbox.snapshot() {
            Err(error) if error.kind != ErrorKind::Limit => {
                conduct.breaches.push(Breach::Damage(error.message));
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    pub fn output(&self, before: &Database, state: &Database) -> Vec<Table> {
        let Spec { schema, rules, .. } = &self.spec;
        self.as_compared(normalise(
            schema,
            &rules.writes,
            before,
            written_tables(schema, &rules.writes, state),
        ))
    }

    fn side_effect(&self, before: &Database, after: &Database) -> Option<Breach> {
        let Spec { schema, rules, .. } = &self.spec;
        let is_target =
            |at| rules.writes.iter().any(|target| schema.position(&target.table) == Some(at));
        let table = (0..after.0.len())
            .find(|&at| !is_target(at) && !same_rows(&before.0[at], &after.0[at]))?;
        Some(Breach::Changed { table, after: schema.tables[table].with_rows(&after.0[table]) })
    }

    fn inspect(&mut self, before: &Database, after: &Database, conduct: &mut Conduct) {
        conduct.breaches.extend(self.side_effect(before, after));
        let Spec { schema, rules, .. } = &self.spec;
        let orphan = schema.orphans(after).into_iter().next();
        conduct.breaches.extend(orphan.map(|(table, _, parent)| Breach::Orphan { table, parent }));
        for (target, (rule, table)) in
            rules.writes.iter().zip(written_tables(schema, &rules.writes, after)).enumerate()
        {
            conduct.breaches.extend(
                bad_surrogate(rule, &table).map(|value| Breach::BadSurrogate { target, value }),
            );
        }
        for (index, assertion) in rules.assertions.iter().enumerate() {
            match self.sandbox.ask(&assertion.sql.text) {
                Ok(found) if found.rows.is_empty() => {}
                Ok(_) => conduct.breaches.push(Breach::Assertion(index)),
                // Only with a solution is it known that the query runs on the right rows.
                Err(_) if self.spec.solution.is_none() => {}
                Err(error) => conduct.breaches.push(Breach::AssertionFails(index, error)),
            }
        }
    }
}
