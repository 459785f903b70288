#include "methods/scored/model/states.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/order.hpp"
#include "base/parallel.hpp"
#include "base/sum_terms.hpp"
#include "numeric/cells/labels.hpp"

namespace untwin::scoring {
namespace {

/// The second state's shares that are tried.
constexpr float slight_share = 0.15F;
constexpr std::array<float, 2> larger_shares{0.3F, 0.5F};
/// Enough to repay a table of mixtures.
constexpr std::size_t droplets_per_table = 512;
constexpr float never = -std::numeric_limits<float>::infinity();

/// Turns sums of counts, states by genes, into profiles, and returns the mean profile.
std::vector<float> make_profiles(Table<float>& sums, std::size_t genes) {
    const auto total_of = [&](std::span<const float> row) {
        return static_cast<float>(sum_terms<double>(genes, [&](std::size_t gene) { return row[gene]; }));
    };
    std::vector<float> pooled(sums.columns(), 1);
    for (std::size_t state = 0; state < sums.rows(); ++state)
        std::ranges::transform(pooled, sums.row(state), pooled.begin(), std::plus());
    const float all = total_of(pooled);
    for (float& share : pooled) share /= all;
    const auto prior = static_cast<float>(parameters.prior_molecules);
    for (std::size_t state = 0; state < sums.rows(); ++state) {
        const auto row = sums.row(state);
        const float mass = total_of(row) + prior;
        for (std::size_t gene = 0; gene < genes; ++gene)
            row[gene] = (row[gene] + prior * pooled[gene]) / mass;
        std::ranges::copy(std::span(pooled).subspan(genes), row.subspan(genes).begin());
    }
    return pooled;
}

/// The state in place `place` of all states but `first`.
std::size_t other_state(std::size_t first, std::size_t place) {
    return place < first ? place : place + 1;
}

/// Visits the items of each code in lists of bounded length, on all threads.
void for_each_group(std::span<const std::uint32_t> codes, std::size_t count,
                    const std::function<void(std::uint32_t code, std::span<const std::uint32_t>)>& visit) {
    const auto groups = items_by_code(codes, count);
    std::vector<std::span<const std::uint32_t>> tasks;
    for (const auto& group : groups) {
        const std::size_t parts = divide_up(group.size(), droplets_per_table);
        for (std::size_t part = 0; part < parts; ++part) {
            const Range range = even_share(group.size(), part, parts);
            tasks.emplace_back(group.data() + range.begin, range.size());
        }
    }
    std::ranges::stable_sort(tasks, std::greater(), [](const auto& task) { return task.size(); });
    parallel_for(tasks.size(), [&](std::size_t task) { visit(codes[tasks[task][0]], tasks[task]); });
}

}  // namespace

std::size_t state_count(std::size_t cells) {
    return std::clamp<std::size_t>(cells / parameters.cells_per_state, 4, parameters.states);
}

States::States(const Comm& comm, const Described& cells, const Folds& folds,
               std::span<const std::int32_t> state_of, std::size_t count, std::size_t genes)
    : count_(count),
      profiles_(fold_count),
      reciprocals_(fold_count),
      log_profiles_(fold_count),
      log_cells_(padded_columns(count), never),
      log_pair_sizes_(count, count) {
    const auto members = items_by_code(state_of, count);
    for (std::size_t state = 0; state < count; ++state) {
        std::vector<float> sizes;
        for (const std::uint32_t cell : members[state]) sizes.push_back(cells.evidence(cell, column::size));
        if (!sizes.empty()) log_cells_[state] = std::log(static_cast<float>(sizes.size() + 1));
        sizes_.push_back(quantile(std::move(sizes), 0.5));
        for (std::size_t other = 0; other <= state; ++other) {
            log_pair_sizes_(state, other) = log_pair_sizes_(other, state) =
                std::log(std::exp(sizes_[state]) + std::exp(sizes_[other]));
        }
    }
    const std::size_t length = row_length(genes);
    const Table<float> sums =
        shared_rows(comm, count, fold_count * length, [&](std::size_t state, std::span<float> of_folds) {
            const auto& own = members[state];
            for (std::size_t at = 0; at < own.size(); ++at) {
                const auto ahead = cells.damped.row(own[std::min(at + 2, own.size() - 1)]);
                for (std::size_t gene = 0; gene < length; gene += 64) __builtin_prefetch(&ahead[gene]);
                add_levels(cells.damped.row(own[at]), &of_folds[folds[own[at]] * length]);
            }
        });
    parallel_for(fold_count, [&](std::size_t fold) {
        Table<float>& profiles = profiles_[fold] = Table<float>(count, length);
        for (std::size_t item = 0; item < count * fold_count; ++item) {
            const auto row = profiles.row(item / fold_count);
            if (item % fold_count != fold)
                std::ranges::transform(row, sums.values().subspan(item * length), row.begin(), std::plus());
        }
        // The mean profile takes the same from every state's likelihood, and leaves small weights.
        const auto mean = make_profiles(profiles, genes);
        for (float& share : (reciprocals_[fold] = profiles).values()) share = 1 / share;
        log_profiles_[fold] = GeneWeights(count, genes);
        std::vector<float> logs(length);
        for (std::size_t state = 0; state < count; ++state) {
            for (std::size_t gene = 0; gene < length; ++gene)
                logs[gene] = 1e9F * profiles(state, gene) / mean[gene];
            scaled_log1p(logs, 1, logs);
            for (float& value : logs) value -= std::log(1e9F);
            log_profiles_[fold].set(state, logs);
        }
    });
}

std::vector<std::uint32_t> States::first_states(std::span<const Damped* const> droplets,
                                                const Folds& folds) const {
    std::vector<std::uint32_t> firsts(folds.begin(), folds.end());
    for_each_group(
        std::vector(firsts), fold_count, [&](std::uint32_t fold, std::span<const std::uint32_t> group) {
            Table<float> fits(group.size(), log_cells_.size());
            log_profiles_[fold].multiply(select_items(droplets, group), fits);
            for (std::size_t at = 0; at < group.size(); ++at) {
                std::ranges::transform(fits.row(at), log_cells_, fits.row(at).begin(), std::plus());
                firsts[group[at]] = static_cast<std::uint32_t>(index_of_max(fits.row(at)));
            }
        });
    return firsts;
}

void States::set_mixture(std::size_t fold, std::size_t first, std::size_t second, float share,
                         GeneWeights& ratios, std::size_t row) const {
    const Table<float>& profiles = profiles_[fold];
    std::array<float, row_length(parameters.genes)> room;
    const auto logs = std::span(room).first(profiles.columns());
    std::ranges::transform(profiles.row(second), reciprocals_[fold].row(first), logs.begin(),
                           [](float other, float per_own) { return other * per_own - 1; });
    scaled_log1p(logs, share, logs);
    ratios.set(row, logs);
}

std::vector<States::Mixture> States::best_mixtures(std::span<const Damped* const> droplets, std::size_t fold,
                                                   std::size_t first) const {
    const std::size_t genes = profiles_[fold].columns();
    GeneWeights slight(count_ - 1, genes);
    for (std::size_t place = 0; place + 1 < count_; ++place)
        set_mixture(fold, first, other_state(first, place), slight_share, slight, place);
    Table<float> gains(droplets.size(), count_ - 1);
    slight.multiply(droplets, gains);
    std::vector<Mixture> best(droplets.size(), {0, first});
    const auto offer = [&](std::size_t at, std::size_t place, float gain) {
        if (gain > best[at].gain) best[at] = {gain, other_state(first, place)};
    };
    for (std::size_t at = 0; at < droplets.size(); ++at) {
        const auto most = std::ranges::max_element(gains.row(at));
        offer(at, most - gains.row(at).begin(), *most);
    }
    GeneWeights larger(larger_shares.size(), genes);
    for (std::size_t place = 0; place + 1 < count_; ++place) {
        // The gain is concave in the share, so it grows at most in proportion. That rules out most mixtures.
        auto open = indices_of({0, droplets.size()});
        std::erase_if(open, [&](std::uint32_t at) {
            return gains(at, place) * (larger_shares.back() / slight_share) <= best[at].gain;
        });
        if (open.empty()) continue;
        for (std::size_t row = 0; row < larger_shares.size(); ++row)
            set_mixture(fold, first, other_state(first, place), larger_shares[row], larger, row);
        Table<float> more(open.size(), larger_shares.size());
        larger.multiply(select_items(droplets, open), more);
        for (std::size_t at = 0; at < open.size(); ++at)
            offer(open[at], place, std::ranges::max(more.row(at)));
    }
    return best;
}

void States::deconvolve(std::span<const Damped* const> droplets, const Folds& folds,
                        Table<float>& evidence) const {
    // Droplets of one fold and first state share a table of mixtures.
    auto codes = first_states(droplets, folds);
    for (std::size_t at = 0; at < codes.size(); ++at)
        codes[at] = codes[at] * std::uint32_t{fold_count} + folds[at];
    for_each_group(codes, count_ * fold_count, [&](std::uint32_t code, std::span<const std::uint32_t> group) {
        const std::size_t first = code / fold_count;
        const auto mixtures = best_mixtures(select_items(droplets, group), code % fold_count, first);
        for (std::size_t at = 0; at < group.size(); ++at) {
            const auto row = evidence.row(group[at]);
            const float size = row[column::size];
            row[column::gain] = mixtures[at].gain;
            row[column::gain_per_molecule] = std::sqrt(mixtures[at].gain / std::exp(size));
            row[column::size_over_state] = size - sizes_[first];
            row[column::size_over_pair] = size - log_pair_sizes_(first, mixtures[at].second);
        }
    });
}

}  // namespace untwin::scoring
