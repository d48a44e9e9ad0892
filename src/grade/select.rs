//! Choosing a few generated databases that together tell wrong answers from the solution.

use serde::{Deserialize, Serialize};

use super::budget::Budget;
use super::judge::{Judge, Retry, SMALL_ROWS, Unfit, same_tables};
use super::suite::{Expected, Origin, Trial};
use crate::engine::{Scan, Script};
use crate::generate::{Forge, goals, mutants, smallest};
use crate::lesson::Mistake;

use crate::value::{Database, Pairing, Table, pair_rows};

const MOST_GOALS: usize = 40;
const TURNS_FOR_AN_UPDATE: usize = 4;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Strength {
    pub mutants: usize,
    /// The mutants that no database tells from the solution.
    pub survivors: Vec<String>,
    pub databases: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Mistake,
    Mutant,
    Goal,
}

/// SQL that some database should tell from the solution.
struct Suspect {
    script: Script,
    role: Role,
}

#[derive(Default)]
pub struct Selection {
    pub strength: Strength,
    /// For each caught mistake, a trial that catches it.
    pub witnesses: Vec<usize>,
    pub weakness: Option<String>,
    /// The first legal database on which the solution failed, and the first on which it was ambiguous.
    pub unfit: Vec<(Database, Scan, Unfit)>,
}

/// Adds generated trials after the written ones. Without a forge it only measures those.
pub fn select(
    judge: &mut Judge,
    trials: &mut Vec<Trial>,
    mut forge: Option<Forge>,
    mistakes: &[Mistake],
) -> Selection {
    let dialect = judge.spec.schema.dialect;
    let budget = Budget::of(dialect, judge.spec.rules.kind);
    let mut selection = Selection::default();
    let mut alive = suspects(judge, mistakes, &trials[0].database);
    selection.strength.mutants = alive.iter().filter(|it| it.role == Role::Mutant).count();
    for (index, trial) in
        trials.iter().enumerate().filter(|(_, it)| it.database.row_count() <= SMALL_ROWS)
    {
        let caught = caught(judge, &alive, trial);
        selection.retire(&mut alive, &caught, index);
    }

    let written = trials.len();
    let (mut varied, mut dull) = (0, 0);
    for attempt in 0..budget.tried {
        alive.retain(|it| it.role != Role::Goal || attempt < budget.tried_for_goals);
        let Some(forge) = forge.as_mut().filter(|_| varied < budget.varied || !alive.is_empty())
        else {
            break;
        };
        let is_edge = attempt < forge.edge_cases();
        let recipe = budget.recipe(attempt.checked_sub(forge.edge_cases()), varied);
        let Some(database) = forge.next(recipe, &mut judge.sandbox) else { continue };
        // The rows are in random order already, unless the engine reads them in key order.
        let scan = if dialect.traits().reversal.is_some() && attempt % 3 == 1 {
            Scan::Reversed
        } else {
            Scan::Forward
        };
        let Some(output) =
            selection.fit(judge.reference(&database, scan, Retry::Never), &database, scan)
        else {
            continue;
        };
        let is_dull = is_dull(judge, &database, &output);
        // A load's bugs are mostly in its updates, so its first seed waits a little for one.
        let must_update = judge.is_load()
            && forge.seed_count() == 0
            && attempt < forge.edge_cases() + TURNS_FOR_AN_UPDATE;
        if !is_edge
            && forge.seed_count() < budget.seeds
            && let Some(seed) = productive_core(judge, &database, &output, must_update)
        {
            forge.add_seed(&seed);
        }
        let trial =
            Trial { origin: Origin::Generated, database, scan, expected: Expected::Rows(output) };
        let caught = caught(judge, &alive, &trial);
        if !is_edge
            && forge.model_count() < budget.models
            && let Some(last) = caught.iter().rposition(|is_caught| *is_caught)
        {
            forge.add_model(&catching_core(judge, &alive[last], &trial));
        }
        // Some databases with nothing to return are needed, to catch an answer that returns too much.
        let is_wanted =
            varied < budget.varied && (!is_dull || dull < (attempt / 8).min(budget.varied));
        if (is_edge || is_wanted || caught.contains(&true))
            && selection
                .fit(judge.sure_reference(&trial.database, scan), &trial.database, scan)
                .is_some()
        {
            selection.retire(&mut alive, &caught, trials.len());
            varied += usize::from(!is_edge && !is_dull);
            dull += usize::from(!is_edge && is_dull);
            trials.push(trial);
        }
    }
    selection.strength.databases = trials.len() - written;
    selection.strength.survivors =
        alive.into_iter().filter(|it| it.role == Role::Mutant).map(|it| it.script.text).collect();
    selection.weakness =
        forge.and_then(|forge| selection.weakness(judge, &trials[written..], varied, forge));
    selection
}

