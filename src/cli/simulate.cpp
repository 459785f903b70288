#include "simulate/simulate.hpp"

#include <fmt/format.h>

#include <array>
#include <sstream>

#include "analysis/call_options.hpp"
#include "analysis/input_checks.hpp"
#include "base/text.hpp"
#include "cli/command.hpp"
#include "data/samples.hpp"
#include "io/attachments.hpp"
#include "io/formats/matrix_writers.hpp"
#include "io/store/output.hpp"
#include "output/tsv.hpp"
#include "simulate/add_doublets.hpp"

namespace untwin {
namespace {

namespace fs = std::filesystem;

/// In the order of PairKind.
constexpr std::array<std::string_view, 3> pair_names{"any", "heterotypic", "homotypic"};

template <class Target>
using Bound = std::conditional_t<std::is_integral_v<Target>, std::size_t, double>;

/// Adds an option from `least` to `most`, which takes whole numbers where `target` does. The present value of
/// `target`, unless that is optional, is its default.
template <class Target>
void add_number(po::options_description_easy_init add, const char* name, Target& target, Bound<Target> least,
                Bound<Target> most, const std::string& help) {
    // As a text, since Boost would take `-1` for a very large unsigned number.
    auto* value = po::value<std::string>()->value_name(std::is_integral_v<Target> ? "N" : "X");
    value->notifier([&target, name, least, most](const std::string& text) {
        if constexpr (std::is_integral_v<Target>) {
            target = parse_whole(text, name, least, most);
        } else {
            target = parse_number(text, name, least, most);
        }
    });
    if constexpr (std::is_arithmetic_v<Target>) value->default_value(fmt::format("{}", target));
    add(name, value, help.c_str());
}

std::vector<double> parse_weights(const std::string& list) {
    std::vector<double> weights;
    std::istringstream items(list);
    for (std::string item; std::getline(items >> std::ws, item, ',');) {
        const double weight = to_number(item).value_or(0);
        if (!(weight > 0 && weight < 1)) {
            throw InputError(
                fmt::format("--weights takes shares between 0 and 1, such as 0.3,0.5,0.7, not '{}'", list));
        }
        weights.push_back(weight);
    }
    return weights;
}

void refuse_options(const Invocation& invocation, std::initializer_list<const char*> names,
                    std::string_view why) {
    for (const char* name : names) {
        if (invocation.values.contains(name) && !invocation.values[name].defaulted()) {
            throw InputError(fmt::format("--{} {}", name, why));
        }
    }
}

/// Writes the matrix in the format that its name picks, and the labels to `truth_path`. Collective.
void write_simulation(const Simulation& simulation, const fs::path& path, const fs::path& truth_path,
                      const Comm& comm) {
    const Capture& capture = simulation.capture;
    Frame truth;
    for (const auto& [name, labels] : simulation.truth.columns()) truth.push_back({name, *labels});
    if (path.extension() == ".h5") {
        write_cellranger_h5(path, capture, indices_of({0, capture.barcodes.size()}), comm);
    } else {
        write_h5ad(path, capture, truth, "", comm);
    }
    comm.on_root([&] {
        truth.insert(truth.begin(), Column{"barcode", capture.barcodes});
        write_text(truth_path, tsv_text(truth));
    });
}

class Simulate final : public Command {
public:
    [[nodiscard]] Description description() const override {
        return {.name = "simulate",
                .usage = "[--from INPUT] -o FILE",
                .summary = "Make up a labelled capture, or add labelled doublets to a real one",
                .no_operands = true};
    }

