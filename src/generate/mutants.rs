//! Plausible wrong answers, made by small edits to the solution's tokens.
//!
//! Editing tokens works on any syntax that the engine takes and keeps the author's layout, so a
//! surviving mutant reads as a one-line diff. An edit that makes nonsense is weeded out by running it.

use crate::engine::Schema;
use crate::lesson::Rules;
use crate::sql::{Span, TokenKind, Tokens};
use crate::value::{Value, parse_moment};

const MOST_MUTANTS: usize = 120;

/// A phrase, and what it is mistaken for.
const SWAPS: &[(&str, &[&str])] = &[
    ("<", &["<=", ">"]),
    ("<=", &["<", "="]),
    (">", &[">=", "<"]),
    (">=", &[">", "="]),
    ("=", &["<>"]),
    ("<>", &["=", "<"]),
    ("!=", &["=", "<"]),
    ("IS DISTINCT FROM", &["<>", "IS NOT DISTINCT FROM"]),
    ("IS NOT DISTINCT FROM", &["=", "IS DISTINCT FROM"]),
    ("IS NULL", &["IS NOT NULL"]),
    ("IS NOT NULL", &["IS NULL"]),
    ("NOT EXISTS", &["EXISTS"]),
    ("NOT IN", &["IN"]),
    ("OR", &["AND"]),
    ("LEFT JOIN", &["JOIN"]),
    ("LEFT OUTER JOIN", &["JOIN"]),
    ("RIGHT JOIN", &["JOIN"]),
    ("FULL JOIN", &["LEFT JOIN", "RIGHT JOIN"]),
    ("FULL OUTER JOIN", &["LEFT JOIN", "RIGHT JOIN"]),
    ("INNER JOIN", &["LEFT JOIN"]),
    ("EXCEPT ALL", &["EXCEPT"]),
    ("EXCEPT", &["INTERSECT", "UNION"]),
    ("INTERSECT", &["UNION"]),
    ("NULLS FIRST", &["NULLS LAST"]),
    ("NULLS LAST", &["NULLS FIRST"]),
    ("ROWS BETWEEN", &["RANGE BETWEEN"]),
    ("RANGE BETWEEN", &["ROWS BETWEEN"]),
    ("UNBOUNDED FOLLOWING", &["CURRENT ROW"]),
    ("RANK (", &["DENSE_RANK(", "ROW_NUMBER("]),
    ("DENSE_RANK (", &["RANK(", "ROW_NUMBER("]),
    ("LAG (", &["LEAD("]),
    ("LEAD (", &["LAG("]),
    ("FIRST_VALUE (", &["LAST_VALUE("]),
    ("LAST_VALUE (", &["FIRST_VALUE("]),
    ("MIN (", &["MAX("]),
    ("MAX (", &["MIN("]),
    ("SUM (", &["MAX(", "SUM(DISTINCT "]),
    ("AVG (", &["MAX(", "AVG(DISTINCT "]),
    ("GREATEST (", &["LEAST("]),
    ("LEAST (", &["GREATEST("]),
    ("+", &["-"]),
    ("-", &["+"]),
    ("/", &["*"]),
    ("FALSE", &["TRUE"]),
];

/// Functions that an answer forgets, leaving the first argument bare.
const WRAPPERS: &str = "COALESCE IFNULL NULLIF LOWER UPPER TRIM ABS ROUND";

pub fn mutants(solution: &str, schema: &Schema, rules: &Rules) -> Vec<String> {
    let tokens = Tokens::new(solution, schema.dialect);
    let has_keyless_table =
        schema.tables.iter().any(|table| table.unique.is_empty() && table.is_named_in(&tokens));
    let rows_may_repeat = has_keyless_table || (rules.key.is_empty() && rules.writes.is_empty());
    let mut mutator = Mutator { tokens: &tokens, made: Vec::new(), rows_may_repeat };
    for at in tokens.all() {
        mutator.swap(at);
        mutator.functions(at, schema);
        mutator.null_as_zero(at, schema);
        mutator.constants(at);
        mutator.conditions(at);
        mutator.lists(at, rules);
    }
    mutator.statements(rules);
    let every = mutator.made.len().div_ceil(MOST_MUTANTS).max(1);
    mutator.made.into_iter().step_by(every).collect()
}

