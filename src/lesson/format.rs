//! A lesson as it is written. The doc comments become the JSON Schema's descriptions.

use std::fmt;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::sql::Dialect;

/// The version of the format that this program writes.
pub const FORMAT: u32 = 1;

pub fn json_schema() -> serde_json::Value {
    schemars::schema_for!(LessonFile).to_value()
}

/// A sqldrill lesson.
#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields, title = "sqldrill lesson")]
#[serde(expecting = "a lesson: `format: 1`, `title`, `dataset` and `labs`")]
pub struct LessonFile<Data = TextOr<DatasetFile>, Example = ExampleFile, Lab = LabFile> {
    /// The version of this format: 1.
    pub format: u32,
    pub title: String,
    /// Orders the lessons of a course.
    pub position: Option<i64>,
    /// A name to keep progress under, in place of the lesson's path.
    pub course: Option<String>,
    /// Markdown.
    pub intro: Option<String>,
    /// A dataset, or the name of a folder under datasets/.
    pub dataset: Option<Data>,
    pub examples: Option<Vec<Example>>,
    pub labs: Option<Vec<Lab>>,
    /// The score when only hidden data, column names or order fail an answer. Default 0.5.
    pub partial_credit: Option<f64>,
    /// Set by `sqldrill pack`: a student copy, which cannot give final grades.
    #[serde(default)]
    pub practice: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum StoredDialect {
    Postgres,
}

pub type RowsByTable = IndexMap<String, TextOr<Vec<InlineRow>>>;

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
#[serde(expecting = "a dataset: `engine` and `schema`")]
pub struct DatasetFile {
    pub engine: Dialect,
    /// With `engine: duckdb`, the older spelling of `engine: postgres`.
    pub dialect: Option<StoredDialect>,
    /// SQL, or the name of a .sql file. It may hold INSERTs.
    pub schema: String,
    /// The visible rows of each table: a CSV file, CSV text, or a list.
    pub rows: Option<RowsByTable>,
    /// Queries that return no rows on a legal database.
    pub assume: Option<TextOr<Vec<String>>>,
    /// SQL run after random filling, to make the `assume` rules hold.
    pub repair: Option<String>,
    /// Further databases to grade on.
    pub cases: Option<Vec<CaseFile>>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
#[serde(expecting = "a case: `name` and `rows`")]
pub struct CaseFile {
    pub name: Option<String>,
    /// Whether student copies leave the case out. Default true.
    pub hidden: Option<bool>,
    pub rows: Option<RowsByTable>,
    /// The output on these rows. Needed in a lab that has no solution.
    pub expected: Option<TextOr<IndexMap<String, String>>>,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
#[serde(expecting = "an example: `title`, `text` and `sql`")]
pub struct ExampleFile {
    pub title: String,
    /// Markdown.
    pub text: Option<String>,
    pub sql: Option<String>,
    /// Each step runs after the steps before it.
    pub steps: Option<Vec<ExampleFile>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LabKind {
    #[default]
    Query,
    Load,
}

impl fmt::Display for LabKind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(if *self == Self::Query { "query" } else { "load" })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ColumnMatch {
    #[default]
    Named,
    Positional,
}

pub type Names = Option<TextOr<Vec<String>>>;

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
#[serde(expecting = "a lab: `id`, `title`, `task` and `solution`")]
pub struct LabFile {
    /// Names the lab in commands and in students' file names.
    pub id: String,
    pub title: Option<String>,
    /// Markdown. State every rule that hidden data tests.
    pub task: Option<String>,
    #[serde(default)]
    pub kind: LabKind,
    /// The tables that exist for this lab. Default: all.
    pub tables: Names,
    /// A dataset for this lab alone.
    pub dataset: Option<TextOr<DatasetFile>>,
    pub solution: Option<String>,
    /// The pinned output on the visible rows: a CSV file or CSV text, or one per written table.
    pub expected: Option<TextOr<IndexMap<String, String>>>,
    /// Further databases for this lab alone.
    pub cases: Option<Vec<CaseFile>>,
    /// How result columns are matched.
    #[serde(default)]
    pub columns: ColumnMatch,
    /// Result columns whose order is checked.
    pub order_by: Names,
    /// The result's business key.
    pub key: Names,
    /// The columns that say which of a key's rows is newer.
    pub version: Names,
    /// Each table that a load may change.
    pub writes: Option<WritesFile>,
    /// A load must be all-or-nothing. Default false.
    pub atomic: Option<bool>,
    /// A load must be safe to run twice. Default true.
    pub replay: Option<bool>,
    /// Queries that return rows when the result is wrong.
    pub assert: Option<Vec<AssertionFile>>,
    /// Constructs that an answer must use.
    pub requires: Names,
    /// Constructs that an answer must not use.
    pub forbids: Names,
    /// False grades on the written cases alone.
    pub generate: Option<bool>,
    /// Other right answers, which `check` requires to pass.
    pub also_right: Names,
    pub starter: Option<String>,
    pub hints: Names,
    /// Markdown, shown after a pass.
    pub debrief: Option<String>,
    /// The lab's weight in a gradebook. Default 1.
    pub points: Option<f64>,
    /// Wrong answers. One that behaves like them gets their message.
    pub mistakes: Option<Vec<MistakeFile>>,
}

pub type WritesFile = TextOr<ListOrMap<String, IndexMap<String, Option<TargetFile>>>>;

#[derive(Default, Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
#[serde(expecting = "any of `key`, `version`, `surrogate` and `ignore`")]
pub struct TargetFile {
    /// The business key. Default: the primary key.
    pub key: Names,
    pub version: Names,
    /// A column whose existing values must survive and whose new values are free.
    pub surrogate: Option<String>,
    /// Columns that are not compared.
    pub ignore: Names,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
#[serde(expecting = "`sql` and `message`")]
pub struct AssertionFile {
    pub sql: String,
    pub message: String,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(deny_unknown_fields)]
#[serde(expecting = "`sql` and `message`")]
pub struct MistakeFile {
    /// A few words for class reports, such as "kept ties with RANK".
    pub name: Option<String>,
    pub sql: String,
    pub message: String,
}

/// Cells are kept as the text that was typed, so that `NO` and `1.10` stay what they are.
pub type InlineRow = ListOrMap<InlineCell, IndexMap<String, InlineCell>>;

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct InlineCell(#[schemars(with = "serde_json::Value")] pub Option<String>);

// `#[serde(untagged)]` buffers its input, which loses both positions and the typed spelling.
#[derive(JsonSchema)]
#[schemars(untagged, inline)]
pub enum TextOr<T> {
    Text(String),
    Full(T),
}

#[derive(JsonSchema)]
#[schemars(untagged, inline)]
pub enum ListOrMap<Item, Map> {
    List(Vec<Item>),
    Map(Map),
}

/// Hands a list or a map straight on to the type that wants it.
struct Shape<List, Map>(std::marker::PhantomData<(List, Map)>);

enum Shaped<List, Map> {
    Text(String),
    List(List),
    Map(Map),
}

impl<'de, List: Deserialize<'de>, Map: Deserialize<'de>> Visitor<'de> for Shape<List, Map> {
    type Value = Shaped<List, Map>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("text, a list or fields")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Shaped::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        List::deserialize(SeqAccessDeserializer::new(items)).map(Shaped::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Self::Value, A::Error> {
        Map::deserialize(MapAccessDeserializer::new(fields)).map(Shaped::Map)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for TextOr<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Ok(match input.deserialize_any(Shape::<T, T>(Default::default()))? {
            Shaped::Text(text) => Self::Text(text),
            Shaped::List(full) | Shaped::Map(full) => Self::Full(full),
        })
    }
}

impl<'de, Item: Deserialize<'de>, Map: Deserialize<'de>> Deserialize<'de> for ListOrMap<Item, Map> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match input.deserialize_any(Shape(Default::default()))? {
            Shaped::List(items) => Ok(Self::List(items)),
            Shaped::Map(fields) => Ok(Self::Map(fields)),
            Shaped::Text(_) => Err(de::Error::custom("expected [a, list] or {named: fields}")),
        }
    }
}