    [[nodiscard]] OptionGroups options() override {
        OptionGroups groups;
        auto add = add_group(groups, "Simulation");
        add("output,o", text_option(output_, "FILE")->required(),
            "NAME.h5 or NAME.h5ad; the labels go to NAME.truth.tsv");
        add_number(add, "doublet-rate", made_up_.doublet_rate, 0, 0.9,
                   "the doublets' share of all droplets written");
        add_number(
            add, "yield", yield_, 0.05, 1,
            fmt::format("the share of its two cells' molecules that a doublet keeps: {}, or {} with --from",
                        made_up_.yield, added_.yield));
        add_number(add, "donors", made_up_.donors, 0, 1000,
                   "deal the cells among so many donors, named in the labels");
        add_number(add, "seed", made_up_.seed, 0, SIZE_MAX, "the same seed gives the same capture");

        auto describe = add_group(groups, "A made-up capture");
        add_number(describe, "cells", made_up_.cells, 1, 20'000'000, "droplets, doublets included");
        add_number(describe, "genes", made_up_.genes, 100, 200'000, "genes");
        add_number(describe, "types", made_up_.types, 1, 200, "cell types; some are close relatives");
        add_number(describe, "depth", made_up_.depth, 10, 1'000'000, "median molecules of a singlet");
        add_number(describe, "transitional", made_up_.transitional, 0, 1,
                   "the share of cells between the first two types, with genes of their own");
        add_number(describe, "ambient", made_up_.ambient, 0, 0.9, "the share of ambient molecules");
        add_number(describe, "tags", made_up_.tags, 0, 1000, "pool so many donors, each with a hashtag");
        add_number(describe, "unstained", made_up_.unstained, 0, 1,
                   "the share of cells that their hashtag missed");
        add_number(describe, "antibodies", made_up_.antibodies, 0, 1000,
                   "antibodies; a tenth are isotype controls");
        add_number(describe, "peaks", made_up_.peaks, 0, 500'000, "peaks of open chromatin");

        auto choose = add_group(groups, "Doublets added to a real capture");
        choose("from", text_option(from_, "INPUT"), "the matrix whose cells are kept and paired");
        choose("pairs", text_option(pairs_, "KIND"), "any, heterotypic or homotypic");
        choose("weights", text_option(weights_, "LIST"),
               "one parent's share, such as 0.3,0.5; without it counts are summed and other values averaged");
        choose("clusters", text_option(clusters_, "FILE|COLUMN"), "each cell's cluster");
        choose("samples", text_option(samples_, "FILE|COLUMN"),
               "each cell's capture, as in call; no pair spans two");
        choose("layer", text_option(layer_, "NAME"), layer_help.data());
        return groups;
    }

    ExitStatus run(const Invocation& invocation) override {
        const Comm& comm = invocation.comm;
        check_options(invocation);
        const fs::path truth_path = fs::path(output_).replace_extension(".truth.tsv");
        comm.on_root([&] {
            const std::vector<fs::path> inputs{from_, clusters_, samples_};
            prepare_output_file(output_, inputs, invocation);
            prepare_output_file(truth_path, inputs, invocation);
        });

        std::vector<std::string> notes;
        const Simulation simulation =
            from_.empty() ? simulate_capture(made_up_, comm) : from_input(comm, notes);
        write_simulation(simulation, output_, truth_path, comm);

        const std::size_t droplets = simulation.capture.barcodes.size();
        std::size_t doublets = 0;
        for (std::size_t cell = 0; cell < droplets; ++cell)
            doublets += simulation.truth.is_doublet(cell) ? 1 : 0;
        notes.push_back(fmt::format("{} droplets, {} of them doublets: {}, labelled in {}", droplets,
                                    doublets, output_, truth_path.string()));
        tell(invocation, notes);
        return exit_done;
    }

private:
    void check_options(const Invocation& invocation) {
        const fs::path extension = fs::path(output_).extension();
        if (extension != ".h5" && extension != ".h5ad") {
            throw InputError(output_, "", "the extension picks the format; end the name in .h5 or .h5ad");
        }
        if (from_.empty()) {
            refuse_options(invocation, {"from", "pairs", "weights", "clusters", "samples", "layer"},
                           "needs --from INPUT");
        } else {
            refuse_options(invocation,
                           {"cells", "genes", "types", "depth", "transitional", "ambient", "tags",
                            "unstained", "antibodies", "peaks"},
                           "describes a made-up capture; leave out either it or --from");
        }
        made_up_.yield = yield_.value_or(made_up_.yield);
        added_ = {made_up_.doublet_rate,   static_cast<PairKind>(parse_choice(pairs_, "pairs", pair_names)),
                  parse_weights(weights_), yield_.value_or(added_.yield),
                  made_up_.seed,           made_up_.donors};
    }

    Simulation from_input(const Comm& comm, std::vector<std::string>& notes) const {
        Capture input = read_capture(from_, {layer_, !samples_.empty(), false}, comm);
        notes = input.notes;
        if (yield_ && !is_counts(input.kind)) {
            throw InputError(from_, input.matrix,
                             "holds no counts, so it cannot be thinned; leave out --yield");
        }
        Labels clusters;
        Labels samples;
        comm.all_or_none([&] {
            samples = assign_samples(input, attach_file(samples_, Option::Type::labels, input), "", notes);
            clusters =
                given_clusters(input, attach_file(clusters_, Option::Type::labels, input), notes, samples)
                    .value_or(Labels());
        });
        if (samples.names.size() == 1 && samples.sizes().front() == samples.codes.size()) samples = {};
        if (added_.pairs != PairKind::any && clusters.codes.empty()) {
            throw InputError(fmt::format("--pairs {} needs --clusters FILE|COLUMN", pairs_));
        }
        return add_doublets(std::move(input), clusters, samples, added_, comm);
    }

    SimulateOptions made_up_;
    AddDoubletsOptions added_;
    std::optional<double> yield_;
    std::string output_;
    std::string from_;
    std::string pairs_ = "any";
    std::string weights_;
    std::string clusters_;
    std::string samples_;
    std::string layer_;
};

const bool registered = register_command<Simulate>();

}  // namespace
}  // namespace untwin
