#include <fmt/format.h>

#include <array>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/process/child.hpp"
#include "cli/command.hpp"
#include "io/atlas.hpp"
#include "run/needs.hpp"
#include "run/run_call.hpp"

namespace untwin {
namespace {

using Json = nlohmann::ordered_json;

/// What only a reading of all values shows.
Json describe(const Capture& capture, std::int64_t nonzeros, double sum) {
    constexpr std::array kinds{"counts", "fractional counts", "normalised", "scaled"};
    Json columns = Json::object();
    for (const auto& [name, labels] : capture.columns) columns[name] = labels.names.size();
    return {{"format", capture.format},
            {"genes", capture.gene_names.size()},
            {"nonzeros", nonzeros},
            {"sum", sum == std::rint(sum) && std::abs(sum) < 0x1p62 ? Json(static_cast<std::int64_t>(sum))
                                                                    : Json(sum)},
            {"first_barcode", capture.barcodes.front()},
            {"first_gene", capture.gene_names.empty() ? Json() : Json(capture.gene_names.front())},
            {"matrix", capture.matrix},
            {"values", kinds.at(static_cast<std::size_t>(capture.kind))},
            {"other_features", capture.others.names.size()},
            {"columns", columns},
            {"chemistry", capture.chemistry.empty() ? Json() : Json(capture.chemistry)},
            {"checksum", capture.checksum},
            {"notes", capture.notes}};
}

/// `size` gives what a call needs, without holding the values. `inspect` reads them, and adds what they show.
template <bool ReadsValues>
class Inspect final : public Command {
public:
    [[nodiscard]] Description description() const override {
        if (ReadsValues)
            return {"inspect", "INPUT", "Show what is understood of an input, as one JSON object"};
        return {"size", "INPUT", "Estimate the memory and time of a call with these options"};
    }

    [[nodiscard]] OptionGroups options() override {
        OptionGroups groups;
        add_flags(groups, options_of<CallOptions>());
        return groups;
    }

    ExitStatus run(const Invocation& invocation) override {
        const Comm& comm = invocation.comm;
        const std::string& path = invocation.operands.front();
        const Values given = given_values(invocation.values, options_of<CallOptions>());
        const CallOptions options(given);
        options.check();
        InputSurvey input;
        auto& [capture, values] = input;
        Json shown = Json::object();
        if (ReadsValues) {
            capture = read_capture(path, options.reading(), comm);
            const std::int64_t nonzeros = comm.sum(narrow<std::int64_t>(capture.cells.nonzeros()));
            values.nonzeros = nonzeros + comm.sum(narrow<std::int64_t>(capture.others.cells.nonzeros()));
            values.totals = comm.gather_to_root(cell_totals(capture.cells));
            shown =
                describe(capture, nonzeros, std::accumulate(values.totals.begin(), values.totals.end(), 0.0));
        }
        comm.on_root([&] {
            if (!ReadsValues) input = survey_input(path, options.reading(), options.min_counts.has_value());
            if (ReadsValues && io::reads_in_parts(input.capture))
                input.values.are_small = survey_input(path, options.reading()).values.are_small;
            print(forecast_call(input.capture, input.values, CallOptions(given, file_opener(input.capture))),
                  shown);
        });
        return exit_done;
    }

private:
    static void print(const Forecast& forecast, const Json& shown) {
        const auto& [needs, problem] = forecast;
        if (is_child()) {
            if (!problem.empty()) throw InputError(problem);
            return reply_to_parent({reinterpret_cast<const char*>(&needs), sizeof needs});
        }
        Json answer{{"cells", needs.cells},
                    {"genes", needs.genes},
                    {"nonzeros", needs.nonzeros},
                    {"memory_bytes", needs.memory_bytes},
                    {"least_rank_bytes", needs.least_rank_bytes},
                    {"core_seconds", std::ceil(10 * needs.core_seconds) / 10},
                    {"problem", problem.empty() ? Json() : Json(problem)}};
        answer.update(shown);
        fmt::print("{}\n", answer.dump(2, ' ', false, Json::error_handler_t::replace));
    }
};

const bool registered = register_command<Inspect<true>>() && register_command<Inspect<false>>();

}  // namespace
}  // namespace untwin
