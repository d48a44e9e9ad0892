//! Only the terminal's own colours on its own background, leaving out those that vanish on light or
//! on dark ones. Whatever a colour says is also said by a mark, a word or a weight.

use ratatui::style::Style;

pub const PLAIN: Style = Style::new();
pub const FAINT: Style = Style::new().dim();
pub const TITLE: Style = Style::new().bold().not_dim();
pub const FOCUS: Style = Style::new().cyan();
pub const SELECTED: Style = Style::new().reversed();
pub const NOTICE: Style = Style::new().reversed().bold();
pub const ALARM: Style = Style::new().red().reversed().bold();
pub const KEY: Style = Style::new().cyan().bold();
pub const HEADING: Style = Style::new().cyan().bold();
pub const CODE: Style = Style::new().cyan();
pub const GOOD: Style = Style::new().green().bold();
pub const BAD: Style = Style::new().red().bold();
pub const DIFFERENT: Style = Style::new().red().bold().underlined();
pub const NULL: Style = Style::new().dim().italic();
pub const KEYWORD: Style = Style::new().magenta().bold();
pub const STRING: Style = Style::new().green();
pub const NUMBER: Style = Style::new().cyan();
pub const COMMENT: Style = Style::new().dim().italic();
