#include "io/formats/stored_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.hpp"
#include "data/limits.hpp"
#include "io/formats/stored_formats.hpp"
#include "io/store/tile_scanner.hpp"

namespace untwin::io {
namespace {

/// Of a matrix compressed by gene, the values that a rank holds before it drops those of other ranks.
constexpr std::int64_t batch_values = std::int64_t{1} << 21U;

}  // namespace

StoredMatrix::StoredMatrix(Node node, Major major, std::uint64_t cells, std::uint64_t genes)
    : node_(std::move(node)), major_(major), cells_(cells), genes_(genes) {
    check_size(node_->file, node_->name, cells, genes);
    if (!node_->is_group()) {
        if (cells * genes > limits::dense_values) {
            node_->fail(
                fmt::format("has over {} values, the limit for a dense matrix; save it as a sparse one",
                            limits::dense_values));
        }
        node_->refuse_if_mostly_unwritten();
        const SparseCells first = sample();
        nonzeros_ = first.nonzeros() * cells_ / first.size();
        return;
    }
    const Node offsets = node_ / "indptr";
    const Node indices = node_ / "indices";
    const std::uint64_t values = (node_ / "data")->length();
    if (values > limits::nonzeros)
        node_->fail(
            fmt::format("has over {} values, the limit; give one capture at a time", limits::nonzeros));
    check_length(node_->file, indices->name, indices->length(), values, "values");
    const std::size_t runs = major == Major::cells ? cells : genes;
    check_length(node_->file, offsets->name, offsets->length(), runs + 1, "offsets by its shape");
    for (const Node& list : {node_ / "data", offsets}) list->refuse_if_partly_unwritten();
    // Zarr leaves out chunks of zeros, and those are all that the indices of a lone feature are.
    if ((major == Major::cells ? genes : cells) > 1) indices->refuse_if_partly_unwritten();
    offsets_.resize(runs + 1);
    NumberList(offsets).read({0, offsets_.size()}, offsets_.data());
    if (const auto drop = std::ranges::is_sorted_until(offsets_); drop != offsets_.end()) {
        offsets->fail(
            fmt::format("the offsets run backwards at entry {}, from {} to {}; export the file again",
                        drop - offsets_.begin(), drop[-1], *drop));
    }
    if (offsets_.front() != 0 || std::cmp_not_equal(offsets_.back(), values)) {
        offsets->fail(fmt::format("runs from {} to {}, but the matrix holds {} values; export the file again",
                                  offsets_.front(), offsets_.back(), values));
    }
    nonzeros_ = values;
    if (values == 0) return;
    indices_.emplace(indices);
    values_.emplace(node_ / "data");
}

std::uint64_t StoredMatrix::chunk_values() const {
    if (is_dense()) return tile_shape(node_)[major_ == Major::cells ? 0 : 1] * (nonzeros_ / cells_);
    return nonzeros_ == 0 ? 0 : std::max(values_->tile_items(), indices_->tile_items());
}

SparseCells StoredMatrix::read(Range cells, LargeValues large) const {
    // The first cells may well be the smallest, and room that stays unused costs no memory.
    constexpr std::uint64_t most_room = std::uint64_t{1} << 28U;
    if (is_dense())
        return read_dense(cells, std::min(2 * nonzeros_ / cells_ * cells.size(), most_room), large);
    return major_ == Major::cells ? read_runs(cells, large) : read_by_gene(cells, large);
}

SparseCells StoredMatrix::sample() const {
    if (is_dense()) return read_dense({0, std::min(cells_, dense_cells_sampled)}, 0, LargeValues::rounded);
    return read_runs(
        {0, static_cast<std::size_t>(std::lower_bound(offsets_.begin(), offsets_.end() - 1, values_sampled) -
                                     offsets_.begin())},
        LargeValues::rounded);
}

SparseCells StoredMatrix::read_runs(Range runs, LargeValues large) const {
    SparseCells result;
    result.gene_count = major_ == Major::cells ? genes_ : cells_;
    result.offsets.resize(runs.size() + 1);
    for (std::size_t run = 0; run <= runs.size(); ++run)
        result.offsets[run] = offsets_[runs.begin + run] - offsets_[runs.begin];
    const Range entries{static_cast<std::size_t>(offsets_[runs.begin]),
                        static_cast<std::size_t>(offsets_[runs.end])};
    result.genes.resize(entries.size());
    result.values.resize(entries.size());
    if (entries.size() == 0) return result;
    indices_->read(entries, result.genes.data());
    values_->read(entries, result.values.data(), large);
    return result;
}

SparseCells StoredMatrix::read_by_gene(Range cells, LargeValues large) const {
    // A batch spans several chunks, so that few are inflated twice.
    const auto batch = std::max(batch_values, narrow<std::int64_t>(8 * chunk_values()));
    Pieces pieces;
    for (Range genes; genes.end < genes_;) {
        genes.begin = genes.end;
        genes.end = std::lower_bound(offsets_.begin(), offsets_.end() - 1, offsets_[genes.begin] + batch) -
                    offsets_.begin();
        Piece piece{genes.begin, indices_of(genes), read_runs(genes, large)};
        GeneId largest = 0;
        for (const GeneId cell : piece.runs.genes) largest = std::max(largest, cell);
        if (largest >= cells_)
            (node_ / "indices")
                ->fail(fmt::format("an index is out of range for {} cells; export the file again", cells_));
        if (cells.size() < cells_) keep_entries(piece.runs, cells);
        pieces.add(std::move(piece));
    }
    return pieces.assemble(Major::genes, cells.size(), genes_);
}

SparseCells StoredMatrix::read_dense(Range cells, std::size_t expected, LargeValues large) const {
    const bool by_cell = major_ == Major::cells;
    AscendingPieces pieces(expected);
    PerThread<TileScanner> scanners([&] { return TileScanner(major_, cells.begin); });
    for_each_tile(
        node_, by_cell ? cells : Range{0, genes_}, by_cell ? Range{0, genes_} : cells, by_cell, large,
        [&](const Tile& tile) { scanners.local().scan(tile); },
        [&](std::size_t batch) { pieces.add(scanners.local().take(batch)); });
    return pieces.assemble(cells.size(), genes_);
}

Source source_of(StoredMatrix matrix, std::string format, std::string name) {
    Source source;
    source.capture.format = std::move(format);
    source.capture.matrix = std::move(name);
    const auto shared = std::make_shared<const StoredMatrix>(std::move(matrix));
    source.nonzeros = shared->nonzeros();
    source.chunk_values = shared->chunk_values();
    source.nonzeros_exact = !shared->is_dense();
    source.reads_on_any_thread = !shared->is_dense() && !shared->is_compressed_by_gene();
    source.capture.by_gene = shared->is_compressed_by_gene();
    source.read = [shared](Range cells, LargeValues large) { return shared->read(cells, large); };
    return source;
}

}  // namespace untwin::io
