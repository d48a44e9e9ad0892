//! Turns a lesson as written into the model, reading the files that it names.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;

use super::files::{Folder, LessonPath, Unreadable};
use super::format::{
    CaseFile, DatasetFile, ExampleFile, InlineRow, LabFile, ListOrMap, Names, RowsByTable, TextOr,
    WritesFile,
};
use super::{
    Assertion, Case, Dataset, Example, FORMAT, Fault, Lab, LabKind, Lesson, Mistake, RowSource,
    Rows, Rules, Snippet, Sources, Spot, Target, migration, yaml,
};
use crate::limits::{DATA_FILE_BYTES, LESSON_BYTES};

#[derive(Default)]
pub struct Resolver {
    pub faults: Vec<Fault>,
    pub sources: Sources,
    pub inputs: Vec<PathBuf>,
    named_datasets: HashMap<String, Option<Arc<Dataset>>>,
}

/// What a lesson hands down to its labs.
struct Inherited<'a> {
    file: &'a LessonPath,
    course: String,
    /// The inner `None` is a dataset that was given but could not be read.
    dataset: Option<Option<Arc<Dataset>>>,
    partial_credit: f64,
    practice: bool,
}

impl Resolver {
    pub fn lesson(&mut self, file: &LessonPath) -> Option<Lesson> {
        let at = Spot::file(file.folder.shown(&file.file));
        let text = self.read(&file.folder, &file.file, LESSON_BYTES, &at)?;
        let written = yaml::read_lesson(&text, &at, &mut self.faults)?;
        if written.format != FORMAT {
            let message = format!(
                "This sqldrill reads `format: {FORMAT}`. A later format needs a later sqldrill."
            );
            return self.refuse(at.child("format").fault(message));
        }
        let partial_credit = written.partial_credit.unwrap_or(0.5);
        if !(0.0..=1.0).contains(&partial_credit) {
            self.faults
                .push(at.child("partial_credit").fault("`partial_credit` is a share from 0 to 1."));
        }
        let course = match (written.course, file.folder.confined(&file.file)) {
            (Some(name), _) => format!("course:{name}"),
            (None, Ok(path)) => path.to_string_lossy().into_owned(),
            (None, Err(_)) => "built-in".to_owned(),
        };
        let dataset =
            written.dataset.map(|it| self.dataset(it?, &file.folder, &at.child("dataset")));
        let inherited =
            Inherited { file, course, dataset, partial_credit, practice: written.practice };

        let mut examples = Vec::new();
        for (spot, example) in items(&at.child("examples"), written.examples) {
            examples.extend(example.into_iter().flat_map(|example| flatten(example, &spot)));
        }
        if inherited.dataset.is_none() && !examples.is_empty() {
            self.faults
                .push(at.child("examples").fault("Examples need a `dataset` on the lesson."));
        }
        let mut labs: Vec<_> = items(&at.child("labs"), written.labs)
            .filter_map(|(spot, lab)| self.lab(lab?, &inherited, spot))
            .collect();
        let mut dataset = inherited.dataset.flatten();
        migration::gather_own_sql(&mut dataset, &examples, &mut labs);
        Some(Lesson {
            id: file.id.clone(),
            title: written.title,
            position: written.position,
            intro: written.intro.unwrap_or_default(),
            dataset,
            examples,
            labs: labs.into_iter().map(Arc::new).collect(),
            at,
        })
    }

