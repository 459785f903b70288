#include "methods/intermediacy/count_genes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/parallel.hpp"
#include "methods/intermediacy/welch.hpp"
#include "numeric/linalg/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/intermediacy/count_genes.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/highway.h>

// Benjamini-Hochberg needs no sorting here. The number of discoveries is the largest n that at least n needs
// do not exceed, and counting those within a bound lowers the bound until it is n.

HWY_BEFORE_NAMESPACE();
namespace untwin::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Integers = hn::CappedTag<std::int32_t, column_multiple>;
using Candidates = std::vector<DistinctGeneCounter::Candidate>;
constexpr std::size_t lanes = hn::MaxLanes(Integers());

/// Lists the columns whose squared t may reach `least`, with a bound on it, and returns their number.
std::size_t screen_genes(const Table<float>& means, const Table<float>& errors, std::size_t query,
                         std::size_t source, float least, DistinctGeneCounter::Scratch& scratch) {
    const hn::RebindToFloat<Integers> tag;
    const hn::RebindToUnsigned<Integers> words;
    const std::array rows{&means(query, 0), &means(source, 0), &errors(query, 0), &errors(source, 0)};
    std::uint32_t* const columns = scratch.columns.data();
    float* const bounds = scratch.t_squared.data();
    std::size_t found = 0;
    for (std::size_t at = 0, end = means.columns(); at < end; at += lanes) {
        // With room for the rounding of the means, which are logarithms.
        const auto apart = hn::MulAdd(hn::AbsDiff(hn::Load(tag, rows[0] + at), hn::Load(tag, rows[1] + at)),
                                      hn::Set(tag, 1.00001F), hn::Set(tag, 8e-6F));
        const auto bound =
            hn::Div(hn::Mul(apart, apart), hn::Add(hn::Load(tag, rows[2] + at), hn::Load(tag, rows[3] + at)));
        const auto passes = hn::Gt(bound, hn::Set(tag, least));
        const auto column = hn::Add(hn::Iota(words, 0), hn::Set(words, static_cast<std::uint32_t>(at)));
        hn::StoreU(hn::Compress(column, hn::RebindMask(words, passes)), words, columns + found);
        hn::StoreU(hn::Compress(bound, passes), tag, bounds + found);
        found += hn::CountTrue(tag, passes);
    }
    return found;
}

/// A cache line of needs, or as much of one as a vector holds.
template <class Need>
using Needs = hn::CappedTag<Need, 64 / sizeof(Need)>;

/// The discoveries that one source shares with each of a vector of others, up to `bound`. `needs` has the
/// others' for each signed gene.
template <class Need>
HWY_INLINE hn::Vec<Needs<Need>> shared_discoveries(const Candidates& own, const Need* needs,
                                                   hn::Vec<Needs<Need>> bound, Need* joint_needs) {
    const Needs<Need> tag;
    constexpr std::size_t width = hn::MaxLanes(Needs<Need>());
    const auto count_in = [&](auto count, auto passes) HWY_ATTR {
        return hn::IfThenElse(passes, hn::Add(count, hn::Set(tag, 1)), count);
    };
    auto count = hn::Zero(tag);
    auto beyond = hn::Add(bound, hn::Set(tag, 1));
    Need* end = joint_needs;
    for (std::size_t at = 0; at < own.size(); ++at) {
        const auto [signed_gene, need] = own[at];
        __builtin_prefetch(needs + own[std::min(at + 24, own.size() - 1)].signed_gene * width);
        const auto joint =
            hn::Max(hn::Load(tag, needs + signed_gene * width), hn::Set(tag, static_cast<Need>(need)));
        const auto passes = hn::Lt(joint, beyond);
        hn::Store(joint, tag, end);
        end += hn::AllFalse(tag, passes) ? 0 : width;
        count = count_in(count, passes);
    }
    std::fill_n(end, 4 * width, std::numeric_limits<Need>::max());
    while (!hn::AllTrue(tag, hn::Eq(count, bound))) {
        bound = count;
        beyond = hn::Add(bound, hn::Set(tag, 1));
        hn::Vec<Needs<Need>> counts[4] = {hn::Zero(tag), hn::Zero(tag), hn::Zero(tag), hn::Zero(tag)};
        for (const Need* next = joint_needs; next < end; next += 4 * width) {
            for (std::size_t at = 0; at < 4; ++at)
                counts[at] = count_in(counts[at], hn::Lt(hn::Load(tag, next + at * width), beyond));
        }
        count = hn::Add(hn::Add(counts[0], counts[1]), hn::Add(counts[2], counts[3]));
    }
    return count;
}

