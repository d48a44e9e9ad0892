//! Checking the tables and columns that a lab's fields name.

use super::targets::default_key;
use crate::engine::Schema;
use crate::lesson::{Fault, Lab, Rules, Spot};
use crate::value::text::suggestion;

pub fn unknown_columns<'a>(
    names: impl IntoIterator<Item = &'a String>,
    known: &[String],
    owner: &str,
    at: &Spot,
) -> Vec<Fault> {
    let unknown =
        names.into_iter().filter(|name| !known.iter().any(|it| it.eq_ignore_ascii_case(name)));
    let fault = |name: &String| {
        let hint = suggestion(name, known.iter().map(String::as_str));
        at.fault(format!(
            "{owner} has no column `{name}`.{hint} Its columns are {}.",
            known.join(", ")
        ))
    };
    unknown.map(fault).collect()
}

/// The lab's rules, with each written table's key filled in.
pub fn checked_targets(
    lab: &Lab,
    schema: &Schema,
    faults: &mut Vec<Fault>,
) -> Result<Rules, Fault> {
    let mut rules = lab.rules.clone();
    for target in &mut rules.writes {
        let at = lab.at.child("writes").child(&target.table);
        let table = &schema.tables[schema
            .position(&target.table)
            .ok_or_else(|| schema.no_such_table(&target.table, &at))?];
        target.table.clone_from(&table.name);
        for (own, of_lab) in
            [(&mut target.key, &lab.rules.key), (&mut target.version, &lab.rules.version)]
        {
            if own.is_empty() && of_lab.iter().all(|name| table.position(name).is_some()) {
                own.clone_from(of_lab);
            }
        }
        target.key = default_key(target, table);
        let names =
            target.key.iter().chain(&target.version).chain(&target.surrogate).chain(&target.ignore);
        faults.extend(unknown_columns(
            names,
            &table.column_names(),
            &format!("`{}`", table.name),
            &at,
        ));
        if target.surrogate.is_some() && target.key.is_empty() {
            faults.push(at.fault(
                "A table with a `surrogate` needs a `key`: the business key that it stands for.",
            ));
        }
    }
    Ok(rules)
}
