#include "untwin/score/rescued.hpp"

#include <fmt/format.h>

#include "untwin/graph/neighbours.hpp"
#include "untwin/score/evidence.hpp"

namespace untwin::scoring {
namespace {

constexpr float min_own_genes = 0.3F;

std::vector<std::uint32_t> with_own_genes(const Table<float>& evidence) {
    auto rows = indices_of({0, evidence.rows()});
    std::erase_if(rows, [&](std::uint32_t row) { return evidence(row, column::own_genes) < min_own_genes; });
    return rows;
}

}  // namespace

std::vector<std::int32_t> own_states_of_others(const Table<float>& others, const Table<float>& sample,
                                               std::span<const std::int32_t> state_of) {
    std::vector<std::int32_t> states(others.rows(), -1);
    const auto guides = with_own_genes(sample);
    if (guides.empty()) return states;
    const auto followers = with_own_genes(others);
    const NeighbourSearch search(select_rows(sample, guides), components);
    const auto nearest = search.nearest(select_rows(others, followers), 1);
    for (std::size_t at = 0; at < followers.size(); ++at)
        states[followers[at]] = state_of[guides[nearest(at, 0)]];
    return states;
}

void list_rescued(std::span<const OwnState> states, double threshold, ScoreResult& result) {
    std::vector<std::size_t> kept(states.size());
    for (std::size_t cell = 0; cell < result.rescued_in.size(); ++cell) {
        std::int32_t& state = result.rescued_in[cell];
        if (result.probability[cell] > threshold) state = -1;
        if (state >= 0) ++kept[state];
    }
    std::vector<std::int32_t> group_of(states.size());
    for (std::size_t state = 0; state < states.size(); ++state) {
        if (kept[state] == 0) continue;
        group_of[state] = static_cast<std::int32_t>(result.rescued_groups.size());
        result.rescued_groups.push_back(
            {fmt::format("state {}", group_of[state] + 1), kept[state], states[state].genes});
    }
    for (std::int32_t& state : result.rescued_in) {
        if (state >= 0) state = group_of[state];
    }
}

}  // namespace untwin::scoring
