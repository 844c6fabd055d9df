#include "host/cli/arguments.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <deque>
#include <iostream>
#include <map>

#include "host/batch/setup.hpp"
#include "host/cli/reference.hpp"
#include "host/text/text.hpp"

namespace rpca {
namespace {

constexpr std::size_t kHelpIndent = 30;

KeyAssignment split_assignment(const std::string& flag, const std::string& text) {
  const auto equals = text.find('=');
  if (equals == std::string::npos) throw InputError(fmt::format("{} {}: write it as KEY=VALUE", flag, text));
  return {flag, text.substr(0, equals), text.substr(equals + 1)};
}

/// 0/N stands for N/N, so that a scheduler may count its tasks from 0 or from 1.
Shard parse_shard(const std::string& text) {
  const std::size_t slash = text.find('/');
  Index number = 0;
  Index count = 0;
  const bool is_fraction = slash != std::string::npos && read_whole(text.substr(0, slash), number) &&
                           read_whole(text.substr(slash + 1), count);
  if (!is_fraction || count < 1 || count > Shard::kMost || number < 0 || number > count) {
    throw InputError(
        fmt::format("--shard {}: write it as K/N, with K from 1 to N and N up to {}", text, Shard::kMost));
  }
  return {(number + count - 1) % count, count};
}

class Parser {
 public:
  explicit Parser(const JobList& jobs) {
    declare(common_, defaults_);
    declare(spreading_, spread_defaults_);
    program_.set_version_flag("--version", fmt::format("rpca-gpu {}", program_version()));
    program_.add_flag("--reference", wants_reference_, "Print every config key as Markdown and exit");
    program_.require_subcommand(0, 1);
    program_.footer("'rpca-gpu COMMAND --help' lists a command's own options and config keys.");
    add_common_options(program_);
    add_shard_option(program_);
    for (const auto& job : jobs) add_job(*job);
    add_submit();
    add_merge();
  }

  std::optional<Arguments> parse(int argc, const char* const* argv, const JobList& jobs) {
    try {
      program_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      program_.exit(request);
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      throw InputError(explain(error));
    }
    if (wants_reference_) {
      std::cout << reference_page(jobs);
      return std::nullopt;
    }
    if (arguments_.action != Action::kRun) {
      check_submit_or_merge();
    } else if (arguments_.job.empty() && !arguments_.config) {
      throw InputError("give a command, or --config FILE\n\n" + program_.help());
    }
    return arguments_;
  }

 private:
  /// `take` is called for each use of the option, in the order of the command line.
  static CLI::Option* add_value(CLI::App& command, const std::string& names, const std::string& help,
                                const std::function<void(std::string)>& take) {
    return command.add_option(names, CLI::callback_t(), wrapped(help, kHelpIndent))
        ->each(take)
        ->trigger_on_parse();
  }

  void add_shorthand(CLI::App& command, const std::string& names, const Option& option) {
    const auto assign = [this, flag = names.substr(names.find(',') + 1), key = option.key(),
                         is_list = option.is_list()](const std::string& value) {
      for (KeyAssignment& earlier : arguments_.assignments) {
        if (!is_list || earlier.flag != flag) continue;
        earlier.value += ',' + value;
        return;
      }
      arguments_.assignments.push_back({flag, key, value});
    };
    if (option.type() == Option::Type::kBool) {
      command.add_flag(names)->description(wrapped(option.doc(), kHelpIndent))->each(assign);
    } else {
      add_value(command, names, describe(option), assign)->type_name("VALUE");
    }
  }

  void add_common_options(CLI::App& command) {
    add_value(command, "--config", "Run the job that a YAML file describes.",
              [this](const std::string& file) {
                if (arguments_.config)
                  throw InputError("--config is given twice: a run takes one config file");
                arguments_.config = file;
              })
        ->type_name("FILE");
    add_value(command, "--set", "Set any config key. May be repeated.", [this](const std::string& text) {
      arguments_.assignments.push_back(split_assignment("--set", text));
    })->type_name("KEY=VALUE");
    for (const Option& option : common_.all()) {
      add_shorthand(command, (option.key() == "output" ? "-o,--" : "--") + option.key(), option);
    }
    command.add_flag("--overwrite", arguments_.overwrite,
                     "Replace the results that the output folder holds.");
    command.add_flag("-q,--quiet", arguments_.quiet, "Print no progress, notes or warnings.");
    command.add_option("--each", arguments_.each, "Run a batch: once for each input, or match of a pattern.")
        ->type_name("INPUT");
    add_value(
        command, "--sweep", "Run a batch: once for each value of a key. May be repeated.",
        [this](const std::string& text) { arguments_.sweeps.push_back(split_assignment("--sweep", text)); })
        ->type_name("KEY=A,B,C");
    add_shorthand(command, "--workers", spreading_.at("workers"));
  }

