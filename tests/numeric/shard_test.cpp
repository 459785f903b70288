#include "numeric/cells/shard.hpp"

#include "support/support.hpp"

namespace untwin {
namespace {

TEST(ShardOnRanks, GathersEachListInRankOrder) {
    const Comm& comm = test::world();
    std::vector<std::vector<std::size_t>> lists{{comm.rank()}, {}, std::vector(comm.rank(), comm.rank())};
    std::vector<std::vector<std::size_t>> expected(3);
    for (std::size_t rank = 0; rank < comm.size(); ++rank) {
        expected[0].push_back(rank);
        expected[2].insert(expected[2].end(), rank, rank);
    }
    gather_each(comm, lists);
    EXPECT_EQ(lists, expected);
}

TEST(ShardOnRanks, FetchesGathersAndSelectsTheCellsOfTheWholeMatrix) {
    for (const std::size_t cells : {2, 41}) {
        Rng rng(cells, "test");
        const SparseCells all = test::to_sparse(test::random_counts(rng, cells, 12, 0.3));
        const Shard shard = test::share_out(all);
        EXPECT_EQ(shard.total_cells(), cells);
        EXPECT_EQ(gather_all(shard.comm(), shard.cells().unpacked()), all);

        const auto wanted = Rng(shard.comm().rank(), "test").sample(cells, cells / 2);
        EXPECT_EQ(shard.fetch(wanted), select_cells(all, wanted));

        const auto chosen = rng.sample(cells, cells / 2);
        EXPECT_EQ(shard.select(chosen).cells(), test::share_out(select_cells(all, chosen)).cells());
    }
}

}  // namespace
}  // namespace untwin
