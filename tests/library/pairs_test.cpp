#include <map>
#include <set>

#include "simulate/simulate.hpp"
#include "support/support.hpp"
#include "untwin/call.hpp"

namespace untwin {
namespace {

constexpr std::size_t singlets = 2000;
constexpr std::size_t doublets = 200;

/// A capture whose doublets join cells that are not in it at random, save that those of the second and third
/// commonest types come `times` as often. Each droplet has the type of its first cell.
struct Sticky {
    Sticky(std::uint64_t seed, std::size_t times) {
        const auto [pool, truth] = simulate_capture({.cells = 2 * singlets,
                                                     .genes = 1500,
                                                     .types = 7,
                                                     .depth = 1000,
                                                     .doublet_rate = 0,
                                                     .transitional = 0,
                                                     .seed = seed});
        const auto sizes = truth.cluster.sizes();
        auto order = indices_of({0, sizes.size()});
        std::ranges::stable_sort(order, std::greater(), [&](std::size_t type) { return sizes[type]; });
        planted = {truth.cluster.names[order[1]], truth.cluster.names[order[2]]};
        cells = select_cells(pool.cells, indices_of({0, singlets}));
        for (std::size_t cell = 0; cell < singlets; ++cell) types.emplace_back(truth.cluster.of(cell));
        Rng rng(seed, "pairs");
        CellScratch scratch;
        for (std::size_t draw = 0; draw < times * doublets; ++draw) {
            const std::size_t first = singlets + rng.below(singlets);
            const std::size_t second = singlets + rng.below(singlets);
            if (draw >= doublets && planted != std::set{std::string(truth.cluster.of(first)),
                                                        std::string(truth.cluster.of(second))})
                continue;
            // The entries of one gene are added up on the way in.
            cells.push_back(pool.cells.view(first, scratch));
            cells.offsets.pop_back();
            cells.push_back(pool.cells.view(second, scratch));
            types.emplace_back(truth.cluster.of(first));
        }
    }

    /// The ratio and adjusted p-value of each pair.
    [[nodiscard]] std::map<std::set<std::string>, std::pair<double, double>> pairs() const {
        const Frame table = call_doublets({cells.gene_count, cells.offsets, cells.genes, cells.values, types},
                                          {.replicates = 4, .options = {{"no-report", true}}})
                                .table("pairs");
        std::map<std::set<std::string>, std::pair<double, double>> found;
        for (std::size_t row = 0; row < table.front().size(); ++row) {
            const auto name = [&](std::size_t column) {
                return std::get<Column::Texts>(table[column].values)[row];
            };
            const auto number = [&](std::size_t column) {
                return std::get<Column::Numbers>(table[column].values)[row];
            };
            found[{name(0), name(1)}] = {number(4), number(5)};
        }
        return found;
    }

    SparseCells cells;
    std::vector<std::string> types;
    std::set<std::string> planted;
};

TEST(Pairs, OneThatIsPlantedFiveTimesTooOftenStandsOutAlone) {
    for (const std::uint64_t seed : {1, 2, 3}) {
        const Sticky capture(seed, 5);
        const auto pairs = capture.pairs();
        ASSERT_EQ(pairs.size(), 21U);
        EXPECT_GT(pairs.at(capture.planted).first, 2);
        for (const auto& [pair, figures] : pairs)
            EXPECT_EQ(figures.second < 0.01, pair == capture.planted) << figures.second;
    }
}

TEST(Pairs, RandomPairingSeldomShowsAny) {
    int alarms = 0;
    for (std::uint64_t seed = 1; seed <= 20; ++seed)
        alarms += std::ranges::any_of(Sticky(seed, 1).pairs(),
                                      [](const auto& pair) { return pair.second.second < 0.05; })
                      ? 1
                      : 0;
    RecordProperty("alarms", alarms);
    EXPECT_LE(alarms, 3);
}

}  // namespace
}  // namespace untwin