template <class Need>
HWY_INLINE void count_pairs_in(std::span<const Candidates> against, std::span<const std::uint32_t> order,
                               std::size_t genes, Buffer<Need>& needs, Table<std::int32_t>& counts) {
    const Needs<Need> tag;
    constexpr std::size_t width = hn::MaxLanes(Needs<Need>());
    constexpr Need never = std::numeric_limits<Need>::max();
    needs.resize(2 * genes * width, never);
    Buffer<Need> joint_needs((against[order[0]].size() + 4) * width);
    for (std::size_t first = 0; first + 1 < order.size(); first += width) {
        const auto block = order.subspan(first, std::min(width, order.size() - first));
        const auto fill = [&](bool clear) {
            for (std::size_t lane = 0; lane < block.size(); ++lane) {
                for (const auto [signed_gene, need] : against[block[lane]])
                    needs[signed_gene * width + lane] = clear ? never : static_cast<Need>(need);
            }
        };
        fill(false);
        for (std::size_t later = first + 1; later < order.size(); ++later) {
            const Candidates& own = against[order[later]];
            const std::size_t earlier = std::min(width, later - first);
            const auto bound =
                hn::IfThenElseZero(hn::FirstN(tag, earlier), hn::Set(tag, static_cast<Need>(own.size())));
            std::array<Need, width> shared{};
            hn::StoreU(shared_discoveries(own, needs.data(), bound, joint_needs.data()), tag, shared.data());
            for (std::size_t lane = 0; lane < earlier; ++lane)
                counts(order[later], block[lane]) = counts(block[lane], order[later]) = shared[lane];
        }
        fill(true);
    }
}

/// `order` has the sources with the most discoveries first, so each pair goes through the shorter list. No
/// need exceeds the length of its list, and so nearly always 16 bits hold them, which doubles the speed.
void count_pairs(std::span<const Candidates> against, std::span<const std::uint32_t> order, std::size_t genes,
                 DistinctGeneCounter::Scratch& scratch, Table<std::int32_t>& counts) {
    if (against[order[0]].size() < INT16_MAX) {
        count_pairs_in(against, order, genes, scratch.short_needs, counts);
    } else {
        count_pairs_in(against, order, genes, scratch.needs, counts);
    }
}

}  // namespace
}  // namespace untwin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin {

HWY_EXPORT(screen_genes);
HWY_EXPORT(count_pairs);

DistinctGeneCounter::DistinctGeneCounter(const ClusterStatistics& statistics, double fdr, Range queries)
    : statistics_(statistics), fdr_(fdr), queries_(queries) {
    // No mean is negative, so no t exceeds that of the higher cluster against zero.
    const double least = least_t_squared(std::log(fdr));
    std::vector<int> may_differ(statistics.means.columns());
    parallel_ranges(may_differ.size(), 4096, [&](Range genes) {
        for (std::size_t cluster = 0; cluster < statistics.sizes.size(); ++cluster) {
            const ClusterMoments moments(statistics, cluster);
            for (std::size_t gene = genes.begin; gene < genes.end; ++gene)
                may_differ[gene] +=
                    std::pow(moments.means[gene], 2) >= least * moments.squared_error(gene) ? 1 : 0;
        }
    });
    genes_ = indices_of({0, may_differ.size()});
    std::erase_if(genes_, [&](GeneId gene) { return may_differ[gene] == 0; });
    means_ = Table<float>(statistics.sizes.size(), padded_columns(genes_.size() + 1));
    squared_errors_ = Table<float>(means_.rows(), means_.columns(), std::numeric_limits<float>::infinity());
    parallel_for(means_.rows(), [&](std::size_t cluster) {
        const ClusterMoments moments(statistics, cluster);
        for (std::size_t at = 0; at < genes_.size(); ++at) {
            means_(cluster, at) = static_cast<float>(moments.means[genes_[at]]);
            squared_errors_(cluster, at) = static_cast<float>(moments.squared_error(genes_[at]));
        }
    });
}

