#include "cli/command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/message.hpp"
#include "io/input_files.hpp"

namespace untwin {
namespace {

namespace fs = std::filesystem;

std::vector<std::unique_ptr<Command> (*)()>& makers() {
    static std::vector<std::unique_ptr<Command> (*)()> registered;
    return registered;
}

}  // namespace

void prepare_output_file(const fs::path& output, std::span<const fs::path> inputs,
                         const Invocation& invocation) {
    std::vector read(inputs.begin(), inputs.end());
    read.emplace_back(invocation.config);
    InputFiles(read).refuse_to_replace(output);
    std::error_code error;
    const auto status = fs::status(output, error);
    if (!output.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
        throw InputError(output, "", "is a folder or a device; give -o the name of a file");
    }
    if (fs::exists(status) && !invocation.force) {
        throw InputError(output, "", "exists; give -o another name, or replace it with --force");
    }
    fs::create_directories(fs::absolute(output).parent_path(), error);
    if (error) {
        throw InputError(
            output, "", fmt::format("its folder cannot be made ({}); give -o another path", error.message()));
    }
}

void tell(const Invocation& invocation, std::span<const std::string> lines) {
    if (invocation.quiet || !invocation.comm.is_root()) return;
    for (const auto& line : lines) print_message(fmt::format("untwin: {}\n", line));
}

bool register_command(std::unique_ptr<Command> (*make)()) {
    makers().push_back(make);
    return true;
}

std::vector<std::unique_ptr<Command>> all_commands() {
    constexpr std::array<std::string_view, 8> order{"call",    "cohort",   "clusters", "evaluate",
                                                    "combine", "simulate", "inspect",  "size"};
    std::vector<std::unique_ptr<Command>> commands;
    for (const auto make : makers()) commands.push_back(make());
    std::ranges::sort(commands, {}, [&](const auto& command) {
        return std::ranges::find(order, command->description().name);
    });
    return commands;
}

}  // namespace untwin
