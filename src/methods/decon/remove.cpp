#include "methods/decon/remove.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/parallel.hpp"
#include "base/sum_terms.hpp"
#include "numeric/linalg/kernels.hpp"

namespace untwin {
namespace {

void to_percent(std::span<const Share> profile, std::span<double> percent) {
    std::ranges::transform(profile, percent.begin(), [](Share share) { return share / 100.0; });
}

constexpr std::size_t block_draws = 2 * column_multiple;

/// Sets a column to what a cell's row is multiplied by to give its likeness to `candidate`.
void set_candidate(std::span<const double> candidate, Table<float>& table, std::size_t column) {
    std::vector<double> profile(candidate.begin(), candidate.end());
    const std::size_t references = profile.size();
    if (references > 2) standardise(profile);
    for (std::size_t at = 0; at < references; ++at) table(at, column) = static_cast<float>(2 * profile[at]);
    table(references, column) =
        references > 2 ? 0 : static_cast<float>(-profile[0] * profile[0] - profile[1] * profile[1]);
}

/// The draws of a synthetic profile differ little, so their mean rules out most of them for a cell.
struct Candidates {
    /// `synthetic` has its `rows` for one draw after another.
    Candidates(const Table<double>& clusters, const Table<double>& synthetic, std::size_t rows)
        : draws(synthetic.rows() / rows),
          blocks(divide_up(synthetic.rows(), block_draws), Table<float>(clusters.columns() + 1, block_draws)),
          bounds(clusters.columns() + 1, padded_columns(clusters.rows() + rows)),
          margins(rows) {
        std::ranges::fill(bounds.row(clusters.columns()), std::numeric_limits<float>::lowest());
        for (std::size_t cluster = 0; cluster < clusters.rows(); ++cluster) {
            if (!std::isnan(clusters(cluster, 0))) set_candidate(clusters.row(cluster), bounds, cluster);
        }
        for (std::size_t item = 0; item < synthetic.rows(); ++item)
            set_candidate(synthetic.row(item % draws * rows + item / draws), blocks[item / block_draws],
                          item % block_draws);
        for (std::size_t row = 0; row < rows; ++row) set_bound(row, clusters.rows() + row);
    }

    /// A cell's likeness to each draw of a row, in `room`, which has a place for each column of the blocks.
    const float* likeness(std::span<const float> cell, std::size_t row, std::span<float> room) const {
        for (std::size_t block = row * draws / block_draws; block * block_draws < (row + 1) * draws; ++block)
            multiply(cell, blocks[block], room.subspan(block * block_draws));
        return &room[row * draws];
    }

