#include "methods/scored/parents.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/parallel.hpp"

namespace untwin::scoring {
namespace {

constexpr std::size_t droplets_per_task = 120;
constexpr std::size_t droplets_per_batch = 6;
constexpr std::size_t cells_per_profile = 500;
/// The first parent is one of this many clusters that fit best alone.
constexpr std::size_t first_candidates = 4;
constexpr float min_second_share = 0.05F;
/// A gene's variance is taken as share + this x share squared.
constexpr float overdispersion = 1000;

}  // namespace

ParentFinder::ParentFinder(const Comm& comm, const TrainingSample& sample, const Labels& clusters,
                           std::span<const float> log_odds) {
    const Droplets& cells = sample.droplets;
    const std::size_t genes = cells.counts.columns();
    auto members =
        items_by_code<std::int32_t>(select_items(clusters.codes, sample.ids), clusters.names.size());
    double singlets = 0;
    double alike = 0;
    for (std::int32_t cluster = 0; cluster < std::ssize(members); ++cluster) {
        auto& own = members[cluster];
        const std::size_t suspects =
            std::erase_if(own, [&](std::uint32_t cell) { return log_odds[cell] >= 0; });
        singlets += static_cast<double>(own.size());
        alike += static_cast<double>(own.size() * own.size());
        if (suspects > own.size()) continue;
        std::erase_if(own, [&](std::uint32_t cell) { return cells.is_empty(cell); });
        if (!own.empty()) codes_.push_back(cluster);
    }
    if (singlets > 0) heterotypic_share_ = 1 - alike / (singlets * singlets);

    const std::size_t count = codes_.size();
    Table<float> profiles = shared_rows(comm, count, genes, [&](std::size_t at, std::span<float> profile) {
        const auto& own = members[codes_[at]];
        for (std::size_t member = 0; member < own.size();
             member += divide_up(own.size(), cells_per_profile)) {
            std::ranges::transform(profile, cells.counts.row(own[member]), profile.begin(), std::plus());
        }
        const auto total = static_cast<float>(std::accumulate(profile.begin(), profile.end(), 0.0));
        for (float& share : profile) share /= total;
    });

    weighted_ = Table<float>(genes, padded_columns(count + 1));
    std::vector<float> mean(genes);
    for (std::size_t gene = 0; gene < genes; ++gene) {
        for (std::size_t at = 0; at < count; ++at)
            mean[gene] += profiles(at, gene) / static_cast<float>(count);
        const float variance = (mean[gene] + 1e-6F) * (1 + overdispersion * mean[gene]);
        for (std::size_t at = 0; at < count; ++at) {
            profiles(at, gene) -= mean[gene];
            weighted_(gene, at) = profiles(at, gene) / variance;
        }
        weighted_(gene, weighted_.columns() - 1) = 1;
    }
    centre_.resize(weighted_.columns());
    multiply(mean, weighted_, centre_);
    gram_ = Table<float>::unset(count, weighted_.columns());
    multiply(profiles.values(), weighted_, gram_.values());
}

Parents ParentFinder::best_pair(std::span<const float> products, std::span<float> misfits) const {
    for (std::size_t at = 0; at < misfits.size(); ++at) misfits[at] = gram_(at, at) - 2 * products[at];
    Parents best;
    float least = std::numeric_limits<float>::infinity();
    for (std::size_t candidate = 0; candidate < std::min(first_candidates, misfits.size()); ++candidate) {
        const std::size_t first = std::ranges::min_element(misfits) - misfits.begin();
        if (candidate == 0) {
            best = {codes_[first], codes_[first], 1};
            least = misfits[first];
        }
        for (std::size_t second = 0; second < misfits.size(); ++second) {
            const float apart = gram_(first, first) - 2 * gram_(first, second) + gram_(second, second);
            const float along =
                products[second] - products[first] - gram_(first, second) + gram_(first, first);
            if (second == first || along <= min_second_share * apart ||
                along >= (1 - min_second_share) * apart)
                continue;
            const float share = along / apart;
            if (misfits[first] - share * along >= least) continue;
            least = misfits[first] - share * along;
            best = share <= 0.5F ? Parents{codes_[first], codes_[second], 1 - share}
                                 : Parents{codes_[second], codes_[first], share};
        }
        misfits[first] = std::numeric_limits<float>::infinity();
    }
    return best;
}

std::vector<Parents> ParentFinder::explain(const DropletSource& droplets) const {
    std::vector<Parents> parents(droplets.size);
    parallel_ranges(droplets.size, droplets_per_task, [&](Range task) {
        Buffer<Count> counts(weighted_.rows());
        Table<float> batch(droplets_per_batch, counts.size());
        Table<float> products(droplets_per_batch, weighted_.columns());
        std::vector<float> misfits(codes_.size());
        for (std::size_t first = task.begin; first < task.end; first += droplets_per_batch) {
            const std::size_t size = std::min(droplets_per_batch, task.end - first);
            for (std::size_t at = 0; at < size; ++at) {
                droplets.make(first + at, counts);
                std::ranges::copy(counts, batch.row(at).begin());
            }
            multiply(batch.values(), weighted_, products.values());
            for (std::size_t at = 0; at < size; ++at) {
                const auto row = products.row(at);
                const float molecules = row.back();
                if (molecules == 0) continue;
                for (std::size_t cluster = 0; cluster < codes_.size(); ++cluster)
                    row[cluster] = row[cluster] / molecules - centre_[cluster];
                parents[first + at] = best_pair(row, misfits);
            }
        }
    });
    return parents;
}

}  // namespace untwin::scoring
