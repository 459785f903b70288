#pragma once

#include <array>
#include <cstddef>
#include <numeric>

namespace untwin {

/// The sum of `term(at)` for `at` under `count`, in a fixed number of chains, which the compiler vectorises.
template <class Sum, class Term>
[[nodiscard]] Sum sum_terms(std::size_t count, const Term& term) {
    std::array<Sum, 8> chains{};
    std::size_t at = 0;
    for (; at + chains.size() <= count; at += chains.size()) {
        for (std::size_t chain = 0; chain < chains.size(); ++chain) chains[chain] += term(at + chain);
    }
    Sum rest = 0;
    for (; at < count; ++at) rest += term(at);
    return std::accumulate(chains.begin(), chains.end(), rest);
}

}  // namespace untwin
