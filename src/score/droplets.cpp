#include "untwin/score/droplets.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "untwin/core/parallel.hpp"
#include "untwin/stats/order.hpp"

namespace untwin::scoring {
namespace {

constexpr std::size_t droplets_per_block = 64;
constexpr std::size_t model_genes = 2000;
constexpr std::size_t surveyed_cells = 3000;
constexpr std::int64_t min_detections = 3;

/// The share of a gene's sampling noise that is taken from its variance. Not all of it: in a shallow capture
/// the rest is too uncertain, and the most frequent genes are the best choice.
constexpr double noise_discount = 0.5;
/// Of the sums over ranks, which are integers.
constexpr float fixed_one = 256;

/// Columns of a table of genes.
enum Sum : std::size_t { detections, logs, squares, sum_count };

/// Sums each gene's log-normalised counts over the cells.
Table<std::int64_t> survey_genes(const Shard& counts, std::span<const CellId> cells) {
    const auto mine = counts.local_indices(cells);
    std::vector<float> totals(mine.size());
    parallel_for(mine.size(),
                 [&](std::size_t at) { totals[at] = static_cast<float>(counts.cells()[mine[at]].total()); });
    const float depth = quantile(counts.comm().gather_all(totals), 0.5);
    PerThread<Table<std::int64_t>> tallies(
        [&] { return Table<std::int64_t>(counts.gene_count(), sum_count); });
    parallel_ranges(mine.size(), droplets_per_block, [&](Range range) {
        auto& tally = tallies.local();
        Buffer<float> values;
        for (std::size_t index = range.begin; index < range.end; ++index) {
            const CellView cell = counts.cells()[mine[index]];
            values.resize(cell.size());
            scaled_log1p(cell.values, depth / std::max(totals[index], 1e-3F), values);
            for (std::size_t at = 0; at < cell.size(); ++at) {
                const auto value = static_cast<std::int64_t>(values[at] * fixed_one);
                const auto sums = tally.row(cell.genes[at]);
                sums[detections] += 1;
                sums[logs] += value;
                sums[squares] += value * value;
            }
        }
    });
    Table<std::int64_t> sums(counts.gene_count(), sum_count);
    tallies.for_each([&](const auto& tally) {
        std::ranges::transform(sums.values(), tally.values(), sums.values().begin(), std::plus());
    });
    counts.comm().sum(sums.values());
    return sums;
}

/// Rounds up or down by a hash of the cell and the gene, and returns the entries left at the front of `room`.
std::span<GeneCount> round_counts(CellView cell, CellId id, std::span<GeneCount> room) {
    const std::uint32_t key = id * 0x85ebca6bU;
    std::uint32_t vanished = 0;
    for (std::size_t at = 0; at < cell.size(); ++at) {
        const auto step = static_cast<std::int32_t>((key + cell.genes[at]) * 0x9e3779b9U >> 26U);
        // Floats that are not negative order as their bits do, and only this form of the limit is vectorised.
        const auto value = std::bit_cast<float>(std::min(std::bit_cast<std::int32_t>(cell.values[at]),
                                                         std::bit_cast<std::int32_t>(float{max_count})));
        const std::uint32_t count = static_cast<std::int32_t>(value + static_cast<float>(step) / 64);
        const std::uint32_t word = cell.genes[at] | count << 16U;
        std::memcpy(&room[at], &word, sizeof word);
        vanished |= count == 0 ? 1U : 0U;
    }
    if (vanished == 0) return room.first(cell.size());
    return {room.data(), std::remove_if(room.data(), room.data() + cell.size(),
                                        [](GeneCount entry) { return entry.count == 0; })};
}

}  // namespace

void Droplets::assign(std::size_t count, std::size_t genes, const Maker& make) {
    droplets_.resize(count);
    blocks_.resize(divide_up(count, droplets_per_block));
    const std::size_t room = genes + 2 * column_multiple;
    PerThread<Buffer<GeneCount>> scratches([&] { return Buffer<GeneCount>(room * droplets_per_block); });
    parallel_ranges(count, droplets_per_block, [&](Range range) {
        GeneCount* const scratch = scratches.local().data();
        std::size_t used = 0;
        for (std::size_t index = range.begin; index < range.end; ++index) {
            droplets_[index] = make(index, {scratch + used, room});
            used += droplets_[index].entries.size();
        }
        auto& block = blocks_[range.begin / droplets_per_block];
        block.clear();
        if (block.capacity() < used) block.reserve(used + used / 8);
        block.resize(used);
        std::copy_n(scratch, used, block.data());
        for (std::size_t index = range.begin; index < range.end; ++index) {
            auto& entries = droplets_[index].entries;
            entries = {block.data() + (entries.data() - scratch), entries.size()};
        }
    });
}

void Droplets::join_ranks(const Comm& comm) {
    if (comm.size() == 1) return;
    struct Header {
        std::uint32_t block;
        std::uint32_t length;
        float total;
        std::uint32_t modelled;
    };
    Buffer<Header> headers(droplets_.size());
    for (std::size_t at = 0; at < headers.size(); ++at) {
        headers[at] = {static_cast<std::uint32_t>(at / droplets_per_block),
                       static_cast<std::uint32_t>(droplets_[at].entries.size()), droplets_[at].total,
                       droplets_[at].modelled};
    }
    // The ranks' first blocks are joined, then their second, and so on, which needs no second copy of them
    // all.
    blocks_.resize(std::ranges::max(comm.gather_all(std::vector{blocks_.size()})));
    for (auto& block : blocks_) block = comm.gather_all(block);
    std::vector<std::size_t> used(blocks_.size());
    droplets_.clear();
    for (const Header& header : comm.gather_all(headers)) {
        droplets_.push_back({std::span(blocks_[header.block]).subspan(used[header.block], header.length),
                             header.total, header.modelled});
        used[header.block] += header.length;
    }
}

ModelGenes::ModelGenes(const Shard& counts) : filter_(counts.gene_count(), {}) {
    std::vector<CellId> surveyed(std::min(counts.total_cells(), surveyed_cells));
    for (std::size_t at = 0; at < surveyed.size(); ++at) {
        surveyed[at] = static_cast<CellId>(at * counts.total_cells() / surveyed.size());
    }
    const Table<std::int64_t> sums = survey_genes(counts, surveyed);
    const auto cells = static_cast<double>(surveyed.size());
    auto genes = indices_of({0, counts.gene_count()});
    std::erase_if(genes, [&](GeneId gene) { return sums(gene, detections) < min_detections; });
    std::vector<double> worth(counts.gene_count());
    for (const GeneId gene : genes) {
        const double mean = static_cast<double>(sums(gene, logs)) / fixed_one / cells;
        const double variance =
            static_cast<double>(sums(gene, squares)) / (fixed_one * fixed_one) / cells - mean * mean;
        // Close to the variance of log(1 + a Poisson count) with that mean.
        const double noise = 0.72 * mean * std::exp(-mean);
        const double detected = static_cast<double>(sums(gene, detections)) / cells;
        // Capped by the share of cells that have the gene, so that a few huge counts do not choose it.
        worth[gene] = std::min(variance - noise_discount * noise, detected * (0.3 + 2 * detected));
    }
    if (genes.empty()) genes.push_back(0);
    for (const GeneId gene : most_worthy(std::move(genes), worth, model_genes)) {
        add(gene);
        entries_per_cell_ += static_cast<double>(sums(gene, detections)) / cells;
    }
}

std::uint16_t ModelGenes::add(GeneId gene) {
    return narrow<std::uint16_t>(filter_.add(gene));
}

void ModelGenes::load(const Shard& counts, std::span<const CellId> cells, Droplets& droplets) const {
    PerThread<GeneFilter::Scratch> scratch;
    droplets.assign(cells.size(), size(), [&](std::size_t index, std::span<GeneCount> room) {
        const CellView cell = counts.cells()[cells[index]];
        const auto entries = round_counts(filter_.apply(cell, scratch.local()),
                                          static_cast<CellId>(counts.owned().begin + cells[index]), room);
        const std::uint32_t modelled = molecules_of(entries);
        const double total = std::clamp<double>(cell.total(), std::max(modelled, 1U), 1e12);
        return Droplet{entries, static_cast<float>(total), modelled};
    });
}

std::uint32_t molecules_of(std::span<const GeneCount> entries) {
    std::uint32_t molecules = 0;
    for (const GeneCount entry : entries) molecules += std::bit_cast<std::uint32_t>(entry) >> 16U;
    return molecules;
}

std::span<const float> damped_counts() {
    static const std::vector<float> values = [] {
        std::vector<float> damped(max_count + 1);
        for (std::size_t count = 0; count < damped.size(); ++count) {
            damped[count] = std::log2(static_cast<float>(1 + count));
        }
        return damped;
    }();
    return values;
}

Table<float> shared_rows(const Comm& comm, std::size_t count, std::size_t columns,
                         const std::function<void(std::size_t, std::span<float>)>& fill) {
    const Range share = comm.share(count);
    Table<float> mine(share.size(), columns);
    parallel_for(share.size(), [&](std::size_t at) { fill(share.begin + at, mine.row(at)); });
    return gather_all(comm, std::move(mine));
}

}  // namespace untwin::scoring
