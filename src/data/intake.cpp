#include "data/intake.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "data/features.hpp"

namespace untwin {
namespace {

/// The values that a thread takes at a time, which stay in its cache from reading to packing...
constexpr std::uint64_t batch_values = std::uint64_t{1} << 15U;
/// ...and those that it takes one after another.
constexpr std::uint64_t stretch_values = std::uint64_t{1} << 20U;

/// Checks cells, sets the features that are no genes aside, and packs both.
class Intake {
public:
    Intake(Capture& capture, std::vector<std::string> feature_types, Range cells, const ReadOptions& options)
        : capture_(capture),
          first_(cells.begin),
          features_(capture.gene_names),
          split_(set_other_features_aside(capture, std::move(feature_types), options)),
          genes_(split_.genes.size(), cells.size()),
          others_(split_.others.size(), split_.others.empty() ? 0 : cells.size()) {}

    /// For `cells` with about so many `values`. Each thread goes through a long stretch of them batch by
    /// batch, and so waits for no other, and then tells `done`.
    void take(Range cells, std::uint64_t values, std::uint64_t least_stretch,
              const std::function<SparseCells(Range)>& read, const std::function<void(Range)>& done) {
        const std::size_t stretches = round_up(values / least_stretch + 1, thread_count());
        // Where each thread has several, they grow shorter, so that the threads end together.
        const bool tapers = stretches >= 4 * thread_count();
        const auto start_of = [&](std::size_t number) {
            return tapers ? cells.end - cells.size() * (stretches - number) * (stretches - number) /
                                            (stretches * stretches)
                          : part_of(cells, number, stretches).begin;
        };
        const std::size_t batch_cells = cells.size() / (values / (batch_values + features_.size()) + 1) + 1;
        std::vector<CellFacts> found(stretches);
        parallel_for(stretches, [&](std::size_t number) {
            const Range stretch{start_of(number), start_of(number + 1)};
            for (std::size_t first = stretch.begin; first < stretch.end; first += batch_cells) {
                const Range range{first, std::min(first + batch_cells, stretch.end)};
                SparseCells batch = read(range);
                found[number].add(check_cells(batch, range.begin, features_, refusal_for(capture_)));
                const CellValues apart = split_.apply(std::move(batch));
                genes_.set(range.begin - first_, apart.genes);
                others_.set(range.begin - first_, apart.others);
            }
            done(stretch);
        });
        for (const CellFacts& more : found) facts_.add(more);
    }

    /// The same for cells in memory, which is given back on the way.
    void take(Range cells, SparseCells held) {
        const auto within = [&](Range range) {
            return Range{range.begin - cells.begin, range.end - cells.begin};
        };
        const auto read = [&](Range range) { return select_cells(held, indices_of(within(range))); };
        take(cells, held.nonzeros(), stretch_values, read, [&](Range range) {
            const std::size_t start = held.offsets[within(range).begin];
            const std::size_t length = held.offsets[within(range).end] - start;
            release_bulk(held.genes.data() + start, length * sizeof(GeneId));
            release_bulk(held.values.data() + start, length * sizeof(float));
        });
    }

    CellFacts finish() && {
        capture_.cells = std::move(genes_).finish();
        capture_.others.cells = std::move(others_).finish();
        return facts_;
    }

private:
    Capture& capture_;
    std::size_t first_;
    std::vector<std::string> features_;
    FeatureSplit split_;
    CellPacker genes_;
    CellPacker others_;
    CellFacts facts_;
};

}  // namespace

Checked check_capture(Capture capture, std::vector<std::string> feature_types, const RawCells& raw,
                      const ReadOptions& options, std::optional<std::uint64_t> barcodes_checksum) {
    const std::uint64_t checksum = barcodes_checksum ? *barcodes_checksum : check_barcodes(capture, options);
    Intake intake(capture, std::move(feature_types), raw.cells, options);
    // A chunk at the end of a stretch is inflated again for the next.
    const std::uint64_t least_stretch = std::max(stretch_values, 32 * raw.chunk_values);
    // A call can be cancelled between two parts.
    const std::uint64_t part_values =
        raw.access == CellAccess::any_thread
            ? 16 * thread_count() * least_stretch
            : std::max(stretch_values * std::min<std::size_t>(thread_count(), 16), 16 * raw.chunk_values);
    const std::size_t parts = raw.access == CellAccess::all_at_once ? 1 : raw.values / part_values + 1;
    for (std::size_t number = 0; number < parts; ++number) {
        const Range part = part_of(raw.cells, number, parts);
        if (raw.access == CellAccess::any_thread) {
            intake.take(part, raw.values / parts, least_stretch, raw.read, [](Range) {});
        } else {
            intake.take(part, raw.read(part));
        }
    }
    const CellFacts facts = std::move(intake).finish();
    return {std::move(capture), facts, checksum};
}

}  // namespace untwin
