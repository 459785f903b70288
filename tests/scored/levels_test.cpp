#include "methods/scored/model/levels.hpp"

#include <cmath>
#include <numeric>

#include "methods/scored/rescue/profiles.hpp"
#include "support/support.hpp"

namespace untwin::scoring {
namespace {

constexpr std::size_t genes = row_length(parameters.genes);

TEST(Levels, AreTheRoundedLogarithmsOfEveryCount) {
    test::for_each_instruction_set([] {
        std::vector<Count> counts(genes);
        std::vector<Damped> damped(genes);
        std::vector<Normalised> normalised(genes);
        for (std::uint32_t first = 0; first < max_count; first += genes) {
            for (std::uint32_t at = 0; at < genes; ++at)
                counts[at] = static_cast<Count>(std::min(first + at, max_count));
            const LevelSums sums = take_levels(counts, 0.7F, damped.data(), normalised.data());
            double squares = 0;
            for (std::size_t at = 0; at < genes; ++at) {
                ASSERT_NEAR(damped[at], std::min(255.0, damped_one * std::log2(1.0 + counts[at])), 0.525);
                ASSERT_NEAR(normalised[at], normalised_one * std::log1p(0.7 * counts[at]), 0.77);
                squares += std::pow(std::log1p(0.7 * counts[at]), 2);
            }
            EXPECT_EQ(sums.genes, first == 0 ? genes - 1 : genes);
            EXPECT_NEAR(sums.normalised_squares, squares, 1e-3 * squares);
        }
    });
}

TEST(GeneWeights, MultiplyAsFloatsDoEvenAtTheHighestLevels) {
    Rng rng(1, "test");
    Table<Normalised> levels(6, genes, 4096);
    for (Normalised& level : levels.values().subspan(genes)) level = static_cast<Normalised>(rng.below(900));
    Table<float> weights(5, genes, 3);
    for (float& weight : weights.values().subspan(genes)) weight = static_cast<float>(rng.normal());
    std::optional<Table<float>> first;
    test::for_each_instruction_set([&] {
        GeneWeights rounded(weights.rows(), genes);
        for (std::size_t row = 0; row < weights.rows(); ++row) rounded.set(row, weights.row(row));
        Table<float> products(levels.rows(), weights.rows());
        rounded.multiply(row_starts(levels, {0, levels.rows()}), products);
        for (std::size_t item = 0; item < products.values().size(); ++item) {
            const auto level = levels.row(item / weights.rows());
            const double plain = std::inner_product(level.begin(), level.end(),
                                                    weights.row(item % weights.rows()).begin(), 0.0) /
                                 normalised_one;
            EXPECT_NEAR(products.values()[item], plain, 1 + 2e-3 * std::abs(plain));
        }
        EXPECT_EQ(products, first.value_or(products));
        first = products;
    });
}

TEST(Surplus, IsTheDevianceOfTheGenesBeyondTwiceWhatTheStatesExplain) {
    Rng rng(2, "test");
    FineProfiles profiles(100);
    std::vector<float> molecules(FineProfiles::states);
    std::vector<double> expected(100);
    for (std::size_t state = 0; state < molecules.size(); ++state) {
        molecules[state] = static_cast<float>(rng.below(20));
        for (GeneId gene = 0; gene < 100; ++gene) {
            const double share = rng.uniform() / 50;
            profiles.set(gene, state, static_cast<float>(share));
            expected[gene] += share * molecules[state];
        }
    }
    test::for_each_instruction_set([&] {
        SurplusScratch droplet;
        for (GeneId gene = 1; gene < 100; gene += 2) {
            droplet.genes.push_back(gene);
            droplet.counts.push_back(gene == 7 ? 14 : gene == 99 ? 400 : 2);
        }
        profiles.expect(droplet.genes, molecules, droplet.expected);
        for (std::size_t at = 0; at < 50; ++at) EXPECT_NEAR(droplet.expected[at], expected[2 * at + 1], 0.01);
        const Surplus surplus = surplus_of(droplet, 500);
        const double usual = 2 * expected[7] + parameters.stray_molecules;
        const double deviance = 2 * (14 * std::log(14 / usual) - 14 + usual);
        EXPECT_THAT(surplus.genes, testing::UnorderedElementsAre(testing::Field(&SurplusGene::gene, 7),
                                                                 testing::Field(&SurplusGene::gene, 99)));
        EXPECT_NEAR(surplus.deviance, deviance + parameters.most_deviance, 0.05);
    });
}

}  // namespace
}  // namespace untwin::scoring