    std::size_t draws;
    /// A column for each draw of each row.
    std::vector<Table<float>> blocks;
    /// Give the likeness to each cluster, and then for each row a bound on that to any of its draws.
    Table<float> bounds;
    /// No draw's likeness is further from that of their mean.
    std::vector<float> margins;

private:
    void set_bound(std::size_t row, std::size_t column) {
        const std::size_t last = bounds.rows() - 1;
        std::vector<float> squares(draws);
        for (std::size_t at = 0; at <= last; ++at) {
            const auto of_draw = [&](std::size_t draw) {
                return blocks[(row * draws + draw) / block_draws](at, (row * draws + draw) % block_draws);
            };
            const float mean = bounds(at, column) =
                sum_terms<float>(draws, of_draw) / static_cast<float>(draws);
            for (std::size_t draw = 0; draw < draws; ++draw)
                squares[draw] += (of_draw(draw) - mean) * (of_draw(draw) - mean);
        }
        // By Cauchy and Schwarz, with room for rounding.
        const float longest_cell = last > 2 ? 1 : 101;
        margins[row] = longest_cell * (std::sqrt(std::ranges::max(squares)) + 1e-4F * longest_cell);
        bounds(last, column) += margins[row];
    }
};

}  // namespace

Table<double> cluster_profiles(const Table<Share>& profiles, std::span<const std::int32_t> clusters,
                               const Merge& merge, const Comm& comm) {
    const std::size_t references = profiles.columns();
    Table<std::int64_t> sums(merge.reference_of.size(), references + 1);
    for (std::size_t cell = 0; cell < clusters.size(); ++cell) {
        for (std::size_t at = 0; at < references; ++at) sums(clusters[cell], at) += profiles(cell, at);
        ++sums(clusters[cell], references);
    }
    comm.sum(sums.values());
    Table<double> means(sums.rows(), references, std::numeric_limits<double>::quiet_NaN());
    for (std::size_t cluster = 0; cluster < sums.rows(); ++cluster) {
        if (merge.reference_of[cluster] < 0) continue;
        for (std::size_t at = 0; at < references; ++at) {
            means(cluster, at) =
                static_cast<double>(sums(cluster, at)) / static_cast<double>(100 * sums(cluster, references));
        }
    }
    return means;
}

// Correlation is the product of two standardised profiles. The least distance is the largest 2 p.c - c.c, for
// which each cell carries a last coordinate of one.
ProfileMatcher::ProfileMatcher(const Table<Share>& profiles)
    : cells_(profiles.rows(), profiles.columns() + 1, 1) {
    parallel_ranges(profiles.rows(), 1024, [&](Range range) {
        std::vector<double> profile(profiles.columns());
        for (std::size_t cell = range.begin; cell < range.end; ++cell) {
            to_percent(profiles.row(cell), profile);
            if (profile.size() > 2) standardise(profile);
            for (std::size_t at = 0; at < profile.size(); ++at)
                cells_(cell, at) = static_cast<float>(profile[at]);
        }
    });
}

std::vector<std::vector<GroupId>> ProfileMatcher::best(const Table<double>& clusters,
                                                       const Table<double>& synthetic,
                                                       const Table<std::uint32_t>& draw_of) const {
    const std::size_t replicates = draw_of.columns();
    const Candidates candidates(clusters, synthetic, draw_of.rows());
    std::vector result(replicates, std::vector<GroupId>(cells_.rows()));
    constexpr std::size_t batch = 12;
    parallel_ranges(cells_.rows(), 64 * batch, [&](Range range) {
        auto bounds = Table<float>::unset(batch, candidates.bounds.columns());
        Buffer<float> of_draws(candidates.blocks.size() * block_draws);
        std::vector<float> highest(replicates);
        Buffer<std::uint32_t> columns(bounds.columns());
        const auto match = [&](std::size_t cell, std::span<const float> most) {
            const std::size_t top = index_of_max(most);
            const std::size_t cluster =
                top < clusters.rows() ? top
                                      : std::ranges::max_element(most.first(clusters.rows())) - most.begin();
            for (auto& groups : result) groups[cell] = static_cast<GroupId>(cluster);
            if (top == cluster) return;
            std::ranges::fill(highest, most[cluster]);
            const float least =
                std::max(most[cluster], most[top] - 2 * candidates.margins[top - clusters.rows()]);
            for (const std::uint32_t column : indices_reaching(most, least, columns)) {
                if (column < clusters.rows()) continue;
                const std::size_t row = column - clusters.rows();
                const float* likeness = candidates.likeness(cells_.row(cell), row, of_draws);
                for (std::size_t replicate = 0; replicate < replicates; ++replicate) {
                    if (likeness[draw_of(row, replicate)] <= highest[replicate]) continue;
                    highest[replicate] = likeness[draw_of(row, replicate)];
                    result[replicate][cell] = static_cast<GroupId>(column);
                }
            }
        };
        for (std::size_t first = range.begin; first < range.end; first += batch) {
            const std::size_t rows = std::min(batch, range.end - first);
            multiply(cells_.values().subspan(first * cells_.columns(), rows * cells_.columns()),
                     candidates.bounds, bounds.values());
            for (std::size_t at = 0; at < rows; ++at) match(first + at, bounds.row(at));
        }
    });
    return result;
}

double similarity(std::span<const Share> profile, std::span<const double> candidate) {
    std::vector<double> cell(profile.size());
    to_percent(profile, cell);
    if (cell.size() == 2) return 100 - std::hypot(cell[0] - candidate[0], cell[1] - candidate[1]);
    std::vector<double> other(candidate.begin(), candidate.end());
    standardise(cell);
    standardise(other);
    return std::inner_product(cell.begin(), cell.end(), other.begin(), 0.0);
}

}  // namespace untwin
