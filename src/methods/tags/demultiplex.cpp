#include "methods/tags/demultiplex.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/order.hpp"
#include "base/parallel.hpp"
#include "base/random.hpp"
#include "methods/tags/fit.hpp"

namespace untwin {
namespace {

using namespace tags;

constexpr std::size_t max_sample_droplets = 10000;
/// Barcodes without a tag beyond this share are taken for debris, which hides no doublet.
constexpr double most_unstained = 0.25;
/// Counts of tags never make a droplet more certain than this, since cells also break and stick.
constexpr double most_log_ratio = 12;

Table<Bin> binned(const PackedCells& cells) {
    Table<Bin> bins(cells.size(), cells.gene_count());
    parallel_ranges(cells.size(), 1024, [&](Range range) {
        for (std::size_t cell = range.begin; cell < range.end; ++cell) {
            cells.for_each(cell, [&](GeneId tag, float count) { bins(cell, tag) = bin_of(count); });
        }
    });
    return bins;
}

float log_ratio_of(const Posterior& posterior, double several_odds, double untagged) {
    if (several_odds == 0) return 0;
    // Each is a likelihood times the prior of any tag.
    const double one = posterior.one * (1 + several_odds);
    const double several = posterior.several * (1 + several_odds) / several_odds;
    // A pair shows one tag if its other cell is unstained.
    const double unstained = std::min(untagged, most_unstained);
    const double pair = std::lerp(several, one, 2 * unstained / (1 + unstained));
    const double log_ratio = std::log((pair + posterior.none) / (one + posterior.none));
    return static_cast<float>(std::clamp(log_ratio, -most_log_ratio, most_log_ratio));
}

std::int32_t index_of_largest(std::span<const double> values) {
    return static_cast<std::int32_t>(std::ranges::max_element(values) - values.begin());
}

void assign(const Mixture& mixture, const Table<Bin>& droplets, Demultiplexed& result) {
    const Weigher weigher(mixture);
    const double several_odds = mixture.several_odds();
    parallel_ranges(droplets.rows(), 512, [&](Range range) {
        Posterior posterior(droplets.columns());
        for (std::size_t droplet = range.begin; droplet < range.end; ++droplet) {
            weigher.explain(droplets.row(droplet), posterior);
            result.log_ratio[droplet] = log_ratio_of(posterior, several_odds, mixture.untagged);
            const std::int32_t first = index_of_largest(posterior.alone);
            const bool likely_if_single = 2 * posterior.alone[first] > posterior.one + posterior.none;
            if (!likely_if_single && posterior.alone[first] + posterior.with_others[first] <= 0.5) continue;
            result.first[droplet] = first;
            for (std::size_t tag = 0; tag < mixture.odds.size(); ++tag) {
                if (mixture.odds[tag] == 0) posterior.with_others[tag] = -1;
            }
            posterior.with_others[first] = -1;
            if (several_odds > 0) result.second[droplet] = index_of_largest(posterior.with_others);
        }
    });
    for (std::size_t tag = 0; tag < mixture.odds.size(); ++tag)
        result.shares[tag] = std::log1p(mixture.odds[tag]);
    const double total = std::accumulate(result.shares.begin(), result.shares.end(), 0.0);
    for (double& share : result.shares) share /= total;
}

/// A pool of one sample has no droplets to show that tag's background. It is known by a tag that is far over
/// all others in most droplets.
void assign_sole_sample(const Table<Bin>& sample, const Table<Bin>& droplets, Demultiplexed& result) {
    constexpr double lead = 10;
    const Table<Bin> by_tag = transposed(sample);
    std::vector<double> medians;
    for (std::size_t tag = 0; tag < by_tag.rows(); ++tag) {
        const Bin middle = quantile(std::vector(by_tag.row(tag).begin(), by_tag.row(tag).end()), 0.5);
        medians.push_back(std::max(1.0, count_bins()[middle].least_count));
    }
    const std::int32_t sole = index_of_largest(medians);
    const double least = medians[sole] / lead;
    if (least < 1 || std::ranges::count_if(medians, [&](double median) { return median > least; }) > 1)
        return;
    result.shares[sole] = 1;
    for (std::size_t droplet = 0; droplet < droplets.rows(); ++droplet) {
        if (count_bins()[droplets(droplet, sole)].least_count >= least) result.first[droplet] = sole;
    }
}

}  // namespace

Demultiplexed demultiplex(const Shard& counts, std::uint64_t seed) {
    const Comm& comm = counts.comm();
    const Table<Bin> droplets = binned(counts.cells());
    const auto chosen = Rng(seed, "tag sample").sample(counts.total_cells(), max_sample_droplets);
    const Table<Bin> sample = gather_all(comm, select_rows(droplets, counts.local_indices(chosen)));
    const Mixture mixture = fit_mixture(sample);

    Demultiplexed mine{std::vector<float>(droplets.rows()), std::vector<std::int32_t>(droplets.rows(), -1),
                       std::vector<std::int32_t>(droplets.rows(), -1),
                       std::vector<double>(droplets.columns())};
    if (std::ranges::max(mixture.odds) > 0) {
        assign(mixture, droplets, mine);
    } else {
        assign_sole_sample(sample, droplets, mine);
    }
    return {comm.gather_all(mine.log_ratio), comm.gather_all(mine.first), comm.gather_all(mine.second),
            std::move(mine.shares)};
}

}  // namespace untwin
