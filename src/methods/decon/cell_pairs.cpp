#include "methods/decon/cell_pairs.hpp"

#include <algorithm>

#include "base/parallel.hpp"
#include "base/sum_terms.hpp"
#include "numeric/cells/table.hpp"

// Parents are drawn at random, and fetching them takes longer than multiplying them. So the first cells of a
// block are spread out in the cache, and each second cell is fetched once for all of them.

namespace untwin {
namespace {

constexpr std::size_t values_in_block = 160'000;

struct Listed {
    CellId first;
    CellId second;
    double* product;
};

/// Meanwhile `next` is fetched into the cache.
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
    std::vector<std::vector<Listed>> blocks(divide_up(cells.size(), block_cells));
    std::vector<bool> is_first(cells.size());
    for (const auto list : lists) {
        for (CellPair& pair : list) {
            is_first[pair.first] = true;
            blocks[pair.first / block_cells].push_back({pair.first, pair.second, &pair.product});
        }
    }
    PerThread<Table<float>> tables([&] { return Table<float>::unset(block_cells, genes); });
    parallel_ranges(cells.size(), block_cells, [&](Range block) {
        Table<float>& dense = tables.local();
        for (std::size_t cell = block.begin; cell < block.end; ++cell) {
            if (!is_first[cell]) continue;
            const auto row = dense.row(cell - block.begin);
            const CellView first = cells[cell];
            std::ranges::fill(row, 0);
            for (std::size_t at = 0; at < first.size(); ++at) row[first.genes[at]] = first.values[at];
        }
        auto& pairs = blocks[block.begin / block_cells];
        std::ranges::sort(pairs, {}, &Listed::second);
        const auto second = [&](std::size_t at) {
            return &cells[pairs[std::min(at, pairs.size() - 1)].second];
        };
        for (std::size_t at = 0; at < pairs.size(); ++at) {
            __builtin_prefetch(second(at + 4));
            *pairs[at].product =
                product_with(*second(at), &dense(pairs[at].first - block.begin, 0), *second(at + 1));
        }
    });
}

}  // namespace untwin
