//! One man page that holds every command's options and examples.

use std::io::{self, Write};

use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

pub fn write(program: clap::Command, out: &mut dyn Write) -> io::Result<()> {
    let page = Man::new(program.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_options_section(out)?;
    for command in program.get_subcommands() {
        let mut command = command.clone().disable_help_flag(true);
        command.set_bin_name(format!("{} {}", program.get_name(), command.get_name()));
        let help = command.help_template("{about}\n\n{usage}\n\n{all-args}{after-help}");
        let title = format!("COMMAND: {}", help.get_name());
        verbatim(&title, &help.term_width(78).render_long_help().to_string(), out)?;
    }
    verbatim("NOTES", &program.get_after_help().map(ToString::to_string).unwrap_or_default(), out)
}

fn verbatim(title: &str, text: &str, out: &mut dyn Write) -> io::Result<()> {
    let mut roff = Roff::new();
    roff.control("SH", [title]).control("nf", []).text([roman(text.trim_end())]).control("fi", []);
    roff.to_writer(out)
}
