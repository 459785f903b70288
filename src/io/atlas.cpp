#include "io/atlas.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/packing.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "data/cell_flags.hpp"
#include "data/check_cells.hpp"
#include "data/features.hpp"
#include "data/value_kind.hpp"
#include "io/store/scratch.hpp"

namespace untwin::io {
namespace {

/// About as many values are read at a time.
constexpr std::uint64_t block_values = std::uint64_t{1} << 22U;

CellValues select(CellValues values, std::span<const CellId> chosen) {
    if (chosen.size() == values.genes.size()) return values;
    return {select_cells(values.genes, chosen),
            values.others.size() == 0 ? SparseCells() : select_cells(values.others, chosen)};
}

std::vector<double> totals_of(const CellValues& values) {
    return cell_totals(PackedCells::view_of(values.genes.gene_count > 0 ? values.genes : values.others));
}

void append(SparseCells& cells, const SparseCells& more) {
    cells.gene_count = more.gene_count;
    for (std::size_t cell = 0; cell < more.size(); ++cell) cells.push_back(more[cell]);
}

/// The cells that one capture has in one block, as a rank wrote them to its scratch file.
struct Record {
    std::int32_t sample = 0;
    std::uint32_t rank = 0;
    std::size_t block = 0;
    ScratchPlace place;

    [[nodiscard]] std::pair<std::int32_t, std::size_t> key() const { return {sample, block}; }
};

struct RecordedCells {
    std::vector<CellId> cells;
    CellValues values;
};

class Atlas final : public StoredCells {
public:
    /// Sets the features of `source` aside, and takes its reader.
    Atlas(Located input, Source& source, const Labels& captures, const ReadOptions& options,
          std::filesystem::path scratch)
        : input_(std::move(input)),
          path_(source.capture.path),
          scratch_(std::move(scratch)),
          read_(std::move(source.read)),
          features_(source.capture.gene_names),
          block_cells_(
              std::max<std::uint64_t>(block_values / (source.nonzeros / captures.codes.size() + 16), 1)) {
        samples = captures;

        split_ = set_other_features_aside(source.capture, std::move(source.feature_types), options);
        find_scattered();
    }

    /// Goes through this rank's share of the blocks. Does not communicate.
    CellFacts survey(Capture& capture, const Comm& comm) {
        CellFacts facts;
        ScratchWriter scratch(scratch_file(comm.rank()));
        const Range blocks = comm.share(divide_up(samples.codes.size(), block_cells_));
        for (std::size_t block = blocks.begin; block < blocks.end; ++block) {
            const Range cells{block * block_cells_,
                              std::min((block + 1) * block_cells_, samples.codes.size())};
            CellFacts found;
            const CellValues values = read_range(cells, LargeValues::rounded, refusal_for(capture), found);
            facts.add(found);
            measure(values);
            if (found.large && !found.fractional) {
                const CellValues remainders =
                    read_range(cells, LargeValues::remainders, refusal_for(capture), found);
                for (LargeCount count :
                     find_large_counts(values.genes, values.others, remainders.genes, remainders.others)) {
                    count.cell += static_cast<CellId>(cells.begin);
                    capture.large_counts.push_back(count);
                }
            }
            record(values, cells, scratch, comm);
        }
        scratch.close();
        return facts;
    }

    /// Gives every rank what all found. Collective.
    void share_survey(const Comm& comm) {
        totals = comm.gather_all(totals);
        lengths = comm.gather_all(lengths);
        largest = comm.max(largest);
        records_ = comm.gather_all(records_);
        std::ranges::sort(records_, {}, &Record::key);
    }

    /// Reads each capture once more. Collective.
    void judge_captures(const Comm& comm) {
        const auto members = samples.members();
        const Range mine = comm.share(members.size());
        comm.all_or_none([&] {
            for (const auto& cells : std::span(members).subspan(mine.begin, mine.size()))
                kinds.push_back(judge_values(read(cells).genes, indices_of({0, cells.size()}), Comm()));
        });
        kinds = comm.gather_all(kinds);
    }

    [[nodiscard]] CellValues read(std::span<const CellId> cells) const override {
        CellValues all;
        all.genes.gene_count = split_.others.empty() ? features_.size() : split_.genes.size();
        all.others.gene_count = split_.others.size();
        std::size_t room = 0;
        for (const CellId cell : cells) room += lengths[cell];
        all.genes.genes.reserve(room);
        all.genes.values.reserve(room);
        for (auto first = cells.begin(); first != cells.end();) {
            const auto end = std::lower_bound(first, cells.end(), (*first / block_cells_ + 1) * block_cells_);
            const CellValues some = read_in_block({std::exchange(first, end), end});
            append(all.genes, some.genes);
            append(all.others, some.others);
        }
        return all;
    }

private:
    [[nodiscard]] std::filesystem::path scratch_file(std::size_t rank) const {
        return scratch_ / fmt::format("cells-{}", rank);
    }

