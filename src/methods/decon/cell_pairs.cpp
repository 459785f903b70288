#include "methods/decon/cell_pairs.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/sum_terms.hpp"
#include "numeric/cells/labels.hpp"
#include "numeric/cells/table.hpp"

// Parents are drawn at random, and fetching them takes longer than multiplying them. So the first cells of a
// block are spread out in the cache, and each second cell is fetched once for all of them.

namespace untwin {
namespace {

constexpr std::size_t values_in_block = 160'000;

double product_with(CellView cell, const float* dense, CellView next) {
    constexpr std::size_t line = 64 / sizeof(float);
    double sum = 0;
    for (std::size_t first = 0; first < cell.size(); first += 4 * line) {
        for (std::size_t at = first; at < std::min(first + 4 * line, next.size()); at += line) {
            __builtin_prefetch(&next.genes[at], 0, 2);
            __builtin_prefetch(&next.values[at], 0, 2);
        }
        sum += sum_terms<double>(std::min(4 * line, cell.size() - first), [&](std::size_t at) {
            return double{cell.values[first + at]} * dense[cell.genes[first + at]];
        });
    }
    return sum;
}

}  // namespace

void multiply_pairs(std::span<const CellView> cells, std::size_t genes,
                    const std::vector<std::span<CellPair>>& lists) {
    const std::size_t block_cells = divide_up(values_in_block, genes);
    std::vector<std::vector<CellPair*>> blocks(divide_up(cells.size(), block_cells));
    for (const auto list : lists) {
        for (CellPair& pair : list) blocks[pair.first / block_cells].push_back(&pair);
    }
    PerThread<Table<float>> tables([&] { return Table<float>::unset(block_cells, genes); });
    parallel_for(blocks.size(), [&](std::size_t block) {
        Table<float>& dense = tables.local();
        std::vector<bool> is_spread(block_cells);
        std::vector<std::pair<CellId, CellPair*>> pairs;
        for (CellPair* pair : blocks[block]) pairs.emplace_back(pair->second, pair);
        std::ranges::sort(pairs, {}, [](const auto& pair) { return pair.first; });
        for (std::size_t index = 0; index < pairs.size(); ++index) {
            CellPair& pair = *pairs[index].second;
            const auto row = dense.row(pair.first % block_cells);
            if (!is_spread[pair.first % block_cells]) {
                is_spread[pair.first % block_cells] = true;
                const CellView first = cells[pair.first];
                std::ranges::fill(row, 0);
                for (std::size_t at = 0; at < first.size(); ++at) row[first.genes[at]] = first.values[at];
            }
            __builtin_prefetch(pairs[std::min(index + 4, pairs.size() - 1)].second);
            pair.product = product_with(cells[pair.second], row.data(),
                                        cells[pairs[std::min(index + 1, pairs.size() - 1)].first]);
        }
    });
}

}  // namespace untwin
