//! Markdown onto a page.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use ratatui::text::Span;

use super::page::{Cell, Page, label};
use super::theme;

impl Page {
    pub fn markdown(&mut self, text: &str) {
        let (mut spans, mut styles): (Vec<Span>, _) = (Vec::new(), vec![theme::PLAIN]);
        // What starts each line of the open blocks, and the next number of each open list.
        let (mut margins, mut numbers): (Vec<String>, Vec<Option<u64>>) = (Vec::new(), Vec::new());
        let (mut bullet, mut code, mut table): (Option<String>, Option<String>, Vec<Vec<Cell>>) =
            (None, None, Vec::new());
        for event in Parser::new_ext(text, Options::ENABLE_TABLES) {
            let style = styles.last().copied().unwrap_or_default();
            let ends_line = matches!(
                event,
                Event::HardBreak
                    | Event::Start(Tag::List(_) | Tag::CodeBlock(_))
                    | Event::End(
                        TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::Item | TagEnd::HtmlBlock
                    )
            );
            if ends_line && !spans.is_empty() {
                let indent = margins.concat();
                let lead = bullet.take().map_or(indent.clone(), |bullet| {
                    margins[..margins.len().saturating_sub(1)].concat() + &bullet
                });
                self.flow(&std::mem::take(&mut spans), &lead, &indent);
            }
            match event {
                Event::Text(text) if let Some(code) = &mut code => code.push_str(&text),
                Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                    spans.push(Span::styled(text.replace('\n', " "), style))
                }
                Event::Code(text) => {
                    spans.push(Span::styled(text.into_string(), style.patch(theme::CODE)))
                }
                Event::SoftBreak => spans.push(Span::raw(" ")),
                Event::Start(Tag::Emphasis) => styles.push(style.italic()),
                Event::Start(Tag::Strong) => styles.push(style.bold()),
                Event::Start(Tag::Heading { .. }) => {
                    self.gap();
                    styles.push(theme::HEADING);
                }
                Event::End(TagEnd::Emphasis | TagEnd::Strong | TagEnd::Heading(_)) => {
                    styles.truncate(styles.len() - 1)
                }
                Event::Start(Tag::Paragraph | Tag::Table(_)) if numbers.is_empty() => self.gap(),
                Event::Start(Tag::List(first)) => {
                    if numbers.is_empty() {
                        self.gap();
                    }
                    numbers.push(first);
                }
                Event::End(TagEnd::List(_)) => numbers.truncate(numbers.len() - 1),
                Event::Start(Tag::Item) => {
                    let number = numbers
                        .last_mut()
                        .and_then(Option::as_mut)
                        .map(|next| std::mem::replace(next, *next + 1));
                    let mark = number.map_or("• ".into(), |number| format!("{number}. "));
                    margins.push(" ".repeat(mark.chars().count()));
                    bullet = Some(mark);
                }
                Event::Start(Tag::BlockQuote(_)) => margins.push("│ ".into()),
                Event::End(TagEnd::Item | TagEnd::BlockQuote(_)) => {
                    margins.truncate(margins.len() - 1)
                }
                Event::Start(Tag::CodeBlock(_)) => code = Some(String::new()),
                Event::End(TagEnd::CodeBlock) => {
                    self.gap();
                    self.sql(&code.take().unwrap_or_default());
                }
                Event::Start(Tag::TableHead | Tag::TableRow) => table.push(Vec::new()),
                Event::End(TagEnd::TableCell) => {
                    let text: String = spans.drain(..).map(|span| span.content).collect();
                    let style = if table.len() == 1 { theme::TITLE } else { theme::PLAIN };
                    if let Some(row) = table.last_mut() {
                        row.push(label(&text, style));
                    }
                }
                Event::End(TagEnd::Table) => self.grid(std::mem::take(&mut table)),
                _ => {}
            }
        }
    }
}
