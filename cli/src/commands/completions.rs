//! `zstore completions`

use clap_complete::Shell;
use zstore::Result;

use crate::complete;
use crate::show::terminal;

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  zstore completions bash > ~/.local/share/bash-completion/completions/zstore")]
pub struct Arguments {
    /// The shell
    shell: Shell,
}

impl Arguments {
    pub fn run(&self) -> Result<()> {
        let mut script = Vec::new();
        complete::shell(&self.shell.to_string())?
            .write_registration(complete::VARIABLE, "zstore", "zstore", "zstore", &mut script)
            .expect("memory takes every write");
        terminal::print(&script)
    }
}
