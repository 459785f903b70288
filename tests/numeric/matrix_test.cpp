#include "numeric/cells/gene_filter.hpp"
#include "numeric/cells/labels.hpp"
#include "support/support.hpp"

namespace untwin {
namespace {

using testing::ElementsAre;

TEST(SparseCells, OperationsMatchThoseOnTheDenseMatrix) {
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
        Rng rng(seed, "test");
        const auto dense = test::random_counts(rng, 1 + rng.below(300), 1 + rng.below(900),
                                               0.5 / static_cast<double>(1 + 3 * seed));
        const SparseCells sparse = test::to_sparse(dense);
        EXPECT_EQ(transposed(sparse), test::to_sparse(transposed(dense)));

        const auto genes = rng.sample(dense.columns(), dense.columns() / 2);
        Table<float> kept(dense.rows(), genes.size());
        std::vector<double> totals(dense.rows());
        for (std::size_t cell = 0; cell < dense.rows(); ++cell) {
            for (std::size_t at = 0; at < genes.size(); ++at) kept(cell, at) = dense(cell, genes[at]);
            for (const float value : dense.row(cell)) totals[cell] += value;
        }
        test::for_each_instruction_set([&] {
            for (const PackedCells& cells : {PackedCells(sparse), packed_copy(sparse)}) {
                EXPECT_EQ(select_genes(cells, genes), test::to_sparse(kept));
                EXPECT_EQ(cell_totals(cells), totals);
            }
        });
    }
}

TEST(CellPacker, LosesNothingWhenALaterValueOrAGeneDoesNotFit) {
    Rng rng(1, "test");
    const auto first = test::random_counts(rng, 40, 50, 0.5);
    for (const float value : {65535.0F, 65536.0F, 0.5F, 1.0000001F, -1.0F, 1e30F}) {
        auto second = test::random_counts(rng, 9, 50, 0.5);
        second(4, 20) = value;
        test::for_each_instruction_set([&] {
            CellPacker packer(50, 89);
            packer.set(49, test::to_sparse(first));
            packer.set(0, test::to_sparse(first));
            packer.set(40, test::to_sparse(second));
            const PackedCells cells = std::move(packer).finish();
            EXPECT_EQ(cells.is_packed(44), value == 65535) << value;
            EXPECT_TRUE(cells.is_packed(45));
            EXPECT_EQ(cells.unpacked(), test::to_sparse(stacked(stacked(first, second), first)));
        });
    }
    for (const std::size_t genes : {65536, 65537}) {
        const SparseCells wide = test::to_sparse(Table<float>(1, genes, 65535));
        EXPECT_EQ(packed_copy(wide).is_packed(0), genes == 65536);
        EXPECT_EQ(packed_copy(wide).unpacked(), wide);
        EXPECT_EQ(packed_copy(wide).total(0), 65535.0 * static_cast<double>(genes));
    }
}

TEST(Labels, ComeInNaturalOrderAndDropUnusedNames) {
    const auto labels = Labels::from_texts(std::vector<std::string>{"10", "2", "", "b", "2"});
    EXPECT_THAT(labels.names, ElementsAre("2", "10", "b"));
    EXPECT_THAT(labels.codes, ElementsAre(1, 0, Labels::missing, 2, 0));
    const Labels some = labels.select(std::vector<std::uint32_t>{3, 2, 0});
    EXPECT_THAT(some.names, ElementsAre("10", "b"));
    EXPECT_THAT(some.codes, ElementsAre(1, Labels::missing, 0));
}

}  // namespace
}  // namespace untwin
