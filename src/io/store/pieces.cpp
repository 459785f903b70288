#include "io/store/pieces.hpp"

#include <malloc.h>

#include <algorithm>
#include <bit>

#include "base/parallel.hpp"

namespace untwin::io {
namespace {

using Cursors = std::vector<std::uint64_t>;

constexpr std::size_t most_bands = 16;

void count(const Piece& piece, Major major, Cursors& counts) {
    if (major == Major::genes) {
        for (const auto cell : piece.runs.genes) ++counts[cell];
        return;
    }
    for (std::size_t run = 0; run < piece.majors.size(); ++run)
        counts[piece.majors[run]] += piece.runs[run].size();
}

void place_by_cell(const Piece& piece, Cursors& cursors, SparseCells& cells) {
    for (std::size_t run = 0; run < piece.majors.size(); ++run) {
        const CellView entries = piece.runs[run];
        std::uint64_t& cursor = cursors[piece.majors[run]];
        std::ranges::copy(entries.genes, cells.genes.data() + cursor);
        std::ranges::copy(entries.values, cells.values.data() + cursor);
        cursor += entries.size();
    }
}

/// Long runs are placed a few hundred cells at a time, so that the places being written stay in cache.
void place_by_gene(const Piece& piece, Cursors& cursors, SparseCells& cells) {
    const SparseCells& runs = piece.runs;
    const std::size_t passes = 1 + std::min(cursors.size() / 256, runs.nonzeros() / (16 * runs.size() + 1));
    Cursors next = runs.offsets;
    GeneId* genes = cells.genes.data();
    float* values = cells.values.data();
    for (std::size_t pass = 0; pass < passes; ++pass) {
        const std::size_t end_cell = even_share(cursors.size(), pass, passes).end;
        for (std::size_t run = 0; run < piece.majors.size(); ++run) {
            const GeneId gene = piece.majors[run];
            std::uint64_t at = next[run];
            for (const std::uint64_t end = runs.offsets[run + 1]; at < end && runs.genes[at] < end_cell;
                 ++at) {
                const std::uint64_t to = cursors[runs.genes[at]]++;
                genes[to] = gene;
                values[to] = runs.values[at];
            }
            next[run] = at;
        }
    }
}

/// Appends so many cells, and frees each piece on the way.
void append_cells(std::vector<Piece> pieces, Major major, std::size_t cells, SparseCells& result) {
    std::size_t nonzeros = 0;
    for (const Piece& piece : pieces) nonzeros += piece.runs.nonzeros();
    // Each part has a cursor for every cell, so a matrix of mostly empty cells gets few parts.
    const std::size_t parts = std::min(thread_count(), nonzeros / (cells + 1) / 4 + 1);
    std::vector<Cursors> cursors(parts);
    const auto for_each_piece = [&](const std::function<void(Piece&, Cursors&)>& visit) {
        parallel_for(parts, [&](std::size_t part) {
            cursors[part].resize(cells);
            const Range share = even_share(pieces.size(), part, parts);
            for (std::size_t at = share.begin; at < share.end; ++at) visit(pieces[at], cursors[part]);
        });
    };
    for_each_piece([&](const Piece& piece, Cursors& counts) { count(piece, major, counts); });
    std::uint64_t position = result.nonzeros();
    for (std::size_t cell = 0; cell < cells; ++cell) {
        for (auto& cursor : cursors) position += std::exchange(cursor[cell], position);
        result.offsets.push_back(position);
    }
    result.genes.resize(position);
    result.values.resize(position);
    for_each_piece([&](Piece& piece, Cursors& cursor) {
        (major == Major::cells ? place_by_cell : place_by_gene)(piece, cursor, result);
        piece = {};
    });
}

/// Of runs by gene, a piece for each band of cells, which count from its first. A cell's number without its
/// low `bits` is that of its band.
std::vector<Piece> split_into_bands(const Piece& piece, int bits, std::size_t count) {
    const SparseCells& runs = piece.runs;
    struct Stretch {
        std::size_t band;
        GeneId gene;
        Range entries;
    };
    std::vector<Stretch> stretches;
    std::vector<std::size_t> sizes(count);
    for (std::size_t run = 0, at = 0; run < runs.size(); ++run) {
        while (at < runs.offsets[run + 1]) {
            const std::size_t first = at;
            const std::size_t band = runs.genes[first] >> bits;
            while (at < runs.offsets[run + 1] && runs.genes[at] >> bits == band) ++at;
            stretches.push_back({band, piece.majors[run], {first, at}});
            sizes[band] += at - first;
        }
    }
    std::vector<Piece> bands(count);
    for (std::size_t band = 0; band < count; ++band) {
        bands[band].runs.genes.resize(sizes[band]);
        bands[band].runs.values.resize(sizes[band]);
    }
    for (const auto& [band, gene, entries] : stretches) {
        auto& [order, genes, part] = bands[band];
        const std::size_t start = part.offsets.back();
        std::transform(&runs.genes[entries.begin], runs.genes.data() + entries.end, &part.genes[start],
                       [first = static_cast<CellId>(band << bits)](CellId cell) { return cell - first; });
        std::copy_n(&runs.values[entries.begin], entries.size(), &part.values[start]);
        if (genes.empty() || genes.back() != gene) {
            genes.push_back(gene);
            part.offsets.push_back(start);
        }
        part.offsets.back() += entries.size();
    }
    return bands;
}

}  // namespace

void Pieces::add(Piece piece) {
    const std::lock_guard guard(lock_);
    pieces_.push_back(std::move(piece));
}

std::vector<Piece>& Pieces::sorted() {
    std::ranges::sort(pieces_, {}, &Piece::order);
    return pieces_;
}

SparseCells Pieces::assemble(Major major, std::size_t cells, std::size_t genes) {
    SparseCells result;
    result.gene_count = genes;
    result.offsets.reserve(cells + 1);
    std::size_t nonzeros = 0;
    for (const Piece& piece : pieces_) nonzeros += piece.runs.nonzeros();
    result.genes.reserve(nonzeros);
    result.values.reserve(nonzeros);
    if (major == Major::cells) {
        append_cells(std::move(sorted()), major, cells, result);
        return result;
    }
    // Each gene has values all over the result, which would so take all its memory beside the pieces'.
    const auto band_bits = static_cast<int>(std::bit_width(cells / most_bands));
    std::vector bands((cells >> band_bits) + 1, std::vector<Piece>(sorted().size()));
    parallel_for(pieces_.size(), [&](std::size_t at) {
        auto parts = split_into_bands(std::exchange(pieces_[at], {}), band_bits, bands.size());
        for (std::size_t band = 0; band < bands.size(); ++band) bands[band][at] = std::move(parts[band]);
    });
    for (auto& band : bands) {
        malloc_trim(0);
        append_cells(std::move(band), major, std::min(std::size_t{1} << band_bits, cells - result.size()),
                     result);
    }
    return result;
}

AscendingPieces::AscendingPieces(std::size_t expected) {
    joined_.genes.reserve(expected);
    joined_.values.reserve(expected);
}

void AscendingPieces::add(Piece piece) {
    const std::lock_guard guard(lock_);
    const std::uint64_t order = piece.order;
    waiting_.emplace(order, std::move(piece));
    for (; !waiting_.empty() && waiting_.begin()->first == next_; ++next_) {
        const auto& cells = waiting_.begin()->second.majors;
        if (!std::ranges::is_sorted(cells) || (!cells.empty() && cells.front() + 1 < joined_.size())) return;
        append(waiting_.begin()->second);
        waiting_.erase(waiting_.begin());
    }
}

void AscendingPieces::append(const Piece& piece) {
    const std::size_t start = joined_.nonzeros();
    for (std::size_t run = 0; run < piece.majors.size(); ++run) {
        joined_.offsets.resize(std::size_t{piece.majors[run]} + 2, joined_.nonzeros());
        joined_.offsets.back() += piece.runs[run].size();
    }
    joined_.genes.resize(joined_.nonzeros());
    joined_.values.resize(joined_.nonzeros());
    std::copy_n(piece.runs.genes.data(), piece.runs.nonzeros(), joined_.genes.data() + start);
    std::copy_n(piece.runs.values.data(), piece.runs.nonzeros(), joined_.values.data() + start);
}

SparseCells AscendingPieces::assemble(std::size_t cells, std::size_t genes) {
    joined_.gene_count = genes;
    joined_.offsets.resize(cells + 1, joined_.nonzeros());
    if (waiting_.empty()) return std::move(joined_);
    Pieces pieces;
    pieces.add({0, indices_of({0, cells}), std::move(joined_)});
    for (auto& [order, piece] : waiting_)
        pieces.add({order + 1, std::move(piece.majors), std::move(piece.runs)});
    return pieces.assemble(Major::cells, cells, genes);
}

SparseCells copy_runs(std::vector<std::uint64_t> offsets, const GeneId* indices, const float* values) {
    SparseCells runs;
    runs.offsets = std::move(offsets);
    runs.genes.resize(runs.nonzeros());
    runs.values.resize(runs.nonzeros());
    std::copy_n(indices, runs.nonzeros(), runs.genes.data());
    std::copy_n(values, runs.nonzeros(), runs.values.data());
    return runs;
}

void keep_entries(SparseCells& runs, Range kept) {
    std::size_t to = 0;
    std::size_t from = 0;
    for (std::size_t run = 1; run < runs.offsets.size(); ++run) {
        for (; from < runs.offsets[run]; ++from) {
            const std::size_t index = runs.genes[from] - kept.begin;
            runs.genes[to] = static_cast<GeneId>(index);
            runs.values[to] = runs.values[from];
            to += index < kept.size() ? 1 : 0;
        }
        runs.offsets[run] = to;
    }
    runs = copy_runs(std::move(runs.offsets), runs.genes.data(), runs.values.data());
}

}  // namespace untwin::io