    fn lab(&mut self, written: LabFile, lesson: &Inherited, at: Spot) -> Option<Lab> {
        let folder = &lesson.file.folder;
        self.check_lab_fields(&written, &at);
        let snippet =
            |field: &str, text: Option<String>| Some(Snippet { text: text?, at: at.child(field) });
        let dataset = match written.dataset {
            Some(own) => Some(self.dataset(own, folder, &at.child("dataset"))),
            None => lesson.dataset.clone(),
        };
        let Some(dataset) = dataset else {
            return self
                .refuse(at.fault("This lab has no data. Give it or its lesson a `dataset`."));
        };
        let pinned = by_table(written.expected, &at.child("expected"));
        let expected_files = (pinned.iter().filter(|(_, source)| is_file_name(&source.text)))
            .filter_map(|(table, name)| Some((table.clone(), folder.confined(&name.text).ok()?)))
            .collect();
        let mistakes = items(&at.child("mistakes"), written.mistakes).map(|(spot, it)| Mistake {
            name: it.name.unwrap_or_else(|| it.message.trim().to_owned()),
            sql: Snippet { text: it.sql, at: spot.child("sql") },
            message: it.message.trim().to_owned(),
        });
        let assertions = items(&at.child("assert"), written.assert).map(|(spot, it)| Assertion {
            sql: Snippet { text: it.sql, at: spot.child("sql") },
            message: it.message.trim().to_owned(),
        });
        // The direction comes from the solution, so `amount DESC` says no more than `amount`.
        let without_direction = |key: String| {
            let is_direction =
                |word: &&str| ["asc", "desc", "nulls"].contains(&&*word.to_lowercase());
            key.split(' ').take_while(|word| !is_direction(word)).collect::<Vec<_>>().join(" ")
        };
        Some(Lab {
            lesson: lesson.file.id.clone(),
            position: 0,
            course: lesson.course.clone(),
            title: written.title.unwrap_or_else(|| written.id.clone()),
            id: written.id,
            task: written.task.unwrap_or_default(),
            hints: snippets(written.hints, &at).into_iter().map(|hint| hint.text).collect(),
            debrief: written.debrief.unwrap_or_default(),
            points: written.points.unwrap_or(1.0),
            tables: names(written.tables),
            rules: Rules {
                kind: written.kind,
                columns: written.columns,
                order_by: names(written.order_by).into_iter().map(without_direction).collect(),
                key: names(written.key),
                version: names(written.version),
                writes: targets(written.writes),
                atomic: written.atomic.unwrap_or(false),
                replay: written.replay.unwrap_or(true),
                assertions: assertions.collect(),
                requires: names(written.requires),
                forbids: names(written.forbids),
                partial_credit: lesson.partial_credit,
                practice: lesson.practice,
            },
            solution: snippet("solution", written.solution),
            expected: self.outputs(pinned, folder),
            expected_files,
            cases: self.cases(written.cases, folder, &at),
            generate: written.generate.unwrap_or(true),
            starter: snippet("starter", written.starter),
            also_right: snippets(written.also_right, &at.child("also_right")),
            mistakes: mistakes.collect(),
            dataset: dataset?,
            at,
        })
    }

    fn check_lab_fields(&mut self, lab: &LabFile, at: &Spot) {
        let is_load = lab.kind == LabKind::Load;
        let is_id = lab.id.starts_with(char::is_alphanumeric)
            && lab.id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        let rules = [
            (
                is_id,
                "id",
                "An id is made of letters, digits, `-`, `_` and `.`, since it names a file.",
            ),
            (lab.task.is_some(), "id", "This lab needs a `task`."),
            (
                lab.solution.is_some() || lab.expected.is_some(),
                "id",
                "This lab needs a `solution`, or an `expected` output.",
            ),
            (
                !is_load || lab.writes.is_some(),
                "kind",
                "A load needs `writes`: the tables that it may change.",
            ),
            (is_load || lab.writes.is_none(), "writes", "`writes` is for loads. Add `kind: load`."),
            (
                is_load || lab.atomic != Some(true),
                "atomic",
                "`atomic` is for loads. Add `kind: load`.",
            ),
            (
                !is_load || lab.order_by.is_none(),
                "order_by",
                "A table has no order. Remove `order_by` from this load.",
            ),
            (
                lab.points.is_none_or(|points| (0.0..1e9).contains(&points)),
                "points",
                "`points` must be a number, 0 or more.",
            ),
        ];
        let broken = rules.iter().filter(|(holds, ..)| !holds);
        self.faults.extend(broken.map(|(_, field, message)| at.child(field).fault(*message)));
    }