/// The lab's mistakes, and those variants of its solution that the engine accepts.
fn suspects(judge: &mut Judge, mistakes: &[Mistake], visible: &Database) -> Vec<Suspect> {
    let spec = &judge.spec;
    let mut all: Vec<_> = mistakes.iter().map(|it| (it.sql.text.clone(), Role::Mistake)).collect();
    if let Some(solution) = &spec.solution {
        all.extend(
            mutants(solution, &spec.schema, &spec.rules).into_iter().map(|sql| (sql, Role::Mutant)),
        );
        all.extend(
            goals(solution, &spec.schema).into_iter().take(MOST_GOALS).map(|sql| (sql, Role::Goal)),
        );
    }
    let admit = |(sql, role): (String, Role)| {
        let script = judge.admit_own(&sql).ok()?;
        (role == Role::Mistake || judge.runs(&script, visible)).then_some(Suspect { script, role })
    };
    all.into_iter().filter_map(admit).collect()
}

fn caught(judge: &mut Judge, suspects: &[Suspect], trial: &Trial) -> Vec<bool> {
    let Trial { database, scan, expected, .. } = trial;
    let is_caught = |suspect: &Suspect| {
        let retry =
            if suspect.role == Role::Goal { Retry::Never } else { Retry::IfRight(expected) };
        let conduct = judge.observe_impatiently(&suspect.script, database, *scan, retry);
        judge.is_wrong(&conduct, database, expected)
    };
    suspects.iter().map(is_caught).collect()
}

/// The fewest rows of a trial that catch a suspect. One change to them often catches its like.
fn catching_core(judge: &mut Judge, suspect: &Suspect, trial: &Trial) -> Database {
    smallest(&judge.spec.schema.clone(), &trial.database, |rows| {
        judge.reference(rows, trial.scan, Retry::Never).is_ok_and(|output| {
            let conduct =
                judge.observe_impatiently(&suspect.script, rows, trial.scan, Retry::Never);
            judge.is_wrong(&conduct, rows, &Expected::Rows(output))
        })
    })
}

/// The fewest rows of a database on which the solution does more than it does on none.
fn productive_core(
    judge: &mut Judge,
    database: &Database,
    output: &[Table],
    must_update: bool,
) -> Option<Database> {
    let idle =
        judge.reference(&Database::empty(database.0.len()), Scan::Forward, Retry::Never).ok()?;
    let is_productive = |judge: &Judge, rows: &Database, output: &[Table]| {
        !is_dull(judge, rows, output)
            && !same_tables(output, &idle)
            && (!must_update || replaces_a_row(judge, rows, output))
    };
    if !is_productive(judge, database, output) {
        return None;
    }
    Some(smallest(&judge.spec.schema.clone(), database, |rows| {
        let output = judge.reference(rows, Scan::Forward, Retry::Never);
        output.is_ok_and(|output| is_productive(judge, rows, &output))
    }))
}

fn replaces_a_row(judge: &Judge, database: &Database, output: &[Table]) -> bool {
    judge.output(database, database).iter().zip(output).any(|(before, after)| {
        let Pairing { left_only, right_only, .. } = pair_rows(&before.rows, &after.rows);
        !left_only.is_empty() && !right_only.is_empty()
    })
}

/// Whether a query returns nothing, or a load changes nothing.
fn is_dull(judge: &Judge, database: &Database, output: &[Table]) -> bool {
    match judge.is_load() {
        true => same_tables(output, &judge.output(database, database)),
        false => output.iter().flat_map(|table| &table.rows).flatten().all(|cell| cell.is_null()),
    }
}

impl Selection {
    fn retire(&mut self, alive: &mut Vec<Suspect>, caught: &[bool], trial: usize) {
        if alive
            .iter()
            .zip(caught)
            .any(|(suspect, &is_caught)| is_caught && suspect.role == Role::Mistake)
        {
            self.witnesses.push(trial);
        }
        let mut caught = caught.iter();
        alive.retain(|_| caught.next() == Some(&false));
    }

    fn fit(
        &mut self,
        reference: Result<Vec<Table>, Unfit>,
        database: &Database,
        scan: Scan,
    ) -> Option<Vec<Table>> {
        let remember = |unfit: Unfit| {
            let is_new = !self.unfit.iter().any(|(.., known)| known.doubt() == unfit.doubt());
            self.unfit.extend(is_new.then(|| (database.clone(), scan, unfit)));
        };
        reference.map_err(remember).ok()
    }

    fn weakness(
        &self,
        judge: &Judge,
        generated: &[Trial],
        varied: usize,
        forge: Forge,
    ) -> Option<String> {
        const ENOUGH: usize = 5;
        let schema = &judge.spec.schema;
        let is_unfilled =
            |&at: &usize| generated.iter().all(|trial| trial.database.0[at].is_empty());
        let is_read = |at: &usize| {
            judge.spec.solution.as_ref().is_some_and(|sql| schema.tables_named_in(sql).contains(at))
        };
        let unfilled = (0..schema.tables.len()).filter(is_read).find(is_unfilled);
        Some(match (forge.last_problem, unfilled) {
            (_, None) if varied >= ENOUGH => return None,
            (Some(problem), _) => format!("legal databases could not be generated ({problem})."),
            _ if generated.len() < ENOUGH && !self.unfit.is_empty() => {
                "the solution fails or is ambiguous on nearly every generated database.".into()
            }
            (_, Some(at)) => format!(
                "no rows could be generated for `{}`. Give it visible rows to learn from, or add `cases`.",
                schema.tables[at].name
            ),
            _ if judge.is_load() => {
                "the solution changes nothing on nearly every generated database.".into()
            }
            _ => "the solution returns nothing on nearly every generated database.".into(),
        })
    }
}
