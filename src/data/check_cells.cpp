#include "data/check_cells.hpp"

#include <fmt/format.h>
#include <xxhash.h>
#if __has_include(<xxh_x86dispatch.h>)
#include <xxh_x86dispatch.h>
#endif

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>

#include "base/parallel.hpp"
#include "base/text.hpp"
#include "data/cell_flags.hpp"
#include "data/cell_keys.hpp"
#include "data/limits.hpp"
#include "data/value_kind.hpp"

namespace untwin {
namespace {

constexpr std::size_t cells_per_task = 128;
constexpr std::size_t barcodes_per_task = 16384;

/// Sorts the entries of a cell in time linear in their number, given that most genes have at most one.
class EntrySorter {
public:
    explicit EntrySorter(std::size_t genes) : sums_(genes), present_(divide_up(genes, 64)) {}

    /// Leaves at the front each gene's sum where that is not zero, and returns how many those are.
    std::size_t sort(std::span<GeneId> genes, std::span<float> values) {
        for (std::size_t at = 0; at < genes.size(); ++at) {
            sums_[genes[at]] += values[at];
            present_[genes[at] / 64] |= std::uint64_t{1} << (genes[at] % 64);
        }
        std::size_t count = 0;
        const auto emit = [&](std::size_t gene) {
            genes[count] = static_cast<GeneId>(gene);
            values[count] = std::exchange(sums_[gene], 0.0F);
            count += values[count] != 0 ? 1 : 0;
        };
        if (genes.size() * 16 < present_.size()) {
            std::ranges::sort(genes);
            for (const GeneId gene : genes) {
                present_[gene / 64] = 0;
                emit(gene);
            }
            return count;
        }
        for (std::size_t word = 0; word < present_.size(); ++word) {
            for (auto left = std::exchange(present_[word], 0); left != 0; left &= left - 1)
                emit(word * 64 + std::countr_zero(left));
        }
        return count;
    }

private:
    std::vector<float> sums_;
    std::vector<std::uint64_t> present_;
};

/// Closes the gaps that cells left by shrinking to `lengths`.
void close_gaps(SparseCells& cells, std::span<const std::uint32_t> lengths) {
    std::size_t to = 0;
    for (std::size_t cell = 0; cell < lengths.size(); ++cell) {
        const std::size_t from = std::exchange(cells.offsets[cell], to);
        if (from != to) {
            std::copy_n(cells.genes.data() + from, lengths[cell], cells.genes.data() + to);
            std::copy_n(cells.values.data() + from, lengths[cell], cells.values.data() + to);
        }
        to += lengths[cell];
    }
    cells.offsets.back() = to;
    cells.genes.resize(to);
    cells.values.resize(to);
}

std::string place_of_cell(const Capture& capture, std::size_t cell) {
    const std::string element =
        is_named(capture.format, {"h5ad", "zarr", "mudata", "loom"}) ? capture.matrix + ", " : "";
    return element + "cell " + shown(capture.barcodes[cell]);
}

/// Checks one cell, adds it to `facts`, and returns its new length.
std::size_t check_cell(std::span<const std::string> features, const CellRefusal& refuse, std::size_t cell,
                       std::span<GeneId> genes, std::span<float> values, PerThread<EntrySorter>& sorters,
                       CellFacts& facts) {
    if (genes.front() > genes.back()) {  // As Cell Ranger 3.0 wrote them.
        std::ranges::reverse(genes);
        std::ranges::reverse(values);
    }
    CellFlags flags = flags_of({genes, values});
    if ((flags.out_of_order ? std::ranges::max(genes) : genes.back()) >= features.size()) {
        refuse(cell, fmt::format("one of its indices is out of range for {} genes; export the matrix again",
                                 features.size()));
    }

    if (flags.negative && !facts.first_negative) facts.first_negative = cell;
    if (flags.out_of_order || flags.zero) {
        const std::size_t length = sorters.local().sort(genes, values);
        genes = genes.first(length);
        values = values.first(length);
        flags = flags_of({genes, values});
    }
    if (flags.excessive) {
        const std::size_t at =
            std::ranges::find_if(values, [](float value) { return !(std::abs(value) <= limits::value); }) -
            values.begin();
        refuse(cell,
               fmt::format("the value of {} is {}, which is {}; export the raw counts",
                           shown(features[genes[at]]), values[at],
                           std::isfinite(values[at]) ? fmt::format("past the limit of {:g}", limits::value)
                                                     : "not finite"));
    }
    facts.fractional |= flags.fractional;
    facts.large |= flags.large;
    if (!genes.empty()) {
        facts.checksum += XXH3_64bits_withSeed(values.data(), values.size_bytes(),
                                               XXH3_64bits(genes.data(), genes.size_bytes()) + cell);
    }
    return genes.size();
}

/// For a capture in which the cells `first` and `second` have one barcode.
void require_captures(Capture& capture, std::size_t first, std::size_t second) {
    for (const auto& [name, labels] : capture.columns) {
        if (!names_captures(name) || find_repeat(cell_keys(capture.barcodes, labels))) continue;
        capture.notes.push_back(
            fmt::format("barcodes repeat between the captures of the column {}", shown(name)));
        return;
    }
    throw InputError(
        capture.path, fmt::format("cells {} and {}", first + 1, second + 1),
        fmt::format("the barcode {} is a duplicate; if the cells are of different captures, name "
                    "those with --samples, and else give each cell a name of its own",
                    shown(capture.barcodes[second])));
}

}  // namespace

void CellFacts::add(const CellFacts& more) {
    checksum += more.checksum;
    fractional |= more.fractional;
    large |= more.large;
    if (!first_negative) first_negative = more.first_negative;
}

CellRefusal refusal_for(const Capture& capture) {
    return [&capture](std::size_t cell, std::string_view problem) {
        throw InputError(capture.path, place_of_cell(capture, cell), problem);
    };
}

CellFacts check_cells(SparseCells& cells, std::size_t first, std::span<const std::string> features,
                      const CellRefusal& refuse) {
    std::vector<std::uint32_t> lengths(cells.size());
    std::vector<CellFacts> parts(divide_up(cells.size(), cells_per_task));
    PerThread<EntrySorter> sorters([&] { return EntrySorter(cells.gene_count); });
    parallel_ranges(cells.size(), cells_per_task, [&](Range range) {
        CellFacts facts;
        for (std::size_t cell = range.begin; cell < range.end; ++cell) {
            const std::size_t begin = cells.offsets[cell];
            const std::size_t length = cells.offsets[cell + 1] - begin;
            if (length == 0) continue;
            lengths[cell] = static_cast<std::uint32_t>(
                check_cell(features, refuse, first + cell, {cells.genes.data() + begin, length},
                           {cells.values.data() + begin, length}, sorters, facts));
        }
        parts[range.begin / cells_per_task] = facts;
    });
    close_gaps(cells, lengths);
    CellFacts all;
    for (const CellFacts& part : parts) all.add(part);
    return all;
}

std::uint64_t check_barcodes(Capture& capture, const ReadOptions& options) {
    const auto& barcodes = capture.barcodes;
    Buffer<std::uint64_t> hashes(barcodes.size());
    std::atomic<bool> sorted = true;
    parallel_ranges(barcodes.size(), barcodes_per_task, [&](Range range) {
        for (std::size_t cell = range.begin; cell < range.end; ++cell) {
            if (barcodes[cell].empty())
                throw InputError(capture.path, fmt::format("cell {}", cell + 1),
                                 "has no barcode; give each cell a name");
            hashes[cell] = XXH3_64bits(barcodes[cell].data(), barcodes[cell].size());
            if (sorted && cell > 0 && barcodes[cell] <= barcodes[cell - 1]) sorted = false;
        }
    });
    // Cell Ranger sorts its millions of barcodes, which are then known to differ.
    constexpr CellId vacant = ~CellId{0};
    std::vector<CellId> slots(sorted ? 0 : std::bit_ceil(2 * barcodes.size()), vacant);
    for (CellId cell = 0; cell < barcodes.size() && !slots.empty() && !capture.barcodes_repeat; ++cell) {
        std::size_t slot = hashes[cell] & (slots.size() - 1);
        for (; slots[slot] != vacant; slot = (slot + 1) & (slots.size() - 1)) {
            if (hashes[slots[slot]] != hashes[cell] || barcodes[slots[slot]] != barcodes[cell]) continue;
            if (!options.barcodes_may_repeat) require_captures(capture, slots[slot], cell);
            capture.barcodes_repeat = true;
            break;
        }
        slots[slot] = cell;
    }
    return XXH3_64bits(hashes.data(), hashes.size() * sizeof(std::uint64_t));
}

Capture judge_capture(Checked mine, const Comm& comm) {
    Capture& capture = mine.capture;
    CellFacts all{mine.barcodes_checksum};
    for (const CellFacts& facts : comm.gather_all(std::vector{mine.facts})) all.add(facts);
    const auto& [checksum, fractional, large, negative] = all;
    capture.checksum = fmt::format("{:016x}", checksum);
    if (negative && !fractional) {
        throw AgreedInputError(capture.path, place_of_cell(capture, *negative),
                               "a count is negative; export the raw counts");
    }
    if (fractional) {
        capture.large_counts.clear();
        const bool counts =
            !negative &&
            (capture.stored
                 ? std::ranges::any_of(capture.stored->kinds, is_counts)
                 : is_counts(judge_values(capture.cells, indices_of({0, capture.barcodes.size()}), comm)));
        capture.kind = negative ? ValueKind::scaled
                       : counts ? ValueKind::fractional_counts
                                : ValueKind::normalised;
    }
    return std::move(capture);
}

void check_size(const std::filesystem::path& path, std::string_view place, std::uint64_t cells,
                std::uint64_t genes) {
    if (cells == 0 || genes == 0) {
        throw InputError(
            path, place,
            fmt::format("the matrix is empty, with {} cells and {} genes; check the step that wrote it",
                        cells, genes));
    }
    if (cells > limits::barcodes || genes > limits::features) {
        throw InputError(
            path, place,
            fmt::format("{} cells by {} genes is past the limit of {} by {}; give one capture at a time",
                        cells, genes, limits::barcodes, limits::features));
    }
}

void offer_column(Capture& capture, const std::string& name, Labels labels) {
    // Totals and names of cells are no groups.
    const std::size_t most = std::clamp<std::size_t>(labels.codes.size() / 2, 10, 10'000);
    if (!labels.names.empty() && labels.names.size() <= most)
        capture.columns.emplace(name, std::move(labels));
}

}  // namespace untwin
