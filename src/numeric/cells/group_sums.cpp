#include "numeric/cells/group_sums.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "base/parallel.hpp"
#include "numeric/cells/labels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numeric/cells/group_sums.cpp"
#include <hwy/foreach_target.h>
// The order matters to Highway.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace untwin::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void add_listed_terms(std::span<const GeneCount> entries, std::span<const FourTerms> terms_of,
                      std::int64_t* row, std::vector<GeneCount>& others) {
    const hn::CappedTag<std::int64_t, 4> tag;
    const auto add = [&](GeneCount entry) HWY_ATTR {
        if (entry.count >= terms_of.size()) [[unlikely]]
            return others.push_back(entry);
        const std::int64_t* terms = terms_of[entry.count].data();
        std::int64_t* sums = row + 4 * std::size_t{entry.gene};
        for (std::size_t at = 0; at < 4; at += hn::Lanes(tag))
            hn::StoreU(hn::Add(hn::LoadU(tag, sums + at), hn::LoadU(tag, terms + at)), tag, sums + at);
    };
    for_each_entry(entries, add);
}

}  // namespace
}  // namespace untwin::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace untwin {

HWY_EXPORT(add_listed_terms);

void add_terms_of_counts(std::span<const GeneCount> entries, std::span<const FourTerms> terms_of,
                         std::int64_t* row, std::vector<GeneCount>& others) {
    HWY_DYNAMIC_DISPATCH(add_listed_terms)(entries, terms_of, row, others);
}

void add_by_group(std::span<const std::int32_t> rows, Table<std::int64_t>& sums,
                  const std::function<void(CellId, std::int64_t* row)>& add) {
    std::vector<CellId> order;
    for (const auto& members : items_by_code(rows, sums.rows()))
        order.insert(order.end(), members.begin(), members.end());
    struct Partial {
        std::optional<std::int32_t> group;
        Buffer<std::int64_t> row;
    };
    std::vector<std::mutex> locks(sums.rows());
    const auto flush = [&](Partial& partial) {
        if (!partial.group) return;
        const std::lock_guard guard(locks[*partial.group]);
        std::ranges::transform(partial.row, sums.row(*partial.group), sums.row(*partial.group).begin(),
                               std::plus());
        std::ranges::fill(partial.row, 0);
    };
    PerThread<Partial> partials([&] { return Partial{{}, Buffer<std::int64_t>(sums.columns(), 0)}; });
    parallel_ranges(order.size(), 128, [&](Range range) {
        Partial& partial = partials.local();
        for (const CellId cell : std::span(order).subspan(range.begin, range.size())) {
            if (partial.group != rows[cell]) flush(partial);
            partial.group = rows[cell];
            add(cell, partial.row.data());
        }
    });
    partials.for_each(flush);
}

double fixed_point_scale(double largest, std::size_t count) {
    if (largest == 0 || count == 0) return 1;
    return std::ldexp(1.0, 61 - std::ilogb(largest * static_cast<double>(count)));
}

}  // namespace untwin
#endif
