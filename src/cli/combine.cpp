#include "compare/combine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "cli/command.hpp"
#include "io/store/output.hpp"

namespace untwin {
namespace {

/// In the order of CombineRule.
constexpr std::array<std::string_view, 3> rule_names{"union", "intersection", "majority"};

std::string as_table(std::span<const CombinedCell> cells) {
    std::string text = fmt::format("barcode\t{}predicted_doublet\tdoublet_score\tvotes\tanswers\n",
                                   cells.front().sample ? "sample\t" : "");
    for (const auto& [barcode, sample, call, votes, answers] : cells) {
        const char* word = call == Call::doublet ? "TRUE" : "FALSE";
        const std::string share =
            answers == 0 ? "NA"
                         : fmt::format("{:.6g}", static_cast<double>(votes) / static_cast<double>(answers));
        text += tsv_field(barcode);
        if (sample) text += '\t' + (sample->empty() ? "NA" : tsv_field(*sample));
        text += fmt::format("\t{}\t{}\t{}\t{}\n", call == Call::unknown ? "NA" : word, share, votes, answers);
    }
    return text;
}

class Combine final : public Command {
public:
    [[nodiscard]] Description description() const override {
        return {.name = "combine",
                .usage = "CALLS[:COLUMN]... --rule RULE -o FILE",
                .summary = "Join our calls with other tools'",
                .many_operands = true};
    }

    [[nodiscard]] OptionGroups options() override {
        OptionGroups groups;
        auto add = add_group(groups, "Combining");
        add("rule", text_option(rule_, "RULE")->required(),
            "union, intersection or majority: a doublet is called by one table, by all, or by more than "
            "half");
        add("output,o", text_option(output_, "FILE")->required(), "the tab-separated table to write");
        return groups;
    }

    ExitStatus run(const Invocation& invocation) override {
        const auto rule = static_cast<CombineRule>(parse_choice(rule_, "rule", rule_names));
        if (invocation.operands.size() < 2) throw InputError("combine needs two or more tables of calls");
        invocation.comm.on_root([&] {
            std::vector<CallTable> tables;
            std::vector<std::filesystem::path> inputs;
            for (const auto& operand : invocation.operands) {
                tables.push_back(read_calls(CallsSource::parse(operand)));
                inputs.push_back(tables.back().path);
            }
            std::vector<std::string> notes;
            const auto cells = combine_calls(tables, rule, notes);
            prepare_output_file(output_, inputs, invocation);
            write_text(output_, as_table(cells));
            notes.push_back(
                fmt::format("{} of {} cells are doublets, and {} are NA: {}",
                            std::ranges::count(cells, Call::doublet, &CombinedCell::call), cells.size(),
                            std::ranges::count(cells, Call::unknown, &CombinedCell::call), output_));
            tell(invocation, notes);
        });
        return exit_done;
    }

private:
    std::string rule_;
    std::string output_;
};

const bool registered = register_command<Combine>();

}  // namespace
}  // namespace untwin
