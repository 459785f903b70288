#include "io/store/pieces.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/random.hpp"

namespace untwin::io {
namespace {

TEST(Pieces, OfRunsByGeneGiveEachCellItsValues) {
    for (std::uint64_t seed = 0; seed < 40; ++seed) {
        Rng rng(seed, "test");
        const std::size_t cells = seed < 20 ? seed : rng.below(6000);
        std::vector<std::vector<std::pair<GeneId, float>>> expected(cells);
        Pieces pieces;
        GeneId gene = 0;
        for (std::uint64_t order = 0; order < 4; ++order) {
            Piece piece{order, {}, {}};
            for (const auto end = gene + rng.below(6); gene < end; ++gene) {
                auto carriers = rng.sample(cells, rng.below(cells + 1));
                if (rng.below(4) == 0) rng.shuffle(std::span(carriers));
                std::vector<float> values;
                for (const CellId cell : carriers)
                    expected[cell].emplace_back(gene, values.emplace_back(static_cast<float>(rng.uniform())));
                piece.majors.push_back(gene);
                piece.runs.push_back({carriers, values});
            }
            pieces.add(std::move(piece));
        }
        const SparseCells found = pieces.assemble(Major::genes, cells, gene);
        ASSERT_EQ(found.size(), cells);
        for (std::size_t cell = 0; cell < cells; ++cell) {
            std::vector<std::pair<GeneId, float>> entries(found[cell].size());
            for (std::size_t at = 0; at < entries.size(); ++at)
                entries[at] = {found[cell].genes[at], found[cell].values[at]};
            std::ranges::sort(entries);
            ASSERT_EQ(entries, expected[cell]) << seed;
        }
    }
}

}  // namespace
}  // namespace untwin::io