    fn dataset(
        &mut self,
        written: TextOr<DatasetFile>,
        folder: &Folder,
        at: &Spot,
    ) -> Option<Arc<Dataset>> {
        let written = match written {
            TextOr::Full(written) => written,
            TextOr::Text(name) => return self.named_dataset(&name, folder, at),
        };
        let (engine, migration) = migration::read_engine(&written);
        if written.dialect.is_some() && migration.is_none() {
            let message = "For PostgreSQL, write `engine: postgres` and remove `dialect`.";
            self.faults.push(at.child("dialect").fault(message));
        }
        let schema =
            self.text_or_file(Snippet { text: written.schema, at: at.child("schema") }, folder);
        let repair = written.repair.map(|text| Snippet { text, at: at.child("repair") });
        Some(Arc::new(Dataset {
            engine,
            migration,
            rows: self.rows(written.rows, folder, &at.child("rows")),
            assume: snippets(written.assume, &at.child("assume")),
            repair: repair.and_then(|repair| self.text_or_file(repair, folder)),
            cases: self.cases(written.cases, folder, at),
            schema: schema?,
            at: at.clone(),
        }))
    }

    fn named_dataset(&mut self, name: &str, from: &Folder, at: &Spot) -> Option<Arc<Dataset>> {
        let Some(folder) = from.dataset(name) else {
            return self.refuse(
                at.fault(format!("There is no datasets/{name}/dataset.yaml in this course.")),
            );
        };
        let root = Spot::file(folder.shown("dataset.yaml"));
        if let Some(known) = self.named_datasets.get(&root.file) {
            return known.clone();
        }
        let dataset = (self.read(&folder, "dataset.yaml", LESSON_BYTES, at))
            .and_then(|text| yaml::read(&text, &root, &mut self.faults))
            .and_then(|written| self.dataset(TextOr::Full(written), &folder, &root));
        self.named_datasets.insert(root.file, dataset.clone());
        dataset
    }

    fn cases(
        &mut self,
        written: Option<Vec<CaseFile>>,
        folder: &Folder,
        owner: &Spot,
    ) -> Vec<Case> {
        let case = |(index, (at, case)): (usize, (Spot, CaseFile))| Case {
            name: case.name.unwrap_or_else(|| format!("case {}", index + 1)),
            hidden: case.hidden.unwrap_or(true),
            rows: self.rows(case.rows, folder, &at.child("rows")),
            expected: self.outputs(by_table(case.expected, &at.child("expected")), folder),
            at,
        };
        items(&owner.child("cases"), written).enumerate().map(case).collect()
    }

    fn rows(&mut self, written: Option<RowsByTable>, folder: &Folder, at: &Spot) -> Vec<RowSource> {
        let source = |(table, rows): (String, TextOr<Vec<InlineRow>>)| {
            let at = at.child(&table);
            let rows = match rows {
                TextOr::Text(text) => {
                    Rows::Csv(self.text_or_file(Snippet { text, at: at.clone() }, folder)?)
                }
                TextOr::Full(rows) => Rows::Inline(rows.into_iter().map(inline_cells).collect()),
            };
            Some(RowSource { table, rows, at })
        };
        written.into_iter().flatten().filter_map(source).collect()
    }

    fn outputs(&mut self, written: Vec<(String, Snippet)>, folder: &Folder) -> Vec<RowSource> {
        let source = |(table, text): (String, Snippet)| {
            let at = text.at.clone();
            Some(RowSource { table, rows: Rows::Csv(self.text_or_file(text, folder)?), at })
        };
        written.into_iter().filter_map(source).collect()
    }

    fn text_or_file(&mut self, written: Snippet, folder: &Folder) -> Option<Snippet> {
        if !is_file_name(&written.text) {
            return Some(written);
        }
        let text = self.read(folder, &written.text, DATA_FILE_BYTES, &written.at)?;
        Some(Snippet { text: text.to_string(), at: Spot::file(folder.shown(&written.text)) })
    }

    fn read(
        &mut self,
        folder: &Folder,
        name: &str,
        most: usize,
        named_at: &Spot,
    ) -> Option<Arc<str>> {
        let shown = folder.shown(name);
        let is_pin = named_at.path.iter().rev().take(2).any(|field| field == "expected");
        let is_own_pin = is_pin && !named_at.path.iter().any(|field| field == "cases");
        if !is_own_pin && !folder.is_embedded() {
            self.inputs.extend(folder.confined(name));
        }
        let reason = match folder.read(name, most) {
            Ok(text) => return Some(self.sources.0.entry(shown).or_insert(text.into()).clone()),
            Err(Unreadable::Absent) if is_pin => {
                "it does not exist. `sqldrill check --update` writes it".into()
            }
            Err(Unreadable::Absent) => "it does not exist".into(),
            Err(Unreadable::Because(reason)) => reason,
        };
        self.refuse(named_at.fault(format!("Cannot read {shown}: {reason}.")))
    }