  void add_shard_option(CLI::App& command) {
    add_value(command, "--shard", "Do the Kth of N shares of the work. 'rpca-gpu merge' joins them.",
              [this](const std::string& text) { arguments_.shard = parse_shard(text); })
        ->type_name("K/N");
  }

  CLI::App& add_action(Action action, const std::string& name, const std::string& description) {
    CLI::App& command = *program_.add_subcommand(name, description);
    command.preparse_callback([this, action, name](std::size_t) {
      arguments_.action = action;
      command_ = name;
    });
    return command;
  }

  void add_submit() {
    CLI::App& command =
        add_action(Action::kSubmit, "submit", "Run a config file as a Slurm array, and merge its results.");
    command.add_flag("--dry-run", arguments_.dry_run, "Print the script, and submit nothing.");
    add_shorthand(command, "--tasks", spreading_.at("slurm.tasks"));
    add_common_options(command);
    command.footer([this] { return key_help(spreading_); });
  }

  void add_merge() {
    CLI::App& command =
        add_action(Action::kMerge, "merge", "Join the shards of a run or a batch into its results.");
    command
        .add_option("folder", CLI::callback_t(),
                    "The output folder of the shards. It may be given with -o instead.")
        ->each([this](const std::string& folder) {
          arguments_.assignments.push_back({"merge", "output", folder});
        })
        ->type_name("");
    add_common_options(command);
  }

  void check_submit_or_merge() const {
    if (arguments_.shard)
      throw InputError(fmt::format("'{}' covers every shard: leave --shard out", command_));
    if (arguments_.action == Action::kSubmit && !arguments_.config)
      throw InputError("give the job to submit with --config FILE");
  }

  CLI::App& add_command(const JobInfo& info) {
    const auto space = info.name.find(' ');
    if (space == std::string::npos) return *program_.add_subcommand(info.name, info.description);
    const std::string family = info.name.substr(0, space);
    CLI::App*& parent = families_[family];
    if (parent == nullptr) parent = program_.add_subcommand(family, "Commands:")->require_subcommand(1);
    parent->description(parent->get_description() + info.name.substr(space));
    return *parent->add_subcommand(info.name.substr(space + 1), info.description);
  }

  void add_job(Job& job) {
    CLI::App& command = add_command(job.info());
    // Declaring the options of every command would take a tenth of a tiny job's time.
    command.preparse_callback([this, &job, &command](std::size_t) { choose(job, command); });
  }

  void choose(Job& job, CLI::App& command) {
    const JobInfo info = job.info();
    command_ = arguments_.job = info.name;
    OptionSet& settings = settings_.emplace_back();
    job.declare_options(settings);
    if (!info.positional.empty()) {
      const Option& option = settings.at(info.positional);
      CLI::Option* words =
          command.add_option(info.positional, arguments_.positionals, wrapped(describe(option), kHelpIndent));
      words->type_name("");
      if (!option.is_list()) words->expected(1)->allow_extra_args(false);
    }
    for (const JobFlag& flag : info.flags) add_shorthand(command, flag.name, settings.at(flag.key));
    add_common_options(command);
    add_shard_option(command);
    command.footer([&settings] { return key_help(settings); });
  }

  std::string explain(const CLI::ParseError& error) const {
    const std::vector<std::string> unknown = program_.remaining();
    std::vector<std::string> commands;
    for (const CLI::App* command : program_.get_subcommands({})) commands.push_back(command->get_name());
    if (program_.get_subcommands().empty() && !unknown.empty() && !unknown.front().starts_with('-')) {
      return fmt::format("unknown command '{}'; the nearest is '{}'. A YAML file is run with --config FILE",
                         unknown.front(), nearest_word(unknown.front(), commands));
    }
    const std::string command = command_.empty() ? "" : command_ + ' ';
    return fmt::format("{}; see 'rpca-gpu {}--help'", error.what(), command);
  }

  CLI::App program_{"Robust PCA, tracking and motion analysis for video.", "rpca-gpu"};
  std::map<std::string, CLI::App*> families_;
  RunOptions defaults_;
  OptionSet common_;
  SpreadOptions spread_defaults_;
  OptionSet spreading_;
  std::string command_;
  std::deque<OptionSet> settings_;
  Arguments arguments_;
  bool wants_reference_ = false;
};

}  // namespace

std::optional<Arguments> parse_arguments(int argc, const char* const* argv, const JobList& jobs) {
  return Parser(jobs).parse(argc, argv, jobs);
}

}  // namespace rpca