/// Only genes that a normal bound leaves in get a p-value.
std::vector<DistinctGeneCounter::Candidate> DistinctGeneCounter::discoveries(std::size_t query,
                                                                             std::size_t source,
                                                                             Scratch& scratch) const {
    const auto genes = static_cast<double>(statistics_.means.columns());
    const auto least_for = [&](std::size_t most) {
        return static_cast<float>(least_t_squared(std::log(fdr_ * static_cast<double>(most + 1) / genes)));
    };
    const std::span bounds(scratch.t_squared.data(),
                           HWY_DYNAMIC_DISPATCH(screen_genes)(means_, squared_errors_, query, source,
                                                              least_for(genes_.size()), scratch));
    float least = least_for(bounds.size());
    for (int round = 0; round < 3; ++round) least = least_for(count_above(bounds, least));
    std::size_t found = 0;
    for (std::size_t at = 0; at < bounds.size(); ++at) {
        scratch.columns[found] = scratch.columns[at];
        found += bounds[at] > least ? 1 : 0;
    }

    const WelchTest test(statistics_, query, source);
    // Step by step, so that the processor overlaps the genes.
    BoundedTests& tests = scratch.tests;
    tests.t_squared.resize(found);
    tests.df.resize(found);
    std::vector<Candidate> candidates(found);
    for (std::size_t at = 0; at < found; ++at) {
        const GeneId gene = genes_[scratch.columns[at]];
        test.prefetch(genes_[scratch.columns[std::min(at + 16, found - 1)]]);
        const TStatistic statistic = test.statistic(gene);
        tests.t_squared[at] = statistic.t_squared;
        tests.df[at] = statistic.df;
        candidates[at].signed_gene = 2 * scratch.columns[at] + (test.difference(gene) > 0 ? 1 : 0);
    }
    tests.bound();
    const auto need_at = [&, scale = genes / fdr_](double p) {
        return static_cast<std::int32_t>(std::min(p * scale, genes)) + 1;
    };
    std::vector<std::int32_t> at_need(found + 2);
    for (std::size_t at = 0; at < found; ++at) {
        std::int32_t& need = candidates[at].need = need_at(tests.low[at]);
        if (need != need_at(tests.high[at]) && std::cmp_less_equal(need, found)) {
            const double p = std::exp(log_t_test_p({tests.t_squared[at], tests.df[at]}));
            need = static_cast<std::int32_t>(std::clamp(std::ceil(p * genes / fdr_), 1.0, genes + 1));
        }
        ++at_need[std::min<std::size_t>(need, found + 1)];
    }
    auto most = static_cast<std::int32_t>(found);
    for (std::int32_t passing = most - at_need[found + 1]; passing < most; --most) passing -= at_need[most];
    found = 0;
    for (const Candidate candidate : candidates) {
        candidates[found] = candidate;
        found += candidate.need <= most ? 1 : 0;
    }
    candidates.resize(found);
    return candidates;
}

std::vector<DistinctGeneCounter::Candidate> DistinctGeneCounter::discoveries_once(std::size_t query,
                                                                                  std::size_t source,
                                                                                  Scratch& scratch) {
    constexpr std::size_t most_left = 8'000'000;
    std::unique_lock guard(lock_);
    if (auto known = left_.extract({query, source})) {
        candidates_left_ -= known.mapped().size();
        for (Candidate& candidate : known.mapped()) candidate.signed_gene ^= 1U;
        return std::move(known.mapped());
    }
    guard.unlock();
    auto found = discoveries(query, source, scratch);
    guard.lock();
    if (source > query && queries_.contains(source) && candidates_left_ < most_left) {
        candidates_left_ += found.size();
        left_[{source, query}] = found;
    }
    return found;
}

DistinctGenes DistinctGeneCounter::count(std::size_t query, Scratch& scratch) {
    const auto& sizes = statistics_.sizes;
    scratch.columns.resize(means_.columns());
    scratch.t_squared.resize(means_.columns());

    std::vector<std::vector<Candidate>> against(sizes.size());
    for (std::size_t source = 0; source < sizes.size(); ++source) {
        if (source != query && sizes[source] >= 2 && sizes[query] >= 2)
            against[source] = discoveries_once(query, source, scratch);
    }
    auto order = indices_of({0, sizes.size()});
    std::ranges::sort(order, std::greater(), [&](std::uint32_t source) { return against[source].size(); });
    DistinctGenes result{Table<std::int32_t>(sizes.size(), sizes.size()), {}};
    HWY_DYNAMIC_DISPATCH(count_pairs)(against, order, genes_.size(), scratch, result.counts);
    result.against = [this, lists = std::move(against)](std::size_t source1, std::size_t source2) {
        const auto& shorter = lists[lists[source2].size() < lists[source1].size() ? source2 : source1];
        std::vector<GeneId> genes(shorter.size());
        std::ranges::transform(shorter, genes.begin(),
                               [&](Candidate candidate) { return genes_[candidate.signed_gene / 2]; });
        return genes;
    };
    return result;
}

}  // namespace untwin
#endif