    fn refuse<T>(&mut self, fault: Fault) -> Option<T> {
        self.faults.push(fault);
        None
    }
}

/// One line that ends in an extension, as opposed to SQL or CSV written in place.
fn is_file_name(text: &str) -> bool {
    let extension = text.rsplit_once('.').map_or("", |(_, extension)| extension).to_lowercase();
    let is_known = ["csv", "tsv", "txt", "sql", "ddl", "dump"].contains(&extension.as_str());
    !text.contains('\n') && (is_known || !text.contains([' ', ',']))
}

fn items<T>(list: &Spot, written: Option<Vec<T>>) -> impl Iterator<Item = (Spot, T)> + use<T> {
    let list = list.clone();
    written.into_iter().flatten().enumerate().map(move |(index, item)| (list.child(index), item))
}

fn snippets(written: Names, at: &Spot) -> Vec<Snippet> {
    match written {
        Some(TextOr::Text(text)) => vec![Snippet { text, at: at.clone() }],
        Some(TextOr::Full(list)) => {
            items(at, Some(list)).map(|(at, text)| Snippet { text, at }).collect()
        }
        None => Vec::new(),
    }
}

fn names(written: Names) -> Vec<String> {
    match written {
        Some(TextOr::Text(text)) => text.split(',').map(|name| name.trim().to_owned()).collect(),
        Some(TextOr::Full(list)) => list,
        None => Vec::new(),
    }
}

fn by_table(
    written: Option<TextOr<IndexMap<String, String>>>,
    at: &Spot,
) -> Vec<(String, Snippet)> {
    match written {
        Some(TextOr::Text(text)) => vec![(String::new(), Snippet { text, at: at.clone() })],
        Some(TextOr::Full(tables)) => {
            let entry =
                |(table, text)| (String::clone(&table), Snippet { text, at: at.child(table) });
            tables.into_iter().map(entry).collect()
        }
        None => Vec::new(),
    }
}

fn targets(written: Option<WritesFile>) -> Vec<Target> {
    let tables: Vec<_> = match written {
        Some(TextOr::Text(table)) => vec![(table, None)],
        Some(TextOr::Full(ListOrMap::List(tables))) => {
            tables.into_iter().map(|it| (it, None)).collect()
        }
        Some(TextOr::Full(ListOrMap::Map(tables))) => tables.into_iter().collect(),
        None => Vec::new(),
    };
    let tables = tables.into_iter().map(|(table, target)| (table, target.unwrap_or_default()));
    tables
        .map(|(table, target)| Target {
            table,
            key: names(target.key),
            version: names(target.version),
            surrogate: target.surrogate,
            ignore: names(target.ignore),
        })
        .collect()
}

fn inline_cells(row: InlineRow) -> Vec<(Option<String>, Option<String>)> {
    match row {
        ListOrMap::List(cells) => cells.into_iter().map(|cell| (None, cell.0)).collect(),
        ListOrMap::Map(cells) => {
            cells.into_iter().map(|(name, cell)| (Some(name), cell.0)).collect()
        }
    }
}

fn flatten(mut example: ExampleFile, at: &Spot) -> Vec<Example> {
    let one = |written: ExampleFile, at: &Spot, earlier| Example {
        title: written.title,
        text: written.text.unwrap_or_default(),
        sql: written.sql.map(|text| Snippet { text, at: at.child("sql") }),
        earlier,
    };
    let steps = items(&at.child("steps"), example.steps.take());
    let mut all = vec![one(example, at, None)];
    let mut earlier = Vec::new();
    for (at, step) in steps {
        let before = earlier.clone();
        earlier.extend(step.sql.clone());
        all.push(one(step, &at, Some(before)));
    }
    all
}