    /// Those that could be read only together with more cells of other captures than of their own.
    void find_scattered() {
        // A read passes over some cells in any case, since the file is compressed in chunks.
        const std::size_t least_read = block_cells_ / 50;
        for (const auto& cells : samples.members()) {
            std::size_t passed = 0;
            for (std::size_t at = 1; at < cells.size(); ++at) {
                const std::size_t gap = cells[at] - cells[at - 1];
                passed += cells[at] / block_cells_ == cells[at - 1] / block_cells_
                              ? gap
                              : std::min(gap, least_read);
            }
            scattered_.push_back(passed > 2 * cells.size());
        }
    }

    CellValues read_range(Range cells, LargeValues large, const CellRefusal& refuse, CellFacts& facts) const {
        SparseCells values;
        input_.naming_members([&] { values = read_(cells, large); });
        facts = check_cells(values, cells.begin, features_, refuse);
        return split_.apply(std::move(values));
    }

    void measure(const CellValues& values) {
        std::ranges::copy(totals_of(values), std::back_inserter(totals));
        for (std::size_t cell = 0; cell < values.genes.size(); ++cell)
            lengths.push_back(narrow<std::uint32_t>(
                values.genes[cell].size() + (split_.others.empty() ? 0 : values.others[cell].size())));
        largest = std::max<double>(
            {largest, largest_value(values.genes.values), largest_value(values.others.values)});
    }

    void record(const CellValues& values, Range cells, ScratchWriter& scratch, const Comm& comm) {
        auto members =
            items_by_code(std::span<const std::int32_t>(samples.codes).subspan(cells.begin, cells.size()),
                          samples.names.size());
        std::vector<std::string> records(members.size());
        parallel_for(members.size(), [&](std::size_t sample) {
            if (!scattered_[sample] || members[sample].empty()) return;
            RecordedCells part{
                members[sample],
                {select_cells(values.genes, members[sample]),
                 split_.others.empty() ? SparseCells() : select_cells(values.others, members[sample])}};
            for (CellId& cell : part.cells) cell += static_cast<CellId>(cells.begin);
            records[sample] = ScratchWriter::compressed(packed(part));
        });
        for (std::int32_t sample = 0; sample < std::ssize(records); ++sample) {
            if (!records[sample].empty())
                records_.push_back({sample, narrow<std::uint32_t>(comm.rank()), cells.begin / block_cells_,
                                    scratch.append(records[sample])});
        }
    }

    [[nodiscard]] CellValues read_in_block(std::span<const CellId> cells) const {
        const std::pair key{samples.codes[cells[0]], cells[0] / block_cells_};
        const auto record = std::ranges::lower_bound(records_, key, {}, &Record::key);
        RecordedCells found;
        if (record != records_.end() && record->key() == key &&
            std::ranges::all_of(cells, [&](CellId cell) { return samples.codes[cell] == key.first; })) {
            found = unpacked<RecordedCells>(read_scratch(scratch_file(record->rank), record->place));
        } else {
            const Range span{cells.front(), std::size_t{cells.back()} + 1};
            CellFacts unused;
            found = {indices_of(span), read_range(
                                           span, LargeValues::rounded,
                                           [&](std::size_t, std::string_view) { throw_changed(); }, unused)};
            if (!std::ranges::equal(totals_of(found.values),
                                    std::span(totals).subspan(span.begin, span.size())))
                throw_changed();
        }
        std::vector<CellId> chosen;
        for (const CellId cell : cells)
            chosen.push_back(
                static_cast<CellId>(std::ranges::lower_bound(found.cells, cell) - found.cells.begin()));
        return select(std::move(found.values), chosen);
    }

    [[noreturn]] void throw_changed() const {
        throw InputError(path_, "", "was changed during the run; run again, and leave it as it is meanwhile");
    }

    /// Keeps an archive unpacked.
    Located input_;
    std::filesystem::path path_;
    std::filesystem::path scratch_;
    std::function<SparseCells(Range, LargeValues)> read_;
    /// Of every type.
    std::vector<std::string> features_;
    FeatureSplit split_;
    std::size_t block_cells_;
    std::vector<bool> scattered_;
    std::vector<Record> records_;
};

}  // namespace

bool reads_in_parts(const Provenance& input) {
    return !input.by_gene &&
           is_named(input.format, {"h5ad", "zarr", "mudata", "loom", "cellranger-h5", "cellbender"});
}

Capture open_atlas(Located input, Source source, std::uint64_t barcodes_checksum, const Labels& samples,
                   const ReadOptions& options, const std::filesystem::path& scratch, const Comm& comm) {
    Capture& capture = source.capture;
    std::shared_ptr<Atlas> atlas;
    const CellFacts facts = comm.all_or_none([&] {
        atlas = std::make_shared<Atlas>(std::move(input), source, samples, options, scratch);
        return atlas->survey(capture, comm);
    });
    atlas->share_survey(comm);
    capture.large_counts = comm.gather_all(capture.large_counts);
    if (comm.any(facts.fractional) && !comm.any(facts.first_negative.has_value()))
        atlas->judge_captures(comm);
    capture.stored = std::move(atlas);
    return judge_capture({std::move(capture), facts, barcodes_checksum}, comm);
}

}  // namespace untwin::io
