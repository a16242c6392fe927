//! The command line. Each command's own options are in its module.

use std::time::Duration;

use clap::{Parser, Subcommand};

use crate::commands::{client_config, consume, groups, produce, restart, status, topics};
use crate::kubernetes::{Choice, Flags};
use crate::output::Format;

/// Inspect and use Klamm clusters through the Kubernetes API
#[derive(Parser)]
#[command(bin_name = "kubectl klamm", version, args_override_self = true)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// The format of the output
    #[arg(short, long, global = true, value_name = "FORMAT", value_enum, default_value_t, display_order = 100)]
    pub output: Format,
    #[command(flatten, next_help_heading = "Which Kafka")]
    pub choice: Choice,
    #[command(flatten, next_help_heading = "kubectl's options")]
    pub kubectl: Flags,
}

#[derive(Subcommand)]
pub enum Command {
    /// Show the nodes, the quorum, partitions short of replicas, the operator's work, and when certificates end
    Status(status::Options),
    /// List the topics, or show the partitions of some
    #[command(alias = "topic")]
    Topics(topics::Options),
    /// List the consumer groups with their lag, or show the partitions of some
    #[command(alias = "group")]
    Groups(groups::Options),
    /// Write each line of standard input to a topic
    Produce(produce::Options),
    /// Print a topic's records, outside any group
    Consume(consume::Options),
    /// Have the operator restart nodes, one at a time, and follow it
    Restart(restart::Options),
    /// Print the settings with which a client logs in as a KafkaUser
    ClientConfig(client_config::Options),
}

/// As kubectl takes it: seconds, or numbers with units such as `1m30s`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let parse = || {
        if let Ok(seconds) = text.parse() {
            return Some(Duration::from_secs(seconds));
        }
        let is_number = |c: char| c.is_ascii_digit() || c == '.';
        let (mut total, mut rest) = (0.0, text);
        loop {
            let (number, after) = rest.split_at(rest.find(|c| !is_number(c))?);
            let (unit, after) = after.split_at(after.find(is_number).unwrap_or(after.len()));
            let units = [("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0)];
            total += number.parse::<f64>().ok()? * units.iter().find(|(name, _)| *name == unit)?.1;
            if after.is_empty() {
                return Duration::try_from_secs_f64(total).ok();
            }
            rest = after;
        }
    };
    parse().ok_or_else(|| "expected a duration such as 500ms, 30s, 5m or 1h30m".to_owned())
}

/// A duration of which 0 means no limit.
pub fn limit(text: &str) -> Result<Duration, String> {
    duration(text).map(|limit| if limit.is_zero() { Duration::MAX } else { limit })
}

#[cfg(test)]
pub fn parse(line: &str) -> Result<Cli, clap::Error> {
    Cli::try_parse_from(["kubectl-klamm"].into_iter().chain(line.split_whitespace()))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn no_command_reuses_the_name_of_a_kubectl_flag() {
        Cli::command().debug_assert();
        let cli = Cli::command();
        for own in cli.get_subcommands().flat_map(|command| command.get_arguments()) {
            // An option with the id of a global one would take its place without a word.
            assert!(cli.get_arguments().all(|global| global.get_id() != own.get_id()), "{own}");
        }
    }

    #[test]
    fn kubectls_flags_stand_before_or_after_the_command() {
        for line in ["-n a --user u -ojson topics", "topics --namespace=a --user=u -o json", "topics -n b -n a -o=json"]
        {
            let cli = parse(line).unwrap();
            assert_eq!((cli.kubectl.namespace.as_deref(), cli.output), (Some("a"), Format::Json), "{line}");
        }
    }

    #[test]
    fn options_that_contradict_each_other_are_refused() {
        for line in [
            "restart",
            "restart 1 --all",
            "consume t --from-beginning --tail 1",
            "consume t --count 0",
            "produce t --key a --key-separator :",
            "produce t --key-separator=",
            "produce t --operator --kafka-user a",
            "topics -A --kafka-user a",
            "produce t -A",
        ] {
            assert!(parse(line).is_err(), "{line}");
        }
    }

    #[test]
    fn durations_read_as_in_kubectl() {
        for (text, millis) in [("7", 7000), ("250ms", 250), ("1.5s", 1500), ("1h2m3s", 3_723_000), ("0", 0)] {
            assert_eq!(duration(text), Ok(Duration::from_millis(millis)), "{text}");
        }
        for text in ["", "s", "-1s", "1d", "1m2", "1 s", "1e400h", "1..2s"] {
            assert!(duration(text).is_err(), "{text}");
        }
        assert_eq!(limit("0s"), Ok(Duration::MAX));
    }
}
