#include "numeric/linalg/kernels.hpp"

#include <cmath>

#include "numeric/linalg/principal_axes.hpp"
#include "support/support.hpp"

namespace untwin {
namespace {

Table<float> random_table(Rng& rng, std::size_t rows, std::size_t columns) {
    Table<float> table(rows, columns);
    for (float& value : table.values()) value = static_cast<float>(rng.normal());
    return table;
}

TEST(Kernels, TransposedProductsMatchTheDenseOne) {
    test::for_each_instruction_set([] {
        Rng rng(1, "test");
        const auto counts = test::random_counts(rng, 9, 37, 0.6);
        const auto right = random_table(rng, 37, 3 * column_multiple);
        Table<float> expected(9, right.columns());
        multiply(counts.values(), right, expected.values());
        Table<float> found(9, right.columns());
        multiply_transposed(transposed(counts), right, found.values());
        EXPECT_EQ(found, expected);

        const SparseCells by_gene = transposed(test::to_sparse(counts));
        Table<float> scattered(9, right.columns());
        for (std::size_t gene = 0; gene < 37; ++gene) scatter(by_gene[gene], right.row(gene), scattered);
        EXPECT_EQ(scattered, expected);
    });
}

TEST(Kernels, SparseAndDenseProductsMatchThePlainSum) {
    test::for_each_instruction_set([] {
        for (std::uint64_t seed = 0; seed < 12; ++seed) {
            Rng rng(seed, "test");
            const auto left = test::random_counts(rng, 1 + rng.below(15), 1 + rng.below(40), 0.4);
            const auto right = random_table(rng, left.columns(), column_multiple * (1 + rng.below(7)));
            const SparseCells sparse = test::to_sparse(left);
            Table<float> dense_product(left.rows(), right.columns());
            multiply(left.values(), right, dense_product.values());
            std::vector<float> projected(right.columns());
            for (std::size_t row = 0; row < left.rows(); ++row) {
                project(sparse[row], right, projected);
                for (std::size_t column = 0; column < right.columns(); ++column) {
                    double sum = 0;
                    for (std::size_t k = 0; k < left.columns(); ++k)
                        sum += double{left(row, k)} * right(k, column);
                    ASSERT_NEAR(projected[column], sum, 1e-3);
                    ASSERT_NEAR(dense_product(row, column), sum, 1e-3);
                }
            }
        }
    });
}

TEST(Kernels, LogarithmAndMaximumMatchTheStandardLibrary) {
    test::for_each_instruction_set([] {
        Rng rng(1, "test");
        const auto values = test::random_counts(rng, 1, 37, 0.9);
        std::vector<float> logs(37);
        scaled_log1p(values.values(), 2.5F, logs);
        for (std::size_t at = 0; at < logs.size(); ++at)
            EXPECT_NEAR(logs[at], std::log1p(2.5 * values(0, at)), 1e-6);
        const auto first = values.values().first(32);
        EXPECT_EQ(index_of_max(first), std::ranges::max_element(first) - first.begin());
    });
}

TEST(Kernels, ExponentialsMatchTheStandardLibrary) {
    Rng rng(1, "test");
    std::vector<float> powers{0, -1e4F};
    while (powers.size() < 75) powers.push_back(static_cast<float>(-30 * rng.uniform()));
    auto found = powers;
    exponentiate(found);
    for (std::size_t at = 0; at < powers.size(); ++at)
        EXPECT_NEAR(found[at], std::exp(powers[at]), 1e-6 * std::exp(powers[at]));
}

TEST(Kernels, TheBoundOfTheLargestPartsThemFromTheRest) {
    test::for_each_instruction_set([] {
        for (std::uint64_t seed = 0; seed < 40; ++seed) {
            Rng rng(seed, "test");
            auto table = random_table(rng, 1, column_multiple * (1 + rng.below(20)));
            const auto values = table.values();
            // Every other list is full of ties.
            for (float& value : values) value = seed % 2 == 0 ? std::abs(value) : std::round(value * value);
            const std::size_t count = 1 + rng.below(values.size());
            const float bound = bound_of_largest(values, count);
            std::ranges::sort(values, std::greater());
            EXPECT_GE(values[count - 1], bound);
            EXPECT_TRUE(count == values.size() || values[count] <= bound);
        }
    });
}

TEST(Kernels, TheValuesThatReachABoundAreListed) {
    Rng rng(1, "test");
    for (std::size_t count = column_multiple; count < 200; count += column_multiple) {
        std::vector<float> values(count);
        for (float& value : values) value = static_cast<float>(rng.below(5));
        auto expected = indices_of({0, count});
        std::erase_if(expected, [&](std::uint32_t at) { return values[at] < 3; });
        test::for_each_instruction_set([&] {
            std::vector<std::uint32_t> room(count);
            EXPECT_TRUE(std::ranges::equal(indices_reaching(values, 3, room), expected)) << count;
        });
    }
}

TEST(PrincipalAxesOnRanks, RecoverTheOneDirectionThatTheCellsVaryAlong) {
    const std::vector<float> direction{0.6F, 0, 0.8F};
    Table<float> cells(11, 3);
    for (std::size_t cell = 0; cell < 11; ++cell) {
        for (std::size_t gene = 0; gene < 3; ++gene)
            cells(cell, gene) = 2 + static_cast<float>(cell) * direction[gene];
    }
    const SparseCells sparse = test::to_sparse(cells);

    const PrincipalAxes found =
        principal_axes(PackedCells::view_of(sparse), {.components = 2}, test::world());
    EXPECT_EQ(found.axes, principal_axes(PackedCells::view_of(sparse), {.components = 2}).axes);
    EXPECT_NEAR(found.variances[0], 11, 1e-3);
    EXPECT_NEAR(found.variances[1], 0, 1e-3);
    std::vector<float> place(found.axes.columns());
    found.locate(sparse[0], place);
    EXPECT_NEAR(place[0], -5, 1e-3);
}

}  // namespace
}  // namespace untwin