struct Mutator<'a> {
    tokens: &'a Tokens<'a>,
    made: Vec<String>,
    /// Where they cannot, the edits that only matter for identical rows would change nothing.
    rows_may_repeat: bool,
}

impl Mutator<'_> {
    fn edit(&mut self, edits: &[(Span, &str)]) {
        let sql = self.tokens.rewrite(edits);
        if sql != self.tokens.sql && !self.made.contains(&sql) {
            self.made.push(sql);
        }
    }

    fn replace(&mut self, span: Span, text: &str) {
        self.edit(&[(span, text)]);
    }

    /// Drops each item of a list in turn, with its comma.
    fn drop_each(&mut self, items: &[Span]) {
        for pair in items.windows(2) {
            self.replace(pair[0].start..pair[1].start, "");
        }
        if let [.., before, last] = items {
            self.replace(before.end..last.end, "");
        }
    }

    fn swap(&mut self, at: usize) {
        let tokens = self.tokens;
        for (phrase, others) in SWAPS.iter().filter(|(phrase, _)| tokens.is_phrase(at, phrase)) {
            others.iter().for_each(|other| self.replace(at..at + phrase.split(' ').count(), other));
        }
        let opens_in_list =
            tokens.follows(at, "SELECT") && at > 2 && tokens.is_phrase(at - 3, "IN (");
        let null_safe = |length| !tokens.is_any(at + length, "NULL NOT TRUE FALSE DISTINCT");
        match tokens.text(at).to_uppercase().as_str() {
            "DISTINCT"
                if tokens.follows(at, "SELECT (") && !tokens.is(at + 1, "ON") && !opens_in_list =>
            {
                self.replace(at..at + 1, "")
            }
            "SELECT" if tokens.parent(at).is_none() && self.is_plain_select(at) => {
                self.replace(at..at + 1, "SELECT DISTINCT")
            }
            "UNION" if tokens.is(at + 1, "ALL") && self.rows_may_repeat => {
                self.replace(at..at + 2, "UNION")
            }
            "UNION" if !tokens.is(at + 1, "ALL") => self.replace(at..at + 1, "UNION ALL"),
            "JOIN" if !tokens.follows(at, "LEFT RIGHT FULL OUTER INNER CROSS") => {
                self.replace(at..at + 1, "LEFT JOIN")
            }
            "EXISTS" | "IN" if !tokens.follows(at, "NOT IF") => {
                self.replace(at..at + 1, &format!("NOT {}", tokens.text(at)))
            }
            "TRUE" if !tokens.follows(at, "WHERE ON") => self.replace(at..at + 1, "FALSE"),
            "IS" if null_safe(1) => self.replace(at..at + 1, "="),
            "IS" if tokens.is(at + 1, "NOT") && null_safe(2) => self.replace(at..at + 2, "<>"),
            _ => {}
        }
    }

    /// Whether a SELECT's rows could repeat, as far as its words show: it names no id and no group.
    fn is_plain_select(&self, at: usize) -> bool {
        let tokens = self.tokens;
        let is_id = |at| {
            tokens.name(at).is_some_and(|name| {
                ["id", "key", "seq", "date"].iter().any(|it| name.ends_with(it))
            })
        };
        !tokens.clause(at + 1).any(|at| is_id(at) || tokens.is_any(at, "DISTINCT * ("))
            && !tokens.mentions("GROUP")
            && !tokens.mentions("UNION")
    }

    fn functions(&mut self, at: usize, schema: &Schema) {
        let tokens = self.tokens;
        let arguments = tokens.inside(at + 1);
        let after = tokens.closer(at + 1) + 1;
        if tokens.is_call(at, WRAPPERS)
            && let Some(first) = tokens.split(arguments.clone(), ",").first()
        {
            self.replace(at..after, &format!("({})", tokens.source(first.clone())));
        } else if tokens.is_call(at, "GREATEST LEAST MAX MIN") {
            let values = tokens.split(arguments, ",");
            for value in values.iter().filter(|_| values.len() > 1) {
                self.replace(at..after, &format!("({})", tokens.source(value.clone())));
            }
        } else if tokens.is_phrase(at, "COUNT ( * )") {
            let columns =
                schema.tables.iter().flat_map(|table| &table.columns).filter(|it| !it.not_null);
            let is_known = |name: &str| {
                tokens.all().any(|at| tokens.is(at, name) && tokens.is_any(at + 1, "= IS IN"))
            };
            let nullable =
                columns.filter(|it| tokens.mentions(&it.name)).min_by_key(|it| is_known(&it.name));
            if let Some(column) = nullable {
                self.replace(arguments.clone(), &schema.dialect.identifier(&column.name));
            }
        } else if tokens.is_call(at, "COUNT") && !tokens.is(at + 2, "DISTINCT") {
            self.replace(arguments, "*");
        } else if tokens.is_phrase(at, "ROW_NUMBER ( ) OVER") {
            // With its tie-breaker in place RANK is ROW_NUMBER, so the real mistake drops both.
            let order = tokens.find(tokens.inside(after + 1), "ORDER BY");
            match &order
                .map(|order| tokens.split(tokens.clause(order + 2), ","))
                .unwrap_or_default()[..]
            {
                [.., before, last] => {
                    self.edit(&[(at..at + 1, "RANK"), (before.end..last.end, "")])
                }
                _ if self.rows_may_repeat => self.replace(at..at + 1, "RANK"),
                _ => {}
            }
        }
    }

    /// Turns `a.x IS DISTINCT FROM b.x` into a comparison that takes NULL for 0.
    fn null_as_zero(&mut self, at: usize, schema: &Schema) {
        let tokens = self.tokens;
        let is_measure = |name: String| {
            let mut columns = schema
                .tables
                .iter()
                .filter_map(|table| Some(&table.columns[table.position(&name)?]));
            !name.ends_with("id")
                && columns.any(|column| column.kind.is_number() && !column.not_null)
        };
        let is_qualified = at >= 3 && tokens.is(at - 2, ".") && tokens.is(at + 4, ".");
        if is_qualified
            && tokens.is_phrase(at, "IS DISTINCT FROM")
            && tokens.name(at - 1).is_some_and(is_measure)
        {
            let left = tokens.source(at - 3..at);
            let right = tokens.source(at + 3..at + 6);
            self.replace(at - 3..at + 6, &format!("COALESCE({left}, 0) <> COALESCE({right}, 0)"));
        }
    }

    fn constants(&mut self, at: usize) {
        let tokens = self.tokens;
        let text = tokens.unquoted(at);
        let digits = text.trim_start_matches(['-', '+']).split(' ').next().unwrap_or_default();
        match (tokens.kind(at), digits.parse::<u32>(), parse_moment(&text)) {
            // `SELECT 1` in an EXISTS and `GROUP BY 1` are not values.
            (Some(TokenKind::Number), ..)
                if tokens.follows(at, "SELECT BY") || self.is_in_type(at) => {}
            (Some(TokenKind::Number | TokenKind::String), Ok(number), _) => {
                for other in [number.checked_add(1), number.checked_sub(1)].into_iter().flatten() {
                    let text = tokens.text(at).replacen(digits, &other.to_string(), 1);
                    self.replace(at..at + 1, &text);
                }
            }
            (Some(TokenKind::String), _, Some(Value::Date(day))) => {
                self.replace(at..at + 1, &Value::Date(day - 1).literal());
            }
            _ => {}
        }
    }

    fn is_in_type(&self, at: usize) -> bool {
        self.tokens
            .parent(at)
            .is_some_and(|open| self.tokens.follows(open, "DECIMAL NUMERIC VARCHAR CHAR"))
    }

    /// Drops each part of a condition, and a lone condition whole.
    fn conditions(&mut self, at: usize) {
        let tokens = self.tokens;
        let is_guard = tokens.is(at, "AND") && tokens.follows(at, "MATCHED SOURCE TARGET");
        let is_join = tokens.is(at, "ON")
            && !tokens.is(at + 1, "CONFLICT")
            && !tokens.follows(at, "DISTINCT");
        let is_clause = is_guard || is_join || tokens.is_any(at, "WHERE HAVING QUALIFY");
        let is_group =
            tokens.is(at, "(") && !tokens.is_any(at + 1, "SELECT WITH WHERE PARTITION ORDER");
        let is_branch =
            tokens.is(at, "WHEN") && tokens.parent(at).is_some_and(|open| tokens.is(open, "CASE"));
        if !(is_clause || is_group || is_branch) {
            return;
        }
        let condition = tokens.clause(at + 1);
        let alternatives = tokens.split(condition.clone(), "OR");
        for alternative in &alternatives {
            if alternatives.len() > 1 {
                self.replace(alternative.clone(), "1 = 0");
            }
            let parts = tokens.split(alternative.clone(), "AND");
            if parts.len() > 1 {
                parts.into_iter().for_each(|part| self.replace(part, "1 = 1"));
            }
        }
        if is_clause && !tokens.is_any(condition.start, "TRUE 1") {
            self.replace(condition, "1 = 1");
        }
    }

    fn lists(&mut self, at: usize, rules: &Rules) {
        let tokens = self.tokens;
        let start = if tokens.is(at, "SET") { at + 1 } else { at + 2 };
        if !(tokens.is(at, "SET") || tokens.is(at + 1, "BY")) {
            return;
        }
        let list = tokens.clause(start);
        let items = tokens.split(list.clone(), ",");
        let distinct_on = tokens.find(tokens.level(at), "DISTINCT ON");
        let picks_rows = tokens.is_any(list.end, "LIMIT FETCH") || distinct_on.is_some();
        match tokens.text(at).to_uppercase().as_str() {
            "ORDER" if tokens.parent(at).is_none() && rules.order_by.is_empty() && !picks_rows => {}
            "ORDER" => {
                // The DISTINCT ON columns come first by rule, and do not choose among rows.
                let is_sorted_output = tokens.parent(at).is_none() && !rules.order_by.is_empty();
                let fixed = distinct_on.filter(|_| !is_sorted_output).map_or(0, |on| {
                    tokens
                        .split(tokens.inside(on + 2), ",")
                        .len()
                        .min(items.len().saturating_sub(1))
                });
                if let [.., before, only] = &items[fixed.saturating_sub(1)..]
                    && items.len() == fixed + 1
                {
                    self.replace(before.end..only.end, "");
                }
                let items = items[fixed..].to_vec();
                self.drop_each(&items);
                for item in items {
                    let end = tokens.find(item.clone(), "NULLS").unwrap_or(item.end);
                    match tokens.follows(end, "ASC DESC") {
                        true => self.replace(
                            end - 1..end,
                            if tokens.follows(end, "ASC") { "DESC" } else { "ASC" },
                        ),
                        false => self.replace(end..end, " DESC"),
                    }
                }
            }
            "PARTITION" => {
                self.drop_each(&items);
                self.replace(at..list.end, "");
            }
            "GROUP" | "SET" => self.drop_each(&items),
            _ => {}
        }
    }

    fn statements(&mut self, rules: &Rules) {
        let tokens = self.tokens;
        let statements = tokens.split(tokens.all(), ";");
        let is_control = |it: &&Span| tokens.is_any(it.start, "BEGIN START COMMIT END");
        let writes = statements
            .iter()
            .filter(|it| tokens.is_any(it.start, "INSERT UPDATE DELETE MERGE WITH TRUNCATE"));
        writes
            .filter(|_| statements.len() > 1)
            .for_each(|statement| self.replace(statement.clone(), ""));
        if rules.atomic {
            self.edit(
                &statements
                    .iter()
                    .filter(is_control)
                    .map(|it| (it.clone(), ""))
                    .collect::<Vec<_>>(),
            );
        }
    }
}
