#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/ranks/comm.hpp"
#include "cli/options.hpp"
#include "run/console.hpp"

namespace untwin {

enum ExitStatus : int { exit_done = 0, exit_failure = 1, exit_bad_input = 2, exit_failed_captures = 3 };

/// What every command is handed.
struct Invocation {
    Comm comm;
    /// The arguments that are not options.
    std::vector<std::string> operands;
    /// Tells which options the user gave.
    po::variables_map values;
    /// The file of --config, or empty.
    std::string config;
    bool force = false;
    bool quiet = false;
    bool verbose = false;

    /// For a rank that has something of its own to say.
    [[nodiscard]] Verbosity speaking_verbosity() const {
        if (quiet) return Verbosity::quiet;
        return verbose ? Verbosity::verbose : Verbosity::normal;
    }
    /// For what all ranks know: only the root speaks.
    [[nodiscard]] Verbosity verbosity() const {
        return comm.is_root() ? speaking_verbosity() : Verbosity::quiet;
    }
};

/// Makes the folder that `output` goes into. Throws InputError if `output` exists and --force was not given,
/// or if it is a folder or is read for one of the `inputs`. Does not communicate.
void prepare_output_file(const std::filesystem::path& output, std::span<const std::filesystem::path> inputs,
                         const Invocation& invocation);

/// Prints each line to standard error, on the root and unless --quiet was given.
void tell(const Invocation& invocation, std::span<const std::string> lines);

/// A command of the program. Parsing, --help, the man page and completion all follow from its description.
/// --threads, --config, --force, --quiet, --verbose and --help are added to every command.
class Command {
public:
    struct Description {
        std::string_view name;
        /// What follows the name, such as `INPUT -o DIR`.
        std::string_view usage;
        /// One line.
        std::string_view summary;
        /// Whether it takes more than one operand, and whether it takes none.
        bool many_operands = false;
        bool no_operands = false;
    };

    virtual ~Command() = default;

    [[nodiscard]] virtual Description description() const = 0;

    /// The options in captioned groups, bound to the command's own members, whose values are the defaults
    /// shown.
    [[nodiscard]] virtual OptionGroups options() = 0;

    /// Runs on every rank, with the members set.
    virtual ExitStatus run(const Invocation& invocation) = 0;
};

/// A command's file registers it: `const bool registered = register_command<Inspect>();`.
bool register_command(std::unique_ptr<Command> (*make)());

template <class Kind>
bool register_command() {
    return register_command([]() -> std::unique_ptr<Command> { return std::make_unique<Kind>(); });
}

/// One of each command, in the order of the help.
[[nodiscard]] std::vector<std::unique_ptr<Command>> all_commands();

/// Runs the command that the arguments name, and reports any error once.
[[nodiscard]] int run_program(const std::vector<std::string>& arguments);

}  // namespace untwin
