#include "compare/evaluate.hpp"

#include <fmt/format.h>

#include <cmath>

#include "cli/command.hpp"
#include "io/store/output.hpp"

namespace untwin {
namespace {

constexpr std::string_view figure_names =
    "cells\tdoublets\ttp\tfp\ttn\tfn\tsensitivity\tspecificity\tprecision\tf1\tauprc\tauroc\tunknown\tno_"
    "call";

std::string figures(const Evaluation& evaluation) {
    std::string text = fmt::format("{}\t{}", evaluation.cells, evaluation.doublets);
    const Confusion counts = evaluation.confusion.value_or(Confusion());
    for (const std::size_t count :
         {counts.true_positives, counts.false_positives, counts.true_negatives, counts.false_negatives}) {
        text += evaluation.confusion ? fmt::format("\t{}", count) : "\tNA";
    }
    for (const double share : {counts.sensitivity(), counts.specificity(), counts.precision(), counts.f1(),
                               evaluation.areas.auprc, evaluation.areas.auroc}) {
        text += std::isnan(share) ? "\tNA" : fmt::format("\t{:.6f}", share);
    }
    return text + fmt::format("\t{}\t{}", evaluation.unknown, evaluation.no_call);
}

class Evaluate final : public Command {
public:
    [[nodiscard]] Description description() const override {
        return {.name = "evaluate",
                .usage = "CALLS[:COLUMN]... --truth FILE",
                .summary = "Measure our calls or other tools' against known labels",
                .many_operands = true};
    }

    [[nodiscard]] OptionGroups options() override {
        OptionGroups groups;
        auto add = add_group(groups, "Labels");
        add("truth", text_option(truth_, "FILE[:COLUMN]")->required(),
            "a table that labels barcodes singlet, doublet or unknown");
        add("by", text_option(by_, "COLUMN"), "a row for each value of this column of the truth");
        return groups;
    }

    ExitStatus run(const Invocation& invocation) override {
        invocation.comm.on_root([&] {
            const TruthTable truth = read_truth(CallsSource::parse(truth_), by_);
            std::vector<std::string> notes;
            std::string table = fmt::format("calls\t{}{}\n", by_.empty() ? "" : "group\t", figure_names);
            for (const auto& operand : invocation.operands) {
                const auto evaluations =
                    evaluate_calls(read_calls(CallsSource::parse(operand)), truth, notes);
                for (std::size_t group = 0; group < evaluations.size(); ++group) {
                    table += tsv_field(operand) + '\t';
                    if (!by_.empty()) table += tsv_field(truth.groups.names[group]) + '\t';
                    table += figures(evaluations[group]) + '\n';
                }
            }
            tell(invocation, notes);
            fmt::print("{}", table);
        });
        return exit_done;
    }

private:
    std::string truth_;
    std::string by_;
};

const bool registered = register_command<Evaluate>();

}  // namespace
}  // namespace untwin
